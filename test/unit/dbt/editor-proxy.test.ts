import { expect, test, vi } from "vitest";
import { getFolderConfigurations } from "../../../client/src/shell/workspace-folders.ts";
import { applyEditorProxy } from "../../../server/src/dbt/proxy-variables.ts";

const settings = vi.hoisted(() => new Map<string, unknown>());

vi.mock("vscode", () => ({
  workspace: {
    workspaceFolders: [{ uri: { scheme: "file", fsPath: "/shop" } }],
    getConfiguration: (section?: string) => ({
      get: (name: string, fallback?: unknown) => settings.get(section ? `${section}.${name}` : name) ?? fallback,
    }),
  },
}));

test.each([
  [
    "override",
    { HTTP_PROXY: "http://proxy:1", HTTPS_PROXY: "http://proxy:1", NO_PROXY: ".corp,localhost,127.0.0.1,::1" },
  ],
  ["off", {}],
])("http.proxySupport %s sets the variables %j", (proxySupport, expected) => {
  settings.set("http.proxy", "http://proxy:1").set("http.noProxy", ["*.corp"]).set("http.proxySupport", proxySupport);
  expect(applyEditorProxy(getFolderConfigurations()[0]?.env as Record<string, string>)).toEqual(expected);
});
