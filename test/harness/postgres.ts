import { chownSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { findFreePort, retryUntilSuccess } from "./ports.ts";
import { getToolDirectory } from "./tools.ts";

export const POSTGRES_PASSWORD = "canary-9f3a-postgres";
const NOBODY = 65534;

export interface PostgresHarness {
  /** Runs `statements` as the superuser through psql, and returns its stdout. */
  runSql(statements: string): Promise<string>;
  /** Returns a target for profiles.yml. */
  createTarget(schema: string, overrides?: object): Record<string, unknown>;
  stop(): Promise<void>;
}

export async function startPostgres(authenticationMethod = "scram-sha-256"): Promise<PostgresHarness> {
  const directory = mkdtempSync(join(tmpdir(), "pg-"));
  const port = await findFreePort();
  writeFileSync(join(directory, "password"), POSTGRES_PASSWORD);

  // Postgres refuses to run as root.
  const isRoot = process.getuid?.() === 0;
  const installDirectory = isRoot ? copyInstallationForNobody(directory) : getToolDirectory("postgres");
  const runProgram = (name: string, args: string[]) =>
    execa(join(installDirectory, "bin", name), args, {
      cwd: directory,
      ...(isRoot ? { uid: NOBODY, gid: NOBODY } : {}),
    });

  await runProgram(
    "initdb",
    `-D data -U rig --pwfile password -A ${authenticationMethod} -E UTF8 --no-locale --no-sync`.split(" "),
  );
  const server = runProgram("postgres", ["-D", "data", "-F", "-h", "127.0.0.1", "-p", String(port), "-k", ""]);
  server.catch(() => {});

  const runSql = async (input: string) => {
    const args = `-h 127.0.0.1 -p ${port} -U rig -d postgres -XAtq -v ON_ERROR_STOP=1`.split(" ");
    const env = { PGPASSWORD: POSTGRES_PASSWORD, PGCLIENTENCODING: "UTF8" };
    return (await execa(join(getToolDirectory("postgres"), "bin", "psql"), args, { input, env })).stdout;
  };
  await retryUntilSuccess(() => runSql("select 1"), 60);
  return {
    runSql,
    createTarget: (schema, overrides) => ({
      ...{
        type: "postgres",
        host: "127.0.0.1",
        port,
        user: "rig",
        pass: POSTGRES_PASSWORD,
        dbname: "postgres",
        schema,
      },
      ...overrides,
    }),
    async stop() {
      server.kill("SIGQUIT");
      await server.catch(() => {});
      rmSync(directory, { recursive: true, force: true });
    },
  };
}

/** Copies Postgres to `directory` and patches its compiled-in path, because `nobody` cannot read root's home. */
function copyInstallationForNobody(directory: string): string {
  const installDirectory = getToolDirectory("postgres");
  if (directory.length > installDirectory.length)
    throw new Error(`As root, set TMPDIR to a path shorter than ${installDirectory}.`);
  for (const part of ["bin/initdb", "bin/postgres", "lib", "share"]) {
    cpSync(join(installDirectory, part), join(directory, part), { recursive: true, verbatimSymlinks: true });
  }
  for (const program of ["bin/initdb", "bin/postgres"].map((name) => join(directory, name))) {
    const patchedBinary = readFileSync(program, "latin1").replaceAll(
      installDirectory,
      directory.padEnd(installDirectory.length, "/"),
    );
    writeFileSync(program, patchedBinary, "latin1");
  }
  chownSync(directory, NOBODY, NOBODY);
  return directory;
}
