import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { describeWithTools } from "../../harness/tools.ts";
import { runDbt, runPlumbline } from "../../support/cli.ts";
import { writeFiles, writeProject } from "../../support/temp.ts";

const CONTRACT = "config: {materialized: table, contract: {enforced: true}}";
const PROJECT = `//- /seeds/raw_people.csv
id
1
//- /macros/pii.sql
{% macro pii() %}{% if var('pii', false) %}, 'x' as ssn{% endif %}{% endmacro %}
//- /models/parent.sql
select 1 as id, 'x' as email
//- /models/child.sql
select * from {{ ref('parent') }}
//- /models/conditional.sql
{{ config(materialized='incremental') }}
select 1 as id {{ pii() }} {% if is_incremental() %} where 0 > (select max(id) from {{ this }}) {% endif %}
//- /models/downstream.sql
select * from {{ ref('conditional') }}
//- /models/people.sql
select * from {{ ref('raw_people') }}
//- /models/schema.yml
models:
  - {name: parent, ${CONTRACT}, columns: [{name: id, data_type: integer}, {name: email, data_type: text}]}
  - {name: child, ${CONTRACT}, columns: [{name: id, data_type: integer}, {name: email, data_type: text}]}
`;

/** The YAML after the edit. A sync must remove the lines that end in `# gone`, and change nothing else. */
const EDITED_SCHEMA = `models:
${["parent", "child"]
  .map(
    (name) => `  - name: ${name}
    ${CONTRACT}
    columns:
      - {name: id, data_type: bigint}
      - {name: total, data_type: "decimal(18,4)"}
`,
  )
  .join("")}${[
  ["conditional", "ssn"],
  ["downstream", "ssn"],
  ["people", "phone"],
]
  .map(
    ([name, column]) => `  - name: ${name}
    columns:
      - {name: id, data_type: integer}
      - {name: old, data_tests: [not_null]} # gone
      - {name: ${column}, data_tests: [not_null]}
`,
  )
  .join("")}`;

describeWithTools(["dbt"], "a sync against tables that are older than the project", () => {
  let root: string;
  const readSchema = (): string => readFileSync(join(root, "models/schema.yml"), "utf8");

  beforeAll(async () => {
    root = writeProject(PROJECT);
    await runDbt(root, "build");
    writeFiles(root, [
      ["models/parent.sql", "select cast(1 as bigint) as id, cast(1 as decimal(18,4)) as total"],
      ["seeds/raw_people.csv", "id,phone\n1,2\n"],
      ["models/schema.yml", EDITED_SCHEMA],
    ]);
  });

  test("--check reports disagreements, and only proved removals as drift", async () => {
    const { status, records } = await runPlumbline(root, "sync", "--check", "--json", "-s", "resource_type:model");
    const summaries = records.map(({ unique_id, added, retyped, gone, notes }) => [
      unique_id.split(".").at(-1),
      { changed: [...added, ...retyped], gone, notes: notes.map(({ column, kind }) => `${column} ${kind}`) },
    ]);
    const contract = { changed: [], gone: [], notes: ["id disagreement", "email disagreement", "total disagreement"] };
    const createSummary = (note: string) => ({ changed: [], gone: ["old"], notes: [note] });
    expect(Object.fromEntries(summaries)).toEqual({
      parent: contract,
      child: contract,
      conditional: createSummary("ssn kept"),
      downstream: createSummary("ssn kept"),
      people: createSummary("phone kept"),
    });
    expect(status).toBe(1);
  });

  test("--prune deletes only removed columns, and dbt builds and tests the rest", async () => {
    expect((await runPlumbline(root, "sync", "--prune", "-s", "resource_type:model")).status).toBe(0);
    expect(readSchema()).toBe(EDITED_SCHEMA.replace(/.*# gone\n/g, ""));
    expect((await runPlumbline(root, "sync", "--check", "-s", "resource_type:model")).status).toBe(0);
    expect((await runDbt(root, "build", "--full-refresh", "--vars", "{pii: true}")).stdout).toMatch(/PASS=9 WARN=0/);
  });

  test.each([
    ["models/broken.yml", "sources:\n\t- name: raw\n", 1, /Invalid YAML/],
    ["models/broken.sql", "select * from {{ ref('missing') }}", 1, /missing/],
    ["packages.yml", "packages: [{package: dbt-labs/dbt_utils, version: 1.3.0}]", 2, /dbt deps/],
  ])("--check fails on %s outside the selection", async (file, text, status, message) => {
    const project = writeProject(`//- /models/a.sql\nselect 1 as id\n//- /${file}\n${text}
//- /models/a.yml\nmodels: [{name: a, columns: [{name: id}]}]\n//- /profiles.yml\n{}\n`);
    expect(await runPlumbline(project, "sync", "--check", "--infer", "-s", "a")).toMatchObject({
      status,
      stdout: expect.stringContaining("in sync"),
      stderr: expect.stringMatching(message),
    });
  });

  test.each([["--check"], ["--prune"]])("%s reports an unset variable once", async (flag) => {
    const models = [..."abcde"].map((name) => `//- /models/${name}.sql\nselect '{{ env_var("UNSET_NAME") }}' as id\n`);
    const { status, stdout, stderr } = await runPlumbline(writeProject(models.join("")), "sync", flag);
    expect({ status, occurrences: (stdout + stderr).match(/UNSET_NAME/g) }).toEqual({
      status: 2,
      occurrences: ["UNSET_NAME"],
    });
  });
});
