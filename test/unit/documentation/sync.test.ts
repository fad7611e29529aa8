import { describe, expect, test } from "vitest";
import {
  checkContract,
  getDownstreamColumns,
  proposeSync,
  syncNodes,
} from "../../../server/src/operations/documentation/index.ts";
import {
  createMockWarehouse,
  createUnreachableWarehouse,
  getTextAfter,
  getTextBefore,
  ORDERS,
  openShop,
  signal,
} from "./support.ts";

const createModel = (name, sql = "select * from somewhere") => `//- /models/${name}.sql\n${sql}\n`;
const createSchemaFile = (text) => `//- /models/schema.yml\n${text}`;
const createColumnsYaml = (items) => `models:\n  - name: orders\n    columns:\n${items}\n`;
const proposeNodeSync = ({ session, project }, id = ORDERS) =>
  proposeSync(session, project, project.findNode(id), signal);
const syncAll = ({ session, project, write }, options?) =>
  syncNodes(session, project, project.listNodes(), { signal, write, ...options });

/** In `marked`, ‹old›«new» marks the expected edit. A second sync must change nothing. */
async function checkSync(marked, tables, { files = createModel("orders"), prune = false, ...options } = {}) {
  const shop = openShop(files + createSchemaFile(getTextBefore(marked)), {
    warehouse: createMockWarehouse(tables),
    ...options,
  });
  for (const _ of ["first", "second"]) {
    expect((await syncAll(shop, { prune })).flatMap(({ error }) => error ?? [])).toEqual([]);
    expect(shop.read("models/schema.yml").trimEnd()).toBe(getTextAfter(marked).trimEnd());
  }
}

test("preserves the order and other keys of columns, and appends new columns", () =>
  checkSync(
    createColumnsYaml(`      - name: c
        data_type: ‹integer›«bigint»
        tags: [pii]
        meta: {owner: x}
        constraints: [{type: not_null}]
        unknown: 1
      - name: a«
        data_type: date»
      - name: gone«
      - name: d
        description: From the table
        data_type: row(a integer, b varbinary)»`),
    { orders: "a date; c bigint; d row(a integer, b varbinary) -- From the table" },
  ));

test("deletes the entry of a removed column only with prune", () =>
  checkSync(
    createColumnsYaml("      - {name: a, data_type: date}‹\n      - name: gone›"),
    { orders: "a date" },
    { prune: true, files: createModel("orders", "select a from somewhere") },
  ));

test.each([
  "a + b",
  "a - b",
  "a::int",
  "a:field",
  "a[1]",
  `"{{ env_var('UNSET') }}"`,
  `"{{ var('elsewhere', 'c') }}"`,
  "no",
])("prune retains the entry %s, which is not provably removed", (name) =>
  checkSync(
    createColumnsYaml(`      - {name: a, data_type: date}\n      - name: ${name}\n        tests: [unique]`),
    { orders: "a date" },
    { prune: true, files: createModel("orders", "select a from somewhere") },
  ),
);

test("preserves a Jinja type and a non-string description", () =>
  checkSync(
    createColumnsYaml(`      - {name: a, data_type: "{{ env_var('UNSET') }}", description: [ask about this]}
      - {name: b, data_type: "{{ 'text' if target.type == 'postgres' else 'string' }}"}`),
    { orders: "a date -- A comment; b date" },
  ));

test("adds a separate entry for a column whose name differs only in case from a quoted one", () =>
  checkSync(
    createColumnsYaml(`      - name: Amount
        quote: true
        data_type: text«
      - name: amount
        data_type: bigint»`),
    { orders: "Amount text; amount bigint" },
    { adapter: "postgres" },
  ));

test("escapes Jinja in a column name", async () => {
  const shop = openShop(createModel("orders"), {
    warehouse: createMockWarehouse({ orders: '"{{ 1 }}" date; "{#" date' }),
  });
  await syncAll(shop);
  await syncAll(shop, { prune: true });
  expect(shop.node("orders").columns.map(({ name }) => name)).toEqual(["{{ 1 }}", "{#"]);
});

test("on Snowflake, ignores differences in case and type synonyms, and writes new names in lower case", () =>
  checkSync(
    createColumnsYaml(`      - name: amount
        description: Kept
        data_type: number
      - name: '"Full Name"'
        data_type: varchar«
      - name: order_id
        data_type: TEXT
      - name: Order Id
        quote: true
        data_type: TEXT»`),
    { orders: 'AMOUNT NUMBER(38,0) -- Not this; "Full Name" TEXT; ORDER_ID TEXT; "Order Id" TEXT' },
    { adapter: "snowflake" },
  ));

