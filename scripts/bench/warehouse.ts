// Times the warehouse layer against local Trino, the Athena emulator and DuckDB: node scripts/bench/warehouse.ts
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { DbtEnvironment } from "../../server/src/dbt/api.ts";
import { createDbtEnvironment } from "../../server/src/dbt/environment.ts";
import type { NodeRelation } from "../../server/src/project/api.ts";
import { diskFileSystem } from "../../server/src/project/disk.ts";
import { openWarehouse } from "../../server/src/warehouse/open.ts";
import { catchMissingRelation } from "../../server/src/warehouse/tables.ts";
import { AthenaEmulator } from "../../test/harness/athena.ts";
import { offlineEnvironment } from "../../test/harness/offline.ts";
import { createUniqueName, getTrinoHarness, setup } from "../../test/harness/trino.ts";
import { dbtPython } from "../tools.ts";

const ROUNDS = 31;
const TABLES = Array.from({ length: 200 }, (_, index) => `t${index}`);

Object.assign(process.env, offlineEnvironment);
const root = mkdtempSync(join(tmpdir(), "plumbline-bench-"));

const schema = createUniqueName("bench");

async function measureDuration(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Interleaves `jobs`, so that machine load affects them equally, and prints the median time of each. */
async function timeJobs(jobs: Record<string, () => unknown>, rounds = ROUNDS): Promise<void> {
  const runs = Object.entries(jobs).map(([label, work]) => ({ label, work, times: [] as number[] }));
  for (let round = 0; round < rounds; round++) for (const run of runs) run.times.push(await measureDuration(run.work));
  for (const { label, times } of runs) {
    console.log(`  ${label.padEnd(40)} ${times.sort((a, b) => a - b)[rounds >> 1]?.toFixed(1)} ms`);
  }
}

function createEnvironment(env: object = {}): DbtEnvironment {
  const options = { fileSystem: diskFileSystem, trusted: true, workspaceFolder: root, python: dbtPython };
  return createDbtEnvironment(root, { ...options, env: { ...process.env, ...env } });
}

async function benchmarkWarehouse(
  name: string,
  output: object,
  database: string,
  options: { env?: object; bare?: () => unknown },
): Promise<void> {
  console.log(name);
  writeFileSync(join(root, "profiles.yml"), JSON.stringify({ shop: { target: "dev", outputs: { dev: output } } }));
  const quoting = { database: false, schema: false, identifier: false };
  const missing: NodeRelation = { database, schema, identifier: "gone", sql: `${database}.${schema}.gone`, quoting };
  await timeJobs({ "set-up": () => createEnvironment().getSetup() });
  const warehousePromise = openWarehouse(createEnvironment(options.env), "dev");
  await timeJobs(
    {
      "first call: a missing table": async () =>
        (await warehousePromise).getTable(missing).catch(catchMissingRelation(null)),
    },
    1,
  );
  const warehouse = await warehousePromise;
  await timeJobs({
    "select 1": () => warehouse.query("select 1", { limit: 1 }),
    ...(options.bare ? { "select 1, by bare HTTP calls": options.bare } : {}),
    "a missing table": () => warehouse.getTable(missing).catch(catchMissingRelation(null)),
    "a query on a missing table": () =>
      warehouse.query(`select * from ${missing.sql}`, { limit: 1 }).catch(catchMissingRelation(null)),
  });
  await timeJobs(
    { [`${(await warehouse.listTables(missing)).length} tables`]: () => warehouse.listTables(missing) },
    5,
  );
  await warehouse.close();
}

async function main(): Promise<void> {
  const stopTrino = setup();
  try {
    writeFileSync(join(root, "dbt_project.yml"), "name: shop\nprofile: shop\n");
    const getSetupStatements = (catalog: string): string[] => [
      `create schema ${catalog}.${schema}`,
      ...TABLES.map((table) => `create table ${catalog}.${schema}.${table} (id bigint, name varchar)`),
    ];
    const create = "import duckdb, sys; duckdb.connect('shop.duckdb').execute(sys.stdin.read())";
    execFileSync(dbtPython, ["-c", create], { cwd: root, input: getSetupStatements("shop").join(";") });
    await benchmarkWarehouse("DuckDB", { type: "duckdb", path: "shop.duckdb" }, "shop", {});

    const trinoServer = await getTrinoHarness();
    for (const statement of getSetupStatements("memory")) await trinoServer.runSql(statement);
    await benchmarkWarehouse("Trino", trinoServer.createTarget("memory", schema), "memory", {
      bare: () => trinoServer.runSql("select 1"),
    });

    const emulator = await AthenaEmulator.start(trinoServer);
    const StorageDescriptor = { Columns: [{ Name: "id", Type: "bigint" }] };
    emulator.glueTables.set(
      schema,
      TABLES.map((Name) => ({ Name, StorageDescriptor })),
    );
    await benchmarkWarehouse("Athena (emulated)", emulator.createTarget(schema), "awsdatacatalog", {
      env: emulator.env,
    });
    await emulator.stop();
  } finally {
    stopTrino();
    rmSync(root, { recursive: true });
  }
}

void main();
