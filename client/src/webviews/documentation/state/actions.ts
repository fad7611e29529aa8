import { dequal } from "dequal/lite";
import type { FieldValue, TestUse } from "../../../../../server/src/protocol/documentation.ts";
import { type Field, type FormRow, type FormState, type TestRow, toTestUse } from "./form-state.ts";
import { getSlotKey, type PendingEdit, type PendingEditsPatch } from "./pending-edits.ts";

// Converts user actions to patches of the pending edits.

function findFieldEdit(row: FormRow, field: Field): readonly [string, PendingEdit] | undefined {
  return [...row.entries].find(([, { change }]) => change.kind === "set" && change.field === field);
}

export function setField({ nodeId }: FormState, row: FormRow, value: FieldValue, origin?: string): PendingEditsPatch {
  const [slot = getSlotKey(row.column, value.field), previousEdit] = findFieldEdit(row, value.field) ?? [];
  const saved = row.saved[value.field];
  const addColumnPatch: PendingEditsPatch =
    row.state === "new" && row.column !== undefined && !row.entries.has(getSlotKey(row.column, "column"))
      ? addColumn({ nodeId }, row.column)
      : [];
  if (dequal(saved, value.value)) return [...addColumnPatch, [slot, null]];
  const change = { kind: "set", nodeId, column: row.column, ...value } as const;
  return [...addColumnPatch, [slot, { change, base: previousEdit?.base ?? saved, origin }]];
}

export function resolveConflict(row: FormRow, field: Field, keep: "mine" | "file"): PendingEditsPatch {
  const fieldEdit = findFieldEdit(row, field);
  return fieldEdit ? [[fieldEdit[0], keep === "mine" ? { ...fieldEdit[1], base: row.saved[field] } : null]] : [];
}

export function addColumn({ nodeId }: Pick<FormState, "nodeId">, column: string, quote?: boolean): PendingEditsPatch {
  return [[getSlotKey(column, "column"), { change: { kind: "addColumn", nodeId, column, quote } }]];
}

export function removeColumn({ nodeId }: FormState, row: FormRow): PendingEditsPatch {
  const { column } = row;
  if (row.state === "new" || column === undefined) return [...row.entries.keys()].map((slot) => [slot, null]);
  return [[getSlotKey(column, "column"), { change: { kind: "removeColumn", nodeId, column } }]];
}

export function restoreColumn(row: FormRow): PendingEditsPatch {
  return [...row.entries].filter(([, { change }]) => change.kind === "removeColumn").map(([slot]) => [slot, null]);
}

export function addTest({ nodeId }: FormState, row: FormRow, test: TestUse): PendingEditsPatch {
  const slot = getSlotKey(row.column, `new test ${crypto.randomUUID()}`);
  return [[slot, { change: { kind: "addTest", nodeId, column: row.column, test } }]];
}

export function editTest(
  { nodeId }: FormState,
  { column }: FormRow,
  { slot, saved }: TestRow,
  test: TestUse,
): PendingEditsPatch {
  if (!saved) return [[slot, { change: { kind: "addTest", nodeId, column, test } }]];
  if (dequal(toTestUse(saved), test)) return [[slot, null]];
  return [[slot, { change: { kind: "editTest", nodeId, column, key: saved.key, test } }]];
}

export function removeTest({ nodeId }: FormState, { column }: FormRow, { slot, saved }: TestRow): PendingEditsPatch {
  return [[slot, saved ? { change: { kind: "removeTest", nodeId, column, key: saved.key } } : null]];
}

export function restoreTest({ slot }: TestRow): PendingEditsPatch {
  return [[slot, null]];
}

/** Returns the first test called `name`, which the column's checkbox controls. Duplicates are rendered as chips. */
export function findCheckboxTest(row: FormRow, name: string): TestRow | undefined {
  return row.tests.find((test) => test.name === name);
}

/** Adds or removes the test `name`. Re-adding a removed test restores its config. */
export function toggleTest(sheet: FormState, row: FormRow, name: string): PendingEditsPatch {
  const test = findCheckboxTest(row, name);
  if (!test) return addTest(sheet, row, { name, arguments: {}, config: {} });
  return test.state === "removed" ? restoreTest(test) : removeTest(sheet, row, test);
}
