import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { formatSignature, getHover, getSignatureHelp } from "../../../server/src/ide/hover/index.ts";
import { openProject } from "../../support/project.ts";
import { createShopFixture } from "./support.ts";

async function getHoverMarkdown(text: string) {
  const { project, file, offset } = openProject(createShopFixture(text), { env: { TOKEN: "hunter2" } });
  return (await getHover(project, file, offset))?.markdown;
}

test.each([
  ["{{ ref('ord$0ers') }}", ["**orders** model · view", "One row an order.", "| id | int | The order's number. |"]],
  ["{{ r$0ef('prices') }}", ["version 2 (latest)", "| euros |"]],
  ["{{ ref('pri$0ces', v=1) }}", ["version 1 ·", "| cents |"]],
  ["{{ ref('kit', 'cal$0endar') }}", ["in kit"]],
  ["{{ source('r$0aw', 'visits') }}", ["**raw.visits** source", "Page views.", "| url | text |"]],
  ["{% for n in ['orders', 'customers'] %}{{ r$0ef(n) }}{% endfor %}", ["- **orders**", "- **customers**"]],
  ["{{ th$0is }}", ["**draft** model"]],
  ["{{ shop.to_e$0uros('a') }}", ["to_euros(column, digits=2)", "macros/money.sql"]],
  ["{{ var('reg$0ions') }}", ['"north"']],
  ["{{ var('oth$0er', 1) }}", ["Not set"]],
  ["{% set days = 7 %}{{ da$0ys }}", ["{% set days = 7 %}"]],
  ["{{ config(materi$0alized='table') }}", ["How the model is built."]],
  ["select o.i$0d from {{ ref('orders') }} o", ["`int`", "The order's number.", "`unique`"]],
  ["//- /models/a.yml\nmodels:\n  - name: cust$0omers", ["| name |"]],
  [`//- /models/a.yml\nmodels:\n  - name: customers\n    description: "{{ doc('ord$0er_id') }}"`, ["order's number"]],
  ["//- /models/a.yml\nmodels:\n  - name: customers\n    tests: [wit$0hin]", ["low, high=100"]],
  ["//- /models/a.yml\nmodels:\n  - name: customers\n    lat$0est_version: 1", ["without one"]],
])("%j", async (text, parts) => {
  const markdown = await getHoverMarkdown(text);
  for (const part of parts) expect(markdown).toContain(part);
});

test("an unresolved name has no hover", async () => {
  expect(await getHoverMarkdown("{{ ref('no$0ne') }}")).toBeUndefined();
});

test("an environment variable's value is never shown", async () => {
  expect(await getHoverMarkdown("{{ env_$0var('TOKEN') }}")).toMatch(/^(?!.*hunter2).*env_var\(name/s);
});

test.each(["{{ ref('cust$0omers') }}", "{{ to_eu$0ros(1) }}", "{{ var('$0v') }}"])(
  "escapes markup in %j",
  async (sql) => {
    const markup = JSON.stringify("```\n[a](command:x) ![b](http://example.invalid/b.png) <img src=x> | c");
    const markdown = await getHoverMarkdown(`${sql}
//- /dbt_project.yml
{name: shop, profile: shop, vars: {v: ${markup}}}
//- /models/a.yml
models: [{name: customers, description: ${markup}, columns: [{name: id, description: ${markup}}]}]
macros: [{name: to_euros, description: ${markup}}]`);
    const html = new MarkdownIt({ html: true }).render(markdown);
    expect(html).toContain("[a](command:x)");
    expect(html).not.toMatch(/<a |<img/);
  },
);

test.each([
  ["{{ to_euros($0", "to_euros(column, digits=2)", "column"],
  ["{{ to_euros('a, b', $0) }}", "to_euros(column, digits=2)", "digits"],
  ["{{ to_euros(digits=f(1) + $0) }}", "to_euros(column, digits=2)", "digits"],
  ["{{ to_euros(kit.surrogate(['a', $0])) }}", "surrogate(columns)", "columns"],
  ["{{ var('a', $0) }}", "var(name, default=none)", "default"],
  ["{{ to_euros('a'$0) }}", "to_euros(column, digits=2)", "column"],
  ["{{ to_euros('a$0') }}", "to_euros(column, digits=2)", "column"],
  ["{{ to_euros('a', 2$0) }}", "to_euros(column, digits=2)", "digits"],
  ["{{ to_euros('a', name $0) }}", "to_euros(column, digits=2)", "digits"],
  ["{{ to_euros(digits=[1, 2]$0) }}", "to_euros(column, digits=2)", "digits"],
  ["{{ to_euros(kit.surrogate(['a'])$0) }}", "to_euros(column, digits=2)", "column"],
  ["{{ to_euros(1)$0 }}", undefined, undefined],
])("signature help at %j", (text, label, active) => {
  const { project, file, offset } = openProject(createShopFixture(text));
  const help = getSignatureHelp(project, file, offset);
  expect([help && formatSignature(help), help?.parameters[help.active].name]).toEqual([label, active]);
});
