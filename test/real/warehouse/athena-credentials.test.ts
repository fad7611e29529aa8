import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { openAthena } from "../../../server/src/warehouse/athena/index.ts";
import { listenOnLoopback } from "../../harness/ports.ts";
import { createTempDirectory, writeFiles } from "../../support/temp.ts";
import { createRelation, expectWarehouseError } from "./support.ts";

const ORDERS = createRelation("awsdatacatalog", "main", "orders");

async function startServer(listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${await listenOnLoopback(server)}`;
}

/** Opens a warehouse on a mock of Glue that responds with `body` and records the access key of each request. */
async function openWithFiles(files: Record<string, string>, variables = {}, body = '{"TableList":[]}') {
  const root = createTempDirectory();
  writeFiles(root, Object.entries(files));
  const accessKeys: unknown[] = [];
  const AWS_ENDPOINT_URL = await startServer((request, response) => {
    accessKeys.push(/Credential=([^/]+)/.exec(request.headers.authorization ?? "")?.[1]);
    response.end(body);
  });
  const warehouse = openAthena(
    { region_name: "eu-west-1", database: "awsdatacatalog" },
    { root, variables: { HOME: root, AWS_EC2_METADATA_DISABLED: "true", AWS_ENDPOINT_URL, ...variables } },
    { response: 10_000, idle: 0, lock: 0 },
  );
  const listTables = () => warehouse.listTables({ ...ORDERS, identifier: undefined });
  return { root, accessKeys, listTables };
}

/** Points both this process and the project at a mock of the instance metadata service. */
async function mockInstanceMetadata(listener: RequestListener) {
  const url = await startServer(listener);
  vi.stubEnv("AWS_EC2_METADATA_SERVICE_ENDPOINT", url);
  return { AWS_EC2_METADATA_DISABLED: "false", AWS_EC2_METADATA_SERVICE_ENDPOINT: url };
}

function createProcessFiles(script: string): Record<string, string> {
  return { ".aws/config": `[default]\ncredential_process = "${process.execPath}" keys.cjs`, "keys.cjs": script };
}

afterEach(() => vi.unstubAllEnvs());

test("instance metadata is the last source of credentials", async () => {
  const Expiration = new Date(Date.now() + 3_600_000);
  const credentials = { AccessKeyId: "of-instance", SecretAccessKey: "dummy", Token: "dummy", Expiration };
  const variables = await mockInstanceMetadata((request, response) =>
    response.end(request.url?.endsWith("/dummy") ? JSON.stringify(credentials) : "dummy"),
  );
  const { listTables, accessKeys } = await openWithFiles({}, variables);
  await listTables();
  expect(accessKeys).toEqual(["of-instance"]);
});

test("unavailable instance metadata is reported as missing credentials", async () => {
  const variables = await mockInstanceMetadata((request) => request.socket.destroy());
  const error = await expectWarehouseError((await openWithFiles({}, variables)).listTables());
  expect([error.kind, error.message]).toEqual(["credentials", expect.stringContaining("No AWS credentials")]);
});

test.each([3_600_000, 240_000])("credential_process runs once for keys that last %i ms", async (lifetime) => {
  const { root, listTables } = await openWithFiles(
    createProcessFiles(`require("fs").appendFileSync("runs", "x");
      const Expiration = new Date(Date.now() + ${lifetime});
      console.log(JSON.stringify({ Version: 1, AccessKeyId: "a", SecretAccessKey: "b", Expiration }));`),
  );
  await Promise.all([listTables(), listTables(), listTables()]);
  await listTables();
  expect(readFileSync(join(root, "runs"), "utf8")).toBe("x");

  vi.setSystemTime(Date.now() + lifetime);
  onTestFinished(() => void vi.useRealTimers());
  await listTables();
  expect(readFileSync(join(root, "runs"), "utf8")).toMatch(/^xx/);
});

test("malformed credential_process output is not quoted in the error", async () => {
  const { listTables } = await openWithFiles(createProcessFiles('console.log("hunter2 is not JSON")'));
  const { message } = await expectWarehouseError(listTables());
  expect(message).toContain("credential_process must print");
  expect(message).not.toContain("hunter2");
});

test("a response that is not JSON is not quoted in part", async () => {
  const keys = { AWS_ACCESS_KEY_ID: "dummy", AWS_SECRET_ACCESS_KEY: "hunter2-hunter2-hunter2" };
  const { message } = await expectWarehouseError(
    (await openWithFiles({}, keys, keys.AWS_SECRET_ACCESS_KEY)).listTables(),
  );
  expect(message).toContain("is not JSON");
  expect(message).not.toContain("hunter2");
});

test("a missing CA bundle is an error, and no request is sent", async () => {
  const { listTables, accessKeys } = await openWithFiles({}, { AWS_CA_BUNDLE: "missing.pem" });
  expect((await expectWarehouseError(listTables())).message).toContain("missing.pem");
  expect(accessKeys).toEqual([]);
});
