import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { afterAll, beforeAll, expect, it } from "vitest";
import { describeWithTools } from "../../harness/tools.ts";
import { runPlumbline } from "../../support/cli.ts";
import { copyProject, createTempDirectory, writeFiles } from "../../support/temp.ts";
import { startDbtServer } from "./dbt-server.ts";
import { EDITS } from "./edits.ts";
import { type ProjectSpec, projectArbitrary, renderProject } from "./projects.ts";

const seed = Number(process.env.PLUMBLINE_DIFFERENTIAL_SEED ?? 1);
const caseCount = Number(process.env.PLUMBLINE_DIFFERENTIAL_CASES ?? 8);
const CASES_PER_PROJECT = 4;

const sampleValues = <Value>(arbitrary: fc.Arbitrary<Value>, numRuns: number): Promise<Value[]> =>
  fc.sample(fc.noBias(arbitrary), { seed, numRuns });
const editNames = Object.keys(EDITS);
const [editOrder = []] = await sampleValues(fc.shuffledSubarray(editNames, { minLength: editNames.length }), 1);
const specs = await sampleValues(projectArbitrary, Math.ceil(caseCount / CASES_PER_PROJECT));
const cases = (await sampleValues(fc.tuple(fc.nat(), fc.boolean()), caseCount)).map(
  ([modelNumber, isSelective], index) => ({
    index,
    editName: editOrder[index % editOrder.length],
    spec: specs[Math.floor(index / CASES_PER_PROJECT)],
    modelNumber,
    isSelective,
  }),
);

describeWithTools(["dbt"], `exit status after a random edit (seed ${seed})`, () => {
  let dbt: ReturnType<typeof startDbtServer>;
  const builtProjects = new Map<ProjectSpec, Promise<string>>();
  const counts: Record<string, number> = {};

  async function buildProject(spec: ProjectSpec): Promise<string> {
    const directory = createTempDirectory();
    writeFiles(directory, Object.entries(renderProject(spec)));
    expect(await dbt.run(directory, "build")).toMatchObject({ status: 0, message: "" });
    return directory;
  }

  beforeAll(() => {
    dbt = startDbtServer();
  });
  afterAll(() => {
    dbt.stop();
    console.info(
      Object.entries(counts)
        .sort()
        .map(([pair, count]) => `${pair}: ${count}`)
        .join("\n"),
    );
  });

  it.concurrent.for(cases)(
    "agrees with dbt in case $index, $editName",
    { timeout: 600_000 },
    async (testCase, { expect }) => {
      const { editName, modelNumber, isSelective } = testCase;
      builtProjects.set(testCase.spec, builtProjects.get(testCase.spec) ?? buildProject(testCase.spec));
      const directory = copyProject(await builtProjects.get(testCase.spec));
      const spec = structuredClone(testCase.spec);
      const model = spec.models[modelNumber % spec.models.length];
      EDITS[editName](spec, model);
      writeFiles(directory, Object.entries(renderProject(spec)));
      const selection = isSelective ? ["-s", `${editName.startsWith("seed") ? "raw" : model.name}+`] : [];
      const dbtDirectory = copyProject(directory);

      const runAllCommands = async () => {
        const database = readFileSync(`${directory}/shop.duckdb`);
        const draft = await runPlumbline(directory, "test", "--draft", ...selection);
        expect(readFileSync(`${directory}/shop.duckdb`).equals(database)).toBe(true);
        return {
          draft,
          test: await runPlumbline(directory, "test", ...selection),
          check: await runPlumbline(directory, "check"),
        };
      };
      const [actual, parse, test, build] = await Promise.all([
        runAllCommands(),
        dbt.run(dbtDirectory, "parse"),
        dbt.run(dbtDirectory, "test", ...selection),
        dbt.run(dbtDirectory, "build", ...selection),
      ]);

      for (const [command, expected] of [
        ["test", test],
        ["draft", build],
        ["check", parse],
      ] as const) {
        const { status, stdout, stderr } = actual[command];
        const pair = `${command}: dbt ${expected.status === 0 ? "succeeds" : "fails"}, Plumbline exits ${status}`;
        counts[pair] = (counts[pair] ?? 0) + 1;
        const report = `${pair} in ${directory} ${selection.join(" ")}\n${expected.message}\n${stdout}${stderr}`;
        if (command === "check") {
          // `check` also finds errors in SQL, so a project is valid only if all of it builds.
          const fullBuild =
            status === 0 || parse.status !== 0 ? undefined : await dbt.run(copyProject(directory), "build");
          expect.soft(fullBuild?.status, report).not.toBe(0);
        } else if (expected.status !== 0) expect.soft(status, report).not.toBe(0);
        // dbt succeeds on a selection without tests, where Plumbline exits 2.
        else expect.soft(status, report).toBe(stderr.includes("No enabled test is selected") ? 2 : 0);
      }
    },
  );
});
