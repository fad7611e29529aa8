import { describe, expect, test } from "vitest";
import { findDefinition, findReferences } from "../../../server/src/ide/navigation/index.ts";
import { getOutline, searchSymbols } from "../../../server/src/ide/symbols/index.ts";
import { openProject } from "../../support/project.ts";
import { createShopFixture, formatLocation } from "./support.ts";

async function findLocations(find: typeof findDefinition, text: string) {
  const opened = openProject(createShopFixture(text));
  return (await find(opened.project, opened.file, opened.offset)).map((location) => formatLocation(opened, location));
}

const createYamlFixture = (text: string) => `//- /models/a.yml\n${text}`;

test.each([
  ["{{ ref('ord$0ers') }}", "models/orders.sql:1"],
  ["{{ ref('ord$0ers'", "models/orders.sql:1"],
  ["{{ ref('pri$0ces') }}", "models/prices_v2.sql:1"],
  ["{{ ref('pri$0ces', v=1) }}", "models/prices_v1.sql:1"],
  ["{{ ref('cale$0ndar') }}", "dbt_packages/kit/models/calendar.sql:1"],
  ["{{ ref('s$0') }}\n//- /snapshots/x.sql\n\n{% snapshot s %}select 1{% endsnapshot %}", "snapshots/x.sql:2 s"],
  ["{{ r$0ef('ord' ~ 'ers') }}", "models/orders.sql:1"],
  ["{{ source('r$0aw', 'clicks') }}", "models/shop.yml:16 clicks"],
  ["{% set source = source('raw', 'cli$0cks') %}", "models/shop.yml:16 clicks"],
  ["{{ shop.to_$0euros(1) }}", "macros/money.sql:1 to_euros"],
  [`{{ config(post_hook="{{ to_$0euros(1) }}") }}`, "macros/money.sql:1 to_euros"],
  ["{{ adapter.dispatch('surr$0ogate', 'kit') }}", "dbt_packages/kit/macros/kit.sql:2 default__surrogate"],
  ["{{ var('reg$0ions') }}", "dbt_project.yml:5 regions"],
  ["{% set a = 1 %}\n{% for a in [1] %}{{ a$0 }}{% endfor %}", "models/draft.sql:2 a"],
  ["with a as (select 1)\nselect * from a$0", "models/draft.sql:1 a"],
  ["//- /models/p.py\nx = dbt.ref('ord$0ers')", "models/orders.sql:1"],
  ["//- /dbt_project.yml\nname: shop\nmodels:\n  shop:\n    ord$0ers: {+tags: a}", "models/orders.sql:1"],
  [createYamlFixture("models:\n  - name: cust$0omers"), "models/customers.sql:1"],
  [
    createYamlFixture(`models:\n  - name: customers\n    description: '{{ doc(''ord$0er_id'') }}'`),
    "models/docs.md:1 order_id",
  ],
  [
    createYamlFixture("models:\n  - name: customers\n    tests:\n      - wit$0hin: {low: 1}"),
    "macros/money.sql:2 within",
  ],
  [
    createYamlFixture("models:\n  - name: customers\n    tests: [{test_name: kit.not_b$0lank}]"),
    "dbt_packages/kit/macros/kit.sql:3 not_blank",
  ],
  [createYamlFixture("models:\n  - name: customers\n    columns: [{name: na$0me}]"), "models/customers.sql:1 name"],
  [
    createYamlFixture(
      "models:\n  - name: customers\n    tests:\n      - relationships: {to: ref('orders'), field: sta$0tus}",
    ),
    "models/orders.sql:1 status",
  ],
  [createYamlFixture("exposures:\n  - name: e\n    depends_on:\n      - ref('ord$0ers')"), "models/orders.sql:1"],
])("definition of %j", async (text, expected) => {
  expect(await findLocations(findDefinition, text)).toEqual([expected]);
});

describe("references", () => {
  const findSortedReferences = (text: string) =>
    findLocations((...args) => findReferences(...args, { includeDeclaration: false }), text).then((results) =>
      results.sort(),
    );

  test("of a model: literal, computed, through a macro, in YAML and in an untaken branch", async () => {
    expect(
      await findSortedReferences(`{{ ref('cust$0omers') }} {# {{ ref('customers') }} #} customers
{% if false %}{{ ref("customers") }}{% endif %}
//- /models/computed.sql
{{ ref('cust' ~ 'omers') }}
//- /models/indirect.sql
{{ people() }}
//- /macros/people.sql
{% macro people() %}{{ ref('customers') }}{% endmacro %}
//- /models/a.yml
models:
  - name: customers
    tests: [has_rows]
  - name: draft
    tests:
      - relationships: {column_name: a, to: ref('customers'), field: id}`),
    ).toEqual([
      "macros/people.sql:1 customers",
      "models/a.yml:6 customers",
      "models/computed.sql:1 ref('cust' ~ 'omers')",
      "models/draft.sql:1 customers",
      "models/draft.sql:2 customers",
      "models/indirect.sql:1 people()",
    ]);
  });

  test.each([
    ["$0select 1\n//- /models/b.sql\n{{ ref('draft') }}", ["models/b.sql:1 draft"]],
    ["{{ ref('pri$0ces', v=1) }}\n{{ ref('prices') }}", ["models/draft.sql:1 prices"]],
    ["{{ to_$0euros(1) }}\n{{ shop.to_euros(2) }}", ["models/draft.sql:1 to_euros", "models/draft.sql:2 to_euros"]],
    ["{{ var('reg$0ions') }} {{ var('start_date') }}", ["models/draft.sql:1 regions"]],
    ["//- /models/docs.md\n{% docs ord$0er_id %}{% enddocs %}", ["models/shop.yml:6 order_id"]],
    ["{% set a$0 = 1 %}\n{{ a }}{% for a in [] %}\n{{ a }}{% endfor %}", ["models/draft.sql:2 a"]],
  ])("at %j", async (text, expected) => expect(await findSortedReferences(text)).toEqual(expected));

  test("include the declaration once", async () => {
    expect(await findLocations(findReferences, "{{ source('raw', 'cli$0cks') }}")).toEqual([
      "models/shop.yml:16 clicks",
      "models/draft.sql:1 clicks",
    ]);
  });
});

describe("symbols", () => {
  const opened = openProject(createShopFixture("{% set n = 1 %}\nwith a as (select 1), b as (select 2) select 3"));
  const formatSymbols = (symbols): string =>
    symbols.map(({ name, children }) => (children.length > 0 ? `${name}(${formatSymbols(children)})` : name)).join(" ");

  test.each([
    ["models/draft.sql", "n a b"],
    ["macros/money.sql", "to_euros within has_rows"],
    ["models/docs.md", "order_id"],
    ["models/shop.yml", "models(orders(id) prices(v1 v2)) sources(raw(visits(url) clicks))"],
    ["dbt_project.yml", "vars(start_date regions)"],
  ])("outline of %s", (path, expected) =>
    expect(formatSymbols(getOutline(opened.project, opened.path(path)))).toBe(expected),
  );

  test.each([
    ["order", ["models/orders.sql:1", "models/docs.md:1 order_id"]],
    ["raw.vis", ["models/shop.yml:13 visits"]],
    ["toeur", ["macros/money.sql:1 to_euros"]],
  ])("search for %s", async (query, expected) => {
    const results = await searchSymbols([opened.project], query);
    expect(results.map(({ location }) => formatLocation(opened, location))).toEqual(expected);
  });
});
