import { describe, expect, test } from "vitest";
import { planFileRename, planSymbolRename } from "../../../server/src/ide/rename/index.ts";
import { openProject } from "../../support/project.ts";
import { createShopFixture, formatLocation } from "./support.ts";

/** Renames the symbol at the cursor, or the cursor's file if `to` is a path. */
async function runRename(text: string, to: string) {
  const opened = openProject(text);
  const { project, file, offset } = opened;
  const plan = await (to.includes("/")
    ? planFileRename(project, file, opened.path(to))
    : planSymbolRename(project, file, offset, to));
  const manualEdits = plan?.notes
    .filter(({ requiresManualEdit }) => requiresManualEdit)
    .map(({ location }) => formatLocation(opened, location));
  return plan && { after: opened.getTextAfter(plan.changes), manualEdits };
}

/** `OLD` marks each occurrence that the rename must change. */
const ALL_REFERENCES = `
//- /dbt_project.yml
name: shop
profile: shop
vars:
  main: "{{ ref('OLD') }}"
models:
  shop:
    OLD:
      +materialized: table # Kept.
//- /models/OLD.sql
select 1 as id
//- /models/a.sql
-- sales, in a comment: {{ ref('OLD') }}
{{ config(post_hook="analyze {{ ref('OLD') }}") }}
select * from {{ ref("shop", "OLD") }} as sales {% if false %}{{ ref('OLD') }}{% endif %}
//- /models/b.py
def model(dbt, session):
    return dbt.ref("OLD")
//- /macros/m.sql
{% macro m() %}{{ ref('OLD') }}{% endmacro %}
//- /models/s.yml
models:
  - name: "OLD"   # Kept.
    description: All sales.
    columns:
      - name: id
        tests:
          - relationships: {to: 'ref(''OLD'')', field: id}
unit_tests:
  - name: u
    model: OLD
  - name: v
    model: a
    given:
      - input: ref('OLD')
exposures:
  - name: e
    depends_on: ["ref(\\"OLD\\")"]
`;
const UNCHANGED = "//- /models/c.sql\n{{ m() }} {{ var('main') }}\n//- /models/sales_tax.sql\nselect 1\n";

function parseFixtureFiles(text: string) {
  const { files } = openProject(text);
  files.delete("/project/profiles.yml");
  return Object.fromEntries([...files].map(([path, body]) => [path.slice("/project/".length), body]));
}

test.each([
  ["revenue", "\n"],
  ["売上", "\r\n"],
  ["sales.v-2", "\n"],
])("renames every reference to %s, and changes nothing else", async (name, lineEnd) => {
  const createFixture = (name: string) => ALL_REFERENCES.replaceAll("OLD", name).replaceAll("\n", lineEnd);
  const before = createFixture("sales").replace('"shop", "sales', '"shop", "sa$$0les') + UNCHANGED;
  expect(await runRename(before, name)).toEqual({ after: parseFixtureFiles(createFixture(name)), manualEdits: [] });
});

