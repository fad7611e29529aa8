import type { FileChange } from "../base/edits.ts";
import type { SourceLens } from "../operations/generate/lenses.ts";
import type { GenerateResult } from "../operations/generate/models.ts";
import type { SchemaSelection, SourcesSelection } from "../operations/generate/sources.ts";
import type { SchemaTables, SourceEntry } from "../protocol/generate.ts";
import type { WriteModelsRequest, WrittenModels } from "./commands/generate-models.ts";
import { OperationGroup } from "./operation-runner.ts";

const importFeature = (): Promise<typeof import("../operations/generate/index.ts")> =>
  import("../operations/generate/index.ts");

export class GenerateOperations extends OperationGroup {
  listSourceLenses(file: string, signal?: AbortSignal): Promise<SourceLens[] | undefined> {
    return this.runner.runIfInProject({ file, signal, stableText: true }, async ({ project }) =>
      (await import("../operations/generate/lenses.ts")).getSourceLenses(project, file),
    );
  }

  /** Lists each enabled source, followed by its tables. */
  listSources(file: string, signal?: AbortSignal): Promise<SourceEntry[]> {
    return this.runner.run({ file, signal }, ({ project }) => {
      const tables = project.listSources().filter(({ enabled }) => enabled);
      return [...Map.groupBy(tables, ({ sourceName = "" }) => sourceName)].flatMap(([sourceName, tablesOfSource]) => [
        { sourceName },
        ...tablesOfSource.map(({ name }) => ({ sourceName, tableName: name })),
      ]);
    });
  }

  /** Computes the file changes that create a model for each table. It writes nothing. */
  planModels(
    file: string,
    { sourceName, tableNames }: { readonly sourceName: string; readonly tableNames?: readonly string[] },
    signal?: AbortSignal,
  ): Promise<GenerateResult> {
    return this.runner.run({ file, signal, rescan: true }, async ({ session, project, signal }) => {
      const { generateModels, getSourceTables } = await importFeature();
      return generateModels(session, project, getSourceTables(project, sourceName, tableNames), { signal });
    });
  }

  writeModels(request: WriteModelsRequest, signal?: AbortSignal): Promise<WrittenModels> {
    return this.runner.run({ file: request.file, signal, rescan: true }, async (context) =>
      (await import("./commands/generate-models.ts")).writeModels(context, request, (changes) =>
        this.workspace.applyChanges(changes, context.signal),
      ),
    );
  }

  listSchemaTables(
    file: string,
    selection: SchemaSelection,
    signal?: AbortSignal,
  ): Promise<Omit<SchemaTables, "fileUri"> & { readonly file: string }> {
    return this.runner.run({ file, signal }, async ({ session, project, signal }) =>
      (await importFeature()).listSchemaTables(session, project, selection, signal),
    );
  }

  /** Computes the file changes that declare the selected tables as sources. It writes nothing. */
  planSources(file: string, selection: SourcesSelection, signal?: AbortSignal): Promise<readonly FileChange[]> {
    return this.runner.run({ file, signal, rescan: true }, async ({ session, project, signal }) =>
      (await importFeature()).generateSources(session, project, selection, signal),
    );
  }
}
