import { describe, expect, it, vi } from "vitest";
import {
  cacheWarehouseColumns,
  findDownstreamCopies,
  findInheritedDescription,
  getColumns,
  loadColumns,
  loadPartialColumns,
} from "../../../server/src/semantic/columns/index.ts";
import { openProject } from "../../support/project.ts";
import { SHOP } from "./shop.ts";

function openShop(files, options) {
  const opened = openProject(SHOP + files, options);
  const { project } = opened;
  const getNode = (name) => project.resolveRef(name);
  return {
    ...opened,
    getNode,
    editFile: (path, text) => opened.session.workspace.setText(opened.path(path), text),
    getNodeColumns: (name) => getColumns(project, getNode(name)),
    /** Ends in `…` if the column list is incomplete. */
    getNames: (name) => {
      const { columns, complete } = getColumns(project, getNode(name));
      return [...columns.map((column) => column.name), ...(complete ? [] : ["…"])].join(" ");
    },
  };
}

const createModel = (sql) => `\n//- /models/m.sql\n${sql}\n`;

describe("a model's columns", () => {
  it("have origins through macros and ephemeral models", () => {
    const { getNodeColumns } = openShop(
      createModel("select order_id as id, amount * 2 as twice from {{ ref('stg_orders') }}"),
    );
    expect(
      getNodeColumns("stg_orders").columns.map(({ name, castType, origins }) => [name, castType, origins]),
    ).toEqual([
      ["order_id", undefined, [{ nodeId: "source.shop.raw.orders", column: "id", copied: true }]],
      ["customer_id", undefined, [{ nodeId: "source.shop.raw.orders", column: "customer", copied: true }]],
      ["amount", "decimal(10, 2)", [{ nodeId: "source.shop.raw.orders", column: "cents", copied: false }]],
    ]);
    expect(getNodeColumns("m").columns.map(({ origins }) => origins)).toEqual([
      [{ nodeId: "model.shop.stg_orders", column: "order_id", copied: true }],
      [{ nodeId: "model.shop.stg_orders", column: "amount", copied: false }],
    ]);
  });

  it.each([
    ["select * from {{ ref('customers') }}", "customer_id name First Order"],
    ["select * from {{ source('raw', 'orders') }}", "id address …"],
    ["select 1 as {{ 'again' if adapter.get_relation(this.database, this.schema, this.name) else 'first' }}", "first"],
    ["select 1 as {{ 'there' if adapter.get_relation('a', 'b', 'c') else 'absent' }}", "there …"],
    ["select id, count(*) from {{ source('raw', 'orders') }}", "id …"],
    ["select order_id, o. from {{ ref('stg_orders') }} o", "order_id …"],
    ["select *, {{ no_such_macro() }} as x from {{ ref('stg_orders') }}", "order_id customer_id amount x …"],
    ["select 1 as a {% for r in run_query('select 1') %}, {{ r[0] }}{% endfor %}", "a …"],
    ["{{ config(post_hook='alter table {{ this }} add column b int') }} select 1 as a", "a …"],
    [
      "{{ config(materialized='incremental') }} {% if is_incremental() %}select * from {{ this }} union all {% endif %} select 1 as a",
      "a",
    ],
  ])("of %s are: %s", (sql, names) => expect(openShop(createModel(sql)).getNames("m")).toBe(names));

  it("are returned by adapter.get_columns_in_relation in a child model", () => {
    const createColumnLoopModel = (from, test = "true") =>
      createModel(
        `select {% for c in adapter.get_columns_in_relation(${from}) if ${test} %}{{ c.quoted }}, {% endfor %} 1 as n from {{ ${from} }}`,
      );
    expect(openShop(createColumnLoopModel("ref('customers')")).getNames("m")).toBe("customer_id name First Order n");
    expect(openShop(createColumnLoopModel("source('raw', 'orders')")).getNames("m")).toBe("id address n …");
    expect(openShop(createColumnLoopModel("ref('customers')", "c.is_string()")).getNodeColumns("m").complete).toBe(
      false,
    );
  });

  it("are incomplete after a syntax error, with its file and line as the reason", () => {
    const { getNodeColumns } = openShop(createModel("select 1 as a,\n  (1 + ) as b"));
    expect(getNodeColumns("m").incompleteBecause).toBe("Cannot parse m.sql:2: incomplete or unsupported SQL syntax.");
  });

  it("are complete under an enforced contract", () => {
    const contract =
      "//- /models/m.yml\nmodels: [{name: m, config: {contract: {enforced: true}}, columns: [{name: a, data_type: int}]}]";
    expect(openShop(`${createModel("select * from elsewhere.t")}${contract}`).getNames("m")).toBe("a");
  });

  it("follow the dialect's case rules", () => {
    const sql = createModel('select 1 as Plain, 2 as "Mixed Case", 3 as "lower"');
    const getQuotedNames = (adapter) =>
      openShop(sql, { adapter })
        .getNodeColumns("m")
        .columns.map(({ name, quoted }) => (quoted ? `"${name}"` : name));
    expect(getQuotedNames("athena")).toEqual(["plain", '"mixed case"', "lower"]);
    expect(getQuotedNames("snowflake")).toEqual(["Plain", '"Mixed Case"', '"lower"']);
  });

  it("include the columns fetched from the warehouse", () => {
    const { project, getNames, getNodeColumns } = openShop(createModel("select * from {{ source('raw', 'orders') }}"));
    expect(getNames("m")).toBe("id address …");
    cacheWarehouseColumns(project, "source.shop.raw.orders", [
      { name: "id", type: "bigint" },
      { name: "cents", type: "integer" },
    ]);
    expect(getNames("m")).toBe("id cents");
    expect(getNodeColumns("m").columns[1].dataType).toBe("integer");
  });

  it("of a source are those of the seed with the same relation", () => {
    const source = "//- /models/again.yml\nsources: [{name: again, schema: main, tables: [{name: customers}]}]";
    const { getNames } = openShop(`${createModel("select * from {{ source('again', 'customers') }}")}${source}`);
    expect(getNames("m")).toBe("customer_id name First Order");
  });

  it("have origins in a source that DuckDB reads from a file", () => {
    const source = `//- /models/files.yml
sources: [{name: files, tables: [{name: t, meta: {external_location: "read_csv('t.csv')"}}]}]`;
    const { getNodeColumns } = openShop(`${createModel("select a from {{ source('files', 't') }}")}${source}`);
    expect(getNodeColumns("m").columns[0].origins).toEqual([
      { nodeId: "source.shop.files.t", column: "a", copied: true },
    ]);
  });

  it("of a seed are its header, with CRLF, quotes and another delimiter", () => {
    const { getNames, editFile } = openShop(
      "\n//- /seeds/s.csv\nx\n//- /seeds/s.yml\nseeds: [{name: s, config: {delimiter: ';'}}]",
    );
    expect(getNames("s")).toBe("x");
    editFile("seeds/s.csv", '"a;b";売上\r\n1;2');
    expect(getNames("s")).toBe("a;b 売上");
    editFile("seeds/s.csv", "a;a");
    expect(getNames("s")).toBe("a a …");
  });
});

