import type { Project } from "../../server/src/project/api.ts";
import { getWarehouseName } from "../../server/src/semantic/columns/declared.ts";
import { getColumns } from "../../server/src/semantic/columns/index.ts";
import { getProjectDialect } from "../../server/src/semantic/nodes.ts";
import type { Session } from "../../server/src/semantic/session.ts";
import type { WarehouseTable } from "../../server/src/warehouse/warehouse.ts";

export interface WarehouseComparison {
  readonly built: number;
  /** Number of built tables whose inferred column list is complete. */
  readonly complete: number;
  readonly equal: number;
  /** Number of equal tables whose column order differs, as with a contract or a Python set. */
  readonly reordered: number;
  readonly columns: number;
  readonly differences: string[];
}

/** Compares inferred column names with the warehouse's, case-sensitively. */
export async function compareWithWarehouse(session: Session, project: Project): Promise<WarehouseComparison> {
  const warehouse = await session.getWarehouse(project);
  const dialect = getProjectDialect(project);
  const result = { built: 0, complete: 0, equal: 0, reordered: 0, columns: 0, differences: [] as string[] };
  const schemas = new Map<string, readonly WarehouseTable[]>();
  for (const node of project.listNodes()) {
    if (!["model", "snapshot", "seed"].includes(node.resourceType) || !node.relation) continue;
    const { database, schema, identifier } = node.relation;
    const tables = schemas.get(`${database}.${schema}`) ?? (await warehouse.listTables(node.relation));
    schemas.set(`${database}.${schema}`, tables);
    const table = tables.find(({ name }) => name.toLowerCase() === identifier.toLowerCase());
    if (!table) continue;
    result.built++;
    const { complete, columns } = getColumns(project, node);
    if (!complete) continue;
    result.complete++;
    result.columns += columns.length;
    const inferredNames = columns.map((column) => getWarehouseName(column, dialect));
    const warehouseNames = table.columns.map(({ name }) => name);
    if (inferredNames.toSorted().join() === warehouseNames.toSorted().join()) {
      result.equal++;
      if (inferredNames.join() !== warehouseNames.join()) result.reordered++;
    } else
      result.differences.push(
        `${node.id}\n  ours:      ${inferredNames.join(", ")}\n  warehouse: ${warehouseNames.join(", ")}`,
      );
  }
  return result;
}
