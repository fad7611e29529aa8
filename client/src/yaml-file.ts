import { posix } from "node:path";
import * as vscode from "vscode";
import type { PromptSequence } from "./prompts.ts";

export function getRelativePath(root: vscode.Uri, uri: string): string {
  return posix.relative(root.path, vscode.Uri.parse(uri).path);
}

export function getProjectRoot({ projectUri }: { readonly projectUri: string }): vscode.Uri {
  return vscode.Uri.joinPath(vscode.Uri.parse(projectUri), "..");
}

/** Prompts for one of `choices`, or for the path of another new or existing YAML file under `root`. */
export async function pickYamlFile(
  prompts: PromptSequence,
  root: vscode.Uri,
  choices: readonly string[],
): Promise<string | undefined> {
  const items = await Promise.all(
    choices.map(async (uri) => {
      const description = await vscode.workspace.fs.stat(vscode.Uri.parse(uri)).then(
        () => undefined,
        () => vscode.l10n.t("new file"),
      );
      return { label: getRelativePath(root, uri), description, uri };
    }),
  );
  const other = { label: vscode.l10n.t("Another file…"), uri: undefined, alwaysShow: true };
  const picked = await prompts.pickOne([...items, other], vscode.l10n.t("The file to write to"));
  if (picked !== other) return picked?.uri;

  const value = items[0]?.label ?? "";
  const path = await prompts.promptText({
    prompt: vscode.l10n.t("Path relative to the project directory. The file is created if it does not exist."),
    value,
    valueSelection: [value.lastIndexOf("/") + 1, value.length - posix.extname(value).length],
    validate: validatePath,
  });
  return path && vscode.Uri.joinPath(root, normalizePath(path)).toString();
}

function normalizePath(path: string): string {
  return posix.normalize(path.trim().replaceAll("\\", "/"));
}

function validatePath(path: string): string | undefined {
  if (/^(\.\.\/|\/|[a-z]:)/i.test(normalizePath(path)))
    return vscode.l10n.t("Enter a relative path inside the project directory.");
  return /[^/]\.ya?ml$/.test(normalizePath(path)) ? undefined : vscode.l10n.t("The name must end in .yml or .yaml.");
}
