import { describe, expect, test } from "vitest";
import { getDocumentation, saveDocumentation } from "../../../server/src/operations/documentation/index.ts";
import { checkSave, createSetChange, createTestUse, ORDERS, openShop } from "./support.ts";

const createAddTestChange = (column, ...use) => ({ kind: "addTest", column, test: createTestUse(...use) });
const getTestKey = (shop, index) => getDocumentation(shop.project, shop.node("orders")).columns[0].tests[index].key;
const createOrdersYaml = (rest) => `models:\n  - name: orders\n${rest}\n`;
const createIdColumnYaml = (rest) => createOrdersYaml(`    columns:\n      - name: id${rest}`);

test("changes only one line for a description edit, regardless of the surrounding YAML", () =>
  checkSave(
    `# header
version: 2
models:
  - name: orders # inline
    description: ${"A long line. ".repeat(16)}End.
    data_tests:
      - unique:
          name: one_each
          description: Kept.
          column_name: id
    columns:
      - name: a
        description: '{{ doc("ts") }}'
        data_tests: [unique]
      # between
      - name: b
        data_tests:
          - accepted_values: {values: ["a", "b"], config: {where: x}}
          - accepted_values: {values: ["a", "b"], config: {where: z}}
      - name: c
        description: ‹Old›«New»
        tags: [pii]
`,
    [createSetChange("description", "New", "C")],
  ));

test("inserts new keys in the conventional order", () =>
  checkSave(createIdColumnYaml("«\n        description: Key\n        data_type: int»\n        data_tests: [unique]"), [
    createSetChange("dataType", "int", "id"),
    createSetChange("description", "Key", "id"),
  ]));

test("inserts data_type before description if the file uses that order", () =>
  checkSave(
    createIdColumnYaml(
      "\n        data_type: int\n        description: A\n      - name: b«\n        data_type: date»\n        description: B",
    ),
    [createSetChange("dataType", "date", "b")],
  ));

test("removes the key of an empty value, and the columns list with its last column", async () => {
  await checkSave(createIdColumnYaml("‹\n        description: Old›"), [createSetChange("description", "", "id")]);
  await checkSave(createOrdersYaml("    access: public‹\n    columns:\n      - name: id›"), [
    { kind: "removeColumn", column: "id" },
  ]);
});

describe("a new test", () => {
  test("is appended to the existing list, without duplicates", async () => {
    await checkSave(createIdColumnYaml("\n        data_tests: [unique«, not_null»]"), [
      createAddTestChange("id", "not_null"),
      createAddTestChange("id", "unique"),
    ]);
    await checkSave(createIdColumnYaml("\n        tests:\n          - unique«\n          - not_null»"), [
      createAddTestChange("id", "not_null"),
    ]);
  });

  test("is added under data_tests, or under tests if the entry uses that key", async () => {
    await checkSave(createIdColumnYaml("«\n        data_tests:\n          - unique»"), [
      createAddTestChange("id", "unique"),
    ]);
    await checkSave(createIdColumnYaml("\n        tests: [unique]\n      - name: b«\n        tests: [unique]»"), [
      createAddTestChange("b", "unique"),
    ]);
  });

  test("has nested arguments, with column_name and config as sibling keys", () =>
    checkSave(
      createOrdersYaml(`    access: public«
    data_tests:
      - accepted_values:
          column_name: status
          arguments:
            values:
              - new
              - "no"
          config:
            severity: warn»`),
      [
        createAddTestChange(
          undefined,
          "accepted_values",
          { values: ["new", "no"], column_name: "status" },
          { severity: "warn" },
        ),
      ],
    ));

  test("has flat arguments if require_generic_test_arguments_property is false", () =>
    checkSave(
      createIdColumnYaml("«\n        data_tests:\n          - above:\n              least: 1»"),
      [createAddTestChange("id", "above", { least: 1 })],
      {
        files:
          "//- /dbt_project.yml\nname: shop\nprofile: shop\nflags: {require_generic_test_arguments_property: false}\n",
      },
    ));
});

