import { describe, expect, test } from "vitest";
import { MAX_ITEMS } from "../../../server/src/ide/completion/completion-list.ts";
import { getCompletions } from "../../../server/src/ide/completion/index.ts";
import { openProject } from "../../support/project.ts";
import { createShopFixture } from "./support.ts";

async function requestCompletions(text: string, trigger?: string) {
  const { project, file, offset } = openProject(createShopFixture(text));
  const completions = await getCompletions(project, file, offset, trigger);
  const items = completions?.items ?? [];
  const before = project.readText(file);
  return {
    ...completions,
    labels: items.map(({ label }) => label),
    findItem: (label: string) => items.find((candidate) => candidate.label === label),
    /** Returns the file's text after accepting the item with `label`. */
    acceptItem(label: string) {
      const item = items.find((candidate) => candidate.label === label);
      return (
        before.slice(0, completions.span.start) +
        (item.snippet ?? item.insertText ?? label) +
        before.slice(completions.span.end)
      );
    },
  };
}

const createYamlFixture = (text: string) => `//- /models/more.yml\n${text}`;

describe("names in calls", () => {
  test.each([
    ["{{ ref('$0') }}", "orders", "{{ ref('orders') }}"],
    ['{{ ref("or$0") }}', "orders", '{{ ref("orders") }}'],
    ["from {{ ref('or$0", "orders", "from {{ ref('orders'"],
    ["{{ ref('or$0\r\nwhere a = 'x'", "orders", "{{ ref('orders'\r\nwhere a = 'x'"],
    ["{{ ref('$0 as a, 'b' as c", "orders", "{{ ref('orders' as a, 'b' as c"],
    ["{{ ref('cu$0stard') }}", "customers", "{{ ref('customers') }}"],
    ["{{ ref(or$0) }}", "orders", "{{ ref('orders') }}"],
    ["{% set other = 1 %}{{ ref(ot$0) }}", "other", "{% set other = 1 %}{{ ref(other) }}"],
    ["{{ ref($0) }}", "countries", "{{ ref('countries') }}"],
    ['{{ ref("orders") }} {{ ref($0) }}', "prices", '{{ ref("orders") }} {{ ref("prices") }}'],
    ["{{ ref('kit', '$0') }}", "calendar", "{{ ref('kit', 'calendar') }}"],
    ["{{ ref('$0', 'calendar') }}", "kit", "{{ ref('kit', 'calendar') }}"],
    ["{{ ref('prices', v=$0) }}", "1", "{{ ref('prices', v=1) }}"],
    ["{{ source('$0", "raw", "{{ source('raw', '$0'"],
    ['{{ source("$0") }}', "raw", '{{ source("raw", "$0") }}'],
    ["{{ source($0) }}", "raw", "{{ source('raw', '$0') }}"],
    ["{{ source('$0', 'visits') }}", "raw", "{{ source('raw', 'visits') }}"],
    ['{{ source("raw", "v$0', "visits", '{{ source("raw", "visits"'],
    ["{{ source('raw', $0\njoin x", "clicks", "{{ source('raw', 'clicks'\njoin x"],
    ["{% if a %}{% elif f(ref('$0')) %}", "orders", "{% if a %}{% elif f(ref('orders')) %}"],
    ["{% set a = [\n  ref(\n'$0'", "orders", "{% set a = [\n  ref(\n'orders'"],
    ["-- 注文\n{{ var('st$0') }}", "start_date", "-- 注文\n{{ var('start_date') }}"],
    [`{{ config(post_hook="drop {{ ref('$0') }}") }}`, "orders", `{{ config(post_hook="drop {{ ref('orders') }}") }}`],
    ["//- /models/p.py\nx = dbt.ref('or$0')", "orders", "x = dbt.ref('orders')"],
    [createYamlFixture(`a: "{{ doc('$0`), "order_id", `a: "{{ doc('order_id'`],
    [createYamlFixture(`a: '{{ doc($0) }}'`), "order_id", `a: '{{ doc("order_id") }}'`],
    [createYamlFixture(`a: '{{ doc(''o$0'') }}'`), "order_id", `a: '{{ doc(''order_id'') }}'`],
    [createYamlFixture(`a: "{{ doc(\\"$0\\") }}"`), "order_id", `a: "{{ doc(\\"order_id\\") }}"`],
    [createYamlFixture("to: ref('cu$0')"), "customers", "to: ref('customers')"],
  ])("%j completes to %s", async (text, label, after) => {
    expect((await requestCompletions(text)).acceptItem(label)).toBe(after);
  });

  test("offers only the names that are valid for each argument", async () => {
    expect((await requestCompletions("{{ ref('kit', '$0') }}")).labels).toEqual(["calendar"]);
    expect((await requestCompletions("{{ source('raw', '$0') }}")).labels).toEqual(["visits", "clicks"]);
    expect((await requestCompletions("{{ ref('$0') }}")).labels).not.toContain("draft");
    expect((await requestCompletions("{{ source('other', '$0') }}")).labels).toEqual([]);
    expect((await requestCompletions("{{ ref('prices', version=$0) }}")).findItem("2").detail).toBe("latest");
  });

  test.each(["{# {{ ref('$0') }} #}", "{{ ref('orders'$0) }}", "select '$0'", "{% raw %}{{ ref('$0') }}{% endraw %}"])(
    "a quote typed at %j offers nothing",
    async (text) => expect((await requestCompletions(text, "'")).labels).toEqual([]),
  );

  test("truncates a long list, and finds the omitted items by prefix", async () => {
    const models = Array.from({ length: MAX_ITEMS + 10 }, (_, index) => `//- /models/m${index}.sql\n`).join("");
    const unfiltered = await requestCompletions(`{{ ref('$0') }}\n${models}`);
    expect([unfiltered.labels.length, unfiltered.isIncomplete]).toEqual([MAX_ITEMS, true]);
    const many = await requestCompletions(`{{ ref('9$0') }}\n${models}`);
    expect([many.labels.length, many.isIncomplete]).toEqual([500, true]);
    const few = await requestCompletions(`{{ ref('m999$0') }}\n${models}`);
    expect([few.labels, few.isIncomplete]).toEqual([["m999", "m1999"], false]);
  });
});

