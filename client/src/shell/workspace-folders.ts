import * as vscode from "vscode";
import manifest from "../../../package.json" with { type: "json" };
import type { FolderConfiguration } from "../../../server/src/protocol/workspace.ts";
import { expandVariables } from "./variables.ts";

const SETTING_NAMES = Object.keys(manifest.contributes.configuration.properties);
const PLATFORM = { win32: "windows", darwin: "osx" }[process.platform as string] ?? "linux";
const TERMINAL_VARIABLES = `terminal.integrated.env.${PLATFORM}`;

interface PythonExtension {
  readonly environments: {
    getActiveEnvironmentPath(resource: vscode.Uri): { readonly path: string };
    readonly onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
  };
}

function getPythonExtension(): vscode.Extension<PythonExtension> | undefined {
  return vscode.workspace.isTrusted ? vscode.extensions.getExtension("ms-python.python") : undefined;
}

export function getFolderConfigurations(): FolderConfiguration[] {
  const python = getPythonExtension();
  const workspaceFolders = vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === "file") ?? [];
  return workspaceFolders.map(({ uri }) => {
    const configuration = vscode.workspace.getConfiguration(undefined, uri);
    const variables = Object.entries(configuration.get<Record<string, string | null>>(TERMINAL_VARIABLES) ?? {});
    const expandValue = (value: string | null): string | null =>
      value && expandVariables(value, uri.fsPath, process.env);
    return {
      uri: uri.toString(),
      settings: Object.fromEntries(SETTING_NAMES.map((name) => [name, configuration.get(name)])),
      env: {
        ...getProxyVariables(),
        ...Object.fromEntries(variables.map(([name, value]) => [name, expandValue(value)])),
      },
      editorPython: python?.isActive ? python.exports.environments.getActiveEnvironmentPath(uri).path : undefined,
    };
  });
}

/** The server converts these to the standard proxy variables once it has read `.env`. */
function getProxyVariables(): Record<string, string> {
  const http = vscode.workspace.getConfiguration("http");
  const proxy = http.get<string>("proxy")?.trim();
  if (!proxy || http.get("proxySupport") === "off") return {};
  return { PLUMBLINE_EDITOR_PROXY: proxy, PLUMBLINE_EDITOR_NO_PROXY: http.get<string[]>("noProxy", []).join(",") };
}

export function onWorkspaceFoldersChanged(listener: () => void, subscriptions: vscode.Disposable[]): void {
  subscriptions.push(
    vscode.workspace.onDidChangeWorkspaceFolders(listener),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if ([...SETTING_NAMES, TERMINAL_VARIABLES, "http"].some((name) => event.affectsConfiguration(name))) listener();
    }),
  );
  // Not awaited, because the Python extension is slow to activate.
  void getPythonExtension()
    ?.activate()
    .then(({ environments }) => {
      subscriptions.push(environments.onDidChangeActiveEnvironmentPath(listener));
      listener();
    });
}
