import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PendingEditStore } from "../../../client/src/documentation/pending-edit-store.ts";
import * as act from "../../../client/src/webviews/documentation/state/actions.ts";
import { suggestTests } from "../../../client/src/webviews/documentation/state/constraints.ts";
import { Editor, EMPTY_CONTEXT } from "../../../client/src/webviews/documentation/state/editor.ts";
import {
  buildFormState,
  computeCoverage,
  filterColumns,
} from "../../../client/src/webviews/documentation/state/form-state.ts";
import {
  catalog,
  createDocumentedColumn as column,
  createDocumentedNode,
  createDocumentedTest,
} from "../../support/documented-node.ts";

const nodeId = "model.shop.orders";

/** Creates a `Memento` stub that serializes values as JSON, like `workspaceState`. */
function createStorage() {
  const values = new Map();
  return {
    keys: () => [...values.keys()],
    get: (key) => values.get(key) && JSON.parse(values.get(key)),
    update: async (key, value) =>
      void (value === undefined ? values.delete(key) : values.set(key, JSON.stringify(value))),
  };
}

function openEditor(columns, rest = {}, results = {}) {
  const memento = createStorage();
  const store = new PendingEditStore(memento);
  const sent = [];
  const post = (message) => (message.type === "patch" ? store.patch(message.node, message.patch) : sent.push(message));
  const host = { context: { ...EMPTY_CONTEXT, catalog, results }, post, redraw: () => {} };
  const editor = new Editor(createDocumentedNode(columns, rest), [], host);
  const getRow = (name) => editor.form.columns.find((candidate) => candidate.column === name);
  return {
    editor,
    store,
    memento,
    sent,
    getRow,
    setDescription: (name, value) => editor.setFieldValue(getRow(name), { field: "description", value }),
    refreshColumns: (currentColumns, saved) =>
      editor.handleMessage({ type: "refresh", nodeId, documentation: createDocumentedNode(currentColumns), saved }),
    receiveSync: (proposal) =>
      editor.handleMessage({
        type: "sync",
        nodeId,
        proposal: { origin: "table", added: [], retyped: [], gone: [], described: [], ...proposal },
      }),
  };
}

const createDescriptionChange = (column, value) => ({ kind: "set", nodeId, column, field: "description", value });

