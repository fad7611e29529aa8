import MarkdownIt from "markdown-it";
import { describe, expect, it } from "vitest";
import { escapeMarkdown } from "../../../server/src/base/markdown.ts";
import { getRelativePath } from "../../../server/src/base/paths.ts";
import { getSqlCompletions } from "../../../server/src/ide/completion/sql.ts";
import { formatColumnHover, formatColumnTable } from "../../../server/src/ide/hover/column.ts";
import { getSqlHover } from "../../../server/src/ide/hover/sql.ts";
import { findColumnDefinition, findSqlDefinition, findSqlReferences } from "../../../server/src/ide/navigation/sql.ts";
import { getCteOutline } from "../../../server/src/semantic/columns/index.ts";
import { openProject } from "../../support/project.ts";
import { SHOP } from "./shop.ts";

const ORDERS = "{{ ref('stg_orders') }}";
const CUSTOMERS = "{{ ref('customers') }}";
const renderHtml = (markdown) =>
  new MarkdownIt({ html: true }).render(markdown).replaceAll(' style="text-align:left"', "");

function openAtCursor(sql, options) {
  const { project, file, offset } = openProject(`${SHOP}\n//- /models/m.sql\n${sql}`, options);
  return [project, file, offset];
}

describe("hover", () => {
  const getHoverMarkdown = async (sql) => (await getSqlHover(...openAtCursor(sql)))?.markdown;

  it("shows the type, description and tests of a parent's column", async () => {
    const [project, file, offset] = openAtCursor(`{% set x = '😀' %}\r\nselect\r\no.amo$0unt from ${ORDERS} o`);
    const { span, markdown } = await getSqlHover(project, file, offset);
    expect(project.readText(file).slice(span.start, span.end)).toBe("amount");
    expect(markdown).toContain("**amount** `decimal(10, 2)`");
    expect(markdown).toContain("From `stg_orders.amount`");
    expect(markdown).not.toContain("Described in");
    expect(markdown).toContain("Tests on `stg_orders.amount`: `not_null`");
    expect(renderHtml(markdown)).toContain(
      "Net | gross.<br>\nSee [this](command:workbench.action.quit) &lt;b&gt;now&lt;/b&gt;.",
    );
  });

  it("finds an inherited description through CTEs and renames, with doc() resolved", async () => {
    expect(
      await getHoverMarkdown(`with a as (select order_id as k from ${ORDERS}) select 1 from a where k$0 > 0`),
    ).toBe("**k** `bigint`\n\nThe order's number.\n\nDescribed in `raw.orders.id`\n\nFrom `stg_orders.order_id`");
  });

  it("prefers the current model's description and shows its tests", async () => {
    const yaml =
      "\n//- /models/m.yml\nmodels: [{name: m, columns: [{name: order_id, description: Mine., data_tests: [unique]}]}]";
    expect(await getHoverMarkdown(`select $0order_id from ${ORDERS}${yaml}`)).toBe(
      "**order_id** `bigint`\n\nMine.\n\nTests: `unique`\n\nFrom `stg_orders.order_id`",
    );
  });

  it("describes the field of a struct", async () => {
    expect(await getHoverMarkdown("select address.ci$0ty from {{ source('raw', 'orders') }}")).toContain(
      "**city** `varchar`\n\nWhere it goes.",
    );
  });

  it.each([
    `select amount, $0* from ${ORDERS}`,
    `with a as (select * from ${ORDERS}) select 1 from $0a`,
    `select $0o.amount from ${ORDERS} as o`,
  ])("lists the columns for %s", async (sql) => {
    expect(renderHtml(await getHoverMarkdown(sql)).match(/<td>(order_id|customer_id|amount)</g)).toHaveLength(3);
  });

  it("escapes pipes and line breaks in a table cell", async () => {
    const table = renderHtml(
      await getHoverMarkdown(`with a as (select amount, order_id from ${ORDERS}) select *$0 from a`),
    );
    expect(table.match(/<td>/g)).toHaveLength(6);
    expect(table).toContain("<td>Net | gross. See [this]");
    expect(table).toContain("<td>The order's number.</td>");
  });

  it("notes that a column list is incomplete", async () => {
    const [project] = openAtCursor("$0");
    expect(await formatColumnTable(project, project.resolveSource("raw", "orders"))).toContain(
      "There may be more columns.",
    );
    expect(await formatColumnHover(project, project.resolveRef("stg_orders"), "order_id")).toContain(
      "The order's number.",
    );
  });

  it.each([
    `select 'amo$0unt' from ${ORDERS}`,
    `select 1 -- amo$0unt\nfrom ${ORDERS}`,
    `select {{ euros('amo$0unt') }} from ${ORDERS}`,
  ])("returns undefined for %s", async (sql) => expect(await getHoverMarkdown(sql)).toBeUndefined());

  it.each(["![a](http://x/y.png)", "<img src=x>", "# *a* _b_ `c` ~~d~~ &amp; \\", "[a]: command:x", "a_b <command:x>"])(
    "renders %s as literal text",
    (text) => expect(renderHtml(escapeMarkdown(text))).toBe(`<p>${new MarkdownIt().utils.escapeHtml(text)}</p>\n`),
  );
});