test("writes a type exactly as the warehouse reports it", () =>
  checkSync(
    createColumnsYaml("      - name: a«\n        data_type: Nullable(String)»"),
    { orders: "a Nullable(String)" },
    { adapter: "clickhouse" },
  ));

test("escapes Jinja in a column comment", async () => {
  const shop = openShop(createModel("orders"), {
    warehouse: createMockWarehouse({ orders: "a date -- Use {{ x }} or {% y" }),
  });
  await syncAll(shop);
  expect(shop.node("orders").columns[0].description).toBe("Use {{ x }} or {% y");
});

describe("nodes that share an anchor", () => {
  const files = createModel("orders") + createModel("customers");
  const createSharedYaml = (ordersColumn, other) =>
    `${createColumnsYaml(`      - ${ordersColumn}`)}  - name: customers\n    columns:\n      - ${other}\n`;

  test("share a type that is the same for both", () =>
    checkSync(
      createSharedYaml("&id\n        name: id«\n        data_type: bigint»", "*id"),
      { orders: "id bigint", customers: "id bigint" },
      { files },
    ));

  test("get separate types if they differ", () =>
    checkSync(
      createSharedYaml("&id\n        name: id«\n        data_type: bigint»", "«<<: »*id«\n        data_type: date»"),
      { orders: "id bigint", customers: "id date" },
      { files },
    ));

  test("are all saved in one run when the alias of a shared list is expanded", async () => {
    const text =
      "models:\n  - name: customers\n    columns: &all [{name: id}]\n  - name: free\n    columns: 1\n  - name: orders\n    columns: *all\n";
    const tables = { customers: "id bigint", free: "id date", orders: "id date" };
    const shop = openShop(files + createModel("free") + createSchemaFile(text), {
      warehouse: createMockWarehouse(tables),
    });
    expect((await syncAll(shop)).filter(({ error }) => error).map(({ node }) => node.name)).toEqual(["free"]);
    expect(["customers", "orders"].map((name) => shop.node(name).columns[0].dataType)).toEqual(["bigint", "date"]);
  });

  test("do not block the rest of the file when they cannot be saved", async () => {
    const text =
      "models:\n  - name: orders\n    columns: &all [{name: id}]\n  - name: customers\n    columns: *all\n  - name: free\n";
    const shop = openShop(files + createModel("free") + createSchemaFile(text), {
      warehouse: createMockWarehouse({ orders: "id bigint", free: "a date" }),
    });
    const results = await syncAll(shop);
    expect(
      results
        .filter(({ error }) => error)
        .map(({ node }) => node.name)
        .sort(),
    ).toEqual(["customers", "orders"]);
    expect([shop.node("free").columns[0].dataType, shop.node("customers").columns[0].dataType]).toEqual([
      "date",
      undefined,
    ]);
  });
});

test("versions share the columns that the warehouse reports for all of them", () =>
  checkSync(
    `models:
  - name: orders
    columns:
      - name: id«
        data_type: bigint
      - name: common
        data_type: date»
    versions:
      - v: 1
      - v: 2«
        columns:
          - name: later
            data_type: date»
`,
    { orders_v1: "id bigint; common date", orders_v2: "id bigint; common date; later date" },
    { files: createModel("orders_v1") + createModel("orders_v2") },
  ));

