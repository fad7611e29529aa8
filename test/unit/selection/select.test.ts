import { expect, test } from "vitest";
import { UserError } from "../../../server/src/base/user-error.ts";
import type { Project } from "../../../server/src/project/api.ts";
import { type Selection, selectNodes } from "../../../server/src/project/selection/select.ts";

/** `fqn` is split at slashes, and `parents` are labels. */
function createNode(resourceType: string, label: string, fqn: string, file: string, parents = "", overrides = {}) {
  const path = fqn.split("/");
  const identity = { id: label, resourceType, packageName: path[0], name: path.at(-1), fqn: path };
  return {
    ...identity,
    file: `/shop/${file}`,
    dependsOn: parents.split(" "),
    enabled: true,
    tags: [],
    config: {},
    ...overrides,
  };
}

function createVersionNode(value: number, isLatest = false) {
  const overrides = { name: "items", version: { value, isLatest } };
  return createNode("model", `items${value}`, `shop/items/v${value}`, `models/items_v${value}.sql`, "", overrides);
}

const YAML = "models/docs/all.yml";
const nodes = [
  createNode("source", "raw", "shop/erp/sales", "models/erp.yml", "", { sourceName: "erp", tags: ["daily"] }),
  createNode("model", "stg", "shop/staging/stg", "models/staging/stg.sql", "raw", {
    yamlLocation: { file: `/shop/${YAML}` },
  }),
  createNode("model", "people", "shop/staging/people", "models/staging/people.sql", "", { tags: ["daily", "pii"] }),
  createNode("model", "orders", "shop/marts/orders", "models/marts/orders.sql", "stg people", {
    config: { materialized: "table", access: "public", group: "sales", meta: { gold: true }, unique_key: ["a", "b"] },
  }),
  createNode("model", "far", "shop/far", "../common/far.sql"),
  createNode("model", "fees", "bank/marts/fees", "dbt_packages/bank/models/marts/fees.sql"),
  createNode("model", "loans", "bank/own/loans", "dbt_packages/bank/models/own/loans.sql"),
  createVersionNode(1),
  createVersionNode(2, true),
  createVersionNode(10),
  createNode("test", "unique", "shop/docs/unique_stg_id", YAML, "stg", {
    genericTest: { testName: "unique" },
    config: { severity: "WARN" },
  }),
  createNode("test", "joins", "shop/joins", "tests/joins.sql", "orders stg"),
  createNode("unit_test", "adds", "shop/marts/orders/adds", "models/marts/unit.yml", "orders"),
  createNode("exposure", "board", "shop/board", "models/board.yml", "orders"),
  createNode("analysis", "study", "shop/analysis/study", "analyses/study.sql", "orders"),
];

const texts = {
  "/shop/dbt_packages/bank/dbt_project.yml": "name: bank",
  "/shop/selectors.yml": `
selectors:
  - { name: daily, definition: { tag: daily } }
  - name: nested
    definition:
      union:
        - { method: selector, value: daily }
        - { method: fqn, value: orders, parents: true, parents_depth: 1, indirect_selection: empty }
        - exclude: ["source:*"]
  - { name: circular, definition: { method: selector, value: circular } }
  - { name: templated, definition: "tag:{{ target.name }}" }
  - { name: shapeless, definition: { value: a, parents: true } }
`,
};

function selectIds(selection: Selection, definition = {}) {
  const project = {
    root: "/shop",
    name: "shop",
    definition,
    setup: { target: { name: "daily" }, vars: {}, env: {} },
    listNodes: () => nodes,
    findNode: (id) => nodes.find((candidate) => candidate.id === id),
    getChildren: ({ id }) => nodes.filter((candidate) => candidate.dependsOn.includes(id)),
    resolveRef: () => createVersionNode(2, true),
    listFiles: () => nodes.filter((candidate) => candidate.packageName === "shop").map((candidate) => candidate.file),
    readText: (file) => texts[file],
  } as unknown as Project;
  return selectNodes(project, selection)
    .map(({ id }) => id)
    .join(" ");
}

