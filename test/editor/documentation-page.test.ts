import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { findChromium } from "../../scripts/tools.ts";
import { findDocCalls } from "../../server/src/operations/documentation/doc-calls.ts";
import { describeWithTools } from "../harness/tools.ts";
import { openWebview, type WebviewPage } from "../harness/webview-page.ts";
import { catalog, createDocumentedColumn as column, createDocumentedNode } from "../support/documented-node.ts";

describeWithTools(["chromium"], "the documentation editor's page", () => {
  let browser: Browser;
  let view: WebviewPage;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium() });
    view = await openWebview(browser, "documentation");
    // Replies to parse requests in place of the extension host, with the server's parser.
    await view.page.exposeFunction("findDocCalls", findDocCalls);
    await view.page.evaluate(() => {
      const recordMessage = window.posted.push.bind(window.posted);
      window.posted.push = async (message) => {
        if (message.type !== "parseDescription") return recordMessage(message);
        const { node, slot, text } = message;
        const parsed = { text, calls: await window.findDocCalls(text) };
        window.postMessage({ type: "parsedDescription", nodeId: node.nodeId, slot, parsed });
      };
    });
  });
  afterAll(() => browser?.close());

  async function showNode(columns, rest = {}) {
    await view.send({ type: "show", documentation: createDocumentedNode(columns, rest), pendingEdits: [] });
    await view.send({ type: "context", values: { catalog } });
    return { page: view.page, getField: (label) => view.page.getByLabel(label, { exact: true }) };
  }

  async function saveAndGetChanges() {
    await view.page.keyboard.press("Control+s");
    const last = (await view.getPostedMessages()).at(-1);
    return last.save?.changes.map(({ nodeId, ...change }) => change);
  }

  const getFocusedLabel = () => view.page.evaluate(() => document.activeElement.getAttribute("aria-label"));
  const manyColumns = Array.from({ length: 1000 }, (_, n) => column(`c${n}`));

  test("IME composition survives a refresh message and scrolling", async () => {
    const { page, getField } = await showNode(manyColumns);
    const input = await page.context().newCDPSession(page);
    const composeText = (text) =>
      input.send("Input.imeSetComposition", { text, selectionStart: text.length, selectionEnd: text.length });
    await getField("Description of c15").focus();
    await composeText("ちゅう");
    const documentation = createDocumentedNode([column("first"), ...manyColumns]);
    await view.send({ type: "refresh", nodeId: documentation.nodeId, documentation });
    await page.locator("main").evaluate((main) => main.scrollTo(0, main.scrollHeight));
    await getField("Description of c999").waitFor();
    await composeText("ちゅうもん");
    await input.send("Input.insertText", { text: "注文" });
    await page.getByText("1 of 1001 described").waitFor();
    await page.keyboard.type("ID");
    expect(await saveAndGetChanges()).toEqual([{ kind: "set", column: "c15", field: "description", value: "注文ID" }]);
  });

  test("renders only the rows near the viewport for 1,000 columns, and reaches the others by keyboard", async () => {
    const { page, getField } = await showNode(manyColumns);
    expect(await page.locator("textarea").count()).toBeLessThan(50);
    await getField("Description of orders").focus();
    for (let step = 0; step < 40; step++) await page.keyboard.press("Alt+ArrowDown");
    expect(await getFocusedLabel()).toBe("Description of c39");
    await page.keyboard.press("Control+f");
    await page.keyboard.type("c987");
    await getField("Description of c987").waitFor();
    expect(await page.getByRole("listitem").count()).toBe(1);
  });

  test("doc() completion and the test form work with the keyboard only", async () => {
    const { page, getField } = await showNode([column("status")]);
    await getField("Description of status").focus();
    await page.keyboard.type("{{ doc('ord");
    await page.keyboard.press("Enter");
    expect(await getField("Preview of status").innerText()).toBe("Where the order stands.");
    await getField("Details of status").press("Enter");
    await getField("Tags of status").pressSequentially("pii, core");
    await getField("Add a test to status").pressSequentially("accepted_values\n");
    expect(await getFocusedLabel()).toBe("values of accepted_values on status");
    await page.keyboard.type("placed, shipped");
    for (const key of ["Tab", "Tab", "w"]) await page.keyboard.press(key);
    expect(await saveAndGetChanges()).toEqual([
      { kind: "set", column: "status", field: "description", value: "{{ doc('order_status') }}" },
      { kind: "set", column: "status", field: "tags", value: ["pii", "core"] },
      {
        kind: "addTest",
        column: "status",
        test: { name: "accepted_values", arguments: { values: ["placed", "shipped"] }, config: { severity: "warn" } },
      },
    ]);
  });

  test("a button retains focus during its job and ignores a second press", async () => {
    const { page, getField } = await showNode([column("id")]);
    const countSyncMessages = async () => (await view.getPostedMessages()).filter(({ type }) => type === "sync").length;
    await getField("Sync with the database").press("Enter");
    await view.send({ type: "context", values: { activity: "Reading" } });
    await page.keyboard.press("Enter");
    await view.send({ type: "context", values: { activity: null } });
    expect(await getFocusedLabel()).toBe("Sync with the database");
    expect(await countSyncMessages()).toBe(1);
  });

  test("escapes markup in names and descriptions", async () => {
    const markup = '<img src="x"><a href="x">"';
    const description = `${markup} [a](command:x) ![b](x.png) {{ doc("order_status") }}`;
    const { page, getField } = await showNode([column(markup, { description, tags: [markup] })], { label: markup });
    expect(await getField(`Preview of ${markup}`).innerText()).toBe(`${markup} a b Where the order stands.`);
    expect(await page.locator("img, a").count()).toBe(0);
  });

  test("the sync review renders notes as plain text without checkboxes", async () => {
    const { page } = await showNode(["id", "ssn", "old", "total", "<b>x</b>"].map((name) => column(name)));
    const notes = [
      { column: "id", kind: "disagreement", message: "The SQL produces BIGINT, but the table has INTEGER." },
      { column: "total", kind: "contract-mismatch", message: "The table has it, but the SQL does not produce it." },
      { column: "ssn", kind: "kept", message: "It can exist under another target, var or environment variable." },
      { column: "<b>x</b>", kind: "unverified", message: "Permissions may hide it: <i>Access Denied</i>" },
    ];
    const changes = { added: [{ name: "day", dataType: "DATE" }], retyped: [], gone: [{ name: "old" }], described: [] };
    const proposal = { origin: "table", relation: '"shop"."main"."orders"', ...changes, notes };
    await view.send({ type: "sync", nodeId: createDocumentedNode([]).nodeId, proposal });
    for (const { column: name, message } of notes) {
      expect(await page.getByRole("listitem").filter({ hasText: message }).innerText()).toContain(name);
    }
    await page.getByText("1 of 2 selected").waitFor();
    await page.screenshot({ path: "test-results/documentation-sync-notes.png" });
    await page.getByRole("button", { name: "Cancel" }).click();
  });

  test("every control has an accessible name", async () => {
    const { page, getField } = await showNode([column("id", { constraints: [{ type: "foreign_key" }] })]);
    await getField("Details of orders").click();
    await getField("Details of id").click();
    await getField("Add a test to id").pressSequentially("relationships\n");
    const tree = await page.locator("body").ariaSnapshot();
    expect(tree).toContain('checkbox "unique test on id"');
    expect(tree.match(/- (button|textbox|checkbox|combobox|tab)( \[.*|:.*)?$/gm)).toBeNull();
  });
});
