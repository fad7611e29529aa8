import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import {
  createProjectUnderTest,
  findDifferences,
  getDbtResults,
  getPlumblineResults,
  runInProject,
} from "../../../scripts/test-parity/compare.ts";
import { AthenaEmulator } from "../../harness/athena.ts";
import { dbtCommand, describeWithTools } from "../../harness/tools.ts";
import { createUniqueName, getTrinoHarness } from "../../harness/trino.ts";
import { copyProject } from "../../support/temp.ts";

const BUILD = ["build", "--exclude-resource-types", "test", "unit_test", "--exclude", "tag:unbuilt"];

function createCopyUnderTest(output = undefined, env = {}) {
  const root = copyProject("test/fixtures/testing");
  const profile = { shop: { target: "dev", outputs: { dev: { ...output, threads: 8 } } } };
  if (output) writeFileSync(`${root}/profiles.yml`, JSON.stringify(profile));
  return createProjectUnderTest(root, dbtCommand, env);
}

const getTestName = ({ unique_id }) => unique_id.split(".").at(unique_id.startsWith("unit") ? 3 : 2);

async function expectSameAsDbt(project, viaDbt) {
  const expected = await getDbtResults(project, ["test"]);
  const actual = await getPlumblineResults(project);
  expect(findDifferences(expected, actual)).toEqual([]);
  expect(actual.length).toBeGreaterThan(45);
  expect(new Set(actual.map(({ status }) => status))).toEqual(new Set(["pass", "warn", "fail", "error"]));
  const dbtResults = actual.filter(({ via }) => via === "dbt");
  expect(dbtResults.map(getTestName).sort()).toEqual(viaDbt);
}

describeWithTools(["dbt"], "tests on DuckDB", () => {
  let project: ReturnType<typeof createCopyUnderTest>;
  const getExitStatus = async (...args) =>
    (await runInProject(project, process.execPath, [project.plumbline, "test", ...args])).status;

  beforeAll(async () => {
    project = createCopyUnderTest();
    await getDbtResults(project, BUILD);
  });

  it("have dbt's status and failure count", () =>
    expectSameAsDbt(project, ["keeps_paid_orders", "names_are_not_blank", "stored"]));

  it("exit with status 2 when none is selected, or the selected ones are skipped", async () => {
    expect(await getExitStatus("-s", "switched_off")).toBe(2);
    expect(await getExitStatus("--draft", "-s", "names_are_not_blank")).toBe(2);
  });

  it("return the same results on drafts as dbt after a build, without modifying the database", async () => {
    const warnError = { ...project, env: { ...project.env, DBT_WARN_ERROR_OPTIONS: "{error: [LogTestResult]}" } };
    const select = ["-s", "stg_orders", "unbuilt", "--exclude", "stored"];
    appendFileSync(`${project.root}/models/staging/stg_orders.sql`, "union all select 1, 77, 'odd', -1\n");
    appendFileSync(`${project.root}/models/marts/unbuilt.sql`, "union all select 2, 'again'\n");
    const before = readFileSync(`${project.root}/shop.duckdb`);
    const records = await getPlumblineResults(warnError, ["--draft", ...select]);
    // The project's hook is reported as unverified.
    const drafts = records.filter(({ unique_id }) => !unique_id.startsWith("operation."));
    expect(readFileSync(`${project.root}/shop.duckdb`).equals(before)).toBe(true);

    await getDbtResults(project, ["run", ...select]);
    expect(findDifferences(await getDbtResults(warnError, ["test", ...select]), drafts)).toEqual([]);
    const statuses = Object.fromEntries(drafts.map((record) => [getTestName(record), record.status]));
    expect(statuses).toMatchObject({
      unique_stg_orders_order_id: "fail",
      unique_unbuilt_order_id: "fail",
      no_refunds: "fail",
    });
  });
});

describeWithTools(["dbt", "trino"], "tests on Trino and on the Athena emulator", () => {
  const schema = createUniqueName("verdicts");
  let onTrino: ReturnType<typeof createCopyUnderTest>;
  let emulator: AthenaEmulator;

  beforeAll(async () => {
    const harness = await getTrinoHarness();
    emulator = await AthenaEmulator.start(harness);
    onTrino = createCopyUnderTest(harness.createTarget("awsdatacatalog", schema));
    const built = await getDbtResults(onTrino, BUILD);
    expect(built.filter(({ status }) => status !== "success")).toEqual([]);
  });
  afterAll(() => emulator.stop());

  it("have dbt-trino's status and failure count", () => expectSameAsDbt(onTrino, []));

  it("have dbt-athena's status and failure count", () =>
    expectSameAsDbt(createCopyUnderTest(emulator.createTarget(schema, { num_retries: 0 }), emulator.env), [
      "fractional_count",
      "whole_decimal_count",
    ]));
});