describe("after an edit", () => {
  it("only the affected nodes are recomputed", () => {
    const { project, editFile, getNames } = openShop(
      `${createModel("select * from {{ ref('a') }}")}//- /models/a.sql\nselect 1 as x`,
    );
    expect(getNames("m")).toBe("x");
    const compile = vi.spyOn(project, "compile");
    editFile("models/a.sql", "select 2 as x");
    expect(getNames("m")).toBe("x");
    expect(compile.mock.calls.map(([node]) => node.name)).toEqual(["a"]);
    editFile("models/a.sql", "select 2 as y");
    expect(getNames("m")).toBe("y");
  });

  it("a changed macro invalidates the columns", () => {
    const { editFile, getNames } = openShop(
      `${createModel("select {{ cols() }}")}//- /macros/cols.sql\n{% macro cols() %}1 as a{% endmacro %}`,
    );
    expect(getNames("m")).toBe("a");
    editFile("macros/cols.sql", "{% macro cols() %}1 as b{% endmacro %}");
    expect(getNames("m")).toBe("b");
  });

  it("columns in a cycle are incomplete until the cycle is removed", () => {
    const { editFile, getNames } = openShop(
      `${createModel("select * from {{ ref('a') }}")}//- /models/a.sql\nselect *, 1 as x from {{ ref('m') }}`,
    );
    expect(getNames("m")).toBe("x …");
    editFile("models/a.sql", "select 1 as x");
    expect(getNames("m")).toBe("x");
  });
});

describe("a chain of 1,000 models", () => {
  const links = Array.from({ length: 1000 }, (_, n) => `//- /models/c${n + 1}.sql\nselect x from {{ ref('c${n}') }}\n`);
  const chain = `\n//- /models/c0.sql\nselect cast(1 as int) as x\n${links.join("")}`;

  it("yields to the event loop while loading", async () => {
    const { project, getNode } = openShop(chain);
    let tickCount = 0;
    const timer = setInterval(() => tickCount++, 0);
    const { columns } = await loadColumns(project, getNode("c1000"));
    clearInterval(timer);
    expect(columns[0].castType).toBe("int");
    expect(tickCount).toBeGreaterThan(0);
  });

  it("returns column names before all ancestors are loaded", async () => {
    const { project, getNode, editFile } = openShop(chain);
    expect((await loadPartialColumns(project, getNode("c1000"))).columns).toMatchObject([
      { name: "x", castType: undefined },
    ]);
    await loadColumns(project, getNode("c1000"));
    expect((await loadPartialColumns(project, getNode("c1000"))).columns).toMatchObject([
      { name: "x", castType: "int" },
    ]);

    editFile("models/m.sql", "select 1");
    expect((await loadPartialColumns(project, getNode("c1000"))).columns).toMatchObject([
      { name: "x", castType: "int" },
    ]);
    editFile("models/c1000.sql", "select x as y from {{ ref('c999') }}");
    expect((await loadPartialColumns(project, getNode("c1000"))).columns).toMatchObject([{ name: "y" }]);
  });
});

describe("descriptions", () => {
  const files = createModel(
    "select cast(order_id as text) as reference, amount + 1 as more from {{ ref('stg_orders') }}",
  );

  it("are inherited through renames and casts, with doc() kept, and not through arithmetic", () => {
    const { project, getNode } = openShop(files);
    expect(findInheritedDescription(project, getNode("m"), "REFERENCE")).toEqual({
      description: "The order's number.",
      rawDescription: "{{ doc('order_id') }}",
      nodeId: "source.shop.raw.orders",
      column: "id",
    });
    expect(findInheritedDescription(project, getNode("m"), "more")).toBeUndefined();
  });

  it("can be propagated to every downstream copy", async () => {
    const { project } = openShop(files);
    const copies = await findDownstreamCopies(project, project.resolveSource("raw", "orders"), "id");
    expect(copies.map(({ node, column }) => `${node.name}.${column}`)).toEqual(["stg_orders.order_id", "m.reference"]);
  });
});
