import type { CommandRegistry } from "../command-registry.ts";

export function registerLs(registry: CommandRegistry): void {
  registry.addCommand(
    "ls",
    "list enabled nodes, including those of packages",
    ({ service, request, signal, printRecord }) =>
      service.nodes.listNodes({ ...request, onNode: (node) => printRecord(node, node.unique_id) }, signal),
  );
}
