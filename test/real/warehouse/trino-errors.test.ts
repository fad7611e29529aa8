import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { afterEach, describe, expect, test } from "vitest";
import { findFreePort, listenOnLoopback } from "../../harness/ports.ts";
import { connectWarehouse, createRelation, expectWarehouseError, queryFirstCell } from "./support.ts";

/** A result page, an HTTP status, "hang" (no response), "truncate", or any other string as the body. */
type MockResponse = object | number | string;

const COLUMNS = [{ name: "n", type: "integer" }];
let stopServer = () => {};
afterEach(() => stopServer());

/** Starts a mock that responds according to `script`, for errors that cannot be triggered on a real Trino. */
async function startMockTrino(
  script: MockResponse[] | ((sql: string) => object),
  fields: object = {},
  responseTimeout = 30_000,
) {
  const requests: { method?: string; url?: string; headers: IncomingHttpHeaders }[] = [];
  const sendResponse = (mockResponse: MockResponse | undefined, response: ServerResponse) => {
    if (mockResponse === "hang") return;
    if (mockResponse === "truncate")
      response.writeHead(200, { "Content-Length": 99 }).write('{"id":', () => response.destroy());
    else if (typeof mockResponse === "number")
      response.writeHead(mockResponse).end(`refused ${requests.at(-1)?.headers["x-api-key"]}`);
    else if (typeof mockResponse === "string") response.end(mockResponse);
    else {
      const hasMore = Array.isArray(script) && script.length > 0;
      response.end(
        JSON.stringify({ id: "q", nextUri: hasMore ? `http://127.0.0.1:${port}/next` : undefined, ...mockResponse }),
      );
    }
  };
  const server = createServer(async (request, response) => {
    requests.push(request);
    if (request.method === "DELETE") response.writeHead(204).end();
    else sendResponse(Array.isArray(script) ? script.shift() : script(await text(request)), response);
  });
  const port = await listenOnLoopback(server);
  stopServer = () => server.close().closeAllConnections();
  const output = { type: "trino", host: "127.0.0.1", port, user: "u", catalog: "c", schema: "s", ...fields };
  const warehouse = await connectWarehouse(output, {}, { response: responseTimeout });
  const getMethods = () => requests.map(({ method }) => method);
  return { warehouse, requests, getMethods, runQuery: (limit = 10) => warehouse.query("select n from t", { limit }) };
}

