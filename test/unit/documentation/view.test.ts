import { describe, expect, test } from "vitest";
import { getRelativePath } from "../../../server/src/base/paths.ts";
import {
  findDocumentableNode,
  getDocumentation,
  getDocumentationCatalog,
  saveDocumentation,
} from "../../../server/src/operations/documentation/index.ts";
import { createSetChange, ORDERS, openShop } from "./support.ts";

const YAML = `sources:
  - name: raw # source
    tables:
      - name: first
      - name: 注文 # table
models:
  - name: orders # model
    description: '{{ doc("orders") }}'
    config: {tags: nightly, contract: {enforced: true}}
    columns:
      - name: id
        data_type: int
        constraints: [{type: not_null}]
        tests:
          - unique
          - accepted_values: {values: [1], severity: warn}
  - name: people # versioned
    columns: [{name: a}, {name: b, data_tests: [unique]}]
    versions:
      - v: 1 # old
        columns: [{include: all, exclude: [a]}, {name: c}]
      - v: 2
# end
`;
const shop = openShop(
  `//- /models/schema.yml
${YAML}//- /models/orders.sql
select 1
//- /models/people_v1.sql
select 1
//- /models/people_v2.sql
select 1
//- /models/b_v1.py
def model(dbt, session): ...
//- /models/docs.md
{% docs orders %}All orders.{% enddocs %}
//- /seeds/codes.csv
code
//- /snapshots/history.sql
{% snapshot history %}select 1{% endsnapshot %}
//- /tests/no_refunds.sql
select * from {{ ref('orders') }}
//- /tests/generic/checks.sql
{% test above(model, column_name, least, strict=false) %}select 1{% endtest %}
//- /dbt_packages/tools/dbt_project.yml
name: tools
//- /dbt_packages/tools/macros/x.sql
{% test recent(model, days) %}select 1{% endtest %}
//- /dbt_packages/tools/models/theirs.sql
select 1
`,
  { adapter: "snowflake" },
);
const { project } = shop;

test.each([
  ["models/orders.sql", "", ORDERS],
  ["models/people_v1.sql", "", "model.shop.people.v1"],
  ["models/b_v1.py", "", "model.shop.b_v1"],
  ["seeds/codes.csv", "", "seed.shop.codes"],
  ["snapshots/history.sql", "", "snapshot.shop.history"],
  ["tests/no_refunds.sql", "", "test.shop.no_refunds"],
  ["tests/generic/checks.sql", "", undefined],
  ["models/schema.yml", "# source", "source.shop.raw.first"],
  ["models/schema.yml", "# table", "source.shop.raw.注文"],
  ["models/schema.yml", "unique", ORDERS],
  ["models/schema.yml", "# versioned", "model.shop.people.v2"],
  ["models/schema.yml", "# old", "model.shop.people.v1"],
  ["models/schema.yml", "# end", "model.shop.people.v2"],
])("finds the node of %s at %j", (file, mark, id) =>
  expect(findDocumentableNode(project, shop.path(file), YAML.indexOf(mark))?.id).toBe(id),
);

test("returns a model's raw properties, with the unique ids of its tests", () => {
  expect(getDocumentation(project, project.findNode(ORDERS))).toMatchObject({
    description: '{{ doc("orders") }}',
    tags: ["nightly"],
    contractEnforced: true,
    platform: "Snowflake",
    constraintSupport: { not_null: "enforced", primary_key: "not-enforced", check: "not-supported" },
    fileChoices: [],
    otherTests: [{ id: "test.shop.no_refunds" }],
    columns: [
      {
        name: "id",
        dataType: "int",
        constraints: [{ type: "not_null" }],
        tests: [
          { name: "unique", id: expect.stringMatching(/^test\.shop\.unique_orders_id\./) },
          { name: "accepted_values", arguments: { values: [1] }, config: { severity: "warn" } },
        ],
      },
    ],
  });
});

test("reports no constraint support without a profile", () => {
  const opened = openShop("//- /profiles.yml\nother: {}\n//- /models/orders.sql\nselect 1\n");
  expect(getDocumentation(opened.project, opened.node("orders")).constraintSupport).toEqual({});
});

test("resolves the columns and tests of a version", () => {
  expect(getDocumentation(project, project.findNode("model.shop.people.v1"))).toMatchObject({
    label: "people.v1",
    columns: [{ name: "b", tests: [{ id: expect.stringContaining("unique_people_v1_b") }] }, { name: "c" }],
  });
});

test("a package's model cannot be edited", () => {
  expect(getDocumentation(project, shop.node("theirs")).readOnly).toMatch(/belongs to the package tools/);
  expect(
    saveDocumentation(project, [{ nodeId: "model.tools.theirs", ...createSetChange("description", "x") }]).status,
  ).toBe("refused");
});

