import { vi } from "vitest";
import { PendingEditStore } from "../../client/src/documentation/pending-edit-store.ts";
import * as actions from "../../client/src/webviews/documentation/state/actions.ts";
import { Editor, EMPTY_CONTEXT } from "../../client/src/webviews/documentation/state/editor.ts";
import { getDocumentation } from "../../server/src/operations/documentation/index.ts";
import { openProject } from "./project.ts";

export const STORED_STATE_PROJECT = `
//- /models/orders.sql
select 1 as id
//- /models/refunds.sql
select 1 as id
//- /models/schema.yml
models:
  - name: orders
    description: One row an order
    columns:
      - name: id
        data_type: int
        data_tests:
          - unique
          - accepted_values:
              arguments:
                values: [1]
      - name: total
      - name: legacy
`;

/** A `Memento` whose values go through JSON, as those of `workspaceState` do. */
export function createMemento(initialValues: object = {}) {
  const values = JSON.parse(JSON.stringify(initialValues));
  return {
    values,
    keys: () => Object.keys(values),
    get: (key, defaultValue?) => structuredClone(values[key]) ?? defaultValue,
    update: async (key, value) => {
      if (value === undefined) delete values[key];
      else values[key] = JSON.parse(JSON.stringify(value));
    },
  };
}

/** The documentation of a model, as the server sends it. */
export function getClientDocumentation(project, modelName: string) {
  const { file, entry: _entry, ...documentation } = getDocumentation(project, project.resolveRef(modelName));
  return { ...documentation, uri: `file://${file}`, projectUri: `file://${project.root}/dbt_project.yml` };
}

/** Makes every kind of edit in the documentation editor, and leaves them pending in `memento`. */
export function makeEveryKindOfEdit(memento): void {
  const { project } = openProject(STORED_STATE_PROJECT);
  const store = new PendingEditStore(memento);
  const post = (message) =>
    message.type === "patch"
      ? store.patch(message.node, message.patch)
      : store.setFile(message.node, "file:///project/models/_refunds.yml");
  const openEditor = (modelName) =>
    new Editor(getClientDocumentation(project, modelName), [], { context: EMPTY_CONTEXT, post, redraw: () => {} });

  const editor = openEditor("orders");
  const getRow = (name) => editor.form.columns.find((row) => row.column === name);
  editor.setFieldValue(editor.form.node, { field: "description", value: "注文ごとに1行" });
  editor.setFieldValue(editor.form.node, { field: "contractEnforced", value: true });
  editor.setFieldValue(editor.form.node, { field: "tags", value: ["daily"] });
  editor.setFieldValue(getRow("id"), { field: "dataType", value: "bigint" });
  editor.setFieldValue(getRow("id"), { field: "constraints", value: [{ type: "check", expression: "id > 0" }] });
  editor.applyEdit(actions.removeTest(editor.form, getRow("id"), getRow("id").tests[0]));
  const editedTest = { name: "accepted_values", arguments: { values: [1, 2] }, config: { severity: "warn" } };
  editor.applyEdit(actions.editTest(editor.form, getRow("id"), getRow("id").tests[1], editedTest));
  const randomUuid = vi.spyOn(crypto, "randomUUID").mockReturnValue("00000000-0000-4000-8000-000000000000");
  editor.applyEdit(actions.toggleTest(editor.form, getRow("total"), "not_null"));
  randomUuid.mockRestore();
  editor.applyEdit(actions.setField(editor.form, getRow("total"), { field: "description", value: "Sum" }, "stg.total"));
  editor.applyEdit(actions.removeColumn(editor.form, getRow("legacy")));
  editor.applyEdit(actions.addColumn(editor.form, "Total", true));
  editor.addColumn("note");

  const editorWithoutEntry = openEditor("refunds");
  editorWithoutEntry.setFieldValue(editorWithoutEntry.form.node, { field: "description", value: "One row a refund" });
  editorWithoutEntry.sendCommand({ type: "chooseFile" });
}
