import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runPlumbline } from "../support/cli.ts";
import { startServer, type TestServer } from "../support/lsp-client.ts";
import { writeProject } from "../support/temp.ts";
import { createShopFixture, SHOP } from "../unit/language/support.ts";

const DRAFT = "models/draft.sql";
const createRange = (line: number, start: number, end: number) => ({
  start: { line, character: start },
  end: { line, character: end },
});

describe("the language server", () => {
  let server: TestServer;
  const pollCodes = (path: string) =>
    expect.poll(() => server.getDiagnostics(path)?.map(({ code }) => code), { timeout: 20_000 });

  beforeAll(async () => {
    server = await startServer(writeProject(createShopFixture("select 1")));
  });
  afterAll(async () => {
    await server.stop();
    expect(server.logged).toEqual([]);
  });

  test("completes, counting in UTF-16 units past CRLF", async () => {
    const { items } = await server.request("textDocument/completion", server.edit(DRAFT, "a\r\n'😀' {{ ref('ord$0"));
    expect(items).toMatchObject([{ label: "orders", textEdit: { range: createRange(1, 13, 16), newText: "orders'" } }]);
  });

  test("hovers, goes to definitions and finds references", async () => {
    const cursor = server.edit(DRAFT, "select * from {{ ref('ord$0ers') }}");
    expect((await server.request("textDocument/hover", cursor)).contents.value).toContain("One row an order.");
    expect(await server.request("textDocument/definition", cursor)).toMatchObject([
      { uri: server.uri("models/orders.sql") },
    ]);
    expect(
      await server.request("textDocument/references", { ...cursor, context: { includeDeclaration: false } }),
    ).toEqual([{ uri: server.uri(DRAFT), range: createRange(0, 22, 28) }]);
  });

  test("marks the parameter being typed", async () => {
    const help = await server.request("textDocument/signatureHelp", server.edit(DRAFT, "{{ to_euros(1, $0"));
    const [{ label, parameters }] = help.signatures;
    expect(label.slice(...parameters[help.activeParameter].label)).toBe("digits=2");
  });

  test("lists symbols", async () => {
    const outline = await server.request(
      "textDocument/documentSymbol",
      server.edit(DRAFT, "with a as (select 1) select 2"),
    );
    expect(outline).toMatchObject([{ name: "a", selectionRange: createRange(0, 5, 6) }]);
    expect(await server.request("workspace/symbol", { query: "clicks" })).toMatchObject([{ name: "raw.clicks" }]);
  });

  test("reports a diagnostic, offers its fix, and clears it", async () => {
    const { textDocument } = server.edit(DRAFT, "select * from {{ ref('ordres') }}");
    await pollCodes(DRAFT).toEqual(["unknown-ref"]);
    const params = { textDocument, range: createRange(0, 24, 24), context: { diagnostics: [] } };
    const [fix] = await server.request("textDocument/codeAction", params);
    expect(fix.edit.documentChanges[0].edits).toEqual([{ range: createRange(0, 22, 28), newText: "orders" }]);
    server.edit(DRAFT, "select status from {{ ref('orders') }}");
    await pollCodes(DRAFT).toEqual([]);
  });

  test("updates a file's diagnostics for an unsaved edit of its parent, until that is closed", async () => {
    server.edit(DRAFT, "select status, {{ to_euros('id') }} from {{ ref('orders') }}");
    const parent = server.edit("models/orders.sql", "select 1 as id");
    await pollCodes(DRAFT).toEqual(["unknown-column"]);
    await server.notify("textDocument/didClose", parent);
    const macro = server.edit("macros/money.sql", "{% macro to_euros(a) %}\n{{ 1 / 0 }}{% endmacro %}");
    await pollCodes(DRAFT).toEqual(["evaluation"]);
    expect(server.getDiagnostics(DRAFT)[0].relatedInformation).toMatchObject([
      { location: { uri: server.uri("macros/money.sql"), range: { start: { line: 1 } } } },
    ]);
    await server.notify("textDocument/didClose", macro);
    await pollCodes(DRAFT).toEqual([]);
  });

  test("rename requests confirmation and lists the references that it cannot edit", async () => {
    const cursor = server.edit(DRAFT, "{{ ref('ord$0ers') }} {{ ref('ord' ~ 'ers') }}");
    expect(await server.request("textDocument/prepareRename", cursor)).toMatchObject({ placeholder: "orders" });
    const { documentChanges, changeAnnotations } = await server.request("textDocument/rename", {
      ...cursor,
      newName: "sales",
    });
    expect(documentChanges.at(-1)).toMatchObject({ kind: "rename", newUri: server.uri("models/sales.sql") });
    expect(Object.values(changeAnnotations)).toContainEqual({
      label: expect.stringContaining("Change by hand: draft"),
      needsConfirmation: true,
    });
    await expect(server.request("textDocument/rename", { ...cursor, newName: "customers" })).rejects.toThrow("already");
  });

  test("renaming two files produces one edit for a file that references both", async () => {
    server.edit(DRAFT, "{{ ref('customers') }} {{ ref('countries') }}");
    const files = [
      { oldUri: server.uri("models/customers.sql"), newUri: server.uri("models/people.sql") },
      { oldUri: server.uri("seeds/countries.csv"), newUri: server.uri("seeds/lands.csv") },
    ];
    const { documentChanges } = await server.request("workspace/willRenameFiles", { files });
    expect(documentChanges.at(-1).edits.map(({ newText }) => newText)).toEqual(["people", "lands"]);
  });

  test("returns null for a file outside any project", async () => {
    expect(await server.request("textDocument/completion", server.edit("../x.sql", "{{ ref('$0"))).toBeNull();
  });
});

describe("plumbline check", () => {
  // dbt rejects an installed package that is not declared.
  const PACKAGES = "//- /packages.yml\npackages: [{package: x/kit, version: 1.0.0}]\n";

  test("passes a valid project, and one with only warnings", async () => {
    expect(await runPlumbline(writeProject(PACKAGES + SHOP), "check")).toMatchObject({ status: 0, stdout: "" });
    const { status, stdout } = await runPlumbline(
      writeProject(PACKAGES + createShopFixture("select * from raw.visits")),
      "check",
    );
    expect([status, stdout]).toEqual([0, expect.stringMatching(/^models\/draft.sql:1:15: warning: /)]);
  });

  test("fails on an error that stops dbt, whatever is selected", async () => {
    const root = writeProject(PACKAGES + createShopFixture("\uFEFFselect *\r\nfrom {{ ref('ordres') }}"));
    const { status, records } = await runPlumbline(root, "check", "--json");
    expect([status, records]).toMatchObject([1, [{ file: DRAFT, line: 2, severity: "error", code: "unknown-ref" }]]);
    expect((await runPlumbline(root, "check", "-s", "orders")).status).toBe(1);
  });
});
