import { homedir } from "node:os";
import { basename, sep } from "node:path";

/** Expands VS Code's `${…}` variables in `text`. VS Code does this for terminals but not for extensions. */
export function expandVariables(text: string, workspaceFolder: string, env: NodeJS.ProcessEnv): string {
  const variables = new Map([
    ["workspaceFolder", workspaceFolder],
    ["workspaceRoot", workspaceFolder],
    ["workspaceFolderBasename", basename(workspaceFolder)],
    ["userHome", homedir()],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  return text.replace(/\$\{(env:)?([^}]+)\}/g, (match, isEnv: string | undefined, name: string) =>
    isEnv ? (env[name] ?? "") : (variables.get(name) ?? match),
  );
}
