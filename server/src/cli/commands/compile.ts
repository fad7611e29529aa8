import type { CompiledNode } from "../../service/commands/compile-nodes.ts";
import type { ExitStatus } from "../../service/types.ts";
import type { CommandRegistry, Invocation } from "../command-registry.ts";

interface CompileCommandOptions {
  readonly fullRefresh?: boolean;
  readonly introspect?: boolean;
}

export function registerCompile(registry: CommandRegistry): void {
  registry
    .addCommand("compile", "print compiled SQL", runCompile)
    .option("-f, --full-refresh", "compile incremental models as a full refresh")
    .option("--introspect", "run the templates' read-only introspective queries on the warehouse");
}

function runCompile(invocation: Invocation<CompileCommandOptions>): Promise<ExitStatus> {
  const { service, request, options, signal, printRecord } = invocation;
  const onNode = (node: CompiledNode): void => {
    const { nodeId } = node;
    if (node.status === "compiled") {
      printRecord({ unique_id: nodeId, compiled_code: node.sql }, `-- ${nodeId}\n${node.sql.trim()}\n`);
      return;
    }
    const comment = `${nodeId}: ${node.status}: ${node.message}`.replace(/^/gm, "-- ");
    const record = { unique_id: nodeId, error: node.message, unknown: node.status === "unknown" };
    printRecord(record, node.hasSharedCause ? undefined : `${comment}\n`);
  };
  const mode = { fullRefresh: options.fullRefresh, queriesWarehouse: options.introspect };
  return service.nodes.compileNodes({ ...request, ...mode, onNode }, signal);
}
