import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { getFailureMessage } from "../../../server/src/dbt/run.ts";
import { writeFiles } from "../../support/temp.ts";
import { createDbtProject } from "./support.ts";

function createStubProject(script: string) {
  const output = { type: "postgres", password: "canary-9f3a", dbname: "d", schema: "s" };
  const dbt = createDbtProject(output, { command: ["bin dbt"], python: undefined });
  writeFileSync(join(dbt.root, "bin dbt"), `#!/bin/sh\n${script}\n`);
  chmodSync(join(dbt.root, "bin dbt"), 0o755);
  return dbt;
}

describe("running a dbt command", () => {
  test("runs in the project root, and masks secrets in log events and plain output", async () => {
    const event = { info: { name: "MainEncounteredError", level: "error", msg: "Bad password canary-9f3a" }, data: {} };
    const dbt = createStubProject(`echo '${JSON.stringify(event)}'; pwd; echo "$@ canary-9f3a"; exit 2`);
    const { exitCode, events } = await dbt.run(["test", "-s", "a b"]);
    expect([exitCode, getFailureMessage(events)]).toEqual([2, "Bad password *****"]);
    expect(events.slice(1).map(({ info }) => info.msg)).toEqual([dbt.root, "test -s a b --log-format json *****"]);
  });

  test("writes artifacts outside the project unless inProject is set", async () => {
    const dbt = createStubProject('echo "[$DBT_TARGET_PATH]"');
    expect((await dbt.run(["compile"])).events[0]?.info.msg).toMatch(/plumbline-dbt-/);
    expect((await dbt.run(["compile"], { inProject: true })).events[0]?.info.msg).toBe("[]");
  });

  test("starts from a copy of the project's partial_parse.msgpack", async () => {
    const dbt = createStubProject('cat "$DBT_TARGET_PATH/partial_parse.msgpack"');
    writeFiles(dbt.root, [["target/partial_parse.msgpack", "parsed"]]);
    expect((await dbt.run(["test"])).events[0]?.info.msg).toBe("parsed");
  });

  test("setup does not start dbt, and cancellation signals dbt through a wrapper script", async () => {
    const child = `process.on("SIGINT", () => { fs.writeFileSync("stopped", "yes"); process.exit(); }); console.log("up"); setInterval(() => {}, 1e3)`;
    const dbt = createStubProject(`touch started; '${process.execPath}' -e '${child}'; exit 1`);
    expect(dbt.getSetup().target.type).toBe("postgres");
    expect(existsSync(join(dbt.root, "started"))).toBe(false);
    const controller = new AbortController();
    await expect(dbt.run(["run"], { signal: controller.signal, onEvent: () => controller.abort("stop") })).rejects.toBe(
      "stop",
    );
    expect(readFileSync(join(dbt.root, "stopped"), "utf8")).toBe("yes");
  });

  test("the error for a missing executable names plumbline.dbtCommand", async () => {
    const dbt = createDbtProject({ type: "duckdb" }, { command: ["no-such-dbt"] });
    await expect(dbt.run(["test"])).rejects.toThrow(/no-such-dbt could not be started.*plumbline.dbtCommand/);
  });
});
