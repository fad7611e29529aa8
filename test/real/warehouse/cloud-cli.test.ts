import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runDbtCommand } from "../../../server/src/operations/query/dbt-commands.ts";
import { Settings } from "../../../server/src/semantic/settings.ts";
import { writeFiles } from "../../support/temp.ts";
import { createDbtProject } from "./support.ts";

const RESULTS = [
  { unique_id: "test.shop.a", status: "fail", failures: 2, execution_time: 0.5, message: "Got 2 results" },
  { unique_id: "model.shop.b", status: "success" },
];
const RESULTS_JSON = JSON.stringify({ results: RESULTS });

/** Stubs the Cloud CLI with a shell script that has the ELF note of a Go executable after its last command. */
function createProject(script: string, program = "dbt") {
  const dbt = createDbtProject({ type: "duckdb" }, { command: [`./${program}`], python: undefined });
  writeFiles(dbt.root, [[program, `#!/bin/sh\necho "$@ [$DBT_TARGET_PATH]"\n${script}\nexit\n\x04\0\0\0Go\0\0`]]);
  chmodSync(join(dbt.root, program), 0o755);
  return dbt;
}

describe("a stub of the dbt Cloud CLI", () => {
  test("gets no unsupported flag or variable, and its test results come from run_results.json", async () => {
    const dbt = createProject(`mkdir target; echo '${RESULTS_JSON}' > target/run_results.json`);
    const { events } = await dbt.run(["test", "--indirect-selection", "empty", "--select", "a"], { target: "dev" });
    expect(events.map(({ info }) => [info.name, info.msg])).toEqual([
      ["Output", "test --select a []"],
      ["LogTestResult", "Got 2 results"],
      ["RunResultError", "Got 2 results"],
    ]);
    expect(events[1].data).toMatchObject({ node_info: { unique_id: "test.shop.a" }, status: "fail", num_failures: 2 });
  });

  test("the run_results.json of an earlier invocation is ignored", async () => {
    const dbt = createProject("");
    writeFiles(dbt.root, [["target/run_results.json", RESULTS_JSON]]);
    expect((await dbt.run(["test"])).events.map(({ info }) => info.name)).toEqual(["Output"]);
  });

  test("a target other than the default is an error", async () => {
    await expect(createProject("").run(["run"], { target: "prod" })).rejects.toThrow(/--target.*target prod/);
  });

  test("a deferred command gets no --state, and warns that the setting is ignored", async () => {
    const dbt = createProject("");
    const session = {
      getDbtEnvironment: () => dbt,
      getSettings: () => new Settings({ "plumbline.deferState": "prod" }),
    };
    const lines: string[] = [];
    const call = { signal: new AbortController().signal, onOutput: ({ text }) => lines.push(text), onNode: () => {} };
    await runDbtCommand(session as never, {} as never, { command: "run", defer: true }, call);
    expect(lines).toEqual([
      expect.stringContaining("ignores plumbline.deferState"),
      "dbt run --defer",
      "run --defer []",
    ]);
  });

  test("another Go program that starts dbt gets every flag", async () => {
    expect((await createProject("", "docker").run(["test"])).events[0].info.msg).toContain("--log-format json");
  });
});
