import { describe, expect, it } from "vitest";
import { countStatuses, ResultStore } from "../../../client/src/testing/store.ts";
import { getResultTracker } from "../../../server/src/operations/testing/index.ts";
import { createGenericTest, createOrdersFixture, createProjectFile, createTestProject } from "./support.ts";

const fixture = `${createProjectFile("vars: { least: 1 }")}${createOrdersFixture("check", "select {{ cents() }} as id from {{ ref('fresh') }}")}
${createGenericTest("select * from {{ model }} where id < {{ var('least') }}")}
//- /macros/cents.sql
{% macro cents() %}100{% endmacro %}
//- /models/fresh.sql
select 1
//- /models/other.sql
select 1`;

async function isOutdatedAfterEdit(path, change, mode = {}) {
  const { run, edit, session } = createTestProject(fixture, { unbuilt: ["fresh"] });
  const resultTracker = getResultTracker(session);
  expect(await run({ resultTracker, ...mode })).toMatchObject([{ status: "pass" }]);
  edit(path, change);
  const outdated = [];
  await resultTracker.evictOutdated((_, ids) => outdated.push(...ids));
  return outdated.length === 1;
}

describe("a result", () => {
  it.each([
    ["models/orders.sql", (text) => `${text} where false`, true],
    ["macros/cents.sql", (text) => text.replace("100", "10"), true],
    ["macros/check.sql", (text) => text.replace("<", ">"), true],
    ["models/schema.yml", (text) => text.replace("check", "check: { config: { severity: warn } }"), true],
    ["models/schema.yml", (text) => text.replace("- check", "- unique"), true],
    ["dbt_project.yml", (text) => text.replace("least: 1", "least: 2"), true],
    ["models/schema.yml", (text) => text.replace("name: id", "name: id\n        description: The key."), false],
    ["models/other.sql", () => "select 2", false],
    ["models/fresh.sql", () => "select 2", false],
  ])("after an edit of %s by %s is outdated: %s", async (path, change, expected) => {
    expect(await isOutdatedAfterEdit(path, change)).toBe(expected);
  });

  it("on a draft is outdated by an edit of an inlined parent", async () => {
    expect(await isOutdatedAfterEdit("models/fresh.sql", () => "select 2", { draft: true })).toBe(true);
  });

  it("is reported as outdated when the code changed while its query ran", async () => {
    const context = createTestProject(createOrdersFixture(), {
      onQuery: () => context.edit("models/orders.sql", () => "select null as id"),
    });
    expect(await context.run({ resultTracker: getResultTracker(context.session), draft: true })).toMatchObject([
      { outdated: true },
    ]);
  });

  it("is skipped when the code changes before the query starts", async () => {
    const { run, edit, session, warehouse } = createTestProject(fixture);
    const running = run({ resultTracker: getResultTracker(session), draft: true });
    edit("models/orders.sql", () => "select half typ");
    expect(await running).toMatchObject([{ status: "skipped" }]);
    expect(warehouse.queries).toEqual([]);
  });

  it("is invalidated when dbt rebuilds an upstream node", async () => {
    const { run, session, project, getTestIds } = createTestProject(fixture);
    const resultTracker = getResultTracker(session);
    await run({ resultTracker });
    expect(resultTracker.invalidateDownstream(project, new Set(["model.shop.other"]))).toEqual([]);
    expect(resultTracker.invalidateDownstream(project, new Set(["model.shop.fresh"]))).toEqual(getTestIds());
  });
});

describe("ResultStore", () => {
  const pass = { id: "a", status: "pass" };

  it("clears a pass when the test restarts, and ignores a late result from an older run", () => {
    const store = new ResultStore();
    store.start(1, ["a"]);
    store.finish(1, pass);
    store.start(2, ["a"]);
    expect(store.finish(1, pass)).toBeUndefined();
    expect(store.states.get("a").status).toBe("running");
  });

  it("does not count an outdated pass as a pass", () => {
    const store = new ResultStore();
    store.start(1, ["a"]);
    store.finish(1, pass);
    expect(store.markOutdated()).toEqual(["a"]);
    expect(countStatuses([store.states.get("a"), undefined])).toMatchObject({ pass: 0, outdatedPass: 1, notRun: 1 });
  });
});
