import { expect, test } from "vitest";
import { generateSources, listSchemaTables } from "../../../server/src/operations/generate/index.ts";
import { createMockWarehouse, getTextAfter, getTextBefore, openShop, signal } from "../documentation/support.ts";

const MARKED = `sources:
  - name: crm # kept
    schema: raw
    tables:
      - name: accounts
        identifier: acct
        columns:
          - name: ID
            description: Mine
            data_type: int«
          - name: since
            data_type: date
      - name: visits
        columns:
          - name: day
            description: When
            data_type: date»
`;
const tables = {
  "raw.acct": "id bigint -- Theirs; since date",
  "raw.visits": "day date -- When",
  "other.ORDERS": "ID TEXT",
  "other.My Table": "ID TEXT",
};

function openSourcesProject(adapter = "duckdb") {
  const shop = openShop(`//- /models/crm.yml\n${getTextBefore(MARKED)}`, {
    adapter,
    warehouse: createMockWarehouse(tables),
  });
  const generate = (selection) =>
    generateSources(shop.session, shop.project, { ...selection, file: shop.path(selection.file) }, signal);
  return { ...shop, generate, list: (schema) => listSchemaTables(shop.session, shop.project, { schema }, signal) };
}

test("lists a schema's tables and the source that declares them", async () => {
  const { list, path } = openSourcesProject();
  expect(await list("raw")).toEqual({
    tables: [
      { name: "acct", columnCount: 2, declared: true },
      { name: "visits", columnCount: 1, declared: false },
    ],
    sourceName: "crm",
    file: path("models/crm.yml"),
  });
  expect(await list("other")).toMatchObject({ sourceName: "other", file: path("models/_other__sources.yml") });
  await expect(list("none")).rejects.toThrow(/none has no tables/);
});

test("merges tables into an existing source idempotently", async () => {
  const { generate, write, read } = openSourcesProject();
  const selection = { schema: "raw", sourceName: "crm", tableNames: ["acct", "visits"], file: "models/crm.yml" };
  await write(await generate(selection));
  expect(read("models/crm.yml").trimEnd()).toBe(getTextAfter(MARKED).trimEnd());
  expect(await generate(selection)).toEqual([]);
});

test("writes the schema to a new file, and quotes a table name that requires it", async () => {
  const { generate, write, project, read } = openSourcesProject("snowflake");
  await write(
    await generate({ schema: "other", sourceName: "erp", tableNames: ["ORDERS", "My Table"], file: "models/erp.yml" }),
  );
  expect(read("models/erp.yml")).toMatch(/^version: 2\n\nsources:\n {2}- name: erp\n {4}schema: other\n/);
  expect(["orders", "My Table"].map((name) => project.resolveSource("erp", name).relation.sql)).toEqual([
    expect.stringMatching(/\.other\.orders$/),
    expect.stringMatching(/\.other\."My Table"$/),
  ]);
});

test.each([
  [{ sourceName: "crm", file: "models/crm.yml" }, /already refers to the schema raw/],
  [{ sourceName: "erp", file: "../erp.yml" }, /dbt would not read/],
])("rejects %j", (selection, reason) =>
  expect(openSourcesProject().generate({ schema: "other", tableNames: ["ORDERS"], ...selection })).rejects.toThrow(
    reason,
  ),
);
