import { describe, expect, test } from "vitest";
import { quoteName, quoteRelationPart } from "../../../server/src/adapters/definition.ts";
import { BUILT_IN_ADAPTERS, getAdapterDefinition } from "../../../server/src/adapters/index.ts";
import { THIRD_PARTY_ADAPTERS } from "../../../server/src/adapters/third-party.ts";
import type { Project } from "../../../server/src/project/api.ts";
import { getColumns } from "../../../server/src/semantic/columns/index.ts";
import { quoteName as quoteSqlName } from "../../../server/src/sql/dialect.ts";
import { getTokenText, tokenize } from "../../../server/src/sql/tokenizer.ts";
import { createTestWorkspace, parseFixtureFiles } from "../project/setup.ts";

const PROJECT = `//- /dbt_project.yml
name: shop
quoting: { database: true, schema: true, identifier: true }
//- /models/parent.sql
{{ config(alias='order items') }} select 1 as {{ adapter.quote('unit price') }}
//- /models/child.sql
select {{ adapter.quote('unit price') }} from {{ ref('parent') }}`;

const RELATION_QUOTES = {
  double: "    pass",
  backtick: '    quote_character: str = "`"',
  bracket: '    def quoted(self, identifier):\n        return "[{}]".format(identifier)',
};
const COLUMN_QUOTES = {
  double: "",
  backtick: '    def quote(self, identifier):\n        return "`{}`".format(identifier)',
  bracket: '    def quote(self, identifier):\n        return "[{}]".format(identifier)',
};

/** Opens `PROJECT` with the adapter `type`, installed with the given quotes unless `isInstalled` is false. */
function openWithAdapter(
  type: string,
  { relation = "double", column = "double", parents = [], isInstalled = true } = {},
): Project {
  const files = parseFixtureFiles(PROJECT);
  const packages = isInstalled && !BUILT_IN_ADAPTERS.includes(type) ? [type, ...parents] : [];
  for (const name of packages) files.set(`/site/dbt/include/${name}/dbt_project.yml`, `name: dbt_${name}`);
  files.set(`/site/dbt/adapters/${type}/__init__.py`, "Plugin = AdapterPlugin(adapter=AcmeAdapter)\n");
  files.set(
    `/site/dbt/adapters/${type}/impl.py`,
    `class AcmeAdapter(SQLAdapter):\n    Relation = AcmeRelation\n${COLUMN_QUOTES[column]}\n
class AcmeRelation(BaseRelation):\n${RELATION_QUOTES[relation]}\n`,
  );
  const { workspace } = createTestWorkspace(files, {
    target: { name: "dev", type, database: "my-db", schema: "main" },
    libraryDirectories: packages.map((name) => `/site/dbt/include/${name}`),
  });
  return workspace.findProject("/p/dbt_project.yml");
}

function expectQuotedNames({ adapter }: Project): void {
  const { dialect } = adapter;
  const sql = [quoteRelationPart(adapter, "a b"), quoteName(adapter, "a b"), quoteSqlName("a b", dialect)].join(" ");
  expect(tokenize(sql, dialect).map((token) => [token.kind, getTokenText(token, sql)])).toEqual(
    Array(3).fill(["quoted", "a b"]),
  );
}

function expectResolvedColumn(project: Project): void {
  expectQuotedNames(project);
  const { columns, complete } = getColumns(project, project.resolveRef("child"));
  expect(complete).toBe(true);
  expect(columns.map(({ name, origins }) => [name, origins])).toEqual([
    ["unit price", [{ nodeId: "model.shop.parent", column: "unit price", copied: true }]],
  ]);
}

const OTHER_ADAPTERS = [...THIRD_PARTY_ADAPTERS.keys(), "acme"];

describe("a rendered relation and a quoted column", () => {
  test.each(BUILT_IN_ADAPTERS)("resolve to the node on %s", (type) => expectResolvedColumn(openWithAdapter(type)));

  test.each(OTHER_ADAPTERS)("resolve to the node on %s, for every quote in its source", (type) => {
    for (const relation of Object.keys(RELATION_QUOTES)) {
      for (const column of Object.keys(COLUMN_QUOTES))
        expectResolvedColumn(openWithAdapter(type, { relation, column }));
    }
  });

  test.each(OTHER_ADAPTERS)("tokenize as names on %s if it is not installed", (type) => {
    expectQuotedNames(openWithAdapter(type, { isInstalled: false }));
  });
});

describe("an adapter that is read from its source", () => {
  const listTokenKinds = (sql: string, { adapter }: Project) => tokenize(sql, adapter.dialect).map(({ kind }) => kind);

  test("has double-quoted strings if it quotes only with backticks", () => {
    const project = openWithAdapter("acme", { relation: "backtick", column: "backtick" });
    expect(listTokenKinds('"a" `b`', project)).toEqual(["string", "quoted"]);
  });

  test("has subscripts unless it quotes with brackets", () => {
    expect(listTokenKinds("[1]", openWithAdapter("acme"))).toEqual(["symbol", "number", "symbol"]);
    expect(listTokenKinds("[1]", openWithAdapter("acme", { column: "bracket" }))).toEqual(["quoted"]);
  });

  test.each([
    [["postgres"], "postgres"],
    [["redshift", "postgres"], "redshift"],
    [["fabric"], "tsql"],
  ])("that extends %j uses the %s grammar", (parents, family) => {
    const project = openWithAdapter("acme", { parents });
    expect(project.adapter.dialect.family).toBe(family);
    expectResolvedColumn(project);
  });

  test("does not inherit its parent's constraint support or incremental strategy", () => {
    const { constraints, defaultIncrementalStrategy } = getAdapterDefinition("acme", ["postgres"]);
    expect([constraints, defaultIncrementalStrategy]).toEqual([undefined, undefined]);
  });
});
