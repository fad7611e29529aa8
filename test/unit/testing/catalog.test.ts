import { describe, expect, it } from "vitest";
import {
  findTests,
  listLenses,
  listOwners,
  listTests,
  SavePlanner,
} from "../../../server/src/operations/testing/index.ts";
import { createTestProject } from "./support.ts";

const fixture = `
//- /models/staging/customers.sql
select 1 as id
//- /models/marts/orders.sql
select * from {{ ref('customers') }}
//- /models/schema.yml
models:
  - name: customers
    columns:
      - name: id
        data_tests: [unique, positive, small]
  - name: orders
    columns:
      - name: status
        data_tests:
          - accepted_values: { values: [a, b], config: { where: "id > 1", tags: daily } }
          - relationships: { to: "ref('customers')", field: id }
sources:
  - name: raw
    tables:
      - name: visits
        columns: [{ name: id, tests: [not_null] }]
//- /tests/generic/sizes.sql
{% test positive(model, column_name) %} select 1 from {{ model }} {% endtest %}
{% test small(model, column_name) %} select 2 from {{ model }} {% endtest %}
//- /tests/no_refunds.sql
select * from {{ ref('orders') }}
//- /tests/calls_positive.sql
{{ test_positive("t", "c") }}`;

const getShortNames = (tests) => tests.map((test) => test.genericTest?.testName ?? test.name).sort();

describe("the test tree", () => {
  it("lists each model, source and singular test with its directory and tags", async () => {
    const owners = await listOwners(createTestProject(fixture).project);
    expect(owners.map(({ directories, name, tags }) => [...directories, name, ...tags].join(" ")).sort()).toEqual([
      "models marts orders daily",
      "models raw.visits",
      "models staging customers",
      "tests calls_positive",
      "tests no_refunds",
    ]);
  });

  it("returns the label and source location of a model's tests", async () => {
    const { project } = createTestProject(fixture);
    const tests = await listTests(project, ["model.shop.orders"]);
    const getSourceText = ({ file, span }) => project.readText(file).slice(span.start, span.end);
    expect(tests.map(({ column, label, location }) => [column, label, getSourceText(location)])).toEqual([
      ["status", "accepted_values: a, b; where id > 1", "accepted_values"],
      ["status", "relationships: ref('customers'); id", "relationships"],
    ]);
  });

  it("changes a model's fingerprint when its tests move, but not when its SQL changes", async () => {
    const { project, edit } = createTestProject(fixture);
    const getFingerprint = async () => (await listOwners(project)).find(({ name }) => name === "orders").fingerprint;
    const first = await getFingerprint();
    edit("models/marts/orders.sql", (text) => `${text} limit 1`);
    expect(await getFingerprint()).toBe(first);
    edit("models/schema.yml", (text) => `\n${text}`);
    expect(await getFingerprint()).not.toBe(first);
  });

  it("has lenses over models, sources and singular tests, with drafts only for models", () => {
    const { project, path } = createTestProject(fixture);
    const summarizeLenses = (file) =>
      listLenses(project, path(file))
        .filter(({ kind }) => kind === "node")
        .sort((a, b) => a.span.start - b.span.start)
        .map(({ tests, canDraft }) => [tests.length, canDraft]);
    expect(summarizeLenses("models/schema.yml")).toEqual([
      [3, true],
      [3, true],
      [1, false],
    ]);
    expect(summarizeLenses("models/marts/orders.sql")).toEqual([[3, true]]);
    expect(summarizeLenses("tests/no_refunds.sql")).toEqual([[1, true]]);
  });

  it.each([
    ["staging", ["positive", "relationships", "small", "unique"]],
    ["tag:daily source:*", ["accepted_values", "not_null"]],
    ["orders,test_type:singular", ["no_refunds"]],
    ["nothing", []],
    [" ", []],
  ])("is searched by the selector %j", async (selector, expected) => {
    expect(getShortNames((await findTests(createTestProject(fixture).project, { selector })).tests)).toEqual(expected);
  });
});

describe("saving", () => {
  function createSaveSimulator() {
    const { session, project, path, edit } = createTestProject(fixture);
    const planner = new SavePlanner(session);
    return (file, change = (text) => text) => {
      const before = project.readText(path(file));
      edit(file, change);
      const { tests, draftOf } = planner.selectTests(project, { file: path(file), before, isOpen: true });
      expect(project.readText(path(file))).toBe(change(before));
      return [getShortNames(tests), draftOf];
    };
  }
  const widenFilter = (text) => text.replace("id > 1", "id > 0");

  it("a model tests its draft, in its children's relationships too", () => {
    expect(createSaveSimulator()("models/staging/customers.sql")).toEqual([
      ["positive", "relationships", "small", "unique"],
      ["model.shop.customers"],
    ]);
  });

  it("YAML runs only the tests that changed", () => {
    const saveFile = createSaveSimulator();
    expect(saveFile("models/schema.yml", (text) => `# A comment\n${text}`)).toEqual([[], []]);
    expect(saveFile("models/schema.yml", widenFilter)).toEqual([["accepted_values"], []]);
    expect(saveFile("models/schema.yml", (text) => text.replace("[unique,", "[not_null,"))).toEqual([["not_null"], []]);
  });

  it("YAML uses the draft of a previously saved model", () => {
    const saveFile = createSaveSimulator();
    saveFile("models/marts/orders.sql");
    expect(saveFile("models/schema.yml", widenFilter)).toEqual([["accepted_values"], ["model.shop.orders"]]);
  });

  it("a singular test runs it", () => {
    expect(createSaveSimulator()("tests/no_refunds.sql")).toEqual([["no_refunds"], []]);
  });

  it("a generic test runs the uses of the block that changed", () => {
    const saveFile = createSaveSimulator();
    expect(saveFile("tests/generic/sizes.sql", (text) => text.replace("select 1", "select 3"))[0]).toEqual([
      "calls_positive",
      "positive",
    ]);
    expect(saveFile("tests/generic/sizes.sql")[0]).toEqual(["calls_positive", "positive", "small"]);
  });
});
