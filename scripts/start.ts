import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { execa, execaSync } from "execa";
import { getCodeServerCommand, getCodeServerEnvironment, LOOPBACK_FLAGS, waitForAddress } from "./code-server.ts";
import { installTool } from "./install-tools.ts";
import { cacheDirectory, findOnPath, getProgramPath, getToolDirectory } from "./tools.ts";

const EXAMPLE = resolve("examples/shop");
const VSIX = resolve("plumbline.vsix");
const INITIAL_SETTINGS = { "workbench.startupEditor": "none", "chat.disableAIFeatures": true };
const runInExample = execaSync({ stdio: "inherit", cwd: EXAMPLE, reject: false, env: { DO_NOT_TRACK: "1" } });

function buildExample(): boolean {
  if (!installTool("dbt-duckdb")) return false;
  // Plumbline finds dbt in a project's `.venv` with no setting.
  rmSync(join(EXAMPLE, ".venv"), { force: true });
  symlinkSync(getToolDirectory("dbt-duckdb"), join(EXAMPLE, ".venv"), "junction");
  return !runInExample(getProgramPath("dbt-duckdb", "dbt"), ["build", "--quiet", "--exclude-resource-type", "test"])
    .failed;
}

async function serveInBrowser([command, ...entry]: readonly [string, ...string[]]): Promise<void> {
  const editorDirectory = join(cacheDirectory, "example-editor");
  const settings = join(editorDirectory, "data", "User", "settings.json");
  if (mkdirSync(dirname(settings), { recursive: true })) writeFileSync(settings, JSON.stringify(INITIAL_SETTINGS));
  const args = [
    ...entry,
    `--user-data-dir=${join(editorDirectory, "data")}`,
    `--extensions-dir=${join(editorDirectory, "extensions")}`,
  ];
  const password = randomBytes(9).toString("base64url");
  const env = { ...getCodeServerEnvironment(editorDirectory), PASSWORD: password, HASHED_PASSWORD: undefined };
  await execa(command, [...args, "--install-extension", VSIX, "--force"], { env });
  const flags = [...LOOPBACK_FLAGS, "--auth=password", "--disable-workspace-trust"];
  const server = execa(command, [...args, ...flags, EXAMPLE], { env, buffer: false, reject: false });
  console.log(
    `\nOpen ${await waitForAddress(server.stdout)} and sign in with the password ${password}\nCtrl+C stops it.`,
  );
  await server;
}

function runCliDemo(hasWarehouse: boolean): void {
  for (const argv of [["ls"], ["compile", "-s", "stg_orders"], ...(hasWarehouse ? [["test"]] : [])]) {
    console.log(`\n$ plumbline ${argv.join(" ")}`);
    runInExample(process.execPath, [resolve("dist/plumbline.cjs"), ...argv]);
  }
  console.log(
    `\nNeither VS Code nor code-server was found. To install the extension:\n  code --install-extension ${VSIX}`,
  );
  console.log("To install only the CLI:\n  npm install --global .");
}

await import("./package.ts");
const hasWarehouse = buildExample();
if (!hasWarehouse) console.warn("The example's tables were not built, so only the language features will work.");

const desktop = findOnPath("code");
const codeServer = findOnPath("code-server");
if (desktop) runInExample(desktop, ["--new-window", `--extensionDevelopmentPath=${resolve(".")}`, EXAMPLE]);
else if (codeServer) await serveInBrowser([codeServer]);
else if (installTool("code-server")) await serveInBrowser(getCodeServerCommand());
else runCliDemo(hasWarehouse);
