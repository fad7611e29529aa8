import { describe, expect, it, vi } from "vitest";
import { Settings } from "../../server/src/semantic/settings.ts";
import type { WorkspaceFolderConfig } from "../../server/src/service/workspace-session.ts";
import { openProject } from "../support/project.ts";

/**
 * Applies `change` to the workspace folder of a connected project. Returns whether its setup and connection are
 * retained.
 */
async function getRetainedState(change: Partial<WorkspaceFolderConfig>) {
  const close = vi.fn(async () => {});
  const { session, project } = openProject("", { warehouse: { close } });
  await session.getWarehouse(project);
  const { setup } = project;
  session.setFolders([{ path: project.root, settings: new Settings(), ...change }]);
  await new Promise(setImmediate);
  return { setup: project.setup === setup, connection: close.mock.calls.length === 0 };
}

describe("a change of configuration", () => {
  it.each([{}, { "plumbline.tests.runOnSave": true }, { "dbt.queryLimit": 5 }, { "dbt.prefixGenerateModel": "stg" }])(
    "keeps the project and its connection for %j",
    async (values) => {
      expect(await getRetainedState({ settings: new Settings(values) })).toEqual({ setup: true, connection: true });
    },
  );

  it.each([
    ["the profiles directory", { settings: new Settings({ "plumbline.profilesDir": "ci" }) }],
    ["dbt's command", { settings: new Settings({ "plumbline.dbtCommand": ["uv", "run", "dbt"] }) }],
    ["a terminal variable", { env: { DBT_TARGET: "prod" } }],
    ["the selected Python interpreter", { editorPython: "/venv/bin/python" }],
    ["a closed workspace folder", { path: "/elsewhere" }],
  ])("reloads and disconnects for %s", async (_name, change) => {
    expect(await getRetainedState(change)).toEqual({ setup: false, connection: false });
  });
});