describe("pending edits", () => {
  test("coalesce into one change per field, and clear when the saved value is retyped", () => {
    const { editor, setDescription, memento } = openEditor([column("id", { description: "Key" }), column("total")]);
    setDescription("id", "Key.");
    setDescription("id", "Key..");
    expect(editor.form.changes).toEqual([createDescriptionChange("id", "Key..")]);
    setDescription("id", "Key");
    expect(editor.form.changes).toEqual([]);
    expect(memento.keys()).toEqual([]);
  });

  test("apply over an externally changed file, and report a conflict on a field changed in both", () => {
    const { editor, setDescription, refreshColumns, getRow } = openEditor([column("id"), column("total")]);
    setDescription("id", "Mine");
    setDescription("total", "Sum");
    refreshColumns([column("new"), column("TOTAL", { dataType: "int" }), column("id", { description: "Theirs" })]);
    expect(getRow("TOTAL")).toMatchObject({ description: "Sum", dataType: "int", conflicts: [] });
    expect(getRow("id")).toMatchObject({ description: "Mine", conflicts: ["description"] });
    editor.applyEdit(act.resolveConflict(getRow("id"), "description", "mine"));
    expect(getRow("id")).toMatchObject({ description: "Mine", conflicts: [] });
    setDescription("TOTAL", "Sum!");
    expect(editor.form.changes).toEqual([
      createDescriptionChange("TOTAL", "Sum!"),
      createDescriptionChange("id", "Mine"),
    ]);
  });

  test("are retained for a column or test that was removed from the file", () => {
    const { editor, setDescription, refreshColumns, getRow } = openEditor([
      column("a"),
      column("b", { tests: [createDocumentedTest("unique")] }),
    ]);
    const edited = { name: "unique", arguments: {}, config: { where: "live" } };
    setDescription("a", "Typed");
    editor.applyEdit(act.editTest(editor.form, getRow("b"), getRow("b").tests[0], edited));
    refreshColumns([column("b")]);
    expect(editor.form.changes).toEqual([
      { kind: "addTest", nodeId, column: "b", test: edited },
      createDescriptionChange("a", "Typed"),
    ]);
  });

  test("made during a save are retained, and undo restores the saved ones", () => {
    const { editor, setDescription, refreshColumns, sent } = openEditor([column("a"), column("b")]);
    setDescription("a", "One");
    setDescription("b", "Two");
    editor.save();
    setDescription("b", "Two more");
    const { entries } = structuredClone(sent[0].save);
    refreshColumns([column("a", { description: "One" }), column("b", { description: "Two" })], entries);
    expect(editor.form.changes).toEqual([createDescriptionChange("b", "Two more")]);
    expect(editor.form.columns[1].conflicts).toEqual([]);
    refreshColumns([column("a"), column("b")]);
    editor.handleMessage({ type: "undone", nodeId, saved: entries });
    expect(editor.form.changes).toEqual([
      createDescriptionChange("a", "One"),
      createDescriptionChange("b", "Two more"),
    ]);
  });

  test("are cleared by a save whose entries were serialized as JSON", () => {
    const { editor, refreshColumns, sent, getRow } = openEditor([]);
    editor.setFieldValue(editor.form.node, { field: "description", value: "Orders" });
    editor.addColumn("id");
    editor.applyEdit(act.toggleTest(editor.form, getRow("id"), "unique"));
    editor.save();
    refreshColumns([], JSON.parse(JSON.stringify(sent[0].save.entries)));
    expect(editor.form.changes).toEqual([]);
  });

  test("produce the same changes after a storage round trip, for any action sequence", async () => {
    const name = fc.constantFrom("id", "ID", "__proto__", "名前");
    const action = fc.tuple(fc.constantFrom("type", "add", "remove", "toggle"), name, fc.string());
    const property = fc.property(fc.array(action, { maxLength: 20 }), (actions) => {
      const { editor, store, getRow, setDescription } = openEditor([
        column("id", { tests: [createDocumentedTest("unique")] }),
      ]);
      for (const [actionKind, name, text] of actions) {
        if (actionKind === "add" || !getRow(name)) editor.addColumn(name);
        else if (actionKind === "type") setDescription(name, text);
        else if (actionKind === "remove") editor.applyEdit(act.removeColumn(editor.form, getRow(name)));
        else editor.applyEdit(act.toggleTest(editor.form, getRow(name), "unique"));
      }
      expect(buildFormState(editor.documentation, store.getEdits(editor.documentation)).changes).toEqual(
        editor.form.changes,
      );
    });
    await fc.assert(property, { seed: 5 });
  });

  test("are dropped on open if the file already matches them", () => {
    const { editor, store, setDescription, memento } = openEditor([column("id")]);
    setDescription("id", "Key");
    const updatedNode = createDocumentedNode([column("id", { description: "Key" })]);
    expect(new Editor(updatedNode, [...store.getEdits(updatedNode)], editor.host).form.changes).toEqual([]);
    expect(memento.keys()).toEqual([]);
  });

  test("are scoped to one node of one project", () => {
    const { editor, store, setDescription } = openEditor([column("id")]);
    setDescription("id", "Key");
    const otherProjectNode = { ...editor.documentation, projectUri: "file:///shop_eu" };
    expect(store.getEdits(otherProjectNode).size).toBe(0);
    expect(store.listOtherNodes(otherProjectNode).map((owner) => owner.projectUri)).toEqual(["file:///shop"]);
    expect(store.listOtherNodes(editor.documentation)).toEqual([]);
  });

  test("load from the first release's storage format", async () => {
    const memento = createStorage();
    const entries = [['"id""description"', { change: createDescriptionChange("id", "Key"), base: "" }]];
    await memento.update(`documentationDraft.v1 file:///shop ${nodeId}`, { owner: {}, entries });
    const documentation = createDocumentedNode([column("id")]);
    expect(
      buildFormState(documentation, new PendingEditStore(memento).getEdits(documentation)).columns[0].description,
    ).toBe("Key");
  });
});

describe("tests", () => {
  test("unchecking and rechecking a test preserves its config", () => {
    const { editor, getRow } = openEditor([
      column("id", { tests: [createDocumentedTest("unique", { config: { where: "live" } })] }),
    ]);
    editor.applyEdit(act.toggleTest(editor.form, getRow("id"), "unique"));
    expect(editor.form.changes).toEqual([{ kind: "removeTest", nodeId, column: "id", key: "unique" }]);
    editor.applyEdit(act.toggleTest(editor.form, getRow("id"), "unique"));
    expect(editor.form.changes).toEqual([]);
  });

  test("a test that lacks a required argument blocks the save and is expanded", () => {
    const { editor, getRow, sent } = openEditor([column("status")]);
    editor.applyEdit(
      act.addTest(editor.form, getRow("status"), { name: "accepted_values", arguments: {}, config: {} }),
    );
    editor.save();
    expect(sent).toEqual([]);
    expect(editor.validationError).toBe("accepted_values on status needs a value for values.");
    expect(editor.expandedSlots).toContain(getRow("status").tests[0].slot);
  });

  test("an edited test does not show the result of the saved definition", () => {
    const results = { "test.shop.unique": { status: "pass" } };
    const { editor, getRow } = openEditor([column("id", { tests: [createDocumentedTest("unique")] })], {}, results);
    expect(editor.getResult(getRow("id").tests[0])).toEqual({ status: "pass" });
    editor.applyEdit(
      act.editTest(editor.form, getRow("id"), getRow("id").tests[0], {
        name: "unique",
        arguments: {},
        config: { where: "x" },
      }),
    );
    expect(editor.getResult(getRow("id").tests[0])).toBeUndefined();
  });

  test.each([
    ["a", { type: "primary_key" }, ["a unique"]],
    ["b", { type: "primary_key" }, ["b unique", "b not_null"]],
    ["b", { type: "foreign_key", to: "ref('c')", to_columns: ["id"] }, ["b relationships"]],
    ["b", { type: "check", expression: "b > 0" }, []],
    [undefined, { type: "primary_key", columns: ["A", "b"] }, ["undefined kit.unique_together", "b not_null"]],
  ])("a constraint on %s of %j is matched by %j", (name, constraint, expected) => {
    const { editor, getRow } = openEditor([column("a", { tests: [createDocumentedTest("not_null")] }), column("b")]);
    const suggestions = suggestTests(editor.form, getRow(name) ?? editor.form.node, constraint, catalog.tests);
    expect(suggestions.map((suggestion) => `${suggestion.row.column} ${suggestion.test.name}`)).toEqual(expected);
  });
});

