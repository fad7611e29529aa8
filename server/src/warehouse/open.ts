import { getSqlDialect } from "../adapters/index.ts";
import type { DbtEnvironment } from "../dbt/api.ts";
import type { SqlDialect } from "../sql/dialect.ts";
import { GuardedWarehouse } from "./guarded.ts";
import { selectRoute } from "./route.ts";
import type { Warehouse, WarehouseTimeouts } from "./warehouse.ts";

const DEFAULT_TIMEOUTS: WarehouseTimeouts = { response: 30_000, idle: 300_000, lock: 5000 };

export interface WarehouseOptions {
  /** The dialect of the project's adapter. The default depends only on the target's `type`. */
  readonly dialect?: SqlDialect;
  readonly timeouts?: Partial<WarehouseTimeouts>;
}

/** Loads only the back end that `target` needs. The connection opens on the first call. */
export async function openWarehouse(
  dbt: DbtEnvironment,
  target: string,
  options: WarehouseOptions = {},
): Promise<Warehouse> {
  const route = selectRoute(dbt, target);
  const timeouts = { ...DEFAULT_TIMEOUTS, ...options.timeouts };
  const adapterType = route.kind === "command" ? dbt.getSetup().target.type : route.connection.type;
  const dialect = options.dialect ?? getSqlDialect(adapterType);
  const openBackend = async (): Promise<Warehouse> => {
    switch (route.kind) {
      case "trino":
        return (await import("./trino/index.ts")).openTrino(route.connection.fields, dbt, timeouts);
      case "athena":
        return (await import("./athena/index.ts")).openAthena(route.connection.fields, dbt, timeouts);
      case "bridge":
        return (await import("./bridge/index.ts")).openBridge(dbt, route.connection, route.python, timeouts);
      case "command":
        return (await import("./command.ts")).openCommandWarehouse(dbt, target);
    }
  };
  return new GuardedWarehouse(await openBackend(), target, dialect, (text) => dbt.redact(text));
}