describe("Jinja", () => {
  test.each([
    ["{{ to_$0 }}", "to_euros", "{{ to_euros($0) }}"],
    ["{{ to_$0(a) }}", "to_euros", "{{ to_euros(a) }}"],
    ["{{ shop.$0", "to_euros", "{{ shop.to_euros($0)"],
    ["{{ to_euros('a', $0) }}", "digits=", "{{ to_euros('a', digits=) }}"],
    ["{{ target.$0 }}", "schema", "{{ target.schema }}"],
    ["{{ a | jo$0 }}", "join", "{{ a | join }}"],
    ["{% if a is def$0", "defined", "{% if a is defined"],
    ["{% endf$0 %}", "endfor", "{% endfor %}"],
    ["{% for day in [1] %}{{ d$0 }}{% endfor %}", "day", "{% for day in [1] %}{{ day }}{% endfor %}"],
    ["{{ config(mat$0) }}", "materialized", "{{ config(materialized=) }}"],
    ["{{ config(materialized='$0') }}", "table", "{{ config(materialized='table') }}"],
    ["{{ config(enabled=$0) }}", "false", "{{ config(enabled=false) }}"],
    ["//- /tests/t.sql\n{{ config(severity=$0) }}", "warn", "{{ config(severity='warn') }}"],
  ])("%j completes to %s", async (text, label, after) => {
    expect((await requestCompletions(text)).acceptItem(label)).toBe(after);
  });

  test("offers a package's macros with signatures, but not their dispatch implementations", async () => {
    const completions = await requestCompletions("{{ kit.$0 }}");
    expect(completions.labels).toEqual(["surrogate", "test_not_blank"]);
    expect(completions.findItem("surrogate").detail).toBe("surrogate(columns)");
  });

  test("omits out-of-scope names and keywords that are already passed", async () => {
    expect((await requestCompletions("{% for day in [1] %}{% endfor %}{{ da$0 }}")).labels).not.toContain("day");
    expect((await requestCompletions("{{ sur$0 }}")).labels).not.toContain("surrogate");
    expect((await requestCompletions("{{ config(alias='a', $0) }}")).labels).not.toContain("alias");
    expect((await requestCompletions("{% set ne$0 = 1 %}")).labels).toEqual([]);
  });

  test("offers columns outside Jinja", async () => {
    expect((await requestCompletions("select o.$0 from {{ ref('orders') }} o", ".")).labels).toEqual([
      "id",
      "customer_id",
      "status",
    ]);
  });
});

