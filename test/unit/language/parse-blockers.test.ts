import { describe, expect, test } from "vitest";
import { getAllDiagnostics } from "../../../server/src/ide/diagnostics/index.ts";
import { findParseBlockers } from "../../../server/src/semantic/validation/parse-blockers.ts";
import { openProject } from "../../support/project.ts";

const createFile = (path: string, text: string): string => `//- /${path}\n${text}\n`;
const createModel = (name: string, ...parents: string[]): string =>
  createFile(`models/${name}.sql`, `select 1 as id ${parents.map((parent) => `-- {{ ref('${parent}') }}`).join("\n")}`);

async function summarizeBlockers(fixture: string): Promise<string[]> {
  const { session, project } = openProject(fixture);
  const blockers = await findParseBlockers(session, project);
  return blockers.map(({ kind, code, occurrences }) => `${kind} ${code} x${occurrences.length}`);
}

describe("findParseBlockers", () => {
  test("returns one blocker for each cause, setup errors first", async () => {
    const variable = "{{ env_var('UNSET') }}";
    const fixture = [
      ...[
        createModel("a", "typo"),
        createModel("b", "typo"),
        createModel("c", "other"),
        createModel("twice"),
        createModel("more/twice"),
      ],
      ...[createFile("models/d.sql", variable), createFile("models/e.sql", variable)],
    ];
    expect(await summarizeBlockers(fixture.join(""))).toEqual([
      "setup unset-variable x2",
      "finding unknown-ref x2",
      "finding unknown-ref x1",
      "finding duplicate-name x3",
    ]);
  });

  test("reports each cycle once, and omits nodes that only depend on one", async () => {
    const cycles =
      createModel("a", "b") +
      createModel("b", "a") +
      createModel("c", "d", "between") +
      createModel("d", "c") +
      createModel("own", "own");
    expect(await summarizeBlockers(cycles + createModel("between", "a") + createModel("after", "d"))).toEqual(
      Array(3).fill("finding cycle x1"),
    );
  });

  test("without a profile, reports a duplicate unless the target may disable one", async () => {
    const base = createFile("profiles.yml", "") + createModel("a");
    const conditional = "{% if target.name == 'prod' %}{{ config(enabled=false) }}{% endif %} select 1";
    expect(await summarizeBlockers(base + createModel("more/a"))).toEqual(["finding duplicate-name x2"]);
    expect(await summarizeBlockers(base + createFile("models/more/a.sql", conditional))).toEqual([]);
  });

  test("leaves the filters of a model's metrics unrendered", async () => {
    const properties = `models: [{name: a, metrics: [{name: m, filter: "{{ Dimension('a__id') }} = 1"}]}]`;
    expect(await summarizeBlockers(createModel("a") + createFile("models/a.yml", properties))).toEqual([]);
  });

  test("rejects when the signal is aborted", async () => {
    const { session, project } = openProject(createModel("a"));
    await expect(findParseBlockers(session, project, AbortSignal.abort())).rejects.toThrow(/aborted/);
  });
});

describe("a YAML entry for a missing column", () => {
  const customTests = createFile(
    "macros/tests.sql",
    `{% test reads(model, column_name) %}select * from {{ model }} where {{ column_name }} < 0{% endtest %}
{% test quotes(model, column_name) %}select '{{ column_name }}' as name from {{ model }}{% endtest %}`,
  );

  async function getSeverities(fixture: string): Promise<string[]> {
    const { project, path } = openProject(fixture + customTests);
    return (await getAllDiagnostics(project, path("models/a.yml"))).map(({ severity }) => severity);
  }

  test.each([
    ["{name: dropped, data_tests: [not_null]}", "error"],
    ["{name: Dropped, quote: true, data_tests: [{unique: {config: {severity: warn}}}]}", "error"],
    ["{name: dropped, data_tests: [reads]}", "error"],
    ["{name: dropped, data_tests: [quotes]}", "warning"],
    ["{name: dropped, data_tests: [{not_null: {config: {enabled: false}}}]}", "warning"],
    ["{name: rowid, data_tests: [unique]}", "warning"],
    ["{name: dropped}", "warning"],
  ])("%s is reported as %s", async (column, severity) => {
    const properties = createFile("models/a.yml", `models: [{name: a, columns: [${column}]}]`);
    expect(await getSeverities(createModel("a") + properties)).toEqual([severity]);
  });

  test("is an error when only one tested version lacks the column", async () => {
    const properties = "models: [{name: a, columns: [{name: id, data_tests: [unique]}], versions: [{v: 1}, {v: 2}]}]";
    const versions = createModel("a_v1") + createFile("models/a_v2.sql", "select 1 as other");
    expect(await getSeverities(versions + createFile("models/a.yml", properties))).toEqual(["error"]);
  });
});
