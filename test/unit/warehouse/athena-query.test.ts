import { getEventListeners } from "node:events";
import { expect, test } from "vitest";
import { createFailedQueryError } from "../../../server/src/warehouse/athena/errors.ts";
import { runQuery } from "../../../server/src/warehouse/athena/query.ts";

test("a finished query leaves no listener, which would keep its signal alive", async () => {
  const athena = { send: async () => ({ QueryExecution: { Status: { State: "SUCCEEDED" } } }) };
  const { signal } = new AbortController();
  await runQuery(athena, { database: "awsdatacatalog", schema: "main" }, "select 1", { limit: 1, signal });
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

test.each([
  [
    "COLUMN_NOT_FOUND: Column 'a' cannot be resolved or requester is not authorized to access requested resources",
    "sql",
  ],
  ["HIVE_CANNOT_OPEN_SPLIT: Access Denied (Service: Amazon S3)", "permission"],
])("classifies the failure %s as %s", (StateChangeReason, expectedKind) => {
  expect(createFailedQueryError({ State: "FAILED", StateChangeReason }, "select a").kind).toBe(expectedKind);
});