describe("a proposal", () => {
  test("lists the other keys of a removed column, and retains fields and columns that the SQL still produces", async () => {
    const declared = createColumnsYaml(
      "      - {name: old, meta: {a: 1}}\n      - name: address.city\n      - name: lower(address)\n      - name: unbuilt",
    );
    const shop = openShop(createModel("orders", "select 1 as address, 2 as unbuilt") + createSchemaFile(declared), {
      warehouse: createMockWarehouse({ orders: "address row(city varchar)" }),
    });
    expect((await proposeNodeSync(shop)).gone).toEqual([{ name: "old", otherKeys: ["meta"] }]);
  });

  test.each(["{{ config(materialized='ephemeral') }}", ""])(
    "describes the SQL over unbuilt parents: %j",
    async (config) => {
      const warehouse = createMockWarehouse({}, "id bigint");
      const shop = openShop(
        createModel("parent", "select 7 as id") + createModel("orders", `${config}select * from {{ ref('parent') }}`),
        { warehouse },
      );
      expect(await proposeNodeSync(shop)).toMatchObject({
        origin: "query",
        added: [{ name: "id", dataType: "bigint" }],
      });
      expect(warehouse.calls.at(-1)).toMatch(/^describe .*select 7 as id/s);
    },
  );

  test("falls back to inferred names without a connection, and reports the reason", async () => {
    const shop = openShop(
      createModel("orders", "select cast(a as date) as day, b, c.* from c") +
        createSchemaFile(createColumnsYaml("      - name: maybe")),
      {
        warehouse: createUnreachableWarehouse(),
      },
    );
    expect(await proposeNodeSync(shop)).toMatchObject({
      origin: "inferred",
      notice: expect.stringMatching(/Connection refused/),
      added: [{ name: "day", dataType: "date" }, { name: "b" }],
      gone: [],
    });
    await expect(syncAll(shop)).rejects.toThrow(/Connection refused/);
  });

  test("fails on a table with no columns", async () => {
    const shop = openShop(createModel("orders", "select 1 as id"), { warehouse: createMockWarehouse({ orders: "" }) });
    await expect(proposeNodeSync(shop)).rejects.toThrow(/lists no columns/);
  });

  test("reports the missing relation, and reads the metadata target", async () => {
    const files = `${createModel("orders")}//- /dbt_project.yml
name: shop
profile: shop
//- /profiles.yml
shop:
  target: dev
  outputs:
    dev: {type: trino, host: 127.0.0.1, database: lake, schema: dev}
    prod: {type: trino, host: 127.0.0.1, database: lake, schema: prod}
`;
    const warehouse = createMockWarehouse({ "prod.orders": "id bigint" });
    await expect(proposeNodeSync(openShop(files, { warehouse }))).rejects.toThrow(
      /"lake"\."dev"\."orders" is not in the target dev.*metadataTarget/,
    );
    const settings = { "plumbline.metadataTarget": "prod" };
    expect((await proposeNodeSync(openShop(files, { warehouse, settings }))).relation).toBe('"lake"."prod"."orders"');
  });
});

describe("descriptions", () => {
  const files = `${createModel("staged", "select id as key, name, note from {{ source('raw', 'people') }}")}${createModel("orders", "select key as person, name, note from {{ ref('staged') }}")}//- /models/docs.md
{% docs id %}The id.{% enddocs %}
${createSchemaFile(`sources:
  - name: raw
    tables:
      - name: people
        columns: [{name: id, description: '{{ doc("id") }}'}, {name: name, description: Theirs}]
${createColumnsYaml("      - {name: name, description: Mine}")}`)}`;
  const tables = {
    people: "id int; name text; note text -- A comment",
    staged: "key int; name text; note text",
    orders: "person int; name text; note text",
  };

  test("are inherited through renames as doc() calls, and never overwrite an existing description", async () => {
    expect((await proposeNodeSync(openShop(files, { warehouse: createMockWarehouse(tables) }))).described).toEqual([
      { column: "person", text: '{{ doc("id") }}', inheritedFrom: "raw.people.id" },
    ]);
  });

  test("from a source's comments propagate to its models in the same sync", async () => {
    const shop = openShop(files, { warehouse: createMockWarehouse(tables) });
    await syncAll(shop);
    expect(shop.node("orders").columns.map(({ description }) => description)).toEqual(["Mine", "The id.", "A comment"]);
  });

  test("can be propagated to downstream copies of the column", async () => {
    const { project } = openShop(files);
    expect(await getDownstreamColumns(project, project.resolveSource("raw", "people"), "name", signal)).toMatchObject([
      { label: "staged", column: "name", description: "" },
      { label: "orders", column: "name", description: "Mine" },
    ]);
  });
});

test("many tables of a schema are read in one call", async () => {
  const names = [..."abcdefgh"];
  const warehouse = createMockWarehouse(Object.fromEntries(names.map((name) => [name, "id int"])));
  const shop = openShop(names.map((name) => createModel(name)).join(""), { warehouse });
  await syncAll(shop);
  expect(warehouse.calls).toEqual([expect.stringMatching(/^tables /)]);
  expect(names.map((name) => shop.node(name).columns.length)).toEqual(names.map(() => 1));
});