test("quotes a name that YAML would parse as a boolean", async () => {
  const { after } = await runRename("//- /models/a.sql\n//- /models/s.yml\nmodels:\n  - name: $0a\n", "no");
  expect(after["models/s.yml"]).toMatch(/name: ["']no["']\n/);
});

test("lists the references that it cannot rewrite", async () => {
  const { after, manualEdits } = await runRename(
    createShopFixture(`{{ ref('ord$0ers') }}
{% for name in ['orders'] %}{{ ref(name) }}{% endfor %}
//- /dbt_packages/kit/models/uses.sql
{{ ref('orders') }}
//- /selectors.yml
selectors: [{name: s, definition: +orders}, {name: t, definition: orders_old}]`),
    "sales",
  );
  expect(manualEdits).toEqual([
    "dbt_packages/kit/models/uses.sql:1 orders",
    "models/draft.sql:2 ref(name)",
    "selectors.yml:1 orders",
  ]);
  expect(Object.keys(after).sort()).toEqual(["models/draft.sql", "models/sales.sql", "models/shop.yml"]);
});

test.each([
  ["select orders.id from {{ ref('ord$0ers') }}", ["models/draft.sql:1 orders"]],
  ["select orders.id from {{ ref('ord$0ers') }} as orders", []],
  ["with orders as (select * from {{ ref('ord$0ers') }}) select orders.id from orders", []],
  [
    "{{ m(ref('ord$0ers'), 'orders') }}\n//- /macros/m.sql\n{% macro m(a, b) %}{{ ref(b) }}{% endmacro %}",
    ["models/draft.sql:1 m(ref('orders'), 'orders')"],
  ],
  [
    "{{ config(enabled=false) }} {{ ref('ord$0ers') }} {{ ref('ord' ~ 'ers') }}",
    ["models/draft.sql:1 ref('ord' ~ 'ers')"],
  ],
  [
    "{{ ref('ord$0ers') }}\n//- /models/b.yml\nexposures:\n  - a: b: ref('orders')",
    [expect.stringContaining("models/b.yml:2")],
  ],
])("%j requires manual edits at %j", async (text, expected) => {
  expect((await runRename(createShopFixture(text), "sales")).manualEdits).toEqual(expected);
});

test("renames all versions of a model", async () => {
  const { after } = await runRename(createShopFixture("{{ ref('pri$0ces', v=1) }} {{ ref('prices') }}"), "rates");
  expect(after["models/draft.sql"]).toBe("{{ ref('rates', v=1) }} {{ ref('rates') }}");
  expect(Object.keys(after)).toEqual(expect.arrayContaining(["models/rates_v1.sql", "models/rates_v2.sql"]));
  expect(after["models/shop.yml"]).toContain("- name: rates\n    versions: [{v: 1}, {v: 2}]");
});

test("renames a seed's file and a snapshot's block", async () => {
  expect((await runRename(createShopFixture("{{ ref('coun$0tries') }}"), "lands")).after).toHaveProperty([
    "seeds/lands.csv",
  ]);
  const { after } = await runRename("//- /snapshots/x.sql\n{% snapshot a$0 %}select 1{% endsnapshot %}", "b");
  expect(after).toEqual({ "snapshots/x.sql": "{% snapshot b %}select 1{% endsnapshot %}" });
});

describe("a source table", () => {
  const createProject = (table: string) =>
    `//- /models/a.sql\n{{ source('raw', 't$0') }} {{ source('web', 't') }}\n//- /models/s.yml\n${createSourcesYaml(table)}`;
  const createSourcesYaml = (table: string) =>
    `sources:\n  - name: raw\n    tables:\n      - ${table}\n        description: T.\n  - {name: web, tables: [{name: t}]}\n`;

  test("gets an identifier that preserves the table name", async () => {
    expect((await runRename(createProject("name: t"), "u")).after).toEqual({
      "models/a.sql": "{{ source('raw', 'u') }} {{ source('web', 't') }}\n",
      "models/s.yml": createSourcesYaml("name: u\n        identifier: t"),
    });
  });

  test("keeps its identifier", async () => {
    const { after } = await runRename(createProject("name: t\n        identifier: x"), "u");
    expect(after["models/s.yml"]).toBe(createSourcesYaml("name: u\n        identifier: x"));
  });
});

test.each([
  ["{{ ref('ord$0ers') }}", "customers", /named customers already/],
  ["{{ ref('ord$0ers') }}", "a b", /Invalid name/],
  ["{{ ref('ord$0ers') }}", "a'b", /Invalid name/],
  ["{{ ref('cal$0endar') }}", "days", /belongs to kit/],
  ["{{ to_$0euros(1) }}", "x", /Put the cursor/],
  [
    `{{ source('s', '$0t') }}\n//- /models/a.yml\nsources: [{name: s, tables: [{name: "{{ 't' }}"}]}]`,
    "u",
    /comes from Jinja/,
  ],
  [
    "{{ source('s', '$0t') }}\n//- /models/a.yml\nsources:\n- {name: s, tables: &a [{name: t}]}\n- {name: z, tables: *a}",
    "u",
    /anchor/,
  ],
])("%j is not renamed to %j", async (text, name, reason) => {
  await expect(runRename(createShopFixture(text), name)).rejects.toThrow(reason);
});

describe("renaming a file", () => {
  test("updates references, and omits the file rename that the editor performs", async () => {
    const { after } = await runRename(
      createShopFixture("$0select 1\n//- /models/b.sql\n{{ ref('draft') }}"),
      "models/x/final.sql",
    );
    expect(after).toEqual({ "models/b.sql": "{{ ref('final') }}" });
  });

  test("of one model version sets its defined_in", async () => {
    const { after } = await runRename(createShopFixture("//- /models/prices_v1.sql\n$0"), "models/old_prices.sql");
    expect(after["models/shop.yml"]).toContain("[{v: 1, defined_in: old_prices}, {v: 2}]");
  });

  test("of YAML renames none of the models that it describes", async () => {
    const fixture = "//- /models/a.sql\n//- /models/schema.yml\n$0models: [{name: a}]";
    expect(await runRename(fixture, "models/other.yml")).toBeUndefined();
  });

  test.each(["models/x/orders.sql", "analyses/sales.sql", "models/orders.sql.bak"])(
    "to %s changes nothing",
    async (to) => {
      expect(await runRename(createShopFixture("//- /models/orders.sql\n$0"), to)).toBeUndefined();
    },
  );
});
