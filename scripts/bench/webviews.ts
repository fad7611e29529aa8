// Measures webview CPU time in Chromium, for a node with 1,000 columns and a node with 500 children.
import { chromium, type Page } from "playwright-core";
import { GraphExpansion } from "../../client/src/lineage/graph-expansion.ts";
import type { LineageNode } from "../../server/src/protocol/lineage.ts";
import { openWebview } from "../../test/harness/webview-page.ts";
import { createDocumentedColumn, createDocumentedNode } from "../../test/support/documented-node.ts";
import { findChromium } from "../tools.ts";

const KEYSTROKE_COUNT = 50;
const FRAME_COUNT = 120;

/** Prints the CPU time of the page's main thread, which is largely independent of machine load. */
async function measureCpuTime(page: Page, title: string, count: number, action: () => Promise<unknown>): Promise<void> {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  await action();
  const { metrics } = await session.send("Performance.getMetrics");
  const seconds = metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN;
  console.log(`${title}: ${((seconds * 1000) / count).toFixed(1)} ms`);
  await session.detach();
}

function createModelNode(id: string, childCount: number): LineageNode {
  const start = { line: 0, character: 0 };
  const location = { uri: `file:///shop/${id}.sql`, range: { start, end: start } };
  const kind = { resourceType: "model", packageName: "shop", materialized: "table" };
  return { id, label: id, ...kind, location, parentCount: 0, childCount, testIds: [] };
}

async function main(): Promise<void> {
  const browser = await chromium.launch({ executablePath: findChromium() });
  const editor = await openWebview(browser, "documentation");
  const columns = Array.from({ length: 1000 }, (_, n) => createDocumentedColumn(`c${n}`, { description: `Text ${n}` }));
  await measureCpuTime(editor.page, "Open 1,000 columns", 1, () =>
    editor.send({ type: "show", documentation: createDocumentedNode(columns), pendingEdits: [] }),
  );
  await editor.page.getByLabel("Description of c3", { exact: true }).focus();
  await measureCpuTime(editor.page, "A keystroke there", KEYSTROKE_COUNT, () =>
    editor.page.keyboard.type("a".repeat(KEYSTROKE_COUNT), { delay: 20 }),
  );

  const panel = await openWebview(browser, "lineage", 1240, 380);
  const children = Array.from({ length: 500 }, (_, n) => createModelNode(`child_${n}`, 1));
  const exploration = new GraphExpansion(createModelNode("root", children.length));
  exploration.showAll({ id: "root", direction: "children" });
  const graph = await exploration.load({
    getAdjacentNodes: async ({ direction }) => (direction === "children" ? children : []),
    getColumns: async () => ({ columns: [], incompleteBecause: undefined }),
    getColumnPath: async () => ({ nodes: [], edges: [], truncated: false }),
  });
  await measureCpuTime(panel.page, "Show all 500 children", 1, () => panel.send({ graph }));
  await measureCpuTime(panel.page, "A frame of panning there", FRAME_COUNT, () =>
    panel.page.locator("#scroller").evaluate(async (scroller, frames) => {
      for (let frame = 0; frame < frames; frame++) {
        scroller.scrollBy(0, 40);
        await new Promise(requestAnimationFrame);
      }
    }, FRAME_COUNT),
  );
  await browser.close();
}

void main();
