import { describe, expect, test } from "vitest";
import { getAllDiagnostics } from "../../../server/src/ide/diagnostics/index.ts";
import { openProject } from "../../support/project.ts";
import { createShopFixture, formatLocation, SHOP } from "./support.ts";

/** Computes the diagnostics of the file that contains the cursor. */
async function computeDiagnostics(text: string) {
  const opened = openProject(createShopFixture(text));
  const diagnostics = await getAllDiagnostics(opened.project, opened.file);
  return {
    diagnostics,
    opened,
    summary: diagnostics.map(
      ({ severity, code, location }) => `${severity} ${code} ${formatLocation(opened, location).replace(/^\S+ ?/, "")}`,
    ),
    applyFix: (title: string) =>
      opened.getTextAfter(diagnostics[0].fixes.find((candidate) => candidate.title.startsWith(title)).computeChanges()),
  };
}

const createYamlFixture = (text: string) => `//- /models/a.yml\n$0${text}`;
const createTestFixture = (item: string) =>
  createYamlFixture(
    `models:\n  - name: customers\n    columns:\n      - name: id\n        tests:\n          - ${item}\n`,
  );

test("a valid project has no diagnostics", async () => {
  const { project } = openProject(SHOP);
  for (const file of project.listFiles()) expect(await getAllDiagnostics(project, file)).toEqual([]);
});

describe("reports a misspelled name, and its quick fix clears the diagnostic", () => {
  test.each([
    ["$0select * from {{ ref('ordres') }}", "error unknown-ref ordres", "orders"],
    ["$0select * from {{ source('raw', 'vists') }}", "error unknown-source vists", "visits"],
    ["$0select * from {{ source('rew', 'visits') }}", "error unknown-source rew", "raw"],
    ["$0select {{ to_eros('1') }}", "error undefined-macro to_eros", "to_euros"],
    ["$0select * from {{ reff('orders') }}", "error undefined-macro reff", "ref"],
    ["$0select {{ kit.surogate([]) }}", "error undefined-macro surogate", "surrogate"],
    ["$0select {{ surrogate([]) }}", "error undefined-macro surrogate", "kit.surrogate"],
    ["$0select {{ kti.surrogate([]) }}", "error undefined-macro kti.surrogate", "kit.surrogate"],
    ["$0select '{{ var('start_dat') }}'", "warning missing-var start_dat", "start_date"],
    ["$0select staus from {{ ref('orders') }}", "error unknown-column staus", "status"],
    ["$0select 1 {% if false %}{{ ref('ordres') }}{% endif %}", "warning unknown-ref ordres", "orders"],
    [
      "//- /macros/m.sql\n$0{% macro m() %}{{ to_eros(1) }}{% endmacro %}",
      "warning undefined-macro to_eros",
      "to_euros",
    ],
    [createYamlFixture("models:\n  - name: custmers"), "warning unknown-entry custmers", "customers"],
    [
      createYamlFixture(`models:\n  - name: customers\n    description: "{{ doc('order_di') }}"`),
      "error unknown-doc order_di",
      "order_id",
    ],
    [
      createYamlFixture("models:\n  - name: customers\n    columns: [{name: nmae}]"),
      "warning unknown-yaml-column nmae",
      "name",
    ],
    [createTestFixture("uniqe"), "error undefined-macro uniqe", "unique"],
    [createTestFixture("within: {low: 1, hihg: 9}"), "error test-arguments hihg", "high"],
    [createTestFixture("within: {arguments: {lo: 1}}"), "error test-arguments lo", "low"],
    [createTestFixture("unique: {severty: warn}"), "error test-arguments severty", "severity"],
    [createTestFixture("relationships: {to: ref('ordres'), field: id}"), "warning unknown-ref ordres", "orders"],
    [createTestFixture("relationships: {to: ref('orders'), field: staus}"), "error unknown-column staus", "status"],
  ])("%j", async (text, expectedSummary, suggestion) => {
    const { summary, diagnostics, applyFix, opened } = await computeDiagnostics(text);
    expect(summary).toEqual([expectedSummary]);
    expect(diagnostics[0].message).toContain(`Did you mean "${suggestion}"?`);
    opened.session.workspace.setText(opened.file, Object.values(applyFix(`Change to ${suggestion}`))[0]);
    expect(await getAllDiagnostics(opened.project, opened.file)).toEqual([]);
  });
});

test.each([
  ["$0{{ ref('off') }}\n//- /models/off.sql\n{{ config(enabled=false) }}", "error disabled-ref ref('off')"],
  ["$0{{ ref('prices', v=3) }}", "error unknown-ref ref('prices', v=3)"],
  ["$0select * from {{ ref('draft') }}", "error cycle ref('draft')"],
  ["$0select 1\n//- /models/other/draft.sql\nselect 2", "error duplicate-name "],
  ["$0select * from raw.visits", "warning hard-coded-table raw.visits"],
  [createTestFixture("within"), "error test-arguments within"],
  [createTestFixture("relationships: {to: ref('orders')}"), "warning test-arguments relationships"],
  [createTestFixture("has_rows"), "error test-arguments has_rows"],
])("%j reports %s", async (text, expectedSummary) =>
  expect((await computeDiagnostics(text)).summary).toEqual([expectedSummary]),
);