describe("completion", () => {
  const getInsertTexts = async (sql, options) =>
    (await getSqlCompletions(...openAtCursor(sql, options)))?.items.map((item) => item.insertText).join(" ");

  it.each([
    `select o.$0 from ${ORDERS} o`,
    `select o.am$0 from ${ORDERS} o`,
    `select\r\n  o.$0\r\n  c.name\r\nfrom ${ORDERS} o, ${CUSTOMERS} c`,
    `select sum(o.$0 from ${ORDERS} o`,
    `select case when o.$0 from ${ORDERS} o`,
    `with a as (select coalesce(o.$0 from ${ORDERS} as o) select * from a`,
    `with a as (select * from ${ORDERS}) select 1 from a where a.$0`,
    `select 1 from ${CUSTOMERS} c join ${ORDERS} o on o.$0 left join x`,
    `select 1 from ${ORDERS} o where exists (select 1 from ${CUSTOMERS} where name = o.$0`,
    `select 'unfinished\n, o.$0 from ${ORDERS} o`,
    `select {{ no_such_macro() }}, o.$0 from ${ORDERS} o`,
    `select o.$0 from ${ORDERS} o {% if`,
    `{% if false %} select o.$0 from ${ORDERS} o {% else %} select 1 from ${CUSTOMERS} o {% endif %}`,
    `{% set q %} select o.$0 from ${ORDERS} o {% endset %} select 1`,
    `select {% for n in [1, 2] %} o.$0 as c{{ n }}, {% endfor %} from ${ORDERS} o`,
    `{{ config(materialized='incremental') }} select 1 from ${ORDERS} o {% if is_incremental() %} where o.$0 {% endif %}`,
  ])("offers the alias's columns in %s", async (sql) =>
    expect(await getInsertTexts(sql)).toBe("order_id customer_id amount"),
  );

  it.each([
    [
      `select $0 from ${ORDERS} o, ${CUSTOMERS} c`,
      'order_id o.customer_id amount o c.customer_id name "First Order" c',
    ],
    [
      `select $0 from ${ORDERS} o join ${CUSTOMERS} c using (customer_id)`,
      'customer_id order_id amount o name "First Order" c',
    ],
    ["with a as (select 1 as x) select x as y from a order by $0", "x a y"],
    ["with a as (select 1), b as (select * from $0), c as (select 1) select 1", "a"],
    ["with a as (select 1), b as (select 1) select * from a join $0 where true", "b a"],
    ["select address.$0 from {{ source('raw', 'orders') }}", "city zip"],
    [`select amount as $0 from ${ORDERS}`, undefined],
    [`select 1 -- $0\nfrom ${ORDERS}`, undefined],
    [`select '$0' from ${ORDERS}`, undefined],
  ])("in %s offers %s", async (sql, items) => expect(await getInsertTexts(sql)).toBe(items));

  it("replaces a partially typed quoted name, and includes type and description", async () => {
    const [project, file, offset] = openAtCursor(`select "am$0" from ${ORDERS}`);
    const { span, items } = await getSqlCompletions(project, file, offset);
    expect(project.readText(file).slice(span.start, span.end)).toBe('"am"');
    expect(items[0]).toMatchObject({
      label: "order_id",
      detail: "bigint · stg_orders",
      documentation: "The order's number.",
    });
  });

  it("works in a snapshot", async () => {
    const snapshot = `{% snapshot s %}{{ config(unique_key='a', strategy='check', check_cols='all') }}select o.$0 from ${ORDERS} o{% endsnapshot %}`;
    expect(await getInsertTexts(`select 1\n//- /snapshots/s.sql\n${snapshot}`)).toBe("order_id customer_id amount");
  });
});

