import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeWithTools } from "../../harness/tools.ts";
import { createUniqueName, getTrinoHarness } from "../../harness/trino.ts";
import { runDbt, runPlumbline } from "../../support/cli.ts";
import { startServer } from "../../support/lsp-client.ts";
import { writeFiles, writeProject } from "../../support/temp.ts";
import { readYamlFiles } from "./support.ts";

describeWithTools(["dbt", "trino"], "generating and documenting on Trino", () => {
  test("generates sources and documented ephemeral models from a schema, with table comments denied", async () => {
    const harness = await getTrinoHarness();
    const schema = createUniqueName("docs");
    await harness.runSql(`create schema "td-presto".${schema}`);
    await harness.runSql(`create table "td-presto".${schema}.visits (
      id bigint comment '訪問ID: {{ 一意 }}', "order" varchar, place row(city varchar, spot array(double)), photo varbinary)`);
    const dev = harness.createTarget("td-presto", schema, { user: "restricted" });
    const root = writeProject(`//- /dbt_project.yml
name: _dbt
profile: shop
quoting: {schema: true, identifier: true}
models:
  _dbt:
    materialized: ephemeral
    database: '"td-presto"'
//- /profiles.yml
${JSON.stringify({ shop: { target: "dev", outputs: { dev } } })}
//- /models/places.sql
select id as visit_id, place from {{ ref('base__visits') }}
`);

    const server = await startServer(root);
    try {
      const address = { uri: server.uri("dbt_project.yml"), database: "td-presto", schema };
      const { tables, fileUri } = await server.request("plumbline/schemaTables", address);
      expect(tables).toEqual([{ name: "visits", columnCount: 4, declared: false }]);
      const selection = { ...address, fileUri, sourceName: "web", tableNames: ["visits"] };
      const { edit } = await server.request("plumbline/generateSources", selection);
      writeFiles(root, [["models/sources.yml", edit.documentChanges[1].edits[0].newText]]);
    } finally {
      await server.stop();
    }

    const generated = await runPlumbline(
      root,
      "generate",
      "web",
      "--prefix",
      "base_",
      "--file-name",
      "{prefix}_{tableName}",
    );
    expect(generated).toMatchObject({ status: 0, stdout: "models/base__visits.sql\n", stderr: "" });
    const first = await runPlumbline(root, "sync", "--json");
    expect(first.records.filter(({ added, retyped }) => added.length + retyped.length > 0)).toMatchObject([
      { unique_id: "model._dbt.places", added: ["visit_id", "place"], origin: "query" },
    ]);
    const synced = readYamlFiles(root);
    expect((await runPlumbline(root, "sync")).stderr).toContain("3 in sync");
    expect(readYamlFiles(root)).toEqual(synced);

    await runDbt(root, "parse");
    const { nodes } = JSON.parse(readFileSync(join(root, "target/manifest.json"), "utf8"));
    expect(nodes["model._dbt.places"].columns).toMatchObject({
      visit_id: { data_type: "bigint", description: "訪問ID: {{ 一意 }}" },
      place: { data_type: "row(city varchar, spot array(double))" },
    });
  });
});
