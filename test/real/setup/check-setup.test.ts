import { readdirSync } from "node:fs";
import { execaSync } from "execa";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { completeFields } from "../../../server/src/dbt/target.ts";
import { findSchemaErrors } from "../../../server/src/dbt/target-schema.ts";
import { checkSetup } from "../../../server/src/operations/setup/check.ts";
import { diskFileSystem } from "../../../server/src/project/disk.ts";
import type { SetupCheck } from "../../../server/src/protocol/setup.ts";
import { Settings } from "../../../server/src/semantic/settings.ts";
import { WorkspaceSession } from "../../../server/src/service/workspace-session.ts";
import { AthenaEmulator, AwsServiceError } from "../../harness/athena.ts";
import { dbtPython, describeWithTools } from "../../harness/tools.ts";
import { createUniqueName, getTrinoHarness } from "../../harness/trino.ts";
import { createTempDirectory, writeFiles } from "../../support/temp.ts";

/** Runs `dbt run` in each directory, and prints which runs succeeded. */
const RUN_ORACLE = `
import json, os, sys
from dbt.cli.main import dbtRunner
results = []
for directory in json.load(sys.stdin):
    os.chdir(directory)
    results.append(dbtRunner().invoke(["run", "--log-level", "none", "--profiles-dir", "."]).success)
print(json.dumps(results))
`;

/** Prints which outputs the adapters' credential classes accept. */
const SCHEMA_ORACLE = `
import json, sys
from dbt.adapters.factory import load_plugin
def is_valid(output):
    credentials = load_plugin(output.pop("type"))
    try:
        credentials.validate(credentials.translate_aliases(output))
        return True
    except Exception:
        return False
print(json.dumps([is_valid(output) for output in json.load(sys.stdin)]))
`;

/** Prints the fields that the adapter declares for each output. */
const FIELD_ORACLE = `
import json, sys
from dbt.adapters.athena import AthenaCredentials
from dbt.adapters.trino.connections import TrinoCredentialsFactory
get_class = lambda o: AthenaCredentials if o["type"] == "athena" else TrinoCredentialsFactory._create_trino_profile(o)
print(json.dumps([list(get_class(output).json_schema()["properties"]) for output in json.load(sys.stdin)]))
`;

function runOracle<Result>(script: string, input: unknown): Result[] {
  return JSON.parse(
    execaSync(dbtPython, ["-c", script], { input: JSON.stringify(input) })
      .stdout.split("\n")
      .at(-1),
  );
}

function createProject(output: object): string {
  const root = createTempDirectory();
  writeFiles(root, [
    ["dbt_project.yml", "name: shop\nprofile: shop\n"],
    ["profiles.yml", JSON.stringify({ shop: { target: "dev", outputs: { dev: output } } })],
    ["models/one.sql", "{{ config(materialized='table') }} select 1 as id"],
  ]);
  return root;
}

async function runChecks(root: string, python?: string, env = {}): Promise<SetupCheck[]> {
  const session = new WorkspaceSession({
    fileSystem: diskFileSystem,
    trusted: true,
    env: { ...process.env, PATH: "", ...env },
  });
  session.setFolders([{ path: root, settings: new Settings(), editorPython: python }]);
  try {
    return await Array.fromAsync(checkSetup(session, session.getProject(`${root}/dbt_project.yml`)));
  } finally {
    await session.close();
  }
}

const getErrors = (checks: SetupCheck[]): string[] =>
  checks.filter(({ status }) => status === "error").map(({ detail }) => detail);

