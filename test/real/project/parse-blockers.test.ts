import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { dbtPython, describeWithTools } from "../../harness/tools.ts";
import { plumblineCommand, runProgram } from "../../support/cli.ts";
import { createTempDirectory, writeProject } from "../../support/temp.ts";

const formatFile = (path: string, text: string): string => `//- /${path}\n${text}\n`;
const formatProjectFile = (text: string): string => formatFile("dbt_project.yml", `name: shop\nprofile: shop\n${text}`);
const formatWarnErrorOptions = (options: string): string =>
  formatProjectFile(`flags: {warn_error_options: ${options}}`);
const formatProfilesFile = (text: string, target = "dev"): string =>
  formatFile("profiles.yml", `shop: {target: ${target}, outputs: {dev: {type: duckdb}}}\n${text}`);
const formatTestFile = (test: string): string =>
  formatFile("models/a.yml", `models: [{name: a, columns: [{name: id, data_tests: [${test}]}]}]`);
const formatDefaultSelector = (value: string, definition = "a"): string =>
  formatFile("selectors.yml", `selectors: [{name: d, default: ${value}, definition: ${definition}}]`);

const BASE = formatFile("models/a.sql", "select 1 as id") + formatFile("models/b.sql", "select id from {{ ref('a') }}");
const STRICT = formatProjectFile("flags: {warn_error: true}");
const ORPHAN_TEST = formatFile("tests/t.sql", "select * from {{ ref('typo') }}");
const OLD_TEST = formatTestFile("{accepted_values: {values: [1]}}");
const PACKAGE = formatFile("packages.yml", "packages: [{package: x/lib, version: 1.0.0}]");
const INSTALLED = PACKAGE + formatFile("dbt_packages/lib/dbt_project.yml", "name: lib");