describe("the sync review", () => {
  test("removes a column only when it is checked, and lists the properties removed with it", () => {
    const old = column("old", { description: "Legacy", tags: ["pii"], tests: [createDocumentedTest("unique")] });
    const { editor, receiveSync } = openEditor([old]);
    const proposal = { gone: [{ name: "old", otherKeys: ["meta"] }] };
    receiveSync(proposal);
    expect(editor.review.items[0].note).toBe("Also removes: description “Legacy”, test unique, tag pii, meta");
    editor.closeReview(true);
    expect(editor.form.changes).toEqual([]);
    receiveSync(proposal);
    editor.toggle(editor.review.checkedIds, editor.review.items[0].id);
    editor.closeReview(true);
    expect(editor.form.changes).toEqual([{ kind: "removeColumn", nodeId, column: "old" }]);
  });

  test("preserves a pending description, records origins, and is idempotent", () => {
    const { editor, receiveSync, setDescription, getRow } = openEditor([
      column("a"),
      column("b", { dataType: "integer" }),
    ]);
    setDescription("a", "Typed");
    const proposal = {
      added: [{ name: "Order Id", dataType: "bigint", quote: true }],
      retyped: [{ name: "b", from: "integer", to: "bigint" }],
      described: [
        { column: "a", text: "Comment" },
        { column: "Order Id", text: '{{ doc("id") }}', inheritedFrom: "stg.id" },
      ],
    };
    receiveSync(proposal);
    editor.closeReview(true);
    expect(editor.form.changes).toEqual([
      createDescriptionChange("a", "Typed"),
      { kind: "set", nodeId, column: "b", field: "dataType", value: "bigint" },
      { kind: "addColumn", nodeId, column: "Order Id", quote: true },
      { kind: "set", nodeId, column: "Order Id", field: "dataType", value: "bigint" },
      createDescriptionChange("Order Id", '{{ doc("id") }}'),
    ]);
    expect(getRow("Order Id").origin).toBe("stg.id");
    receiveSync(proposal);
    expect(editor.review.items).toEqual([]);
  });

  test("skips the description of an unchecked new column", () => {
    const { editor, receiveSync } = openEditor([]);
    receiveSync({ added: [{ name: "a" }], described: [{ column: "a", text: "Comment" }] });
    editor.toggle(editor.review.checkedIds, editor.review.items[0].id);
    editor.closeReview(true);
    expect(editor.form.changes).toEqual([]);
  });

  test("adds a quoted column that differs from another only by case as a separate column", () => {
    const { editor, receiveSync } = openEditor([column("id", { dataType: "int" })]);
    receiveSync({ added: [{ name: "Id", quote: true, dataType: "text" }] });
    editor.closeReview(true);
    expect(editor.form.columns.map((row) => [row.column, row.dataType])).toEqual([
      ["id", "int"],
      ["Id", "text"],
    ]);
  });
});

test("pushing downstream fills empty descriptions, and leaves non-empty ones unchecked", () => {
  const { editor, sent } = openEditor([column("id", { description: "Key" })]);
  const createTarget = (name, description) => ({
    nodeId: `model.shop.${name}`,
    label: name,
    column: "order_id",
    description,
  });
  editor.handleMessage({
    type: "downstream",
    nodeId,
    column: "id",
    targets: [createTarget("a", ""), createTarget("b", "Own"), createTarget("c", "Key")],
  });
  expect(editor.review.items.map((item) => item.name)).toEqual(["a.order_id", "b.order_id"]);
  editor.closeReview(true);
  expect(sent[0].save.changes).toEqual([{ ...createDescriptionChange("order_id", "Key"), nodeId: "model.shop.a" }]);
});

test("the filter ignores character width and case, and retains a row that is being edited", () => {
  const { editor, setDescription } = openEditor([
    column("order_id", { description: "Key" }),
    column("total"),
    column("note"),
  ]);
  const getVisibleColumns = () => filterColumns(editor.form.columns, editor.filter).map((row) => row.column);
  editor.setFilter({ text: "ＯＲＤＥＲ key" });
  expect(getVisibleColumns()).toEqual(["order_id"]);
  editor.setFilter({ text: "", undescribedOnly: true });
  setDescription("total", "Sum");
  expect(getVisibleColumns()).toEqual(["total", "note"]);
  expect(computeCoverage(editor.form)).toEqual({ described: 2, total: 3 });
});
