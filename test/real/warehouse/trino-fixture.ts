import type { TrinoHarness } from "../../harness/trino.ts";

/** Returns the `WarehouseUnderTest` fields shared by Trino and the Athena emulator. `marker` is unique per suite. */
export function createTrinoFixture(harness: TrinoHarness, marker: string) {
  return {
    types: ["bigint", "decimal(10,2)", "varchar", "date"],
    sequenceQuery: "select n from unnest(sequence(1, 2500)) as t (n)",
    endlessQuery: `select sum(quantity) as ${marker} from tpch.sf100000.lineitem`,
    async isRunning() {
      const queries = await harness.runSql(
        "select query from system.runtime.queries where state not in ('FINISHED', 'FAILED')",
      );
      return queries.some(([text]) => String(text).includes(`as ${marker} from`));
    },
  };
}
