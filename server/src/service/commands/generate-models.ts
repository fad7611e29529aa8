import type { FileChange } from "../../base/edits.ts";
import { type GenerateResult, generateModels, getSourceTables } from "../../operations/generate/models.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import type { SettingName } from "../../semantic/settings.ts";
import type { OperationContext } from "../operation-runner.ts";
import type { ExitStatus, ProgressListener } from "../types.ts";

export interface WriteModelsRequest {
  /** Any path in the project. */
  readonly file: string;
  /** `source` or `source.table`. */
  readonly qualifiedName: string;
  /** Each defined value overrides the project's setting. */
  readonly settings: Partial<Record<SettingName, unknown>>;
  readonly onProgress?: ProgressListener;
}

export interface WrittenModels extends GenerateResult {
  readonly status: ExitStatus;
}

export async function writeModels(
  { session, project, signal }: OperationContext,
  { qualifiedName, settings, onProgress }: WriteModelsRequest,
  applyChanges: (changes: readonly FileChange[]) => Promise<void>,
): Promise<WrittenModels> {
  const result = await generateModels(session, project, resolveSourceTables(project, qualifiedName), {
    signal,
    settings: session.getSettings(project).with(settings),
    onProgress,
  });
  await applyChanges(result.changes);
  return { ...result, status: result.created.length > 0 ? 0 : 2 };
}

function resolveSourceTables(project: Project, qualifiedName: string): ProjectNode[] {
  // Both the source name and the table name may contain a dot.
  const matchingSource = project
    .listSources()
    .find((source) => [source.sourceName, `${source.sourceName}.${source.name}`].includes(qualifiedName));
  const sourceName = matchingSource?.sourceName ?? qualifiedName.replace(/\..*/s, "");
  const tableNames = qualifiedName === sourceName ? undefined : [qualifiedName.slice(sourceName.length + 1)];
  return getSourceTables(project, sourceName, tableNames);
}
