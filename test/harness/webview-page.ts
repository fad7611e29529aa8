import { build } from "esbuild";
import type { Browser, Page } from "playwright-core";

const FILES: Record<string, string> = {
  "/codicon.css": "node_modules/@vscode/codicons/dist/codicon.css",
  "/codicon.ttf": "node_modules/@vscode/codicons/dist/codicon.ttf",
  "/page.css": "client/src/webviews/page.css",
};

const HTML = `<!DOCTYPE html><meta charset="utf-8">
<link rel="stylesheet" href="/codicon.css" id="vscode-codicon-stylesheet"><link rel="stylesheet" href="/page.css">
<body><script>
  window.posted = [];
  window.acquireVsCodeApi = () => ({ postMessage: (m) => posted.push(m), getState() {}, setState() {} });
</script><script type="module" src="/main.js"></script>`;

export interface WebviewPage {
  readonly page: Page;
  /** Delivers `message` as the extension would, and waits for the next animation frame. */
  send(message: object): Promise<void>;
  getPostedMessages(): Promise<{ type: string }[]>;
}

/** Opens the webview `name` in Chromium with a stubbed VS Code API. Requests are intercepted; no socket is opened. */
export async function openWebview(browser: Browser, name: string, width = 640, height = 800): Promise<WebviewPage> {
  const entryPoints = [`client/src/webviews/${name}/main.ts`];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", minify: true, write: false });
  const page = await browser.newPage({ viewport: { width, height } });
  await page.route("**", (route) => {
    const { pathname } = new URL(route.request().url());
    if (pathname === "/main.js") return route.fulfill({ contentType: "text/javascript", body: outputFiles[0]?.text });
    return route.fulfill(FILES[pathname] ? { path: FILES[pathname] } : { contentType: "text/html", body: HTML });
  });
  await page.goto("http://127.0.0.1/");
  return {
    page,
    send: (message) =>
      page.evaluate(async (json) => {
        window.dispatchEvent(new MessageEvent("message", { data: JSON.parse(json) }));
        await new Promise(requestAnimationFrame);
      }, JSON.stringify(message)),
    getPostedMessages: () => page.evaluate("window.posted"),
  };
}
