import type { DbtEnvironment } from "../../dbt/api.ts";
import type { DataMap } from "../../project/api.ts";
import type { Warehouse, WarehouseTimeouts } from "../warehouse.ts";
import { TrinoClient } from "./client.ts";
import { createTrinoWarehouse } from "./metadata.ts";
import { createTrinoSession } from "./session.ts";

export function openTrino(fields: DataMap, dbt: DbtEnvironment, timeouts: WarehouseTimeouts): Warehouse {
  const client = new TrinoClient(createTrinoSession(fields, dbt), timeouts.response);
  return {
    ...createTrinoWarehouse((sql, options) => client.query(sql, options), String(fields.database)),
    close: async () => client.close(),
  };
}
