import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { plumblineCommand, runPlumbline, runProgram } from "../support/cli.ts";
import { writeProject } from "../support/temp.ts";

const formatFile = (path: string, text: string): string => `//- /${path}\n${text}\n`;
const createModels = (count: number, sql: string): string =>
  Array.from({ length: count }, (_, index) => formatFile(`models/m${index}.sql`, sql)).join("");
const VALID = formatFile("models/a.sql", "select 1 as id");

function startCommand(root: string, args: string[], stdout: "pipe" | number = "pipe"): ChildProcess {
  return spawn(process.execPath, [plumblineCommand, ...args], { cwd: root, stdio: ["ignore", stdout, "pipe"] });
}

describe("check", () => {
  test("exits 2 on an empty selection", async () => {
    const { status, stderr } = await runPlumbline(writeProject(VALID), "check", "-s", "typo");
    expect([status, stderr]).toEqual([
      2,
      expect.stringMatching(/"typo" matches no enabled node.*nothing was checked/s),
    ]);
  });

  test("fails on a selector that matches nothing only under warn_error", async () => {
    const root = writeProject(VALID);
    expect((await runPlumbline(root, "check", "-s", "a", "typo")).status).toBe(0);
    expect((await runPlumbline(root, "check", "-s", "a", "typo", "--warn-error-options", "{error: all}")).status).toBe(
      2,
    );
  });

  test("--warn-error fails on a warning that dbt does not give", async () => {
    const root = writeProject(VALID + formatFile("models/a.yml", "models: [{name: a, columns: [{name: other}]}]"));
    expect((await runPlumbline(root, "check")).status).toBe(0);
    expect((await runPlumbline(root, "check", "--warn-error")).status).toBe(1);
  });

  test("passes with no dbt and no profile, and says what it could not check", async () => {
    const queried = "{% set rows = run_query('select 1') %} select {{ rows[0][0] if execute }} as id";
    const root = writeProject(VALID + formatFile("models/b.sql", queried) + formatFile("profiles.yml", ""));
    const { status, stderr } = await runProgram(process.execPath, [plumblineCommand, "check"], root, { PATH: "" });
    expect(stderr).toMatch(/1 of 2 models could not be fully checked:\n {2}1 \(b\): .*warehouse.*\n$/);
    expect(status).toBe(0);
  });

  test("exits 2 on a variable that only compilation needs", async () => {
    const root = writeProject(
      formatFile("models/a.sql", "select {% if execute %}{{ env_var('UNSET') }}{% endif %} as id"),
    );
    expect(await runPlumbline(root, "check")).toMatchObject({ status: 2, stderr: expect.stringContaining("UNSET") });
  });
});

describe.each([
  ["an unset variable", "{{ env_var('THE_CAUSE') }}", 2],
  ["an error", "{{ exceptions.raise_compiler_error('THE_CAUSE') }}", 1],
])("%s in generate_schema_name", (_, body, expectedStatus) => {
  const macro = formatFile("macros/m.sql", `{% macro generate_schema_name(custom, node) %}${body}{% endmacro %}`);
  const root = writeProject(VALID + macro + createModels(5, "select id from {{ ref('a') }}"));

  test.each(["check", "ls", "compile", "columns"])("is reported once by %s", async (command) => {
    const { status, stdout, stderr } = await runPlumbline(root, command);
    expect((stdout + stderr).match(/THE_CAUSE/g), stdout + stderr).toHaveLength(1);
    expect(status).toBe(expectedStatus);
  });
});

describe.each([
  ["ls", VALID, 2],
  ["check", formatFile("models/a.sql", "{{ ref('typo') }}"), 1],
])("a failed write of %s", (command, fixture, expectedStatus) => {
  test("to a closed pipe", async () => {
    const child = startCommand(writeProject(fixture), [command]);
    child.stdout?.destroy();
    expect((await once(child, "exit"))[0]).toBe(expectedStatus);
  });

  test.skipIf(!existsSync("/dev/full"))("to a full device", async () => {
    const descriptor = openSync("/dev/full", "w");
    const child = startCommand(writeProject(fixture), [command], descriptor);
    closeSync(descriptor);
    expect((await once(child, "exit"))[0]).toBe(expectedStatus);
  });
});

test.skipIf(process.platform === "win32")("Ctrl+C ends a command during synchronous evaluation", async () => {
  const slowSql = "{% if execute %}{% for i in range(100000) %}{% set x = i * 2 %}{% endfor %}{% endif %} select 1";
  const child = startCommand(writeProject(createModels(300, slowSql)), ["compile", "-s", "typo", "fqn:*"]);
  // The warning about `typo` immediately precedes compilation.
  await once(child.stderr as NodeJS.ReadableStream, "data");
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
});
