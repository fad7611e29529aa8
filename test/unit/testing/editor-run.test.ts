import { expect, test } from "vitest";
import { runEditorTests } from "../../../server/src/operations/testing/editor-run.ts";
import { getResultTracker } from "../../../server/src/operations/testing/index.ts";
import { createOrdersFixture, createTestProject } from "./support.ts";

const MODEL_ID = "model.shop.orders";

async function runInEditor(mode) {
  const { session, project, getTestIds, edit } = createTestProject(createOrdersFixture());
  const resultTracker = getResultTracker(session);
  const resultIds = [];
  const onResult = ({ id }) => resultIds.push(id);
  await runEditorTests(session, project, getTestIds(), {
    ...mode,
    resultTracker,
    onResult,
    signal: new AbortController().signal,
  });
  return { resultIds, resultTracker, edit };
}

test("a requested draft run reports the model, and an edit makes that result outdated", async () => {
  const { resultIds, resultTracker, edit } = await runInEditor({ draft: true });
  expect(resultIds).toContain(MODEL_ID);
  edit("models/orders.sql", (text) => `${text} where false`);
  const outdatedIds = [];
  await resultTracker.evictOutdated((_root, ids) => outdatedIds.push(...ids));
  expect(outdatedIds).toContain(MODEL_ID);
});

test.each([{}, { isAutomatic: true, draftOf: [MODEL_ID] }])(
  "a run with mode %j reports only the test",
  async (mode) => {
    expect((await runInEditor(mode)).resultIds).toEqual([expect.stringMatching(/^test\./)]);
  },
);
