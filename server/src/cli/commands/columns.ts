import type { NodeColumns } from "../../semantic/columns/index.ts";
import type { CommandRegistry } from "../command-registry.ts";

export function registerColumns(registry: CommandRegistry): void {
  registry.addCommand(
    "columns",
    "list the columns of each model and their lineage, without a database connection",
    ({ service, request, signal, printRecord }) => {
      const onNode = (id: string, columns: NodeColumns, hasSharedCause: boolean): void =>
        printRecord(toJsonRecord(id, columns), formatColumns(id, columns, hasSharedCause));
      return service.nodes.listColumns({ ...request, onNode }, signal);
    },
  );
}

function toJsonRecord(id: string, { complete, incompleteBecause, columns }: NodeColumns): object {
  return {
    unique_id: id,
    complete,
    incomplete_because: incompleteBecause,
    columns: columns.map(({ name, dataType, origins }) => ({
      name,
      data_type: dataType,
      from: origins.map(({ nodeId, column }) => ({ unique_id: nodeId, column })),
    })),
  };
}

function formatColumns(id: string, { incompleteBecause, columns }: NodeColumns, omitsReason: boolean): string {
  const lines = columns.map(({ name, dataType, origins }) => {
    const from = origins.map(({ nodeId, column }) => `${nodeId}.${column}`).join(", ");
    return `  ${[name, dataType, from && `<- ${from}`].filter((part) => part).join("  ")}`;
  });
  const reason = omitsReason ? "" : `: ${incompleteBecause}`;
  return [incompleteBecause ? `${id} (incomplete${reason})` : id, ...lines].join("\n");
}
