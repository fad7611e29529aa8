import { dequal } from "dequal/lite";
import type {
  Constraint,
  DocumentationChange,
  DocumentationFields,
  DocumentedColumn,
  DocumentedTest,
  FieldValue,
  Json,
  NodeDocumentation,
  TestUse,
} from "../../../../../server/src/protocol/documentation.ts";
import { getSlotKey, type PendingEdit, type PendingEdits } from "./pending-edits.ts";

export type Field = FieldValue["field"];
export type EditState = "saved" | "changed" | "new" | "removed";

interface Fields {
  readonly description: string;
  readonly dataType: string;
  readonly tags: readonly string[];
  readonly constraints: readonly Constraint[];
  readonly contractEnforced: boolean;
}

export interface TestRow extends TestUse {
  readonly slot: string;
  readonly state: EditState;
  readonly saved?: DocumentedTest;
}

/** The node or one of its columns, with pending edits applied to the saved values. */
export interface FormRow extends Fields {
  readonly column: string | undefined;
  readonly state: EditState;
  readonly saved: Fields;
  readonly tests: readonly TestRow[];
  readonly entries: PendingEdits;
  /** Fields that have a pending edit and have also changed in the file. */
  readonly conflicts: readonly Field[];
  readonly origin?: string;
}

export interface FormState {
  readonly nodeId: string;
  readonly node: FormRow;
  readonly columns: readonly FormRow[];
  /** The changes to send on save. */
  readonly changes: readonly DocumentationChange[];
}

type SavedEntry = DocumentationFields & Partial<Fields>;

const EMPTY_FIELDS: Fields = { description: "", dataType: "", tags: [], constraints: [], contractEnforced: false };

/** Returns a lookup that matches as the server does on save: by exact name, then case-insensitively. */
export function createColumnFinder<Item>(
  items: readonly Item[],
  getName: (item: Item) => string | undefined,
): (name: string) => Item | undefined {
  const exact = new Map(items.map((item) => [getName(item), item]));
  const folded = new Map(items.map((item) => [getName(item)?.toLowerCase(), item]));
  return (name) => exact.get(name) ?? folded.get(name.toLowerCase());
}

export function buildFormState(documentation: NodeDocumentation, edits: PendingEdits): FormState {
  const quoted = [...edits.values()].flatMap(({ change }) =>
    change.kind === "addColumn" && change.quote ? change.column : [],
  );
  const findDeclared = createColumnFinder(documentation.columns, (column) => column.name);
  // Quoted names are case-sensitive.
  const findColumn = (name: string): DocumentedColumn | undefined => {
    const column = findDeclared(name);
    return column && column.name !== name && quoted.includes(name) ? undefined : column;
  };
  const byColumn = new Map<string | undefined, Map<string, PendingEdit>>();
  for (const [slot, entry] of edits) {
    const { column } = entry.change;
    const name = column === undefined ? undefined : (findColumn(column)?.name ?? column);
    byColumn.set(name, (byColumn.get(name) ?? new Map<string, PendingEdit>()).set(slot, entry));
  }
  const changes: DocumentationChange[] = [];
  const createRow = (column: string | undefined, saved: SavedEntry | undefined): FormRow =>
    buildRow(column, saved, byColumn.get(column) ?? new Map(), changes);

  const node = createRow(undefined, documentation);
  const declaredRows = documentation.columns.map((column) => createRow(column.name, column));
  const added = [...byColumn.keys()]
    .filter((name) => name !== undefined && !findColumn(name))
    .map((name) => createRow(name, undefined));
  const columns = [...declaredRows, ...added.filter((row) => row.state !== "removed")];
  return { nodeId: documentation.nodeId, node, columns, changes };
}