test("reports a cycle on its members, and not on their descendants", async () => {
  const cycleFixture = "//- /models/a.sql\n{{ ref('b') }}\n//- /models/b.sql\n{{ ref('orders') }} {{ ref('a') }}\n";
  const { summary, opened } = await computeDiagnostics(`$0{{ ref('a') }}\n${cycleFixture}`);
  expect(summary).toEqual([]);
  const [cycle] = await getAllDiagnostics(opened.project, opened.path("models/b.sql"));
  expect([cycle.message, formatLocation(opened, cycle.location)]).toEqual([
    expect.stringContaining("b → a → b"),
    "models/b.sql:1 ref('a')",
  ]);
});

test("reports a macro's error at the call site, with its call stack", async () => {
  const { diagnostics, opened } = await computeDiagnostics(`$0select {{ outer() }}
//- /macros/m.sql
{% macro outer() %}{{ inner() }}{% endmacro %}
{% macro inner() %}{{ exceptions.raise_compiler_error('No.') }}{% endmacro %}`);
  expect(diagnostics.map(({ message, location }) => [message, formatLocation(opened, location)])).toEqual([
    ["No.", "models/draft.sql:1 outer()"],
  ]);
  expect(diagnostics[0].callChain.map(({ name }) => name)).toEqual(["outer", "inner"]);
});

test.each([
  "$0select {{ env_var('UNSET') }}",
  "//- /macros/m.sql\n$0{% macro trino__m() %}{{ only_on_trino() }}{% endmacro %}",
  `${createTestFixture("t")}//- /macros/t.sql\n{% test t(model, column_name, by) %}select 1 {% if by %}, {{ by }}{% endif %}{% endtest %}`,
  "//- /scripts/other.sql\n$0{{ not_for_dbt() }}",
  "$0select * from {{ ref('other_project', 'orders') }}",
  "$0select anything from {{ source('raw', 'visits') }}",
  "$0{% for c in adapter.get_columns_in_relation(ref('orders')) %}{{ c.name }}{% endfor %}",
  "$0select {{ dbt.dateadd('day', 1, 'a') }}",
  "$0{{ config(enabled=false) }} {{ ref('gone') }}",
  "$0{% if false %}{{ ref('far') }}{% endif %}{{ absent.m() }}\n//- /packages.yml\npackages: [{package: a/absent}, {package: a/b}]",
  "//- /macros/m.sql\n$0{% macro m(f) %}{{ f() }}{{ caller() }}{% if hook is defined %}{{ hook() }}{% endif %}{% endmacro %}",
])("reports no diagnostic that cannot be proven: %j", async (text) =>
  expect((await computeDiagnostics(text)).summary).toEqual([]),
);

describe("other fixes", () => {
  test("adds a missing table to its source", async () => {
    const after = (await computeDiagnostics("$0{{ source('raw', 'refunds') }}")).applyFix("Add the table");
    expect(after["models/shop.yml"]).toMatch(/ {6}- name: clicks\n {6}- name: refunds\n$/);
  });

  test("adds a missing var to dbt_project.yml", async () => {
    expect((await computeDiagnostics("$0{{ var('cutoff') }}")).applyFix("Add the var")["dbt_project.yml"]).toMatch(
      /south\]\n {2}cutoff: (''|"")\n$/,
    );
  });

  test("removes only the stale entry", async () => {
    const { applyFix } = await computeDiagnostics(
      createYamlFixture("models:\n  - name: gone\n  # Kept.\n  - name: customers\n"),
    );
    expect(applyFix("Remove")).toEqual({ "models/a.yml": "models:\n  # Kept.\n  - name: customers\n" });
  });

  test("adds a depends_on comment for a ref that is not evaluated at parse time", async () => {
    const sql = "{% if execute %}{{ ref('orders') }}{% endif %}";
    expect((await computeDiagnostics(`$0${sql}`)).applyFix("Add")["models/draft.sql"]).toBe(
      `-- depends_on: {{ ref('orders') }}\n${sql}`,
    );
  });

  test("qualifies an ambiguous ref with a package", async () => {
    const other = "//- /dbt_packages/z/dbt_project.yml\nname: z\n//- /dbt_packages/z/models/calendar.sql\nselect 1";
    const { applyFix } = await computeDiagnostics(`$0{{ ref("calendar") }}\n${other}`);
    expect(applyFix("Qualify with package z")["models/draft.sql"]).toBe('{{ ref("z", "calendar") }}\n');
  });
});
