import type { Project, ProjectNode } from "../../../project/api.ts";
import { isNumericType } from "../../../semantic/compilation/cells.ts";
import { isContractEnforced } from "../../../semantic/nodes.ts";
import { getStoredName } from "../../../sql/dialect.ts";
import type { DraftDefinition } from "./definition.ts";
import { formatSelectList, type MergeInput, prependNewRows } from "./merge.ts";

/** Whether dbt creates the table of `node` with number types from its contract, which may round or overflow. */
export function hasDeclaredNumberTypes(project: Project, node: ProjectNode): boolean {
  return (
    isContractEnforced(node) &&
    (node.materialized === "table" || node.materialized === "incremental") &&
    Boolean(project.adapter.capabilities.castsToContractTypes) &&
    node.columns.some(({ dataType = "" }) => isNumericType(dataType))
  );
}

/** Returns a query for the rows of a model, with each number cast to the type in its contract. */
export function applyContractTypes(input: MergeInput): DraftDefinition {
  const { node, dialect, body, newColumns } = input;
  const declaredTypes = new Map(
    node.columns.map(({ name, quote, dataType }) => [getStoredName(name, quote, dialect), dataType]),
  );
  const columns = newColumns.map((column) => {
    const type = declaredTypes.get(column.name) ?? "";
    return isNumericType(type) && isNumericType(column.type) ? { ...column, type } : column;
  });
  return prependNewRows(body, `select ${formatSelectList(input, columns, "new_rows", newColumns)} from new_rows`);
}
