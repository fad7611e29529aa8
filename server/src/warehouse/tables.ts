import type { NodeRelation } from "../project/api.ts";
import { type Cell, type WarehouseColumn, WarehouseError, type WarehouseTable } from "./warehouse.ts";

export function createMissingRelationError(relation: NodeRelation, target: string): WarehouseError {
  return new WarehouseError(
    "missing-relation",
    `${relation.sql} was not found on target ${target}. Build it, or read from a target that has it.`,
  );
}

/** Returns a rejection handler that resolves to `fallback` for a `missing-relation` error and rethrows others. */
export function catchMissingRelation<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof WarehouseError && error.kind === "missing-relation") return fallback;
    throw error;
  };
}

export function createColumn(name: string, type: string, comment?: Cell, isPartitionKey?: boolean): WarehouseColumn {
  return { name, type, ...(comment ? { comment } : {}), ...(isPartitionKey ? { isPartitionKey } : {}) };
}

export function createTable(
  name: string,
  kind: Cell | undefined,
  comment: Cell | undefined,
  columns: readonly WarehouseColumn[],
): WarehouseTable {
  return { name, ...(kind ? { isView: /view/i.test(kind) } : {}), ...(comment ? { comment } : {}), columns };
}

/** Each row describes a column: table name, table kind, table comment, name, type, comment, is partition key. */
export function parseTableRows(rows: readonly (readonly (Cell | undefined)[])[]): WarehouseTable[] {
  const tables = new Map<string, { table: WarehouseTable; columns: WarehouseColumn[] }>();
  for (const [tableName, kind, tableComment, name, type, comment, isPartitionKey] of rows) {
    const columns = tables.get(tableName ?? "")?.columns ?? [];
    if (columns.length === 0)
      tables.set(tableName ?? "", { table: createTable(tableName ?? "", kind, tableComment, columns), columns });
    columns.push(createColumn(name ?? "", type ?? "", comment, isPartitionKey === "true"));
  }
  return [...tables.values()].map((entry) => entry.table);
}

/** Throws if `tables` is empty. The message is empty because `GuardedWarehouse` adds the relation name. */
export function requireTable(tables: readonly WarehouseTable[]): WarehouseTable {
  if (!tables[0]) throw new WarehouseError("missing-relation", "");
  return tables[0];
}
