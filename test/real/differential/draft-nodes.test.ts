import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { AthenaEmulator } from "../../harness/athena.ts";
import { startPostgres } from "../../harness/postgres.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { createUniqueName, getTrinoHarness } from "../../harness/trino.ts";
import { type ProcessResult, plumblineCommand, runProgram } from "../../support/cli.ts";
import { createTempDirectory, writeFiles } from "../../support/temp.ts";
import { type DbtResponse, startDbtServer } from "./dbt-server.ts";
import { DRAFT_CASES } from "./draft-cases.ts";

const OPTIONS = { timeout: 600_000 };
/** dbt-athena neither enforces constraints nor creates a table with the types of its contract. */
const FAILS_ONLY_ON_TRINO = /\.(nulled|overflowing)$/;

function runDraft(directory: string, target = "dev", env = {}): Promise<ProcessResult> {
  const args = [plumblineCommand, "test", "--draft", "--json", "--target", target];
  return runProgram(process.execPath, args, directory, env);
}

function findDisagreements(draft: ProcessResult, { results, ...build }: DbtResponse): string[] {
  expect([draft.status, build.status], draft.stderr + build.message).toEqual([1, 1]);
  const records = new Map(draft.records.map((record) => [record.unique_id, record]));
  return Object.entries(results).flatMap(([id, expected]) => {
    // dbt skips a model whose unit test fails. A draft run reports only the unit test.
    if (results[`${id.replace(/^model/, "unit_test")}.${id.split(".").at(-1)}`]?.status === "fail") return [];
    // A node that would build has no record.
    const actual = records.get(id) ?? { status: "success" };
    return actual.status === expected.status
      ? []
      : `${id}: dbt ${expected.status} (${expected.message}), Plumbline ${actual.status} (${actual.message})`;
  });
}

describeWithTools(["dbt", "postgres", "trino"], "test --draft gives each node its dbt build status", () => {
  let dbt: ReturnType<typeof startDbtServer>;
  beforeAll(() => {
    dbt = startDbtServer();
  });
  afterAll(() => void dbt.stop());

  /** Builds the initial files of the cases for the target `dev`, and then writes their edits. */
  async function prepareProject(outputs: Record<string, Record<string, unknown>>): Promise<string> {
    const cases = Object.values(DRAFT_CASES).filter(
      ({ adapters }) => adapters?.includes(`${outputs.dev.type}`) ?? true,
    );
    const directory = createTempDirectory();
    writeFiles(directory, [
      ["dbt_project.yml", "name: shop\nprofile: shop\n"],
      ["profiles.yml", JSON.stringify({ shop: { target: "dev", outputs } })],
      ...cases.flatMap(({ initial = {} }) => Object.entries(initial)),
    ]);
    expect(await dbt.run(directory, "build")).toMatchObject({ status: 0, message: "" });
    writeFiles(
      directory,
      cases.flatMap(({ edited }) => Object.entries(edited)),
    );
    return directory;
  }

  it("on DuckDB", OPTIONS, async () => {
    const directory = await prepareProject({ dev: { type: "duckdb", path: "shop.duckdb" } });
    expect(findDisagreements(await runDraft(directory), await dbt.run(directory, "build"))).toEqual([]);
  });

  it("on Postgres", OPTIONS, async () => {
    const harness = await startPostgres();
    onTestFinished(() => harness.stop());
    const directory = await prepareProject({ dev: harness.createTarget("shop") });
    expect(findDisagreements(await runDraft(directory), await dbt.run(directory, "build"))).toEqual([]);
  });

  // dbt-athena cannot build on the emulator, so dbt-trino is the oracle for both.
  it("on Trino and the Athena emulator", OPTIONS, async () => {
    const harness = await getTrinoHarness();
    const emulator = await AthenaEmulator.start(harness);
    onTestFinished(() => emulator.stop());
    const schema = createUniqueName("drafts");
    const directory = await prepareProject({
      dev: harness.createTarget("iceberg", schema, { threads: 4 }),
      athena: emulator.createTarget(schema, { database: "iceberg" }),
    });
    const onTrino = await runDraft(directory);
    const onAthena = await runDraft(directory, "athena", emulator.env);
    const build = await dbt.run(directory, "build");
    expect.soft(findDisagreements(onTrino, build)).toEqual([]);
    const results = Object.fromEntries(Object.entries(build.results).filter(([id]) => !FAILS_ONLY_ON_TRINO.test(id)));
    expect(findDisagreements(onAthena, { ...build, results })).toEqual([]);
  });
});
