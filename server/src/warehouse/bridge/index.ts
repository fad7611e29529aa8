import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { getSqlDialect } from "../../adapters/index.ts";
import { getErrorMessage } from "../../base/user-error.ts";
import type { Connection, DbtEnvironment } from "../../dbt/api.ts";
import { getYamlValue, loadYaml } from "../../yaml/index.ts";
import { createAdapterWarehouse, createQueryRequest, readAdapterCallsTemplate } from "../adapter-calls.ts";
import { getStoredNames, sendZeroRowQuery } from "../sql-text.ts";
import { parseTableRows, requireTable } from "../tables.ts";
import { createTrinoWarehouse } from "../trino/metadata.ts";
import { type Cell, type RunQuery, type Warehouse, WarehouseError, type WarehouseTimeouts } from "../warehouse.ts";
import { type CursorColumn, createDriver, type Driver } from "./drivers.ts";
import { BridgeProcess, type BridgeRequest } from "./process.ts";

const FILE_LOCK_PATTERN = /could not set lock|being used by another process|already open in/i;

/** Starts Python on the first call, restarts it after a crash or a project settings change, and stops it when idle. */
export class Bridge {
  private readonly dbt: DbtEnvironment;
  private readonly connection: Connection;
  private readonly python: string;
  private readonly timeouts: WarehouseTimeouts;
  private process: BridgeProcess | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private activeCallCount = 0;
  /** The text of dbt_project.yml at the last check, and its settings when `process` started. */
  private projectText: string | undefined;
  private projectSettings: string | undefined;

  constructor(dbt: DbtEnvironment, connection: Connection, python: string, timeouts: WarehouseTimeouts) {
    this.dbt = dbt;
    this.connection = connection;
    this.python = python;
    this.timeouts = timeouts;
  }

  async call<Result>(request: BridgeRequest, signal: AbortSignal | undefined): Promise<Result> {
    clearTimeout(this.idleTimer);
    // A restart would cancel the calls that are running.
    if (this.activeCallCount === 0) this.stopIfSettingsChanged();
    this.activeCallCount++;
    try {
      for (let elapsedMs = 0; ; elapsedMs += 250) {
        try {
          return await this.ensureProcess().call<Result>(request, signal);
        } catch (error) {
          if (!FILE_LOCK_PATTERN.test(getErrorMessage(error))) throw error;
          if (elapsedMs >= this.timeouts.lock) throw createFileLockError(error);
          await sleep(250, undefined, { signal });
        }
      }
    } finally {
      if (--this.activeCallCount === 0)
        this.idleTimer = setTimeout(() => void this.close(), this.timeouts.idle).unref();
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.idleTimer);
    await this.process?.stop();
  }

  private stopIfSettingsChanged(): void {
    const text = readFileSync(`${this.dbt.root}/dbt_project.yml`, "utf8");
    if (text === this.projectText) return;
    this.projectText = text;
    const { value } = loadYaml(text);
    // Restarts only when these keys change, because a restart may require a new login.
    const settings = JSON.stringify(["flags", "query-comment"].map((key) => getYamlValue(value, [key])));
    if (settings !== this.projectSettings) void this.process?.stop();
    this.projectSettings = settings;
  }

  private ensureProcess(): BridgeProcess {
    if (this.process && !this.process.hasEnded) return this.process;
    const { profile, target, type } = this.connection;
    const script = fileURLToPath(new URL("./bridge.py", import.meta.url));
    // dbt reads the profile itself, so the start message contains no credentials.
    this.process = new BridgeProcess(
      { ...this.dbt.createCommandLine([]), command: this.python, args: [script] },
      {
        ...{ profile, target, type },
        profilesDir: this.dbt.getProfileLocation().directory,
        vars: this.dbt.getSetup().vars,
        template: readAdapterCallsTemplate(),
      },
      (text) => this.dbt.redact(text),
    );
    return this.process;
  }
}

export function openBridge(
  dbt: DbtEnvironment,
  connection: Connection,
  python: string,
  timeouts: WarehouseTimeouts,
): Warehouse {
  const bridge = new Bridge(dbt, connection, python, timeouts);
  const close = (): Promise<void> => bridge.close();
  const driver = createDriver(connection.type);
  if (driver) return { ...createDriverWarehouse(bridge, driver, connection.type), close };
  if (connection.type === "trino") {
    return { ...createTrinoWarehouse(createCursorRunner(bridge), String(connection.fields.database)), close };
  }
  return { ...createAdapterWarehouse((request, signal) => bridge.call({ ask: request }, signal)), close };
}

/** Runs queries on the DB-API cursor. Without `driver`, a column's type is the cursor's raw type code. */
function createCursorRunner(bridge: Bridge, driver?: Driver): RunQuery {
  return async (sql, { limit, signal, onProgress }) => {
    onProgress?.({ state: "RUNNING" });
    const { columns, rows } = await bridge.call<{ columns: CursorColumn[]; rows: Cell[][] }>(
      createQueryRequest(sql, limit),
      signal,
    );
    const types = await driver?.resolveTypes(columns, (text, options) =>
      createCursorRunner(bridge)(text, { ...options, signal }),
    );
    return {
      columns: columns.map(([name, code], index) => ({ name, type: types?.[index] ?? code })),
      rows: rows.slice(0, limit),
      truncated: rows.length > limit,
    };
  };
}

function createDriverWarehouse(bridge: Bridge, driver: Driver, adapter: string): Omit<Warehouse, "close"> {
  const runQuery = createCursorRunner(bridge, driver);
  const listTables: Warehouse["listTables"] = async (names, options) => {
    const sql = driver.buildCatalogSql(getStoredNames(names, getSqlDialect(adapter)));
    return parseTableRows((await createCursorRunner(bridge)(sql, { ...options, limit: Infinity })).rows);
  };
  return {
    query: runQuery,
    listTables,
    getTable: async (relation, options) => requireTable(await listTables(relation, options)),
    describe: async (sql, options) =>
      (await sendZeroRowQuery(sql, (text) => runQuery(text, { ...options, limit: 0 }))).columns,
  };
}

function createFileLockError(error: unknown): WarehouseError {
  const lockOwner = /held in (.*?\(PID \d+\))/.exec(getErrorMessage(error))?.[1] ?? "another process";
  return new WarehouseError("connection", `The DuckDB file is locked by ${lockOwner}. Try again when it has finished.`);
}
