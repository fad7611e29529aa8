import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { afterEach } from "vitest";
import {
  getCodeServerCommand,
  getCodeServerEnvironment,
  LOOPBACK_FLAGS,
  waitForAddress,
} from "../../scripts/code-server.ts";
import { findChromium } from "../../scripts/tools.ts";
import { createEnvironmentWithDbt } from "../support/cli.ts";
import { createTempDirectory, writeFiles } from "../support/temp.ts";

const BASE_SETTINGS = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.enableExperiments": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "chat.disableAIFeatures": true,
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "remote.autoForwardPorts": false,
  "editor.wordBasedSuggestions": "off",
  "editor.minimap.enabled": false,
  "editor.cursorBlinking": "solid",
  "files.autoSave": "off",
  "security.workspace.trust.startupPrompt": "never",
};

let latestPage: Page | undefined;

afterEach(async ({ task }) => {
  if (task.result?.state !== "fail" || !latestPage || latestPage.isClosed()) return;
  await latestPage.screenshot({
    path: join("test-results", `failed ${task.name.replace(/[^\w ]/g, "").slice(0, 60)}.png`),
  });
});

interface EditorOptions {
  env?: Record<string, string | undefined>;
  /** Leaves the workspace in Restricted Mode. */
  untrusted?: boolean;
}

/** Opens `workspaceDirectory` in code-server and Chromium, with the packaged extension and the tests' dbt on PATH. */
export async function openEditor(
  workspaceDirectory: string,
  settings: object = {},
  { env, untrusted }: EditorOptions = {},
) {
  const home = createTempDirectory();
  writeFiles(home, [["data/User/settings.json", JSON.stringify({ ...BASE_SETTINGS, ...settings })]]);
  const [node, entry] = getCodeServerCommand();
  const flags = [...LOOPBACK_FLAGS, "--auth=none", ...(untrusted ? [] : ["--disable-workspace-trust"])];
  const directoryFlags = [
    `--user-data-dir=${join(home, "data")}`,
    `--extensions-dir=${process.env.PLUMBLINE_EXTENSIONS}`,
  ];
  const server = spawn(node, [entry, ...flags, ...directoryFlags, "--reconnection-grace-time=5"], {
    // Without VSCODE_CLI, a login shell's PATH would replace this one.
    env: createEnvironmentWithDbt({ ...getCodeServerEnvironment(home), VSCODE_CLI: "1", ...env }),
    stdio: ["ignore", "pipe", "ignore"],
    // A separate process group, so that killing it also kills the extension host and the language server.
    detached: true,
  });
  const killServer = () => server.exitCode === null && server.pid && process.kill(-server.pid, "SIGKILL");
  process.once("exit", killServer);
  const [address, browser] = await Promise.all([
    waitForAddress(server.stdout),
    chromium.launch({
      executablePath: findChromium(),
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking"],
    }),
  ]);
  const page = await browser.newPage({ viewport: { width: 1400, height: 860 }, locale: "en-US" });
  latestPage = page;
  page.setDefaultTimeout(60_000);
  await page.goto(`${address}/?folder=${encodeURIComponent(workspaceDirectory)}`);
  await page.locator(".monaco-workbench .explorer-folders-view .monaco-list-row").first().waitFor();
  return {
    ...createWorkbenchPage(page),
    serverPid: server.pid,
    async close() {
      await browser.close();
      process.off("exit", killServer);
      if (killServer()) await once(server, "exit");
    },
  };
}

export type Editor = Awaited<ReturnType<typeof openEditor>>;

function createWorkbenchPage(page: Page) {
  const input = page.locator(".quick-input-box input");
  const getTextEditor = (path: string) =>
    page.locator(`.monaco-editor[data-uri$="${encodeURI(basename(path))}"]`).first();
  const getFrame = (selector: string) => page.frameLocator(selector).frameLocator("#active-frame");

  /** Clicks the row of the open quick pick that matches `label`. */
  const selectQuickPickItem = (label: string | RegExp) =>
    page.locator(".quick-input-list .monaco-list-row").filter({ hasText: label }).first().click();

  /** Retries, because an extension may register its commands late and the list does not refresh. */
  async function selectQuickOpenItem(text: string, label: string) {
    const row = page.locator(".quick-input-list .monaco-list-row").filter({ hasText: label }).first();
    for (let attempt = 0; ; attempt++) {
      try {
        await page.keyboard.press("F1");
        await input.fill(text, { timeout: 5_000 });
        return await row.click({ timeout: 5_000 });
      } catch (error) {
        if (attempt === 10) throw error;
        // An open palette does not show commands registered after it opened.
        await page.keyboard.press("Escape");
      }
    }
  }

  return {
    page,
    getTextEditor,
    selectQuickPickItem,
    /** Runs a command by its title, such as "Plumbline: Show Lineage". */
    runCommand: (title: string) => selectQuickOpenItem(`>${title}`, title),
    /** `path` is relative to the workspace directory; `line` and `column` are 1-based. */
    async openFile(path: string, line?: number, column = 1) {
      await selectQuickOpenItem(line ? `${path}:${line}:${column}` : path, basename(path));
      await getTextEditor(path).locator(".view-line").first().waitFor();
    },
    /** Replaces the active editor's text, which must not be empty, with no auto-closing or indenting. */
    async replaceText(text: string) {
      await page.keyboard.press("Control+A");
      const selection = page.locator("#status\\.editor\\.selection").filter({ hasText: "selected" });
      await selection.waitFor();
      await page.evaluate((pasted) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", pasted);
        document.activeElement?.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
      }, text);
      // Pasting is asynchronous, and clears the selection when it completes.
      await selection.waitFor({ state: "hidden" });
    },
    save: () => page.keyboard.press("Control+S"),
    getCodeLens: (title: string | RegExp) => page.locator(".codelens-decoration a:visible").filter({ hasText: title }),
    getSuggestions: () => page.locator(".suggest-widget.visible .monaco-list-row"),
    getHover: () => page.locator(".monaco-hover:visible"),
    getNotifications: () => page.locator(".notification-list-item-message"),
    getStatusBar: () => page.locator(".statusbar"),
    getWebviewPanel: () => getFrame('iframe.webview.ready:not([src*="purpose=webviewView"]):visible'),
    getWebviewView: () => getFrame('iframe.webview.ready[src*="purpose=webviewView"]:visible'),
    /** Writes test-results/`name`.png, from which the manual's screenshots are copied. */
    async takeScreenshot(name: string) {
      mkdirSync("test-results", { recursive: true });
      // Moves the pointer off the tabs, whose tooltip shows the file's absolute path.
      await page.mouse.move(900, 16);
      await page.locator(".workbench-hover").waitFor({ state: "hidden" });
      await page.screenshot({ path: join("test-results", `${name}.png`), animations: "disabled" });
    },
  };
}
