import { dequal } from "dequal/lite";
import type {
  DocumentationChange,
  DownstreamColumn,
  NodeDocumentation,
} from "../../../../../server/src/protocol/documentation.ts";
import { buildFormState, createColumnFinder } from "./form-state.ts";
import { applyPatch, type PendingEditsPatch } from "./pending-edits.ts";

function findColumn(documentation: NodeDocumentation | undefined, name: string | undefined) {
  return name === undefined
    ? undefined
    : createColumnFinder(documentation?.columns ?? [], (column) => column.name)(name);
}

/**
 * Returns the names of the node and columns where saving `entries` would overwrite an unreviewed change.
 * `displayed` is the documentation in the webview, and `current` is the documentation in the file.
 */
export function findPendingEditConflicts(
  current: NodeDocumentation,
  displayed: NodeDocumentation | undefined,
  entries: PendingEditsPatch,
): string[] {
  const { node, columns } = buildFormState(current, applyPatch(new Map(), entries));
  return [node, ...columns]
    .filter(({ state, column, conflicts }) =>
      state === "removed"
        ? displayed && !dequal(findColumn(displayed, column), findColumn(current, column))
        : conflicts.length > 0,
    )
    .map(({ column }) => column ?? current.label);
}

/** Returns the column of `change` if its description in `current` differs from the one in `reviewed`. */
export function findDownstreamConflicts(
  current: NodeDocumentation,
  reviewed: readonly DownstreamColumn[],
  change: DocumentationChange,
): string[] {
  const target = reviewed.find(({ nodeId, column }) => nodeId === change.nodeId && column === change.column);
  if (!target || change.kind !== "set") return [];
  const description = findColumn(current, target.column)?.description ?? "";
  return description === target.description || description === change.value ? [] : [`${target.label}.${target.column}`];
}
