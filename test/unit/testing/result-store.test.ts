import { describe, expect, test } from "vitest";
import { countStatuses, ResultStore } from "../../../client/src/testing/store.ts";
import { getDisplayStatus, getWorstStatus } from "../../../client/src/webviews/shared/display-status.ts";

const createResult = (status, fields = {}) => ({ id: "a", status, message: status, notes: [], ...fields });

/** Returns the test's state after one run for each of `results`. */
function getStateAfter(...results) {
  const store = new ResultStore();
  for (const [runId, result] of results.entries()) {
    store.start(runId, ["a"]);
    expect(store.finish(runId, result)).toBe(store.states.get("a"));
  }
  return store.states.get("a");
}

describe("a recorded failure", () => {
  test.each(["fail", "error", "warn"])("with status %s is retained as outdated after skips", (status) => {
    const skips = ["Skipped on save.", "Cancelled."].map((message) => createResult("skipped", { message }));
    expect(getStateAfter(createResult(status), ...skips)).toMatchObject({
      status,
      outdated: true,
      notes: ["Cancelled."],
    });
  });

  test("is retained after a pass of code that changed during the run", () => {
    const state = getStateAfter(createResult("fail"), createResult("pass", { outdated: true }));
    expect(state).toMatchObject({ status: "fail", outdated: true });
  });

  test("is retained when a second run replaces a running one and is cancelled", () => {
    const store = new ResultStore();
    store.start(1, ["a"]);
    store.finish(1, createResult("fail"));
    store.start(2, ["a"]);
    store.start(3, ["a"]);
    expect(store.finish(2, createResult("pass"))).toBeUndefined();
    expect(store.finish(3, createResult("skipped"))).toMatchObject({ status: "fail", outdated: true });
  });

  test("is cleared by a current pass, which a skip does not retain", () => {
    expect(getStateAfter(createResult("fail"), createResult("pass"), createResult("skipped")).status).toBe("skipped");
  });

  test("is counted and ranked separately from an outdated pass", () => {
    const states = [
      createResult("pass"),
      ...["pass", "fail"].map((status) => createResult(status, { outdated: true })),
    ];
    expect(countStatuses(states)).toMatchObject({ pass: 1, fail: 0, outdatedPass: 1, outdatedFailure: 1 });
    expect(getWorstStatus(states.map(getDisplayStatus))).toBe("outdated-failure");
  });
});
