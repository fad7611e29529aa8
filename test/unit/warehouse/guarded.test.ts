import { inspect } from "node:util";
import { expect, test } from "vitest";
import { getSqlDialect } from "../../../server/src/adapters/index.ts";
import { GuardedWarehouse } from "../../../server/src/warehouse/guarded.ts";
import type { Warehouse } from "../../../server/src/warehouse/warehouse.ts";

function createGuardedWarehouse(backend: Partial<Warehouse>) {
  const redact = (text: string) => text.replaceAll("canary", "*****");
  return new GuardedWarehouse(
    { close: async () => {}, ...backend } as Warehouse,
    "dev",
    getSqlDialect("postgres"),
    redact,
  );
}

test("strips the request and cause from a library's error", async () => {
  const libraryError = Object.assign(new Error("no canary", { cause: "canary" }), { config: { password: "canary" } });
  const error = await createGuardedWarehouse({ query: () => Promise.reject(libraryError) })
    .query("select 1", { limit: 1 })
    .catch((e) => e);
  expect(error.message).toBe("no *****");
  expect(inspect(error)).not.toContain("canary");
});

test.each([
  ["select 1) as a; commit; drop table t; select (1", "Only one query"],
  ["-- nothing\n;", "no SQL"],
])("rejects describing %j without calling the back end", async (sql, expectedMessage) => {
  await expect(createGuardedWarehouse({}).describe(sql)).rejects.toThrow(expectedMessage);
});

test("rejects an already aborted call without calling the back end", async () => {
  await expect(
    createGuardedWarehouse({}).query("select 1", { limit: 1, signal: AbortSignal.abort("late") }),
  ).rejects.toBe("late");
});

test("accepts a call after close", async () => {
  const warehouse = createGuardedWarehouse({ describe: async () => [{ name: "a", type: "integer" }] });
  await warehouse.close();
  expect(await warehouse.describe("select 1 as a")).toHaveLength(1);
});