test("the catalog has each test's signature, the docs and the relations", () => {
  const { tests, docs, relations } = getDocumentationCatalog(project);
  expect(tests.map(({ name }) => name)).toEqual([
    "above",
    "accepted_values",
    "not_null",
    "relationships",
    "unique",
    "tools.recent",
  ]);
  expect(tests[0]).toMatchObject({
    column: "required",
    parameters: [{ name: "least" }, { name: "strict", default: "false" }],
  });
  expect(tests.at(-1)).toMatchObject({ column: "none", parameters: [{ name: "days" }] });
  expect(docs[0]).toEqual({ name: "orders", packageName: "shop", text: "All orders." });
  expect(relations).toEqual(expect.arrayContaining(["ref('orders')", "source('raw', '注文')"]));
});

describe("a new entry", () => {
  const createEntriesFile = (file, ...names) =>
    `//- /models/${file}\nmodels: [${names.map((name) => `{name: ${name}}`)}]\n`;
  const createModelFiles = (...paths) => paths.map((path) => `//- /models/${path}.sql\nselect 1\n`).join("");
  const createOsmosisConfig = (rule) =>
    `//- /dbt_project.yml\nname: shop\nprofile: shop\nmodels: {shop: {+dbt-osmosis: "${rule}"}}\n`;

  test.each([
    ["in a new file", "", "my marts/schema.yml"],
    [
      "in the file with the most sibling entries",
      createModelFiles("my marts/a", "my marts/b", "my marts/c") +
        createEntriesFile("my marts/few.yml", "a") +
        createEntriesFile("many.yml", "b", "c"),
      "many.yml",
    ],
    [
      "in a dedicated file, if its siblings have one each",
      createModelFiles("my marts/a") + createEntriesFile("my marts/docs/_a.yaml", "a"),
      "my marts/docs/_orders.yaml",
    ],
    [
      "in the file that documents subdirectories",
      createModelFiles("other/a") + createEntriesFile("all.yml", "a"),
      "all.yml",
    ],
    [
      "outside a file that documents only its own directory",
      createModelFiles("a") + createEntriesFile("top.yml", "a"),
      "my marts/schema.yml",
    ],
    [
      "by an osmosis rule",
      createOsmosisConfig("{node.config[materialized]}/_{parent}_{model}.yml"),
      "my marts/view/_my marts_orders.yml",
    ],
    ["by an osmosis rule with a leading slash", createOsmosisConfig("/docs/{model}.yml"), "docs/orders.yml"],
    [
      "by an osmosis rule on the table's name",
      createOsmosisConfig("{schema}/{node.alias}"),
      "my marts/main/orders.yml",
    ],
    [
      "by an osmosis rule with a negative index",
      createOsmosisConfig("/{node.fqn[-2]}_{node.fqn[0]}"),
      "my marts_shop.yml",
    ],
    [
      "by an osmosis rule with an underscore",
      createOsmosisConfig("_{model}").replace("dbt-", "dbt_"),
      "my marts/_orders.yml",
    ],
    [
      "by osmosis's default rule",
      '//- /dbt_project.yml\nname: shop\nprofile: shop\nvars: {dbt_osmosis_default_path: "_{model}.yml"}\n',
      "my marts/_orders.yml",
    ],
    [
      "in the default file if an osmosis rule has an unknown field",
      createOsmosisConfig("{node.absent}.yml"),
      "my marts/schema.yml",
    ],
    [
      "in the default file if an osmosis rule points outside the project",
      createOsmosisConfig("../../../{model}.yml"),
      "my marts/schema.yml",
    ],
  ])("is created %s", (_, files, expected) => {
    const opened = openShop(createModelFiles("my marts/orders") + files);
    const [choice] = getDocumentation(opened.project, opened.node("orders")).fileChoices;
    expect(getRelativePath(opened.path("models"), choice)).toBe(expected);
  });

  test("of a singular test creates a file with `version: 2`", () => {
    expect(
      saveDocumentation(project, [{ nodeId: "test.shop.no_refunds", ...createSetChange("description", "None.") }])
        .changes,
    ).toEqual([
      {
        kind: "create",
        file: shop.path("tests/schema.yml"),
        text: "version: 2\n\ndata_tests:\n  - name: no_refunds\n    description: None.\n",
      },
    ]);
  });

  test("is written to the selected file, if dbt reads it", () => {
    const saveToFile = (file) =>
      saveDocumentation(project, [{ nodeId: "seed.shop.codes", ...createSetChange("description", "x") }], {
        files: { "seed.shop.codes": shop.path(file) },
      });
    expect(saveToFile("models/schema.yml").changes[0].edits.map(({ text }) => text)).toEqual([
      expect.stringContaining("seeds:\n  - name: codes"),
    ]);
    expect(saveToFile("notes/codes.yml").reason).toMatch(/dbt would not read notes\/codes\.yml/);
  });

  test.each(["models", "models/docs"])("is not created while an unparsable file in %s may contain it", (directory) => {
    const opened = openShop(`${createModelFiles("orders")}//- /${directory}/old.yml\nmodels:\n  - name: "orders\n`);
    expect(
      saveDocumentation(opened.project, [{ nodeId: ORDERS, ...createSetChange("description", "x") }]).reason,
    ).toMatch(/old\.yml references orders/);
  });
});
