import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../base/user-error.ts";
import type { Connection, DbtEnvironment, PythonEnvironment } from "./api.ts";
import { getFailureMessage, runDbt } from "./run.ts";

/**
 * Validates the target with the installed dbt, and throws dbt's error. It parses an empty project, because `dbt debug`
 * would authenticate a second time and create a DuckDB file.
 */
export async function validateWithDbt(
  dbt: DbtEnvironment,
  { interpreter }: PythonEnvironment,
  { profile, target }: Connection,
  signal: AbortSignal | undefined,
): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), "plumbline-profile-"));
  try {
    await writeFile(join(directory, "dbt_project.yml"), JSON.stringify({ name: "plumbline_check", profile }));
    const flags = {
      "--project-dir": directory,
      "--profiles-dir": dbt.getProfileLocation().directory,
      "--target": target,
      "--vars": JSON.stringify(dbt.getSetup().vars),
      "--target-path": directory,
      "--log-format": "json",
    };
    // Not through a wrapper, which may run dbt in a container that cannot read `directory`.
    const args = ["-c", "from dbt.cli.main import cli; cli()", "parse", ...Object.entries(flags).flat()];
    const { cwd, env } = dbt.createCommandLine([]);
    // Without PYTHONSAFEPATH, `-c` would import modules from the project directory.
    const commandLine = { command: interpreter, args, cwd, env: { ...env, PYTHONSAFEPATH: "1" } };
    const { exitCode, events } = await runDbt(commandLine, (text) => dbt.redact(text), { signal }, interpreter);
    if (exitCode !== 0) throw new UserError(`dbt rejects target ${target}: ${getFailureMessage(events).trim()}`);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