describe("an edited test", () => {
  test("preserves its name, its syntax and another test of the same type", () =>
    checkSave(
      createIdColumnYaml(`
        tests:
          - accepted_values: {values: [a]}
          - accepted_values:
              name: known # kept
              values: [a«, b»]
              severity: ‹warn›«error
              config:
                where: id > 0»`),
      (shop) => [
        {
          kind: "editTest",
          column: "id",
          key: getTestKey(shop, 1),
          test: createTestUse("accepted_values", { values: ["a", "b"] }, { severity: "error", where: "id > 0" }),
        },
      ],
    ));

  test("converts between the scalar and the mapping form", () =>
    checkSave(
      createIdColumnYaml(`
        data_tests:
          - unique«:
              config:
                limit: 5»
          - not_null‹:
              config: {limit: 5}›`),
      (shop) => [
        { kind: "editTest", column: "id", key: getTestKey(shop, 0), test: createTestUse("unique", {}, { limit: 5 }) },
        { kind: "editTest", column: "id", key: getTestKey(shop, 1), test: createTestUse("not_null") },
      ],
    ));

  test("preserves an infinite argument, which the editor receives as null", () =>
    checkSave(createIdColumnYaml("\n        tests:\n          - within: {least: ‹0›«1», most: .inf}"), (shop) => [
      {
        kind: "editTest",
        column: "id",
        key: getTestKey(shop, 0),
        test: createTestUse("within", { least: 1, most: null }),
      },
    ]));

  test("preserves commented-out tests when its list is removed", () =>
    checkSave(
      createIdColumnYaml("‹\n        tests:›\n          # - unique‹\n          - not_null›\n          # - other"),
      (shop) => [{ kind: "removeTest", column: "id", key: getTestKey(shop, 0) }],
    ));

  test("is removed by its key, with the list if it was the last", () =>
    checkSave(createIdColumnYaml("‹\n        data_tests: [unique, unique]›"), (shop) =>
      [0, 1].map((index) => ({ kind: "removeTest", column: "id", key: getTestKey(shop, index) })),
    ));
});

test("edits existing tags in place, and adds a new tags key under config", async () => {
  await checkSave(createIdColumnYaml("\n        tags: [‹a, ›b«, c»]"), [createSetChange("tags", ["b", "c"], "id")]);
  await checkSave(createIdColumnYaml("«\n        config:\n          tags:\n            - pii»"), [
    createSetChange("tags", ["pii"], "id"),
  ]);
  await checkSave(createOrdersYaml("    access: public‹\n    config: {tags: nightly}›"), [createSetChange("tags", [])]);
});

test("saves a contract and its constraints", () =>
  checkSave(
    createOrdersYaml(`    config:
      materialized: table«
      contract:
        enforced: true»
    columns:
      - name: id
        constraints:
          - type: not_null # kept«
          - type: primary_key»`),
    [
      createSetChange("contractEnforced", true),
      createSetChange("constraints", [{ type: "not_null" }, { type: "primary_key" }], "id"),
    ],
  ));

describe("anchors", () => {
  const createSharedYaml = (localYaml, other) =>
    `${createOrdersYaml(`    columns:\n      - ${localYaml}`)}  - name: customers\n    columns:\n      - ${other}\n`;
  const files = "//- /models/customers.sql\nselect 1\n";
  const openWithYaml = (yaml) => openShop(`${files}//- /models/orders.sql\nselect 1\n//- /models/schema.yml\n${yaml}`);

  test("an edit at an alias does not modify the anchor", () =>
    checkSave(
      `anchors:\n  - &id\n    name: id\n    description: Shared\n${createOrdersYaml("    columns:\n      - «<<: »*id«\n        description: Mine»")}`,
      [createSetChange("description", "Mine", "id")],
    ));

  test("an edit at the anchor requires confirmation of the other affected entries", () => {
    const { project } = openWithYaml(createSharedYaml("&id {name: id}", "*id"));
    const changes = [{ nodeId: ORDERS, ...createSetChange("description", "Key", "id") }];
    expect(saveDocumentation(project, changes)).toEqual({ status: "confirm", alsoChanges: ["customers.id"] });
    expect(saveDocumentation(project, changes, { confirmed: ["customers.id"] }).status).toBe("edit");
  });

  test("a type set at the anchor does not propagate to aliases", () =>
    checkSave(
      createSharedYaml("«<<: »&id\n        «  »name: id«\n        data_type: int»", "*id"),
      [createSetChange("dataType", "int", "id")],
      { files },
    ));

  test("a type in an aliased columns list is rejected", () => {
    const { project } = openWithYaml(
      "models:\n  - name: orders\n    columns: &all [{name: id}]\n  - name: customers\n    columns: *all\n",
    );
    expect(
      saveDocumentation(project, [{ nodeId: ORDERS, ...createSetChange("dataType", "int", "id") }]).reason,
    ).toMatch(/customers\.id shares these columns/);
  });
});

