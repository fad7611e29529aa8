import { expect, test } from "vitest";
import { getRelativePath } from "../../../server/src/base/paths.ts";
import { generateModels, getSourceTables } from "../../../server/src/operations/generate/index.ts";
import { getSourceLenses } from "../../../server/src/operations/generate/lenses.ts";
import { toSnakeCase } from "../../../server/src/operations/generate/model-columns.ts";
import { createMockWarehouse, openShop, signal } from "../documentation/support.ts";

const SOURCES = `sources:
  - name: shop
    tables:
      - name: orders
        description: All orders.
        columns:
          - name: ID
            description: '{{ doc("id") }}'
      - name: accounts
        identifier: acct
      - name: ../../注文 it's
`;
const TABLES = {
  orders: 'id bigint; order varchar -- Its rank; "First Name" varchar',
  acct: "accountId bigint; tags array(varchar)",
};

async function runGenerate(tableNames, { settings = {}, files = "", tables = TABLES, adapter = "duckdb" } = {}) {
  const shop = openShop(`//- /models/staging/sources.yml\n${SOURCES}${files}`, {
    adapter,
    settings,
    warehouse: createMockWarehouse(tables),
  });
  const { session, project } = shop;
  const generated = await generateModels(session, project, getSourceTables(project, "shop", tableNames), { signal });
  await shop.write(generated.changes);
  const [first] = generated.created;
  const paths = generated.created.map(({ file }) => getRelativePath(project.root, file));
  return { ...shop, ...generated, paths, sql: first && project.readText(first.file) };
}

test("quotes only the identifiers that require it, and adds an entry with types and descriptions", async () => {
  const { sql, paths, read } = await runGenerate(["orders"]);
  expect(paths).toEqual(["models/staging/base_shop_orders.sql"]);
  expect(sql).toBe(`with source as (

    select * from {{ source('shop', 'orders') }}

),

renamed as (

    select
        id,
        "order",
        "First Name"

    from source

)

select * from renamed
`);
  expect(read("models/staging/schema.yml")).toBe(`version: 2

models:
  - name: base_shop_orders
    description: All orders.
    columns:
      - name: id
        description: '{{ doc("id") }}'
        data_type: bigint
      - name: order
        quote: true
        description: Its rank
        data_type: varchar
      - name: First Name
        quote: true
        data_type: varchar
`);
});

test.each([
  ["stg", "{prefix}_{sourceName}__{tableName}", "", "models/staging/stg_shop__orders.sql"],
  ["base_", "{prefix}_{tableName}", "", "models/staging/base__orders.sql"],
  ["", "{tableName}", "models/{sourceName}", "models/shop/orders.sql"],
  ["x", "{tableName}_raw.sql", "", "models/staging/orders_raw.sql"],
])("computes the path for prefix %j, name %j, directory %j", async (prefix, name, directory, path) => {
  const settings = {
    "dbt.prefixGenerateModel": prefix,
    "dbt.fileNameTemplateGenerateModel": name,
    "plumbline.generate.folder": directory,
  };
  expect((await runGenerate(["orders"], { settings })).paths).toEqual([path]);
});

