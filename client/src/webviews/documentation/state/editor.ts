import * as l10n from "@vscode/l10n";
import type {
  DownstreamColumn,
  FieldValue,
  NodeDocumentation,
  SyncProposal,
} from "../../../../../server/src/protocol/documentation.ts";
import type { DisplayResult, EditorCommand, EditorContext, FromEditor, SavePayload, ToEditor } from "../messages.ts";
import { addColumn, restoreColumn, setField } from "./actions.ts";
import { findMissingArguments, findSignature } from "./arguments.ts";
import {
  buildFormState,
  type ColumnFilter,
  createColumnFinder,
  type FormRow,
  type FormState,
  type TestRow,
} from "./form-state.ts";
import { ParsedDescriptions } from "./parsed-descriptions.ts";
import {
  applyPatch,
  clearSavedEdits,
  getSlotKey,
  type PendingEdits,
  type PendingEditsPatch,
  restoreSavedEdits,
} from "./pending-edits.ts";
import {
  createDownstreamItems,
  createSyncItems,
  createSyncPatch,
  type DownstreamItem,
  type SyncItem,
} from "./review.ts";

export type Review = { readonly checkedIds: Set<string> } & (
  | { readonly kind: "sync"; readonly proposal: SyncProposal; readonly items: readonly SyncItem[] }
  | { readonly kind: "downstream"; readonly column: string; readonly items: readonly DownstreamItem[] }
);

export interface EditorHost {
  readonly context: EditorContext;
  post(message: FromEditor): void;
  /** Re-renders the page, then focuses the control whose `data-focus` starts with `focus`. */
  redraw(focus?: string): void;
}

export const EMPTY_CONTEXT: EditorContext = {
  catalog: { tests: [], docs: [], relations: [] },
  results: {},
  file: "",
  otherEditedNodeCount: 0,
  activity: null,
  notice: null,
};

/** View model of the page for one node. Independent of the DOM. */
export class Editor {
  documentation: NodeDocumentation;
  readonly host: EditorHost;
  form: FormState;
  tab: "columns" | "tests" = "columns";
  filter: ColumnFilter & { readonly editedColumns: Set<string | undefined> } = {
    text: "",
    undescribedOnly: false,
    editedColumns: new Set(),
  };
  review: Review | undefined;
  /** The validation error that blocked the last save. */
  validationError: string | undefined;
  /** Slot keys of the rows and tests whose details are expanded. */
  readonly expandedSlots = new Set<string>();
  readonly excludedTestIds = new Set<string>();
  readonly parsedDescriptions = new ParsedDescriptions((slot, text) =>
    this.sendCommand({ type: "parseDescription", slot, text }),
  );
  private pendingEdits: PendingEdits;

  constructor(documentation: NodeDocumentation, initialEdits: PendingEditsPatch, host: EditorHost) {
    this.documentation = documentation;
    this.host = host;
    this.pendingEdits = applyPatch(new Map(), initialEdits);
    this.form = buildFormState(documentation, this.pendingEdits);
    // Drops pending edits that already match the file, because they could be neither saved nor discarded.
    if (initialEdits.length > 0 && this.form.changes.length === 0 && !documentation.readOnly) {
      this.pendingEdits = new Map();
      this.form = buildFormState(documentation, this.pendingEdits);
      this.sendCommand({ type: "patch", patch: initialEdits.map(([slot]) => [slot, null]) });
    }
  }

  handleMessage(message: Extract<ToEditor, { nodeId: string }>): void {
    if (message.nodeId !== this.documentation.nodeId) return;
    if (message.type === "refresh") {
      this.documentation = message.documentation;
      this.parsedDescriptions.retryPendingRequests();
      this.updateForm(clearSavedEdits(this.pendingEdits, message.saved ?? []));
    } else if (message.type === "parsedDescription") {
      this.parsedDescriptions.storeResponse(message.slot, message.parsed);
      this.host.redraw();
    } else if (message.type === "undone") this.updateForm(restoreSavedEdits(this.pendingEdits, message.saved));
    else if (message.type === "sync") this.reviewSync(message.proposal);
    else this.reviewDownstream(message.column, message.targets);
  }

  sendCommand(command: EditorCommand): void {
    const { uri, nodeId, projectUri, label } = this.documentation;
    this.host.post({ ...command, node: { uri, nodeId, projectUri, label } });
  }