describe("YAML", () => {
  const entry = "models:\n  - name: customers\n";
  const tests = `${entry}    columns:\n      - name: id\n        data_tests:\n`;

  test.each([
    ["", "mod$0", "models", "models:\n\t- $0"],
    [entry, "    desc$0", "description", "    description: "],
    [entry, "    config:\n      materialized: $0", "table", "    config:\n      materialized: table"],
    ["models:\n", "  - $0", "customers", "  - name: customers"],
    ["seeds:\n", "  - name: $0", "countries", "  - name: countries"],
    [`${entry}    columns:\n`, "      - $0", "id", "      - name: id"],
    [tests, "          - uni$0", "unique", "          - unique"],
    [tests, "          - kit.$0", "kit.not_blank", "          - kit.not_blank"],
    [tests, "          - wi$0", "within", "          - within:\n  \targuments:\n  \t\tlow: $1"],
    [`${tests}          - within:\n              arguments:\n`, "                $0", "high", "                high: "],
    [
      `${tests}          - relationships:\n`,
      "              to: $0",
      "ref('orders')",
      "              to: ref('orders')",
    ],
    [
      `${tests}          - relationships:\n              to: source('raw', 'visits')\n`,
      "              field: $0",
      "url",
      "              field: url",
    ],
    [`${entry}    data_tests:\n      - unique:\n`, "          column_name: $0", "name", "          column_name: name"],
    [
      `${tests}          - unique:\n              config:\n`,
      "                severity: $0",
      "warn",
      "                severity: warn",
    ],
    [
      "unit_tests:\n  - name: a\n    given:\n      - input: ref('orders')\n        rows:\n",
      "          - {$0}",
      "status",
      "          - {status: }",
    ],
  ])("after %j, %j completes to %s", async (before, text, label, after) => {
    expect((await requestCompletions(createYamlFixture(before + text))).acceptItem(label)).toBe(before + after);
  });

  test("offers only undocumented nodes, columns and unused keys", async () => {
    expect((await requestCompletions(createYamlFixture("models:\n  - name: $0"))).labels).toEqual(["customers"]);
    expect(
      (await requestCompletions(createYamlFixture(`${entry}    columns:\n      - name: ID\n      - name: $0`))).labels,
    ).toEqual(["name"]);
    expect((await requestCompletions(createYamlFixture(`${entry}    tests: [has_rows]\n    $0`))).labels).not.toContain(
      "data_tests",
    );
  });

  test("in a large project, ranks models of the same directory first and finds others by prefix", async () => {
    const models = Array.from({ length: 700 }, (_, index) => `//- /models/far/m${index}.sql\n`).join("");
    const createEntriesFixture = (typed: string) =>
      `${models}//- /models/near/n.sql\n//- /models/near/s.yml\nmodels:\n  - name: ${typed}$0`;
    const unfiltered = await requestCompletions(createEntriesFixture(""));
    expect([unfiltered.labels[0], unfiltered.isIncomplete]).toEqual(["n", true]);
    expect((await requestCompletions(createEntriesFixture("m699"))).labels).toEqual(["m699"]);
  });

  test("offers a test without column_name only at table level", async () => {
    expect((await requestCompletions(createYamlFixture(`${tests}          - $0`))).labels).not.toContain("has_rows");
    expect((await requestCompletions(createYamlFixture(`${entry}    data_tests:\n      - $0`))).labels).toContain(
      "has_rows",
    );
  });

  test("offers top-level test arguments in a file that does not nest them", async () => {
    const flat = `${tests}          - within: {low: 1}\n          - within:\n              $0`;
    expect((await requestCompletions(createYamlFixture(flat))).labels).toEqual([
      "low",
      "high",
      "config",
      "name",
      "description",
    ]);
  });

  test("offers project keys in dbt_project.yml, and no keys in non-dbt YAML", async () => {
    const project = "//- /dbt_project.yml\nname: shop\nprofile: shop\n";
    expect((await requestCompletions(`${project}model$0`)).labels).toContain("model-paths");
    expect((await requestCompletions(`${project}models:\n  shop:\n    +materialized: e$0`)).labels[0]).toBe(
      "ephemeral",
    );
    expect((await requestCompletions("//- /.github/ci.yml\nmod$0")).labels).toEqual([]);
  });
});
