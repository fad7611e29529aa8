import type { Project } from "../../project/api.ts";
import type { Column } from "../../sql/resolve/relation.ts";
import type { Source } from "../../sql/resolve/scope.ts";
import { getDisplayName } from "../nodes.ts";
import { findColumnEntry } from "./declared.ts";
import { reachesOutput, type SqlCursor } from "./document.ts";
import { findNearestDescription, type ResolvedDescription } from "./trace.ts";
import type { ColumnOrigin } from "./types.ts";

export function getSqlColumnOrigins({ origins }: Column): ColumnOrigin[] {
  return [...origins].map(([{ tableId, name }, copied]) => ({ nodeId: tableId, column: name, copied }));
}

/** Finds the description of `column`: the model's YAML entry if it is an output column, else an inherited one. */
export function findSqlColumnDescription(cursor: SqlCursor, column: Column): ResolvedDescription | undefined {
  const { project, node, lookupColumns } = cursor;
  const entry = findColumnEntry(node, column.name);
  if (entry?.description.trim() && reachesOutput(cursor, column))
    return { ...entry, nodeId: node.id, column: entry.name };
  return findNearestDescription(project, lookupColumns, getSqlColumnOrigins(column));
}

export function getSqlColumnType(cursor: SqlCursor, column: Column): string | undefined {
  const declared = findColumnEntry(cursor.node, column.name)?.dataType;
  return column.dataType ?? (declared && reachesOutput(cursor, column) ? declared : undefined);
}

/** Returns the name of the node or CTE that a table source refers to. */
export function getSourceTitle(project: Project, { tableId, cte }: Source): string | undefined {
  const node = tableId === undefined ? undefined : project.findNode(tableId);
  return node ? getDisplayName(node) : cte?.cte.name.text;
}
