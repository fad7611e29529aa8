import { isYamlFile } from "../base/paths.ts";
import type { Location } from "../base/span.ts";
import type { CompiledPreview } from "../protocol/compiled.ts";
import type { CompileMode, CompileRequest } from "./commands/compile-nodes.ts";
import type { ColumnsRequest } from "./commands/list-columns.ts";
import type { ListRequest } from "./commands/list-nodes.ts";
import { OperationGroup, type Requirements } from "./operation-runner.ts";
import type { ExitStatus } from "./types.ts";

export type CompiledFile =
  | Exclude<CompiledPreview, { status: "error" }>
  | (Omit<Extract<CompiledPreview, { status: "error" }>, "location"> & { readonly location: Location });

const READS_SELECTION: Requirements = { rescan: true, index: true, singlePass: true };

/** Lists and compiles nodes. */
export class NodeOperations extends OperationGroup {
  listNodes(request: ListRequest, signal?: AbortSignal): Promise<ExitStatus> {
    return this.runner.run({ file: request.file, signal, ...READS_SELECTION }, async (context) =>
      (await import("./commands/list-nodes.ts")).listNodes(context, request),
    );
  }

  listColumns(request: ColumnsRequest, signal?: AbortSignal): Promise<ExitStatus> {
    return this.runner.run({ file: request.file, signal, ...READS_SELECTION }, async (context) =>
      (await import("./commands/list-columns.ts")).listColumns(context, request),
    );
  }

  compileNodes(request: CompileRequest, signal?: AbortSignal): Promise<ExitStatus> {
    return this.runner.run({ file: request.file, signal, ...READS_SELECTION }, async (context) =>
      (await import("./commands/compile-nodes.ts")).compileNodes(context, request),
    );
  }

  /** Returns undefined if `file` defines no SQL node. */
  compileFile(file: string, mode: CompileMode, signal?: AbortSignal): Promise<CompiledFile | undefined> {
    return this.runner.runIfInProject<CompiledFile | undefined>(
      { file, signal },
      async ({ session, project, signal }) => {
        const { compileNode, formatDiagnostic, hasCode } = await import("../semantic/compilation/compile-node.ts");
        const node = project.getNodesInFile(file).find((node) => hasCode(node) && node.language === "sql");
        if (!node || isYamlFile(file)) return undefined;
        const compiled = await compileNode(session, project, node, { ...mode, signal });
        const nodeInfo = { name: node.name, isIncremental: node.config.materialized === "incremental" };
        if (compiled.status === "compiled") return { ...nodeInfo, status: "compiled", sql: compiled.sql };
        if (compiled.status === "unknown") {
          const needsWarehouse = compiled.requiredLookup !== undefined;
          return { ...nodeInfo, status: "unknown", message: compiled.reason, needsWarehouse };
        }
        const { diagnostic } = compiled;
        const message = formatDiagnostic(project, diagnostic);
        return { ...nodeInfo, status: "error", message, location: diagnostic.location };
      },
    );
  }
}
