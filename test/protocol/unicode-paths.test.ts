import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { plumblineCommand } from "../support/cli.ts";
import { startServer, type TestServer } from "../support/lsp-client.ts";
import { writeProject } from "../support/temp.ts";

const COMPOSED = "データ";
const DECOMPOSED = COMPOSED.normalize("NFD");
const MODEL = `models/${COMPOSED}/${COMPOSED}.sql`;
const PROJECT = `
//- /${MODEL.normalize("NFD")}
select 1 as id
//- /models/child.sql
select * from {{ ref('${DECOMPOSED}') }}
`;

/** Emulates the platform by its name only: the file system is this machine's. */
async function startOnPlatform(platform: string, root: string): Promise<TestServer> {
  const preload = `data:text/javascript,Object.defineProperty(process,"platform",{value:"${platform}"})`;
  const command = [process.execPath, "--import", preload, plumblineCommand, "lsp", "--stdio"];
  const server = await startServer(root, { command });
  onTestFinished(() => server.stop());
  return server;
}

async function listModelNames(server: TestServer): Promise<string[]> {
  const result = await server.request("textDocument/completion", server.edit("models/child.sql", "{{ ref('$0') }}"));
  return (result.items ?? result).map(({ label }) => label).filter((label) => label !== "child");
}

test("on macOS, a decomposed file that the editor opens by its composed name is one model, named as on disk", async () => {
  const root = writeProject(PROJECT);
  const server = await startOnPlatform("darwin", root);
  const reference = server.edit("models/child.sql", `{{ ref('$0${DECOMPOSED}') }}`);
  expect(JSON.stringify(await server.request("textDocument/definition", reference))).toContain(server.uri(MODEL));

  server.edit(MODEL, "select 2 as unsaved_column");
  expect(await listModelNames(server)).toEqual([DECOMPOSED]);
  const columns = server.edit("models/child.sql", `select $0 from {{ ref('${DECOMPOSED}') }}`);
  expect(JSON.stringify(await server.request("textDocument/completion", columns))).toContain("unsaved_column");

  rmSync(`${root}/${MODEL.normalize("NFD")}`);
  await server.notifyFilesChanged(MODEL);
  await server.close(MODEL);
  expect(await listModelNames(server)).toEqual([]);
});

test("on macOS, a model path keeps the form that dbt_project.yml gives it", async () => {
  const root = writeProject(`${PROJECT}//- /dbt_project.yml
name: shop
profile: shop
model-paths: [models, ${COMPOSED}]
//- /${DECOMPOSED}/.gitkeep
`);
  const server = await startOnPlatform("darwin", root);
  server.edit(`${COMPOSED}/unsaved.sql`, "select 1");
  expect(await listModelNames(server)).toContain("unsaved");
});

test.skipIf(process.platform !== "linux")("on Linux, the two forms are two models", async () => {
  const server = await startOnPlatform("linux", writeProject(PROJECT));
  server.edit(MODEL, "select 2");
  expect((await listModelNames(server)).sort()).toEqual([DECOMPOSED, COMPOSED].sort());
});