describe("versions", () => {
  const files = "//- /models/orders_v1.sql\nselect 1\n";
  const targetV1 = (change) => ({ ...change, nodeId: `${ORDERS}.v1` });
  const createVersionedYaml = (top, first) =>
    createOrdersYaml(`${top}\n    versions:\n      - v: 1${first}\n      - v: 2`);

  test("a description is edited in the mapping that declares it", async () => {
    await checkSave(
      createVersionedYaml("    description: ‹Old›«New»", ""),
      [targetV1(createSetChange("description", "New"))],
      {
        files,
        confirmed: ["orders.v2"],
      },
    );
    await checkSave(
      createVersionedYaml("    description: All", "\n        description: ‹Old›«New»"),
      [targetV1(createSetChange("description", "New"))],
      { files },
    );
  });

  test.each([
    ["the description", createSetChange("description", "New"), ["orders.v2"]],
    ["the tags", createSetChange("tags", ["pii"]), ["orders.v2", "orders.v3"]],
    ["a test on the model", createAddTestChange(undefined, "is_fresh"), ["orders.v2"]],
    ["a column's description", createSetChange("description", "New", "id"), ["orders.v2.id"]],
    ["a column's new test", createAddTestChange("id", "not_null"), ["orders.v2.id"]],
    ["a column's empty description", createSetChange("description", "New", "bare"), undefined],
    ["a version-local column", createSetChange("description", "New", "own"), undefined],
  ])("a change to %s requires confirmation of the other versions that it would modify", (_, change, alsoChanges) => {
    const { project } = openShop(`${files}//- /models/orders.sql\nselect 1\n//- /models/orders_v3.sql\nselect 1
//- /models/schema.yml
models:
  - name: orders
    description: All
    columns: [{name: id, description: Key}, {name: bare}]
    versions:
      - {v: 1, columns: [{name: own, description: Mine}]}
      - {v: 2, defined_in: orders}
      - {v: 3, description: Third, data_tests: [], columns: [{include: all, exclude: [id]}]}
`);
    expect(saveDocumentation(project, [targetV1(change)])).toMatchObject(
      alsoChanges ? { status: "confirm", alsoChanges } : { status: "edit" },
    );
    expect(saveDocumentation(project, [targetV1(change)], { confirmed: alsoChanges }).status).toBe("edit");
  });

  test("a type or a new column applies to one version only", () =>
    checkSave(
      createVersionedYaml(
        "    columns:\n      - name: id\n        description: Key",
        `«
        columns:
          - include: all
            exclude:
              - id
          - name: id
            description: Key
            data_type: int
          - name: extra»`,
      ),
      [targetV1(createSetChange("dataType", "int", "id")), targetV1({ kind: "addColumn", column: "extra" })],
      { files },
    ));

  test("a version's copy of a column preserves the source text of numbers and dates", () => {
    const tests = "tests:\n  - accepted_values:\n      values: [12345678901234567890, 1.0, 2024-01-01, 010, a]";
    const indentTests = (column) => tests.replace(/^/gm, " ".repeat(column));
    const localYaml =
      "\n        columns:\n          - include: all\n            exclude:\n              - id\n          - name: id";
    return checkSave(
      createVersionedYaml(
        `    columns:\n      - name: id\n${indentTests(8)}`,
        `«${localYaml}\n            data_type: int\n${indentTests(12)}»`,
      ),
      [targetV1(createSetChange("dataType", "int", "id"))],
      { files },
    );
  });

  test("a shared column is removed from the version's include list", () =>
    checkSave(
      createVersionedYaml("    columns: [{name: a}, {name: b}]", "\n        columns:\n          - include: [a‹, b›]"),
      [targetV1({ kind: "removeColumn", column: "b" })],
      { files },
    ));
});

test.each([
  [
    "a file with a syntax error",
    createOrdersYaml("    columns: [\n"),
    createSetChange("description", "x"),
    /Fix line \d+ first/,
  ],
  [
    "a columns value that is not a list",
    createOrdersYaml("    columns: {id: 1}"),
    createSetChange("description", "x", "a"),
    /`columns` must be a list/,
  ],
  [
    "a contract that the SQL sets",
    createOrdersYaml(""),
    createSetChange("contractEnforced", false),
    /sets its contract in `config\(\)`/,
  ],
  [
    "a test that has changed",
    createIdColumnYaml(""),
    { kind: "editTest", column: "id", key: "x#1", test: createTestUse("x") },
    /modified concurrently/,
  ],
  [
    "a removed node",
    createOrdersYaml(""),
    { ...createSetChange("description", "x"), nodeId: "model.shop.gone" },
    /no longer in the project/,
  ],
  [
    "a list of constraints with an item that the editor does not show",
    createIdColumnYaml("\n        constraints: [not_null]"),
    createSetChange("constraints", [{ type: "unique" }], "id"),
    /needs a `type:`/,
  ],
  [
    "a list of tags with a non-scalar item",
    createIdColumnYaml("\n        tags: [{a: b}]"),
    createSetChange("tags", ["c"], "id"),
    /must be a scalar/,
  ],
])("rejects %s", (_, yaml, change, reason) => {
  const { project } = openShop(
    `//- /models/orders.sql\n{{ config(contract={"enforced": true}) }}\n//- /models/schema.yml\n${yaml}`,
  );
  expect(saveDocumentation(project, [{ nodeId: ORDERS, ...change }]).reason).toMatch(reason);
});
