import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { PendingEditStore } from "../../client/src/documentation/pending-edit-store.ts";
import { getSelectedTargets, storeSelectedTarget } from "../../client/src/shell/selected-targets.ts";
import { getLastSelector, setLastSelector } from "../../client/src/testing/last-selector.ts";
import { buildFormState } from "../../client/src/webviews/documentation/state/form-state.ts";
import { saveDocumentation } from "../../server/src/operations/documentation/index.ts";
import { openProject } from "../support/project.ts";
import {
  createMemento,
  getClientDocumentation,
  makeEveryKindOfEdit,
  STORED_STATE_PROJECT,
} from "../support/workspace-state.ts";

const RELEASED_STATE = JSON.parse(readFileSync("test/fixtures/workspace-state/v1.json", "utf8"));
const TARGETS = { "file:///project/dbt_project.yml": "prod", "file:///other/dbt_project.yml": "ci" };

function restoreEdits(modelName: string, projectText = STORED_STATE_PROJECT) {
  const { project, getTextAfter } = openProject(projectText);
  const store = new PendingEditStore(createMemento(RELEASED_STATE));
  const documentation = getClientDocumentation(project, modelName);
  const form = buildFormState(documentation, store.getEdits(documentation));
  const fileUri = store.getFile(documentation);
  const files = fileUri ? { [documentation.nodeId]: fileUri.replace("file://", "") } : {};
  const savedTexts = getTextAfter(saveDocumentation(project, form.changes, { files }).changes);
  return { store, documentation, sheet: form, savedTexts };
}

describe("workspaceState of format 1", () => {
  test("restores every kind of pending edit, and saves it", () => {
    expect(load(restoreEdits("orders").savedTexts["models/schema.yml"]).models).toEqual([
      {
        name: "orders",
        description: "注文ごとに1行",
        config: { contract: { enforced: true }, tags: ["daily"] },
        columns: [
          {
            name: "id",
            data_type: "bigint",
            constraints: [{ type: "check", expression: "id > 0" }],
            data_tests: [{ accepted_values: { arguments: { values: [1, 2] }, config: { severity: "warn" } } }],
          },
          { name: "total", description: "Sum", data_tests: ["not_null"] },
          { name: "Total", quote: true },
          { name: "note" },
        ],
      },
    ]);
  });

  test("restores the base value and the origin of an edit", () => {
    const { sheet: form } = restoreEdits("orders", STORED_STATE_PROJECT.replace("One row an order", "Changed on disk"));
    expect(form.node.conflicts).toEqual(["description"]);
    expect(form.columns.flatMap((row) => row.origin ?? [])).toEqual(["stg.total"]);
  });

  test("restores the file selected for a new entry", () => {
    expect(load(restoreEdits("refunds").savedTexts["models/_refunds.yml"]).models).toEqual([
      { name: "refunds", description: "One row a refund" },
    ]);
  });

  test("lists the other nodes that have pending edits", () => {
    const { store, documentation } = restoreEdits("orders");
    const otherDocumentation = restoreEdits("refunds").documentation;
    const owners = store.listOtherNodes(documentation);
    expect(owners).toHaveLength(1);
    expect(otherDocumentation).toMatchObject(owners[0]);
  });

  test("restores the selected targets and the last selector", () => {
    const memento = createMemento(RELEASED_STATE);
    expect([getSelectedTargets(memento), getLastSelector(memento)]).toEqual([TARGETS, "tag:daily orders+"]);
  });

  // Fails for any renamed key. Keep the stored name, or add a format with a migration.
  test("matches the state that the same user actions store now", async () => {
    const memento = createMemento();
    makeEveryKindOfEdit(memento);
    for (const [uri, target] of Object.entries(TARGETS)) await storeSelectedTarget(memento, uri, target);
    await setLastSelector(memento, "tag:daily orders+");
    expect(memento.values).toEqual(RELEASED_STATE);
  });
});
