import { chmodSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listenOnLoopback } from "../harness/ports.ts";
import { createSpy } from "../support/spy.ts";
import { createTempDirectory, writeFiles, writeProject } from "../support/temp.ts";
import { startTestServer } from "../support/test-server.ts";

/** Opens a project that configures a program and a warehouse, and sends every request that could use either. */
async function sendAllRequests(trusted: boolean) {
  const warehouse = createServer((_, response) => response.writeHead(400).end());
  const port = await listenOnLoopback(warehouse);
  onTestFinished(() => void warehouse.close().closeAllConnections());
  const output = { type: "trino", method: "none", host: "127.0.0.1", port, user: "u", catalog: "c", schema: "s" };
  const profiles = JSON.stringify({ shop: { target: "dev", outputs: { dev: output } } });
  const root = writeProject(`
//- /profiles.yml
${profiles}
//- /.env
FROM_FILE=file
//- /tool
#!/bin/sh
//- /models/orders.sql
select '{{ env_var("FROM_PROCESS", "-") }}{{ env_var("FROM_FILE", "-") }}{{ env_var("FROM_EDITOR", "-") }}' as id
//- /models/asking.sql
{{ run_query("select 1") }}
//- /models/schema.yml
sources: [{ name: raw, tables: [{ name: events }] }]
models:
  - name: orders
    config: { contract: { enforced: true } }
    columns: [{ name: id, data_type: varchar, data_tests: [not_null] }]
`);
  chmodSync(join(root, "tool"), 0o755);
  const home = createTempDirectory();
  writeFiles(home, [
    [".dbt/profiles.yml", profiles],
    ["profiles.yml", profiles],
  ]);
  const spy = createSpy();
  const settings = { "plumbline.dbtCommand": [join(root, "tool")], "plumbline.formatter": "sqlfmt" };
  const folders = [{ uri: `file://${root}`, settings, env: { FROM_EDITOR: "editor" } }];
  const server = await startTestServer(root, {
    env: { ...spy.env, FROM_PROCESS: "process", HOME: home, DBT_PROFILES_DIR: home },
    initializationOptions: { trusted, folders },
  });

  const { textDocument } = server.edit("models/orders.sql");
  const { uri } = textDocument;
  const { tests } = await server.request("plumbline/findTests", { uri, nodes: ["model.shop.orders"] });
  const [{ id }] = tests;
  const requests: [string, object][] = [
    ["plumbline/preview", { uri, queryId: 1 }],
    ["plumbline/compiled", { uri: server.uri("models/asking.sql"), queriesWarehouse: true }],
    ["plumbline/runTests", { uri, runId: 1, tests: [id] }],
    ["plumbline/failingRows", { uri, queryId: 2, id, draftOf: [] }],
    ["plumbline/runDbt", { uri, taskId: 1, command: "build" }],
    ["plumbline/missingSelectors", { uri, nodes: ["model.shop.orders"] }],
    ["plumbline/syncDocumentation", { uri, nodeId: "model.shop.orders" }],
    ["plumbline/checkContract", { uri, nodeId: "model.shop.orders" }],
    ["plumbline/schemaTables", { uri, schema: "raw" }],
    ["plumbline/generateModels", { uri, sourceName: "raw" }],
    ["plumbline/checkSetup", { uri }],
    ["textDocument/formatting", { textDocument, options: { tabSize: 2, insertSpaces: true } }],
  ];
  const results: string[] = [];
  server.connection.onNotification("plumbline/testResult", ({ result }) => void results.push(result.message));
  const responses: Record<string, string> = {};
  for (const [method, params] of requests) {
    responses[method] = await server.request(method, params).then(JSON.stringify, ({ message }) => message);
  }
  responses["plumbline/runTests"] += results.join();
  const isProjectFile = (file: string) => file.startsWith(`${root}/`) && !file.endsWith(".env");
  const read = spy.listEvents("read").filter((file) => !isProjectFile(file) && !file.includes("/dist/"));
  return { server, answers: responses, spy, read, root, home };
}

test.skipIf(process.platform === "win32")("a trusted workspace spawns, connects and reads variables", async () => {
  const { server, spy, read, root, home } = await sendAllRequests(true);
  expect(await server.getCompiledSql("models/orders.sql")).toBe("select 'processfileeditor' as id");
  expect(spy.listEvents("start")).not.toEqual([]);
  expect(spy.listEvents("connect")).not.toEqual([]);
  expect(read).toEqual(expect.arrayContaining([join(root, ".env"), join(home, "profiles.yml")]));
});

test("an untrusted workspace rejects those requests with a reason, and language features work", async () => {
  const { server, answers: responses, spy, read, root } = await sendAllRequests(false);
  expect(await server.getCompiledSql("models/orders.sql")).toBe("select '---' as id");
  expect(await server.listCompletionLabels("models/new.sql")).toContain("orders");
  expect({ started: spy.listEvents("start"), connected: spy.listEvents("connect"), read }).toEqual({
    started: [],
    connected: [],
    read: [],
  });
  for (const [method, answer] of Object.entries(responses)) expect.soft(answer, method).toMatch(/trust/i);
  expect(readdirSync(root).sort()).toEqual([".env", "dbt_project.yml", "models", "profiles.yml", "tool"]);
  expect(server.logged).toEqual([]);
});
