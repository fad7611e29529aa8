import { describe, expect, test } from "vitest";
import { runPreview } from "../../../server/src/operations/query/preview.ts";
import { WarehouseError } from "../../../server/src/warehouse/warehouse.ts";
import { createTestProject } from "../testing/support.ts";

/** Previews the text between « and ». */
async function previewSelection(markedText: string, options = {}, file = "models/orders.sql") {
  const { session, path } = createTestProject(`//- /${file}\n${markedText.replace(/[«»]/g, "")}`, options);
  const span = { start: markedText.indexOf("«"), end: markedText.indexOf("»") - 1 };
  const result = await runPreview(session, { file: path(file), span }, { signal: new AbortController().signal });
  return { ...result, sql: result.sql?.replace(/\s+/g, " ").trim() };
}

describe("a previewed selection", () => {
  test.each([
    ["set", "{% set n = 7 %}select 0 union all «select {{ n }}»"],
    ["the latest set", "{% set n = 1 %}{% set n = 7 %}«select {{ n }}»{% set n = 2 %}"],
    ["a set block", "{% set n %}7{% endset %}select 0 union all «select {{ n }}»"],
    // dbt adds this prefix to the name of a macro that a model defines.
    ["a macro", "{% macro get(n) %}{{ n + 1 }}{% endmacro %}«select {{ dbt_macro__get(6) }}»"],
    ["a variable that holds a macro", "{% set quote = adapter.quote %}«select {{ quote('7')[1] }}»"],
    ["do", "{% set ns = [] %}{% do ns.append(7) %}«select {{ ns[0] }}»"],
    ["an output's side effect", "{% set ns = [] %}{{ ns.append(7) or 'x' }} «select {{ ns[0] }}»"],
    ["config", "{{ config(meta={'n': 7}) }}«select {{ config.get('meta').n }}»"],
    [
      "a set in an if",
      "{% if false %}{% set n = 1 %}a{% elif true %}b{% set n = 7 %}{% else %}c{% endif %}«select {{ n }}»",
    ],
    ["a set in an else", "{% if (1 or 0) and 0 %}{% else %}{# c #}{% set n = 7 %}{% endif %}«select {{ n }}»"],
    [
      "a loop above",
      "{% set s = namespace(n=0) %}{% for i in [3, 4] %}x{% set s.n = s.n + i %}{% endfor %}«select {{ s.n }}»",
    ],
    ["an enclosing if", "{% if false %}a{% else %}{% set n = 7 %}b «select {{ n }}» c{% endif %}"],
    ["an enclosing with", "{% with n = 7 %}a «select {{ n }}» b{% endwith %}"],
    ["an enclosing set block", "{% set n = 7 %}{% set q %}«select {{ n }}»{% endset %}select 0"],
    ["an enclosing filter", "{% filter replace('8', '7') %}a «select {{ 8 }}»{% endfilter %}"],
    ["the else of an empty loop", "{% for i in [] %}a{% else %}«select {{ 7 }}»{% endfor %}"],
    ["trimmed tags and CRLF", "{%- set n = 7 -%}\r\n\r\n«select {{ n -}}\r\n»\r\n{%- set n = 1 %}"],
    ["a comment around it", "{% set n = 7 %}{# «select {{ n }}» #}select 0"],
    ["a syntax error below", "{% set n = 7 %}«select {{ n }}» {% if %}"],
    ["no Jinja in the selection", "{{ missing() }}{% if %}«select 7»"],
  ])("is rendered correctly with %s", async (_name, text) => {
    expect(await previewSelection(text)).toMatchObject({ sql: "select 7", notes: [] });
  });

  test("in a snapshot block can read the block's variables", async () => {
    const text = "{% snapshot history %}{% set n = 7 %}«select {{ n }}»{% endsnapshot %}";
    expect((await previewSelection(text, {}, "snapshots/history.sql")).sql).toBe("select 7");
  });

  test("in a raw block is literal", async () => {
    expect((await previewSelection("{% raw %} «select '{{ n }}'» {% endraw %}")).sql).toBe("select '{{ n }}'");
  });

  test.each([
    ["{% for n in [7, 8] %}«select {{ n }}» union all {% endfor %}", "select 7"],
    ["{% for n in [6, 7, 8] %}{% if n > 6 %}«select {{ n }}, {{ loop.index }}»{% endif %}{% endfor %}", "select 7, 2"],
    [
      "{% set s = [] %}{% for n in [7, 8] %}{% if s %}«select {{ s[0] }}»{% endif %}{% do s.append(n) %}{% endfor %}",
      "select 7",
    ],
  ])("in a loop is the first iteration that renders it, with a note: %s", async (text, sql) => {
    expect(await previewSelection(text)).toMatchObject({ sql, notes: [expect.stringContaining("first iteration")] });
  });

  test("in a branch that is not taken runs, with a note", async () => {
    const result = await previewSelection(
      "select 0 {% if is_incremental() %}{% set n = 7 %}«select {{ n }}»{% endif %}",
    );
    expect(result).toMatchObject({ sql: "select 7", notes: [expect.stringContaining("not taken")] });
  });

  test("reads the CTEs above it, which use the same variables", async () => {
    const result = await previewSelection("{% set n = 7 %}with a as (select {{ n }} as x) «select x + {{ n }} from a»");
    expect(result.sql).toBe("with a as (select 7 as x) select x + 7 from a");
  });

  test.each([
    ["{% macro get(n) %}«select {{ n }}»{% endmacro %}", "arguments (n) have no values"],
    ["{% for n in [] %}«select {{ n }}»{% endfor %}", "renders no SQL"],
    ["\n{% sett n = 7 %}«select {{ n }}»", "line 2, which has a Jinja error"],
    ["with a as (select 1) «select * from a» {{ 1 / 0 }}", "reads the CTE a"],
  ])("is rejected if it would return incorrect rows: %s", async (text, message) => {
    await expect(previewSelection(text)).rejects.toThrow(message);
  });

  test.each([
    ["{% set n = 7 %}{{ 1 }} «select {{ n }}, wrong»", "wrong"],
    ["{{ 1 }}{% set n = 1 / 0 %} «select {{ n }}»", "1 / 0"],
    ["{% if true %}«select {{ 1 }}{% endif %}»", "endif"],
  ])("locates an error in the file: %s", async (text, errorText) => {
    const onQuery = (sql) => Promise.reject(new WarehouseError("sql", "No such column", sql.indexOf("wrong")));
    const { kind, at } = await previewSelection(text, { onQuery });
    const source = text.replace(/[«»]/g, "");
    expect(kind).toBe("error");
    expect(source.slice(at.span.start, Math.max(at.span.end, at.span.start + errorText.length))).toContain(errorText);
  });
});
