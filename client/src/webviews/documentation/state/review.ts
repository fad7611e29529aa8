import * as l10n from "@vscode/l10n";
import type {
  DocumentationChange,
  DownstreamColumn,
  SyncProposal,
} from "../../../../../server/src/protocol/documentation.ts";
import { addColumn, removeColumn, setField } from "./actions.ts";
import { createColumnFinder, type FormRow, type FormState, isDescribed, isRetained } from "./form-state.ts";
import { getSlotKey, type PendingEditsPatch } from "./pending-edits.ts";

export type ReviewGroup = "added" | "retyped" | "gone" | "described" | "downstream";

/** One selectable change in a review. */
export interface ReviewItem {
  readonly id: string;
  readonly group: ReviewGroup;
  readonly name: string;
  readonly before?: string;
  readonly after?: string;
  readonly note?: string;
  readonly isCheckedByDefault: boolean;
}

export interface SyncItem extends ReviewItem {
  readonly patch: PendingEditsPatch;
  /** ID of the item that adds the column. This item applies only if that one is checked. */
  readonly requiredItemId?: string;
}

export interface DownstreamItem extends ReviewItem {
  readonly change: DocumentationChange;
}

export function formatOrigin(origin: string): string {
  return origin ? l10n.t("From {0}", origin) : l10n.t("From the database comment");
}

/** Converts `proposal`, a diff of the file against the warehouse, to items. Omits changes that are already pending. */
export function createSyncItems(form: FormState, proposal: SyncProposal, nodeLabel: string): readonly SyncItem[] {
  const { nodeId } = form;
  const findColumn = createColumnFinder(form.columns, (row) => row.column);
  const items: SyncItem[] = [];
  const addItem = (
    group: ReviewGroup,
    name: string,
    rest: Omit<SyncItem, "id" | "group" | "name">,
    id = name,
  ): void => {
    items.push({ id: getSlotKey(id, group), group, name, ...rest });
  };
  const createFieldPatch = (
    column: string,
    field: "dataType" | "description",
    value: string,
    origin?: string,
  ): PendingEditsPatch => [
    [getSlotKey(column, field), { change: { kind: "set", nodeId, column, field, value }, base: "", origin }],
  ];
  const addTypeChange = (row: FormRow | undefined, to: string | undefined): void => {
    if (!row?.column || !to || row.dataType === to || !isRetained(row)) return;
    const patch = setField(form, row, { field: "dataType", value: to });
    addItem("retyped", row.column, {
      before: row.dataType,
      after: to,
      patch,
      isCheckedByDefault: row.dataType === row.saved.dataType,
    });
  };

  const addedNames = new Set<string>();
  for (const { name, dataType, quote } of proposal.added) {
    // A quoted name may differ from another column's by case alone.
    const row = findColumn(name);
    if (row && (!quote || row.column === name)) {
      addTypeChange(row, dataType);
      continue;
    }
    const patch = [...addColumn(form, name, quote), ...(dataType ? createFieldPatch(name, "dataType", dataType) : [])];
    addItem("added", name, { after: dataType, patch, isCheckedByDefault: true });
    addedNames.add(name);
  }
  for (const { name, to } of proposal.retyped) addTypeChange(findColumn(name), to);
  for (const { name, otherKeys = [] } of proposal.gone) {
    const row = findColumn(name);
    if (!row || !isRetained(row)) continue;
    addItem("gone", name, {
      note: describeRemovedProperties(row, otherKeys),
      patch: removeColumn(form, row),
      isCheckedByDefault: false,
    });
  }
  for (const { column, text, inheritedFrom = "" } of proposal.described) {
    const displayFields = { after: text, note: formatOrigin(inheritedFrom), isCheckedByDefault: true };
    const row = column === undefined ? form.node : findColumn(column);
    if (column !== undefined && addedNames.has(column)) {
      const patch = createFieldPatch(column, "description", text, inheritedFrom);
      addItem("described", column, { ...displayFields, patch, requiredItemId: getSlotKey(column, "added") });
    } else if (row && isRetained(row) && !isDescribed(row)) {
      const patch = setField(form, row, { field: "description", value: text }, inheritedFrom);
      addItem("described", column ?? nodeLabel, { ...displayFields, patch }, column ?? "");
    }
  }
  return items;
}

function describeRemovedProperties(row: FormRow, otherKeys: readonly string[]): string | undefined {
  const removedProperties = [
    ...(isDescribed(row) ? [l10n.t("description “{0}”", row.description.trim())] : []),
    ...row.tests.filter(isRetained).map((test) => l10n.t("test {0}", test.name)),
    ...row.constraints.map((constraint) => l10n.t("constraint {0}", constraint.type)),
    ...row.tags.map((tag) => l10n.t("tag {0}", tag)),
    ...otherKeys,
  ];
  return removedProperties.length > 0 ? l10n.t("Also removes: {0}", removedProperties.join(", ")) : undefined;
}

export function createSyncPatch(items: readonly SyncItem[], checkedIds: ReadonlySet<string>): PendingEditsPatch {
  return items
    .filter(({ id, requiredItemId }) => checkedIds.has(id) && checkedIds.has(requiredItemId ?? id))
    .flatMap((item) => item.patch);
}

/** Creates an item per target whose description differs from `text`. Only empty ones are checked by default. */
export function createDownstreamItems(targets: readonly DownstreamColumn[], text: string): readonly DownstreamItem[] {
  return targets
    .filter((target) => target.description.trim() !== text.trim())
    .map(({ nodeId, label, column, description }) => ({
      id: getSlotKey(column, nodeId),
      group: "downstream",
      name: `${label}.${column}`,
      before: description,
      after: text,
      isCheckedByDefault: description.trim() === "",
      change: { kind: "set", nodeId, column, field: "description", value: text },
    }));
}