describe("navigation", () => {
  /** Formats each location as its file, the five preceding characters, and its text in brackets. */
  async function formatLocations(request, sql) {
    const [project, file, offset] = openAtCursor(sql);
    return (await request(project, file, offset)).map(({ file: found, span: { start, end } }) => {
      const text = project.readText(found);
      return `${getRelativePath(project.root, found)} ${text.slice(Math.max(0, start - 5), start)}[${text.slice(start, end)}]`;
    });
  }

  it.each([
    ["with a as (select 1 as x) select $0x from a", "models/m.sql 1 as [x]"],
    ["with abc as (select 1) select 1 from a$0bc", "models/m.sql with [abc]"],
    [`select $0o.amount from ${ORDERS} as o`, "models/m.sql } as [o]"],
    [`with a as (select * from ${ORDERS}) select $0amount from a`, "models/stg_orders.sql } as [amount]"],
    [
      `select $0order_id from {{ ref('all') }}\n//- /models/all.sql\nselect * from ${ORDERS}`,
      "models/stg_orders.sql d as [order_id]",
    ],
    [`select $0name from ${CUSTOMERS}`, "seeds/customers.csv r_id,[name]"],
    ["select $0id from {{ source('raw', 'orders') }}", "models/sources.yml ame: [id]"],
  ])("finds the definition in %s", async (sql, expected) =>
    expect(await formatLocations(findSqlDefinition, sql)).toEqual([expected]),
  );

  it("finds the definition of a node's column", async () => {
    const findModelDefinition = (project) => findColumnDefinition(project, project.resolveRef("m"), "AMOUNT");
    expect(await formatLocations(findModelDefinition, `$0select * from ${ORDERS}`)).toEqual([
      "models/stg_orders.sql } as [amount]",
    ]);
  });

  it("finds a CTE's references", async () => {
    expect(await formatLocations(findSqlReferences, "with $0a as (select 1 as x) select a.x from a")).toEqual([
      "models/m.sql with [a]",
      "models/m.sql lect [a]",
      "models/m.sql from [a]",
    ]);
  });

  it("finds a column's references in every model, excluding unrelated columns of the same name", async () => {
    const others = `
//- /models/next.sql
select sum(amount) as total from {{ ref('m') }}
//- /models/other.sql
select 1 as amount from ${ORDERS}`;
    expect(
      (await formatLocations(findSqlReferences, `select * from ${ORDERS} where $0amount > 0${others}`)).sort(),
    ).toEqual([
      "models/m.sql here [amount]",
      "models/next.sql  sum([amount]",
      "models/stg_orders.sql } as [amount]",
      "models/stg_orders.yml ame: [amount]",
    ]);
  });

  it("outlines the CTEs of a model that does not compile", () => {
    const [project, file] = openAtCursor("$0{{ config() }} with a as ({{ oops() }}), b_{{ n }} as (select 1) select");
    expect(getCteOutline(project, file).map(({ name }) => name)).toEqual(["a", "b_{{ n }}"]);
  });
});