function buildRow(
  column: string | undefined,
  source: SavedEntry | undefined,
  entries: PendingEdits,
  changes: DocumentationChange[],
): FormRow {
  const saved: Fields = { ...EMPTY_FIELDS, ...source };
  const tests = (source?.tests ?? []).map(
    (test): TestRow => ({
      ...toTestUse(test),
      slot: getSlotKey(column, `test ${test.key}`),
      state: "saved",
      saved: test,
    }),
  );
  const edited: Partial<Record<Field, Json>> = {};
  const conflicts: Field[] = [];
  const pending: DocumentationChange[] = [];
  let origin: string | undefined;
  let removal: DocumentationChange | undefined;

  for (const [slot, entry] of entries) {
    const { change, base } = entry;
    if (change.kind === "removeColumn") removal = change;
    else if (change.kind === "addColumn") pending.push(...(source ? [] : [change]));
    else if (change.kind !== "set") pending.push(...applyTestChange(tests, slot, change));
    else if (!dequal(saved[change.field], change.value)) {
      edited[change.field] = change.value;
      if (source && base !== undefined && !dequal(base, saved[change.field])) conflicts.push(change.field);
      origin ??= entry.origin;
      pending.push(change);
    }
  }
  if (!removal) changes.push(...pending);
  else if (source) changes.push(removal);
  const state = removal ? "removed" : !source ? "new" : pending.length > 0 ? "changed" : "saved";
  return { ...saved, ...(edited as Partial<Fields>), column, state, saved, tests, entries, conflicts, origin };
}

type TestChange = Extract<DocumentationChange, { kind: "addTest" | "editTest" | "removeTest" }>;

/** Applies `change` to `tests` in place. Returns the change to save, or none if it is redundant. */
function applyTestChange(tests: TestRow[], slot: string, change: TestChange): DocumentationChange[] {
  const index = change.kind === "addTest" ? -1 : tests.findIndex((test) => test.saved?.key === change.key);
  const target = tests[index];
  if (change.kind === "removeTest") {
    if (target) tests[index] = { ...target, slot, state: "removed" };
    return target ? [change] : [];
  }
  if (target) {
    tests[index] = { ...target, ...change.test, slot, state: "changed" };
    return [change];
  }
  if (tests.some((test) => test.state === "saved" && dequal(toTestUse(test), change.test))) return [];
  // An edit of a test that was removed from the file becomes a new test, so that the edit is not lost.
  tests.push({ ...change.test, slot, state: "new" });
  return [{ kind: "addTest", nodeId: change.nodeId, column: change.column, test: change.test }];
}

export function toTestUse(test: TestUse): TestUse {
  return { name: test.name, arguments: test.arguments, config: test.config };
}

export function isRetained(item: { readonly state: EditState }): boolean {
  return item.state !== "removed";
}

export function isDescribed(row: FormRow): boolean {
  return row.description.trim() !== "";
}

export function computeCoverage(form: FormState): { readonly described: number; readonly total: number } {
  const retainedRows = form.columns.filter(isRetained);
  return { described: retainedRows.filter(isDescribed).length, total: retainedRows.length };
}

export interface ColumnFilter {
  readonly text: string;
  readonly undescribedOnly: boolean;
  /** Columns edited since the filter was set. They always match, so that a row is not hidden during typing. */
  readonly editedColumns: ReadonlySet<string | undefined>;
}

export function filterColumns(columns: readonly FormRow[], filter: ColumnFilter): readonly FormRow[] {
  const normalizeText = (text: string): string => text.normalize("NFKC").toLowerCase();
  const keywords = normalizeText(filter.text).split(/\s+/).filter(Boolean);
  const matchesFilter = (row: FormRow): boolean => {
    if (filter.undescribedOnly && isDescribed(row)) return false;
    if (keywords.length === 0) return true;
    const text = normalizeText(
      [row.column, row.dataType, row.description, ...row.tags, ...row.tests.map((t) => t.name)].join("\n"),
    );
    return keywords.every((word) => text.includes(word));
  };
  return columns.filter((row) => filter.editedColumns.has(row.column) || matchesFilter(row));
}
