import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { applyEdits } from "../../../server/src/base/edits.ts";
import { LineIndex } from "../../../server/src/base/line-index.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { runDbt, runPlumbline } from "../../support/cli.ts";
import { startServer } from "../../support/lsp-client.ts";
import { writeProject } from "../../support/temp.ts";
import { readYamlFiles } from "./support.ts";

const SCHEMA = `\uFEFF# kept
version: 2
sources:
  - name: raw
    schema: main
    tables:
      - name: people
        identifier: raw_people
        columns:
          - name: ID
            description: '{{ doc("id") }}'

models:
  - name: contracted
    config: {materialized: table, contract: {enforced: true}}
    columns:
      - {name: id, data_type: varchar}
      - name: dropped # gone
  - name: visits
    columns:
      - name: id
        data_tests: [unique]
    versions:
      - v: 1
      - v: 2
`.replaceAll("\n", "\r\n");

describeWithTools(["dbt"], "generating and documenting on DuckDB", () => {
  let root: string;
  const readFile = (path) => readFileSync(join(root, path), "utf8");

  beforeAll(async () => {
    root = writeProject(`//- /seeds/raw_people.csv
id,order,First Name,名前
1,2,Ann,あ
//- /models/docs.md
{% docs id %}The id.{% enddocs %}
//- /models/schema.yml
${SCHEMA}//- /models/passing.sql
{{ config(materialized='ephemeral') }} select id as person, [1.5] as sizes from {{ source('raw', 'people') }}
//- /models/contracted.sql
select cast(person as int) as id from {{ ref('passing') }}
//- /models/visits_v1.sql
select 1 as id
//- /models/visits_v2.sql
select 'a' as id
//- /tests/nobody.sql
select 1 where false
`);
    await runDbt(root, "seed");
  });

  test("handles the checkContract and saveDocumentation requests", async () => {
    const server = await startServer(root);
    try {
      const uri = server.uri("models/contracted.sql");
      const { nodeId } = await server.request("plumbline/documentation", { uri });
      const { differences } = await server.request("plumbline/checkContract", { uri, nodeId });
      expect(differences.map(({ message }) => message)).toEqual([
        "id is varchar in the contract, but the SQL produces INTEGER.",
        "The contract lists dropped, which the SQL does not produce.",
      ]);

      const test = { name: "accepted_values", arguments: { values: [1], quote: false }, config: { severity: "warn" } };
      const { edit } = await server.request("plumbline/saveDocumentation", {
        uri,
        files: { "test.shop.nobody": server.uri("models/schema.yml") },
        changes: [
          { nodeId, column: "id", kind: "addTest", test },
          { nodeId, column: "id", kind: "set", field: "tags", value: ["key"] },
          { nodeId, column: "id", kind: "set", field: "constraints", value: [{ type: "not_null" }] },
          { nodeId: "test.shop.nobody", kind: "set", field: "description", value: "一行目\n\nno: 2" },
        ],
      });
      const lines = new LineIndex(SCHEMA.slice(1));
      const edits = edit.documentChanges[0].edits.map(({ range, newText }) => ({
        span: { start: lines.toOffset(range.start), end: lines.toOffset(range.end) },
        text: newText,
      }));
      writeFileSync(join(root, "models/schema.yml"), `\uFEFF${applyEdits(lines.text, edits)}`);
    } finally {
      await server.stop();
    }
  });

  test("generate writes a model, and fails if it already exists", async () => {
    const runGenerate = () =>
      runPlumbline(root, "generate", "raw.people", "--prefix", "stg", "--casts", "--snake-case", "--json");
    expect(await runGenerate()).toMatchObject({ stderr: "", records: [{ file: "models/stg_raw_people.sql" }] });
    expect(readFile("models/stg_raw_people.sql")).toContain('cast("First Name" as VARCHAR) as first_name');
    expect(await runGenerate()).toMatchObject({ status: 2, stderr: expect.stringContaining("already exists") });
  });

  test("sync --check detects drift, sync fixes it, and a second sync changes nothing", async () => {
    const originalTexts = readYamlFiles(root);
    const checked = await runPlumbline(root, "sync", "--check", "--json");
    expect(checked.status).toBe(1);
    expect(checked.records).toContainEqual(
      expect.objectContaining({ unique_id: "model.shop.contracted", added: [], retyped: ["id"], gone: ["dropped"] }),
    );
    expect(readYamlFiles(root)).toEqual(originalTexts);

    expect(await runPlumbline(root, "sync", "--prune")).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/ 0 failed/),
    });
    const synced = readYamlFiles(root);
    expect((await runPlumbline(root, "sync", "--prune")).stderr).toContain("7 in sync, 0 synced, 0 failed");
    expect(readYamlFiles(root)).toEqual(synced);
    expect(readFile("models/schema.yml")).toMatch(/^\uFEFF# kept\r\n/);
    expect(readFile("models/schema.yml")).not.toMatch(/[^\r]\n/);
  });

  test("dbt builds the generated files, and its manifest has the saved properties", async () => {
    expect((await runDbt(root, "build", "--exclude", "resource_type:seed")).stdout).not.toMatch(/WARNING/);
    const { nodes } = JSON.parse(readFile("target/manifest.json"));
    expect(nodes["model.shop.contracted"].columns).toMatchObject({
      id: { data_type: "INTEGER", description: "The id.", tags: ["key"], constraints: [{ type: "not_null" }] },
    });
    expect(nodes["model.shop.passing"].columns.sizes.data_type).toBe("DECIMAL(2,1)[]");
    expect([1, 2].map((v) => nodes[`model.shop.visits.v${v}`].columns.id.data_type)).toEqual(["INTEGER", "VARCHAR"]);
    expect(Object.keys(nodes).filter((id) => id.includes("unique_visits"))).toHaveLength(2);
    expect(Object.keys(nodes["model.shop.stg_raw_people"].columns)).toEqual(["id", "order", "first_name", "名前"]);
    expect(nodes["test.shop.nobody"].description).toBe("一行目\n\nno: 2");
  });
});
