import { expect, test, vi } from "vitest";
import { createResultReporter, showPending } from "../../../client/src/testing/run-view.ts";

vi.mock("vscode", () => ({ l10n: { t: (text) => text }, env: { language: "en" }, TestMessage: class {} }));

test("reports and prints failures after the first 100, but attaches no message", () => {
  const run = { appendOutput: vi.fn(), errored: vi.fn(), passed: vi.fn() };
  const report = createResultReporter({}, run);
  const result = { id: "test.shop.t", via: "native", judged: "table", drafts: [], notes: [] };
  for (let count = 0; count < 150; count++) {
    report({}, { ...result, status: "pass", message: "" });
    report({}, { ...result, status: "error", message: "No connection" });
  }
  expect(run.errored.mock.calls.map(([, messages]) => messages.length)).toEqual([
    ...Array(100).fill(1),
    ...Array(50).fill(0),
  ]);
  expect(run.appendOutput.mock.lastCall[0]).toContain("No connection");
});

test.each([
  [50, "started"],
  [51, "enqueued"],
])("a run of %i tests shows them as %s", (count, state) => {
  const run = { started: vi.fn(), enqueued: vi.fn() };
  showPending(run, Array(count).fill({}));
  expect(run[state]).toHaveBeenCalledTimes(count);
});
