import { writeFileSync } from "node:fs";
import { expect, it } from "vitest";
import { getSqlModels, openProjectDirectory } from "../../../scripts/column-check/project.ts";
import { compareWithSqlglot } from "../../../scripts/column-check/sqlglot.ts";
import { compareWithWarehouse } from "../../../scripts/column-check/warehouse.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { createUniqueName, getTrinoHarness } from "../../harness/trino.ts";
import { runDbt } from "../../support/cli.ts";
import { copyProject } from "../../support/temp.ts";

function openBakeryProject(createOutput) {
  const root = copyProject("test/fixtures/columns");
  writeFileSync(
    `${root}/profiles.yml`,
    JSON.stringify({ bakery: { target: "dev", outputs: { dev: createOutput(root) } } }),
  );
  return { root, ...openProjectDirectory(root) };
}

async function buildAndCompare(createOutput) {
  const { root, session, project } = openBakeryProject(createOutput);
  await runDbt(root, "build", "--threads", "4");
  return compareWithWarehouse(session, project).finally(() => session.close());
}

describeWithTools(["dbt"], "inferred columns", () => {
  it("are those of the tables that dbt builds on DuckDB", async () => {
    const result = await buildAndCompare((root) => ({ type: "duckdb", path: `${root}/bakery.duckdb` }));
    expect(result).toMatchObject({ differences: [], built: 9, equal: 9, reordered: 0 });
  });

  it("have the names and origins that sqlglot finds", () => {
    const { project } = openBakeryProject(() => ({
      type: "trino",
      host: "127.0.0.1",
      port: 1,
      user: "u",
      database: "d",
      schema: "s",
    }));
    expect(compareWithSqlglot(project, getSqlModels(project))).toMatchObject({
      differences: [],
      models: 6,
      agreeing: 21,
      unresolved: 0,
    });
  });
});

describeWithTools(["dbt", "trino"], "inferred columns", () => {
  it("are those of the tables that dbt builds on Trino", async () => {
    const server = await getTrinoHarness();
    const result = await buildAndCompare(() => server.createTarget("memory", createUniqueName("bakery")));
    expect(result).toMatchObject({ differences: [], built: 7, equal: 7, reordered: 0 });
  });
});