test.each([
  ["stg", "stg"],
  ["sales", ""],
  ["staging", "stg people"],
  ["shop.staging.*", "stg people"],
  ["peo*", "people"],
  ["[!a-eg-z]??s", "fees"],
  ["[z-a]* (stg) [", ""],
  ["items", "items1 items2 items10"],
  ["items.v1 items_v10", "items1 items10"],
  ["+orders", "raw stg people orders"],
  ["1+orders", "stg people orders"],
  ["0+orders", "orders"],
  ["source:erp+2", "raw stg orders unique joins"],
  ["@people", "raw stg people orders joins adds board"],
  ["+orders,tag:daily far", "raw people far"],
  ["models/staging", "stg people"],
  ["./models/staging/", "stg people"],
  ["models\\staging\\stg.sql", "stg"],
  ["path:models/**/p*.sql", "people"],
  ["models/marts", "orders fees adds"],
  ["models/own dbt_packages/bank", ""],
  ["models/docs/all.yml", "stg unique"],
  ["models/docs", "unique"],
  ["../common", "far"],
  ["path:*/common", ""],
  ["orders.sql file:peop*", "people orders"],
  ["source:erp.sales,source:shop.*.sales", "raw"],
  ["source:sales", ""],
  ["exposure:shop.board unit_test:adds", "adds board"],
  ["package:bank", "fees loans"],
  ["package:this,marts", "orders adds"],
  ["config.materialized:table,config.meta.gold:True,config.unique_key:b", "orders"],
  ["config.severity:warn", "unique"],
  ["resource_type:test", "unique joins"],
  ["test_type:generic,test_name:uni*", "unique"],
  ["test_type:singular test_type:unit", "joins adds"],
  ["version:prerelease", "items10"],
  ["version:old version:latest", "items1 items2"],
  ["group:sales,access:public", "orders"],
  ["study", ""],
])("%s selects %j", (selector, expectedIds) => {
  expect(selectIds({ select: [selector], indirect: "empty" })).toBe(expectedIds);
});

test.each([
  ["eager", "stg", "stg unique joins"],
  ["cautious", "stg", "stg unique"],
  ["cautious", "orders", "orders adds"],
  ["cautious", "stg orders", "stg orders unique joins adds"],
  ["buildable", "stg", "stg unique"],
  ["buildable", "orders", "orders joins adds"],
] as const)("%s selection of %s selects %j", (indirect, selector, expectedIds) => {
  expect(selectIds({ select: [selector], indirect })).toBe(expectedIds);
  expect(selectIds({ select: [selector] }, { flags: { indirect_selection: indirect } })).toBe(expectedIds);
});

test("excluding a model excludes its tests", () => {
  expect(selectIds({ select: ["stg", "orders"], exclude: ["orders"] })).toBe("stg unique");
  expect(selectIds({ exclude: ["resource_type:model"] })).toBe("raw board");
});

test("omits analyses unless all resource types are requested", () => {
  expect(selectIds({}).split(" ")).toHaveLength(nodes.length - 1);
  expect(selectIds({ select: ["study"], includesAllResourceTypes: true })).toBe("study");
});

test("a named selector renders its Jinja", () => {
  expect(selectIds({ selector: "templated" })).toBe(selectIds({ select: ["tag:daily"] }));
});

test("the selector method accepts a wildcard and graph operators", () => {
  expect(selectIds({ select: ["selector:nest*"] })).toBe("stg people orders");
  expect(selectIds({ select: ["+selector:nested"] })).toBe("raw stg people orders");
});

test("a named selector can reference earlier selectors", () => {
  expect(selectIds({ selector: "nested" })).toBe("stg people orders");
});

test.each([
  [{ select: ["state:modified+"] }, "earlier dbt run"],
  [{ exclude: ["result:error"] }, "earlier dbt run"],
  [{ select: ["tags:daily"] }, '"tags" is not a selector method'],
  [{ select: ["constructor:x"] }, "not a selector method"],
  [{ select: ["resource_type:models"] }, "not a resource type"],
  [{ select: ["test_type:fast"] }, "not a test type"],
  [{ select: ["version:2"] }, "not a version stage"],
  [{ select: ["source:a.b.c.d"] }, "too many dots"],
  [{ select: ["@stg+"] }, 'Remove the "+"'],
  [{ selector: "absent" }, "Available: daily, nested"],
  [{ selector: "circular" }, '"circular" in selectors.yml refers to itself'],
  [{ select: ["selector:absent*"] }, 'no selector that matches "absent*"'],
  [{ selector: "shapeless" }, '"method" and "value"'],
])("rejects %j", (selection, message) => {
  expect(() => selectIds(selection)).toThrow(UserError);
  expect(() => selectIds(selection)).toThrow(message);
});