  applyEdit(patch: PendingEditsPatch, focus?: string): void {
    for (const [, entry] of patch) this.filter.editedColumns.add(entry?.change.column);
    this.validationError = undefined;
    this.sendCommand({ type: "patch", patch });
    this.updateForm(patch, focus);
  }

  setFieldValue(row: FormRow, value: FieldValue): void {
    this.filter.editedColumns.add(row.column);
    this.applyEdit(setField(this.form, row, value));
  }

  addColumn(name: string): void {
    const row = createColumnFinder(this.form.columns, (candidate) => candidate.column)(name);
    this.filter.editedColumns.add(row?.column);
    this.applyEdit(
      row ? restoreColumn(row) : addColumn(this.form, name),
      getSlotKey(row?.column ?? name, "description"),
    );
  }

  setFilter(filter: Partial<Omit<ColumnFilter, "editedColumns">>): void {
    this.filter = { ...this.filter, ...filter, editedColumns: new Set() };
    this.host.redraw();
  }

  showTab(tab: Editor["tab"], focus?: string): void {
    this.tab = tab;
    this.host.redraw(focus);
  }

  toggle(set: Set<string>, ...keys: readonly string[]): void {
    const hadAll = keys.every((key) => set.has(key));
    for (const key of keys) set[hadAll ? "delete" : "add"](key);
    this.host.redraw();
  }

  /** Returns undefined for an edited test, because results apply to the saved definition. */
  getResult(test: TestRow): DisplayResult | undefined {
    return test.state === "saved" ? this.host.context.results[test.saved?.id ?? ""] : undefined;
  }

  save(): void {
    const save = this.prepareSave();
    if (save?.changes.length) this.sendCommand({ type: "save", save });
  }

  runTests(): void {
    const save = this.prepareSave();
    if (save) this.sendCommand({ type: "runTests", save, excludedIds: [...this.excludedTestIds] });
  }

  closeReview(apply: boolean): void {
    const { review } = this;
    this.review = undefined;
    if (review?.kind === "downstream") {
      const changes = review.items.filter((item) => review.checkedIds.has(item.id)).map((item) => item.change);
      if (apply) this.sendCommand({ type: "save", save: { changes, entries: [] } });
      this.host.redraw(getSlotKey(review.column, "description"));
      return;
    }
    if (review && apply) this.applyEdit(createSyncPatch(review.items, review.checkedIds));
    this.showTab("columns", "filter");
  }

  private updateForm(patch: PendingEditsPatch, focus?: string): void {
    this.pendingEdits = applyPatch(this.pendingEdits, patch);
    this.form = buildFormState(this.documentation, this.pendingEdits);
    this.host.redraw(focus);
  }

  private reviewSync(proposal: SyncProposal): void {
    const items = createSyncItems(this.form, proposal, this.documentation.label);
    this.review = { kind: "sync", proposal, items, checkedIds: getDefaultCheckedIds(items) };
    this.host.redraw("review");
  }

  private reviewDownstream(column: string, targets: readonly DownstreamColumn[]): void {
    const items = createDownstreamItems(
      targets,
      this.form.columns.find((row) => row.column === column)?.description ?? "",
    );
    this.review = { kind: "downstream", column, items, checkedIds: getDefaultCheckedIds(items) };
    this.host.redraw("review");
  }

  /** Returns undefined and sets `validationError` if a new or edited test lacks a required argument. */
  private prepareSave(): SavePayload | undefined {
    for (const row of [this.form.node, ...this.form.columns].filter((candidate) => candidate.state !== "removed")) {
      for (const test of row.tests.filter(({ state }) => state === "new" || state === "changed")) {
        const signature = findSignature(this.host.context.catalog.tests, test.name);
        const [missing] = findMissingArguments(signature, test, row.column !== undefined);
        if (!missing) continue;
        const owner = row.column ?? this.documentation.label;
        this.validationError = l10n.t("{0} on {1} needs a value for {2}.", test.name, owner, missing);
        this.expandedSlots.add(test.slot);
        this.showTab("tests", `${test.slot} ${missing}`);
        return undefined;
      }
    }
    return { changes: this.form.changes, entries: [...this.pendingEdits] };
  }
}

function getDefaultCheckedIds(items: readonly (SyncItem | DownstreamItem)[]): Set<string> {
  return new Set(items.filter((item) => item.isCheckedByDefault).map((item) => item.id));
}