/** The expected exit status of `check`, the files added to BASE, and the environment. */
const CASES: Record<string, [0 | 1 | 2, string, Record<string, string>?]> = {
  "a valid project under warn_error": [
    0,
    formatProjectFile(
      "flags: {warn_error: true}\nmodels: {+materialized: view, shop: {a: {+tags: [x]}, off_: {+enabled: false}}}",
    ) +
      formatTestFile("unique, {accepted_values: {arguments: {values: [1]}, config: {severity: warn}}}") +
      formatFile("models/off_/c.sql", "select * from {{ ref('typo') }}") +
      formatFile("tests/t.sql", "select * from {{ ref('c') }}") +
      formatFile(
        "models/d.sql",
        "{% if execute %}{{ exceptions.warn('late') }}{% endif %} select * from memory.main.a",
      ),
  ],
  "a broken ref in a package": [1, INSTALLED + formatFile("dbt_packages/lib/models/c.sql", "{{ ref('typo') }}")],
  "a broken macro in a package": [
    1,
    INSTALLED + formatFile("dbt_packages/lib/macros/m.sql", "{% macro m() %}{{ 1 + }}{% endmacro %}"),
  ],
  "a missing package": [2, PACKAGE],
  "a surplus package": [2, INSTALLED + formatFile("dbt_packages/old/dbt_project.yml", "name: old")],
  "a local package before dbt deps": [
    2,
    formatFile("packages.yml", "packages: [{local: lib}]") + formatFile("lib/dbt_project.yml", "name: lib"),
  ],
  "a missing package of the lock file": [
    2,
    INSTALLED +
      formatFile(
        "package-lock.yml",
        "packages: [{package: x/lib, version: 1.0.0}, {package: x/dep, version: 1.0.0}]\nsha1_hash: x",
      ),
  ],
  "invalid packages.yml": [1, formatFile("packages.yml", "packages: [")],
  "invalid profiles.yml": [2, formatProfilesFile("x: [")],
  "an unknown target": [2, formatProfilesFile("", "typo")],
  "two nodes with one table": [1, formatFile("models/c.sql", "{{ config(alias='a') }} select 1 as id")],
  "two singular tests with one name": [
    1,
    formatFile("tests/t.sql", "select 1") + formatFile("tests/more/t.sql", "select 1"),
  ],
  "a cycle": [1, formatFile("models/a.sql", "select id from {{ ref('b') }}")],
  "an unset variable in a disabled model": [
    2,
    formatFile("models/c.sql", "{{ config(enabled=false) }}{{ env_var('UNSET') }}"),
  ],
  "an unset variable in dbt_project.yml": [2, formatProjectFile(`models: {+meta: {owner: "{{ env_var('UNSET') }}"}}`)],
  "an unset variable in a description": [
    2,
    formatFile("models/a.yml", `models: [{name: a, description: "{{ env_var('UNSET') }}"}]`),
  ],
  "an unset variable in a test's config": [
    2,
    formatTestFile(`{unique: {config: {where: "id = {{ env_var('UNSET') }}"}}}`),
  ],
  "an unset variable in a hook": [2, formatProjectFile(`on-run-end: ["select {{ env_var('UNSET') }}"]`)],
  "an unset variable in selectors.yml": [2, formatDefaultSelector("false", `"tag:{{ env_var('UNSET') }}"`)],
  "an unset variable in an unused var": [0, formatProjectFile(`vars: {x: "{{ env_var('UNSET') }}"}`)],
  "a var that a template mutates": [
    0,
    formatProjectFile("vars: {options: {}}") +
      formatFile(
        "models/c.sql",
        "{% do var('options').update(parent='a') %} select * from {{ ref(var('options').get('parent', 'typo')) }}",
      ),
  ],
  "a warning": [0, ORPHAN_TEST + OLD_TEST],
  "warn_error in the environment": [1, ORPHAN_TEST, { DBT_WARN_ERROR: "1" }],
  "warn_error turned off by the environment": [0, STRICT + ORPHAN_TEST, { DBT_ENGINE_WARN_ERROR: "false" }],
  "warn_error in profiles.yml": [2, formatProfilesFile("config: {warn_error: true}")],
  "an event named in profiles.yml": [
    1,
    formatProfilesFile("config: {warn_error_options: {error: [NodeNotFoundOrDisabled]}}") + ORPHAN_TEST,
  ],
  "flags in both files": [
    2,
    formatProfilesFile("config: {use_colors: false}") + formatProjectFile("flags: {use_colors: false}"),
  ],
  "warn_error combined with warn_error_options": [
    2,
    formatWarnErrorOptions("{error: all}"),
    { DBT_WARN_ERROR: "false" },
  ],
  "another event named": [0, formatWarnErrorOptions("{error: [NoNodeForYamlKey]}") + ORPHAN_TEST],
  "a silenced event": [0, ORPHAN_TEST, { DBT_WARN_ERROR_OPTIONS: "{error: all, silence: [NodeNotFoundOrDisabled]}" }],
  "deprecations as errors": [1, formatWarnErrorOptions("{error: [Deprecations]}") + OLD_TEST],
  "deprecations as warnings": [0, formatWarnErrorOptions("{error: all, warn: [Deprecations]}") + OLD_TEST],
  "the former option names": [2, formatWarnErrorOptions("{include: all}")],
  "an entry with no model": [1, STRICT + formatFile("models/c.yml", "models: [{name: typo}]")],
  "an entry with no macro": [1, STRICT + formatFile("macros/m.yml", "macros: [{name: typo}]")],
  "an unused config path": [1, formatProjectFile("flags: {warn_error: true}\nseeds: {shop: {+schema: x}}")],
  "exceptions.warn": [1, STRICT + formatFile("models/c.sql", "{{ exceptions.warn('old') }} select 1 as id")],
  "a ref to a model with a deprecation date": [
    1,
    STRICT + formatFile("models/a.yml", "models: [{name: a, deprecation_date: 2999-01-01}]"),
  ],
  "a default selector": [
    0,
    formatDefaultSelector(`"{{ (target.name == 'dev') | as_bool }}"`, `"{{ env_var('UNSET', 'b') }}"`),
  ],
  "a default selector of another target": [0, formatDefaultSelector(`"{{ (target.name == 'prod') | as_bool }}"`)],
  "a default that is text": [2, formatDefaultSelector(`"{{ env_var('UNSET', 'true') }}"`)],
  "a default that is a comparison": [0, formatDefaultSelector(`"{{ target.name == 'dev' }}"`)],
  "a selector that refers to a later one": [
    0,
    formatFile(
      "selectors.yml",
      `selectors: [{name: d, default: true, definition: "+selector:e*"}, {name: end, definition: b}]`,
    ),
  ],
};

describeWithTools(["dbt"], "check fails exactly where dbt rejects the project", () => {
  const cases = Object.entries(CASES).map(([title, [status, files, env = {}]], index) => ({
    title,
    status,
    files,
    env,
    index,
  }));
  let roots: string[];
  let dbtOutcomes: { error: string | null; ids: string[] }[];

  beforeAll(async () => {
    roots = cases.map(({ files }) => writeProject(BASE + files));
    const directory = createTempDirectory();
    const [input, output] = [join(directory, "projects.json"), join(directory, "outcomes.json")];
    writeFileSync(input, JSON.stringify(cases.map(({ env, index }) => ({ root: roots[index], env }))));
    const script = resolve("test/real/project/list-projects.py");
    const { status, stderr } = await runProgram(dbtPython, [script, input, output], directory);
    expect(status, stderr).toBe(0);
    dbtOutcomes = JSON.parse(readFileSync(output, "utf8"));
  }, 600_000);

  test.each(cases)("$title", async ({ status, files, env, index }) => {
    const runCli = (...args: string[]) => runProgram(process.execPath, [plumblineCommand, ...args], roots[index], env);
    const { error, ids } = dbtOutcomes[index];
    expect(error !== null, String(error)).toBe(status !== 0);
    const checkResult = await runCli("check");
    expect(checkResult.status, `${checkResult.stdout}${checkResult.stderr}\ndbt: ${error}`).toBe(status);
    if (status === 0 && files.includes("selectors.yml"))
      expect((await runCli("ls")).stdout.trim().split("\n").sort()).toEqual(ids);
  });
});
