import { expect, test } from "vitest";
import { CancellationTokenSource, LSPErrorCodes } from "vscode-languageserver-protocol";
import { writeFiles, writeProject } from "../support/temp.ts";
import { startTestServer } from "../support/test-server.ts";

const MODEL = "models/report.sql";
const SQL = "select * from {{ ref('$0model_0') }}";

/** The project is large enough that the next message arrives while a request waits for the index. */
async function startIndexingServer() {
  const root = writeProject("");
  const loop = "{% for i in range(2000) %}{% set square = i * i %}{% endfor %}select 1 as id";
  writeFiles(
    root,
    Array.from({ length: 300 }, (_, index) => [`models/model_${index}.sql`, loop] as const),
  );
  const server = await startTestServer(root);
  return { server, params: { ...server.edit(MODEL, SQL), context: { includeDeclaration: false } } };
}

test("a cancelled request fails with RequestCancelled", async () => {
  const { server, params } = await startIndexingServer();
  const source = new CancellationTokenSource();
  const references = server.connection.sendRequest("textDocument/references", params, source.token);
  source.cancel();
  await expect(references).rejects.toMatchObject({ code: LSPErrorCodes.RequestCancelled });
  expect(server.logged).toEqual([]);
});

test("after an edit, a standard request fails with ContentModified and a custom request uses the new text", async () => {
  const { server, params } = await startIndexingServer();
  const references = server.request("textDocument/references", params);
  const lineageNode = server.request("plumbline/lineageNode", { uri: server.uri(MODEL) });
  server.edit(MODEL, `{{ config(materialized='table') }}\n${SQL}`);
  await expect(references).rejects.toMatchObject({ code: LSPErrorCodes.ContentModified });
  expect(Object.values(await lineageNode)).toContain("table");
  expect(server.logged).toEqual([]);
});
