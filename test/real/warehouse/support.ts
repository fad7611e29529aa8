import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import type { DbtOptions } from "../../../server/src/dbt/api.ts";
import { createDbtEnvironment } from "../../../server/src/dbt/environment.ts";
import { diskFileSystem } from "../../../server/src/project/disk.ts";
import { openWarehouse } from "../../../server/src/warehouse/open.ts";
import { type Warehouse, WarehouseError, type WarehouseTimeouts } from "../../../server/src/warehouse/warehouse.ts";
import { dbtPython } from "../../harness/tools.ts";
import { createTempDirectory } from "../../support/temp.ts";

const warehouses: Warehouse[] = [];

afterAll(async () => {
  await Promise.all(warehouses.map((warehouse) => warehouse.close()));
});

/** Creates an empty project with `output` as its target `dev`, in a directory whose name has a space. */
export function createDbtProject(output: object, options: Partial<DbtOptions> = {}) {
  const root = join(createTempDirectory(), "my shop");
  mkdirSync(root);
  writeFileSync(join(root, "dbt_project.yml"), "name: shop\nprofile: shop\n");
  writeFileSync(join(root, "profiles.yml"), JSON.stringify({ shop: { target: "dev", outputs: { dev: output } } }));
  return createDbtEnvironment(root, {
    fileSystem: diskFileSystem,
    trusted: true,
    workspaceFolder: root,
    python: dbtPython,
    ...options,
    env: { ...process.env, ...options.env },
  });
}

export async function openTestWarehouse(
  dbt: ReturnType<typeof createDbtProject>,
  timeouts?: Partial<WarehouseTimeouts>,
) {
  const warehouse = await openWarehouse(dbt, "dev", { timeouts });
  warehouses.push(warehouse);
  return warehouse;
}

export function connectWarehouse(output: object, options?: Partial<DbtOptions>, timeouts?: Partial<WarehouseTimeouts>) {
  return openTestWarehouse(createDbtProject(output, options), timeouts);
}

export function createRelation(database: string | undefined, schema: string, identifier = "", isQuoted = true) {
  const parts = [database ?? [], schema, identifier].flat();
  const sql = parts.map((part) => (isQuoted ? `"${part.replaceAll('"', '""')}"` : part)).join(".");
  return { database, schema, identifier, sql, quoting: { database: isQuoted, schema: isQuoted, identifier: isQuoted } };
}

export async function expectWarehouseError(call: Promise<unknown>): Promise<WarehouseError> {
  const error = await call.then(
    () => undefined,
    (error) => error,
  );
  expect(error).toBeInstanceOf(WarehouseError);
  return error;
}

export async function queryFirstCell(warehouse: Warehouse, sql: string) {
  return (await warehouse.query(sql, { limit: 1 })).rows[0]?.[0];
}

/** Lists every bridge process on the machine. */
export function listAllBridges() {
  return execFileSync("ps", ["-A", "-ww", "-o", "ppid=,pid=,args="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line.trim().endsWith("bridge.py"))
    .map((line) => line.trim().split(/\s+/))
    .map(([parent, pid, ...args]) => ({ parent: Number(parent), pid: Number(pid), commandLine: args.join(" ") }));
}

export function listChildBridges(parentPid = process.pid) {
  return listAllBridges().filter(({ parent }) => parent === parentPid);
}

export function snapshotFiles(root: string) {
  const names = readdirSync(root, { recursive: true, encoding: "utf8" }).sort();
  return names.map((name) => [name, statSync(join(root, name)).isFile() && readFileSync(join(root, name), "base64")]);
}