test("Check contract finds wrong, untyped, extra and missing columns, but no synonym", async () => {
  const declared = createColumnsYaml(
    "      - {name: id, data_type: varchar}\n      - {name: total, data_type: number}\n      - name: bare\n      - {name: lost, data_type: date}",
  );
  const warehouse = createMockWarehouse({}, "ID NUMBER(38,0); TOTAL NUMBER(38,0); BARE TEXT; EXTRA DATE");
  const shop = openShop(createModel("orders") + createSchemaFile(declared), { adapter: "snowflake", warehouse });
  const { differences } = await checkContract(shop.session, shop.project, shop.node("orders"), signal);
  expect(differences.map(({ message, location: { span } }) => [declared.slice(span.start, span.end), message])).toEqual(
    [
      ["varchar", "id is varchar in the contract, but the SQL produces NUMBER(38,0)."],
      ["bare", "bare has no data_type. The SQL produces TEXT."],
      ["orders", "The SQL produces extra (DATE), which the contract does not list."],
      ["lost", "The contract lists lost, which the SQL does not produce."],
    ],
  );
});

test("Check contract fails if the warehouse returns no types", async () => {
  const shop = openShop(createModel("orders") + createSchemaFile(createColumnsYaml("      - name: id")), {
    warehouse: createMockWarehouse({}, "id "),
  });
  await expect(checkContract(shop.session, shop.project, shop.node("orders"), signal)).rejects.toThrow(
    /nothing was checked/,
  );
});

test("on BigQuery, fields declare their struct, for a sync and for Check contract", async () => {
  const declared = createColumnsYaml(
    "      - {name: spot.lat, data_type: float64}\n      - {name: spot.city, data_type: int64}\n      - name: spot.old",
  );
  const struct = "spot ARRAY<STRUCT<`lat` FLOAT64, `city` STRING>>";
  const warehouse = createMockWarehouse({ orders: struct }, struct);
  const shop = openShop(createModel("orders") + createSchemaFile(declared), { adapter: "bigquery", warehouse });
  expect(await proposeNodeSync(shop)).toMatchObject({ added: [], retyped: [], gone: [], notes: [] });
  const { differences } = await checkContract(shop.session, shop.project, shop.node("orders"), signal);
  expect(differences.map(({ message }) => message)).toEqual([
    "spot.city is int64 in the contract, but the SQL produces STRING.",
    "The contract lists spot.old, which the SQL does not produce.",
  ]);
});

test.each([
  // Contract, YAML, table, SQL (undefined: it cannot be described), new type, note.
  [true, "bigint", "integer", "bigint", undefined, "disagreement"],
  [true, "varchar(100)", "varchar(50)", "varchar", undefined, undefined],
  [true, "decimal(18,4)", "decimal(10,2)", "decimal(10,2)", undefined, undefined],
  [true, "bigint", "integer", undefined, undefined, "unverified"],
  [true, "integer", "integer", "bigint", undefined, "contract-mismatch"],
  [true, "date", "integer", "integer", "integer", undefined],
  [true, "date", "integer", "bigint", "bigint", "disagreement"],
  [false, "bigint", "integer", "bigint", undefined, "disagreement"],
  [false, "integer", "integer", "bigint", undefined, "disagreement"],
  [false, "varchar(100)", "varchar(50)", "varchar", "varchar(50)", undefined],
  [false, "date", "integer", undefined, "integer", undefined],
])(
  "contract %s, YAML %s, table %s and SQL %s resolve to type %s and note %s",
  async (enforced, declared, table, sql, to, kind) => {
    const config = `{{ config(contract={'enforced': ${enforced}}) }}`;
    const text = createModel("orders", `${config} select ${sql ? `cast(id as ${sql}) as ` : ""}id from t`);
    const warehouse = createMockWarehouse({ orders: `id ${table}` }, sql && `id ${sql}`);
    const shop = openShop(text + createSchemaFile(createColumnsYaml(`      - {name: id, data_type: "${declared}"}`)), {
      warehouse,
      adapter: "trino",
    });
    const { retyped, notes } = await proposeNodeSync(shop);
    expect([retyped[0]?.to, notes[0]?.kind]).toEqual([to, kind]);
  },
);

test("a version's stale table does not revert a type that the versions share", () =>
  checkSync(
    `${createColumnsYaml("      - {name: id, data_type: bigint}")}    versions:
      - v: 1«
        columns:
          - include: all
            exclude:
              - id
          - name: id
            data_type: integer»
      - v: 2
`,
    { orders_v1: "id integer", orders_v2: "id integer" },
    { files: createModel("orders_v1", "select 1 as id") + createModel("orders_v2", "select cast(1 as bigint) as id") },
  ));
