import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startPostgres } from "../../harness/postgres.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { createUniqueName, getTrinoHarness } from "../../harness/trino.ts";
import { runPlumbline } from "../../support/cli.ts";
import { writeProject } from "../../support/temp.ts";

const COLUMNS = "columns: [{name: id}, {name: salary}, {name: old}]";

/** Prunes the source `staff`, whose `salary` column is denied, and a view of it. Returns the remaining entries. */
async function pruneStaff(output: object, schema: string): Promise<string[][]> {
  const root = writeProject(`//- /profiles.yml
${JSON.stringify({ shop: { target: "dev", outputs: { dev: output } } })}
//- /models/everyone.sql
select * from {{ source('raw', 'staff') }}
//- /models/sources.yml
sources: [{name: raw, schema: ${schema}, tables: [{name: staff, ${COLUMNS}}]}]
//- /models/models.yml
models: [{name: everyone, ${COLUMNS}}]
`);
  const { status, stdout, stderr } = await runPlumbline(root, "sync", "--prune");
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/unverified old: Not all columns of raw.staff can be read/);
  return ["sources", "models"].map(
    (name) => readFileSync(join(root, `models/${name}.yml`), "utf8").match(/\b(salary|old)\b/g) ?? [],
  );
}

describeWithTools(["dbt", "postgres"], "pruning on Postgres", () => {
  test("retains a column that is not granted, and prunes a removed one", async () => {
    const harness = await startPostgres();
    onTestFinished(() => harness.stop());
    await harness.runSql(`create table staff (id int, salary int); create table everyone (id int);
      create role reader login password 'dummy'; grant select (id) on staff, everyone to reader`);
    const [source, model] = await pruneStaff(
      harness.createTarget("public", { user: "reader", pass: "dummy" }),
      "public",
    );
    expect(source).toEqual(["salary"]);
    expect(model).toContain("salary");
  });
});

describeWithTools(["dbt", "trino"], "pruning on Trino", () => {
  test("retains a denied column, and prunes a removed one", async () => {
    const harness = await getTrinoHarness();
    const schema = createUniqueName("prune");
    await harness.runSql(`create schema "td-presto".${schema}`);
    await harness.runSql(`create table "td-presto".${schema}.staff (id bigint, salary bigint)`);
    await harness.runSql(`create table "td-presto".${schema}.everyone (id bigint)`);
    const [source, model] = await pruneStaff(harness.createTarget("td-presto", schema, { user: "restricted" }), schema);
    expect(source).toEqual(["salary"]);
    expect(model).toContain("salary");
  });
});