describeWithTools(["dbt", "trino"], "Check Setup", () => {
  const schema = createUniqueName("setup");
  const TRINO = { type: "trino" };
  const DUCKDB = { type: "duckdb", path: "shop.duckdb" };
  /** The title, the profile output, the expected error, and whether Plumbline can use the installed dbt. */
  const CASES: readonly [string, Record<string, unknown>, RegExp | undefined, boolean][] = [
    ["a valid Trino target", TRINO, undefined, false],
    ["a misspelt catalog", { ...TRINO, catalog: "memroy" }, /memroy/, false],
    ["no schema, without dbt", { ...TRINO, schema: undefined }, /"schema" is required/, false],
    ["no schema", { ...TRINO, schema: undefined }, /'schema' is a required property/, true],
    ["threads: four, without dbt", { ...TRINO, threads: "four" }, /"threads" must be an integer/, false],
    ["threads: 0, without dbt", { ...TRINO, threads: 0 }, /"threads" must be at least 1/, false],
    ["a valid DuckDB target", DUCKDB, undefined, true],
    ["threads: four", { ...DUCKDB, threads: "four" }, /'four' is not of type 'integer'/, true],
    ["a path in a missing directory", { ...DUCKDB, path: "absent/shop.duckdb" }, /cannot create .*absent/, true],
    ["an attachment in a missing directory", { ...DUCKDB, attach: [{ path: "absent/a.duckdb" }] }, /absent/, true],
    ["a database that differs from the path", { ...DUCKDB, database: "other" }, /database/, true],
    ["an unknown adapter", { type: "duckbd" }, /duckbd/, true],
    ["a numeric password", { ...TRINO, method: "ldap", password: 7351902 }, /\*{5} is not of type 'string'/, true],
  ];
  afterAll(async () => {
    const harness = await getTrinoHarness();
    await harness.runSql(`drop table if exists memory.${schema}.one`);
    await harness.runSql(`drop schema if exists memory.${schema}`);
  });

  describe("agrees with dbt run on", () => {
    let outputs: object[];
    let dbtResults: boolean[];

    beforeAll(async () => {
      const harness = await getTrinoHarness();
      outputs = CASES.map(([, output]) =>
        output.type === "trino" ? harness.createTarget("memory", schema, output) : output,
      );
      dbtResults = runOracle(RUN_ORACLE, outputs.map(createProject));
    });

    for (const [index, [title, , expectedError, hasDbt]] of CASES.entries()) {
      test(title, async () => {
        const root = createProject(outputs[index]);
        const errors = getErrors(await runChecks(root, hasDbt ? dbtPython : undefined));
        expect(dbtResults[index]).toBe(expectedError === undefined);
        expect(errors).toEqual(expectedError ? [expect.stringMatching(expectedError)] : []);
        expect(readdirSync(root).sort()).toEqual(["dbt_project.yml", "models", "profiles.yml"]);
      });
    }
  });

  test("fails for an Athena catalog that does not exist (emulated)", async () => {
    const emulator = await AthenaEmulator.start(await getTrinoHarness());
    try {
      const findErrors = async (fields: object): Promise<string[]> =>
        getErrors(await runChecks(createProject(emulator.createTarget(schema, fields)), undefined, emulator.env));
      expect(await findErrors({})).toEqual([]);
      const notFound = new AwsServiceError("InvalidRequestException", "DataCatalog awsdatacatalgo was not found");
      emulator.overrideResponse("GetDataCatalog", notFound, 10);
      expect(await findErrors({ database: "awsdatacatalgo" })).toEqual([expect.stringContaining("awsdatacatalgo")]);
    } finally {
      await emulator.stop();
    }
  });

  test("without dbt, accepts the same value for each field as dbt-trino and dbt-athena", () => {
    const address = { type: "trino", database: "c", schema: "s", host: "h", port: 1 };
    const validOutputs = [
      { ...address, user: "u" },
      { ...address, method: "ldap", user: "u", password: "p" },
      { ...address, method: "jwt", jwt_token: "t" },
      { ...address, method: "certificate", client_certificate: "c", client_private_key: "k" },
      { type: "athena", database: "c", schema: "s", region_name: "r" },
    ];
    const values = [undefined, "text", "https", 3, 0.5, true, ["a"], [1], { a: "b" }, { a: 1 }];
    const mutants = runOracle<string[]>(FIELD_ORACLE, validOutputs).flatMap((names, index) =>
      names.flatMap((name) => values.map((value) => ({ ...validOutputs[index], [name]: value }))),
    );
    const expected = runOracle<boolean>(SCHEMA_ORACLE, mutants);
    const disagreements = mutants.filter((output, index) => {
      const errors = findSchemaErrors({ type: output.type, fields: completeFields(output.type, output) });
      return (errors.length === 0) !== expected[index];
    });
    expect(mutants.length).toBeGreaterThan(1000);
    expect(disagreements).toEqual([]);
  });
});