test.each([
  [{ "dbt.prefixGenerateModel": "../../../x" }, /outside the project's models directory/],
  [{ "plumbline.generate.folder": "/etc" }, /outside the project's models directory/],
  [{ "dbt.prefixGenerateModel": ".hidden" }, /is not a valid model file name/],
  [{ "dbt.fileNameTemplateGenerateModel": "{table}" }, /has the unknown placeholder \{table\}/],
  [{ "plumbline.generate.bodyTemplate": "none.jinja" }, /has no file none\.jinja/],
])("rejects %j", (settings, reason) => expect(runGenerate(["orders"], { settings })).rejects.toThrow(reason));

test("for an entire source, queries by identifier, references by name, and prevents path traversal", async () => {
  const { paths, read, node, created } = await runGenerate(undefined);
  expect(paths.slice(1)).toEqual([
    "models/staging/base_shop_accounts.sql",
    "models/staging/base_shop_______注文_it_s.sql",
  ]);
  expect(read(paths[1])).toMatch(/source\('shop', 'accounts'\).*accountId/s);
  expect(node(created[2].name).dependsOn).toEqual(["source.shop.shop.../../注文 it's"]);
});

test("falls back to the YAML columns or * without warehouse columns, and adds a notice", async () => {
  const { created, paths, read } = await runGenerate(["orders", "accounts"], { tables: { acct: "" } });
  expect(paths.map((path) => /select\n\s+(.*)/.exec(read(path))[1])).toEqual(["ID", "*"]);
  expect(created.map(({ notice }) => notice)).toEqual([
    expect.stringMatching(/has the columns that the source's YAML lists\. .*orders.* is not in the target/),
    expect.stringMatching(/selects \*\. The warehouse lists no columns/),
  ]);
});

test("applies renames, casts and leading commas", async () => {
  const settings = {
    "plumbline.generate.snakeCase": true,
    "plumbline.generate.casts": true,
    "plumbline.generate.leadingCommas": true,
  };
  const tables = { acct: 'accountId bigint; tags varchar[]; "A b" date; a_b date' };
  const { sql, node } = await runGenerate(["accounts"], { settings, tables });
  expect(sql).toContain(`
        cast(accountId as bigint) as account_id
        , tags
        , cast("A b" as date) as "A b"
        , cast(a_b as date) as a_b
`);
  expect(node("base_shop_accounts").columns.map(({ name }) => name)).toEqual(["account_id", "tags", "A b", "a_b"]);
});

test.each([
  ["HTTPStatus", "http_status"],
  ["userIDs", "user_ids"],
  ["Total (€)", "total"],
  ["_fivetran_synced", "_fivetran_synced"],
  ["注文 ID", "注文_id"],
])("converts %s to snake case", (name, expected) => expect(toSnakeCase(name)).toBe(expected));

test("writes Snowflake identifiers in lower case", async () => {
  const { sql } = await runGenerate(["orders"], {
    adapter: "snowflake",
    tables: { orders: 'ID TEXT; ORDER TEXT; "lower" TEXT' },
  });
  expect(sql).toMatch(/ id,\s+"ORDER",\s+"lower"\n/);
});

test("renders a custom template, and reports its errors with line numbers", async () => {
  const settings = { "plumbline.generate.bodyTemplate": "staging.jinja" };
  const generateWithTemplate = (template) =>
    runGenerate(["orders"], { settings, files: `//- /staging.jinja\n${template}\n` });
  const { sql } = await generateWithTemplate(
    "{% raw %}{{ config(tags='x') }}{% endraw %}\nselect {{ columns | map(attribute='sql') | join(', ') }} from {{ source }}",
  );
  expect(sql).toBe(`{{ config(tags='x') }}\nselect id, "order", "First Name" from {{ source('shop', 'orders') }}\n`);
  await expect(generateWithTemplate("select\n{{ config(a=1) }}")).rejects.toThrow(
    /^staging\.jinja, line 2: .*config.*raw/,
  );
});

test("skips a model whose name exists in any directory, case-insensitively", async () => {
  const files = "//- /models/other/BASE_shop_orders.sql\nselect 1\n//- /models/staging/base_shop_accounts.sql\nmine\n";
  const { changes, skipped } = await runGenerate(["orders", "accounts"], { files });
  expect(changes).toEqual([]);
  expect(skipped.map(({ reason }) => reason)).toEqual([
    "base_shop_orders already exists in models/other/BASE_shop_orders.sql.",
    "base_shop_accounts already exists in models/staging/base_shop_accounts.sql.",
  ]);
});

test("reuses the orphaned entry of a deleted model", async () => {
  const files = "//- /models/old.yml\nmodels:\n  - name: base_shop_orders\n    description: Mine\n";
  const { node, read } = await runGenerate(["orders"], { files });
  expect([node("base_shop_orders").description, node("base_shop_orders").columns.length]).toEqual(["Mine", 3]);
  expect(read("models/staging/schema.yml")).toBeUndefined();
});

test("the entry follows an osmosis rule", async () => {
  const files =
    '//- /dbt_project.yml\nname: shop\nprofile: shop\nmodels: {shop: {staging: {+dbt-osmosis: "_{model}.yml"}}}\n';
  expect((await runGenerate(["orders"], { files })).read("models/staging/_base_shop_orders.yml")).toContain(
    "name: base_shop_orders",
  );
});

test("returns a code lens for the source and for each table", () => {
  const { project, path } = openShop(`//- /models/sources.yml\n${SOURCES}`);
  const lenses = getSourceLenses(project, path("models/sources.yml"));
  expect(lenses.slice(0, 3).map(({ span, tableName }) => [SOURCES.slice(span.start, span.end), tableName])).toEqual([
    ["shop", undefined],
    ["orders", "orders"],
    ["accounts", "accounts"],
  ]);
});