describe("Trino error handling", () => {
  test("a refused connection names the server", async () => {
    const port = await findFreePort();
    const warehouse = await connectWarehouse({
      type: "trino",
      host: "127.0.0.1",
      port,
      user: "u",
      catalog: "c",
      schema: "s",
    });
    const error = await expectWarehouseError(warehouse.query("select 1", { limit: 1 }));
    expect([error.kind, error.message]).toEqual(["connection", expect.stringMatching(`${port}.*ECONNREFUSED`)]);
  });

  test("a timeout cancels the query", async () => {
    const { runQuery, getMethods } = await startMockTrino([{}, "hang"], { retries: 1 }, 1000);
    expect((await expectWarehouseError(runQuery())).message).toContain("timed out");
    expect(getMethods()).toEqual(["POST", "GET", "DELETE"]);
  });

  test.each([429, 502, 503, 504, 520, 521, 522, 523, 524, "", "truncate"])(
    "retries the same page after %j",
    async (failureResponse) => {
      const { runQuery } = await startMockTrino([
        failureResponse,
        {},
        { columns: COLUMNS, data: [[1]] },
        failureResponse,
        { data: [[2]] },
      ]);
      expect((await runQuery()).rows).toEqual([["1"], ["2"]]);
    },
  );

  test.each([
    [429, "overloaded"],
    ["truncate", "was reset"],
  ])("a persistent %s returns no partial result, and cancels the query", async (failureResponse, expectedMessage) => {
    const { runQuery, getMethods } = await startMockTrino([
      { columns: COLUMNS, data: [[1]] },
      ...Array(7).fill(failureResponse),
    ]);
    expect((await expectWarehouseError(runQuery())).message).toContain(expectedMessage);
    expect(getMethods().at(-1)).toBe("DELETE");
  });

  test.each([
    [0, 1],
    [1, 1],
    ["4", 4],
  ])("retries: %j makes %i attempts on an empty response", async (retries, attemptCount) => {
    const { runQuery, requests } = await startMockTrino(Array(9).fill(""), { retries });
    expect((await expectWarehouseError(runQuery())).message).toContain("HTTP 200 and an empty body");
    expect(requests).toHaveLength(attemptCount);
  });

  test("a request that times out is retried", async () => {
    const { runQuery } = await startMockTrino([{}, "hang", { columns: COLUMNS, data: [[1]] }], {}, 1000);
    expect((await runQuery()).rows).toEqual([["1"]]);
  });

  test.each([
    [{ retries: "many" }, "retries: many"],
    [{ host: "127.0.0.1/trino" }, "invalid host"],
    [{ host: "http://127.0.0.1", method: "jwt", jwt_token: "a.b.c" }, "requires https"],
    [{ client_tags: ["a\nb"] }, "x-trino-client-tags"],
  ])("the target %j is rejected before any request", async (fields, expected) => {
    expect((await expectWarehouseError(startMockTrino([], fields))).message).toContain(expected);
  });

  test("a truncated error body does not leak a long secret", async () => {
    const { runQuery } = await startMockTrino([401], { http_headers: { "X-Api-Key": `canary${"x".repeat(400)}` } });
    expect((await expectWarehouseError(runQuery())).message).toContain("refused *****)");
  });

  test("concurrent queries stay on their coordinators behind a redirecting load balancer", async () => {
    let coordinatorCount = 0;
    const server = createServer((request, response) => {
      request.resume();
      const { cookie, host } = request.headers;
      if (!cookie) {
        response
          .writeHead(307, { Location: "/v1/statement", "Set-Cookie": `node=${coordinatorCount++}; Path=/` })
          .end();
      } else if (request.method === "POST") {
        response.end(JSON.stringify({ id: "q", nextUri: `http://${host}/${cookie}` }));
      } else if (request.url === `/${cookie}`) response.end(JSON.stringify({ id: "q", columns: COLUMNS, data: [[1]] }));
      else response.writeHead(404).end("Query not found");
    });
    const port = await listenOnLoopback(server);
    stopServer = () => server.close().closeAllConnections();
    const warehouse = await connectWarehouse({
      type: "trino",
      host: "127.0.0.1",
      port,
      user: "u",
      catalog: "c",
      schema: "s",
    });
    const runBatch = () => Promise.all([1, 2, 3].map(() => queryFirstCell(warehouse, "select 1")));
    expect([await runBatch(), await runBatch(), coordinatorCount]).toEqual([["1", "1", "1"], ["1", "1", "1"], 3]);
  });

  test("empty pages report progress and do not end the query", async () => {
    const running = { stats: { state: "RUNNING", physicalInputBytes: 42 }, data: [] };
    const { warehouse } = await startMockTrino([
      { stats: { state: "QUEUED" } },
      running,
      { ...running, columns: COLUMNS, data: [[1]] },
      running,
    ]);
    const states: string[] = [];
    const result = await warehouse.query("select 1", { limit: 5, onProgress: ({ state }) => states.push(state) });
    expect([result.rows, result.bytesScanned, states]).toEqual([
      [["1"]],
      42,
      ["QUEUED", "RUNNING", "RUNNING", "RUNNING"],
    ]);
  });

  test("cancels a query that has exceeded the row limit", async () => {
    const { runQuery, getMethods } = await startMockTrino([{ columns: COLUMNS, data: [[1], [2]] }, {}]);
    expect(await runQuery(1)).toMatchObject({ rows: [["1"]], truncated: true });
    expect(getMethods()).toEqual(["POST", "DELETE"]);
  });

  test("reports an error in the first response", async () => {
    const { runQuery } = await startMockTrino([
      { error: { errorName: "PERMISSION_DENIED", message: "Access Denied" } },
    ]);
    expect((await expectWarehouseError(runQuery())).kind).toBe("permission");
  });

  test.each(["<html>Sign in</html>", "{}"])("rejects the body %s as an invalid response", async (body) => {
    expect((await expectWarehouseError((await startMockTrino([body])).runQuery())).message).toContain(
      "invalid Trino response",
    );
  });

  test("a secret that the server echoes is masked", async () => {
    const { runQuery } = await startMockTrino([401], { http_headers: { "X-Api-Key": "canary-9f3a" } });
    const error = await expectWarehouseError(runQuery());
    expect([error.kind, error.message]).toEqual(["credentials", expect.stringContaining("refused *****")]);
  });

  test("roles, session properties and headers are sent as dbt-trino sends them", async () => {
    const { runQuery, requests } = await startMockTrino([{}], {
      schema: "売上",
      roles: { hive: "an alyst", system: "ALL" },
      session_properties: { a: "x,y=z" },
      client_tags: ["dbt", "dev"],
      http_headers: { "X-Trino-Client-Info": "me" },
    });
    await runQuery();
    expect(requests[0]?.headers).toMatchObject({
      "x-trino-role": "hive=ROLE%7Ban%20alyst%7D,system=ALL",
      "x-trino-session": "a=x%2Cy%3Dz",
      "x-trino-client-tags": "dbt,dev",
      "x-trino-client-info": "me",
    });
  });

  test("lists 200 tables in four statements on a service without the hidden comment columns", async () => {
    const data = Array.from({ length: 200 }, (_, index) => [`t${index}`, 1, "id", "bigint", null, null]);
    const { warehouse, requests } = await startMockTrino((sql) => {
      if (sql.includes("extra_info")) return { error: { errorName: "COLUMN_NOT_FOUND", message: "No such column" } };
      return { data: sql.includes(".columns") ? data : [] };
    });
    expect(await warehouse.listTables(createRelation("c", "s"))).toHaveLength(200);
    expect(requests).toHaveLength(4);
  });
});
