import { truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { plumblineCommand, runProgram } from "../support/cli.ts";
import { writeFiles, writeProject } from "../support/temp.ts";
import { startTestServer } from "../support/test-server.ts";

const MEGABYTE = 1024 * 1024;
const createHeapLimit = (megabytes: number) => ({ NODE_OPTIONS: `--max-old-space-size=${megabytes}` });
const ORDERS = "//- /models/orders.sql\nselect 1 as id\n";

function repeatToSize(size: number, piece: (index: number) => string): string {
  const pieces = [];
  for (let length = 0; length < size; length += pieces.at(-1).length) pieces.push(piece(pieces.length));
  return pieces.join("");
}

describe("a 5 MB file", () => {
  test("works as a model", async () => {
    const body = repeatToSize(
      5 * MEGABYTE,
      (n) => `select id, 'row ${n}' as label, ${n} * 2 as score from base union all\n`,
    );
    const head = "with base as (select id from {{ ref('orders') }})\n";
    const root = writeProject(ORDERS);
    writeFiles(root, [["models/huge.sql", `${head}${body}select 0, '', 0 from base\n`]]);
    const server = await startTestServer(root, { env: createHeapLimit(1024) });

    const pendingDiagnostics = server.waitForDiagnostics("models/huge.sql", (found) => found.length > 0);
    const atEnd = server.edit("models/huge.sql", `${head}${body}select 0, '', 0 from {{ ref('ord$0rs') }}\n`);
    const [{ message, range }] = await pendingDiagnostics;
    expect(message).toContain("ordrs");
    expect(range.start.line).toBe(atEnd.position.line);
    expect((await server.request("textDocument/completion", atEnd)).items[0].label).toBe("orders");

    server.edit("models/huge.sql");
    expect(await server.getCompiledSql("models/huge.sql")).toBe(
      `with base as (select id from "shop"."main"."orders")\n${body}select 0, '', 0 from base`,
    );
    await expect
      .poll(() => server.listCompletionLabels("models/next.sql", "select h.$0 from {{ ref('huge') }} as h"))
      .toEqual(["id", "label", "score"]);
    expect(server.logged).toEqual([]);
  });

  test("works as properties", async () => {
    const formatTable = (n: number) =>
      `      - name: t${n}\n        description: Table ${n}, as it is loaded every night.\n        columns:\n` +
      "          - name: id\n            data_tests: [not_null]\n          - name: note\n";
    const sources = `sources:\n  - name: raw\n    tables:\n${repeatToSize(5 * MEGABYTE, formatTable)}`;
    const root = writeProject(`${ORDERS}//- /models/last.sql\nselect * from {{ source('raw', 't20000') }}\n`);
    writeFiles(root, [["models/huge.yml", sources]]);
    const server = await startTestServer(root, { env: createHeapLimit(1024) });

    const onTable = server.edit("models/last.sql", "select * from {{ source('raw', 't20$0000') }}");
    expect((await server.request("textDocument/hover", onTable)).contents.value).toContain("Table 20000");
    const [{ range }] = await server.request("textDocument/definition", onTable);
    expect(sources.split("\n")[range.start.line]).toBe("      - name: t20000");

    const pendingDiagnostics = server.waitForDiagnostics("models/huge.yml", (found) => found.length > 0);
    const atEnd = server.edit("models/huge.yml", `${sources}            data_tests: [uni$0]\n`);
    const { items } = await server.request("textDocument/completion", atEnd);
    expect(items.map(({ label }) => label)).toContain("unique");
    expect((await pendingDiagnostics).map((each) => each.range.start.line)).toEqual([atEnd.position.line]);
    expect(server.logged).toEqual([]);
  });
});

const aliases = Array.from({ length: 12 }, (_, n) => `  - &a${n + 1} [${Array(10).fill(`*a${n}`)}]\n`).join("");
const REJECTED: [file: string, text: string, message: RegExp][] = [
  ["steps.sql", "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", /10,000,000 steps/],
  ["recursion.sql", "{{ again() }}", /200/],
  ["range.sql", "{% for a in range(100001) %}{% endfor %}", /100,?000/],
  ["output.sql", "{% for a in range(99999) %}{{ 'x' * 1000 }}{% endfor %}", /32,000,000 characters/],
  ["text.sql", "{{ 'x' * 10 ** 10 }}", /32,000,000 characters/],
  ["items.sql", "{{ [1] * 10 ** 9 }}", /2,000,000 items/],
  ["number.sql", "{{ 9 ** (9 ** 9) }}", /too large|bits|digits/],
  ["pattern.sql", "{{ modules.re.match('(a+)+$', 'a' * 60 ~ '!') }}", /timed out after 1000 ms/],
  ["brackets.sql", `{{ ${"(".repeat(50_000)}1${")".repeat(50_000)} }}`, /100/],
  ["blocks.sql", "{% if 1 %}".repeat(50_000) + "{% endif %}".repeat(50_000), /100/],
  ["deep.yml", `models: ${"[".repeat(50_000)}${"]".repeat(50_000)}`, /100/],
  ["aliases.yml", `anchors:\n  - &a0 x\n${aliases}`, /5,000,000|5 million/],
  ["long.yml", "# a remark\n".repeat(2_000_000), /20,000,000|20 million/],
  ["large.sql", "", /larger than 32 MB/],
];

function createProjectPastLimits(): string {
  const root = writeProject(`${ORDERS}//- /macros/again.sql\n{% macro again() %}{{ again() }}{% endmacro %}\n`);
  writeFiles(
    root,
    REJECTED.map(([file, text]) => [`models/${file}`, text]),
  );
  truncateSync(join(root, "models/large.sql"), 4096 * MEGABYTE);
  return root;
}

describe("past a limit, with 256 MB of heap", () => {
  test("the command names each limit", async () => {
    const args = [plumblineCommand, "check", "--json"];
    const { status, stderr, records } = await runProgram(
      process.execPath,
      args,
      createProjectPastLimits(),
      createHeapLimit(256),
    );
    expect(status, stderr).toBe(1);
    for (const [file, , message] of REJECTED) {
      expect.soft(records.find((record) => record.file.endsWith(`/${file}`))?.message, file).toMatch(message);
    }
  });

  test("the server names each limit, and still serves the rest of the project", async () => {
    const server = await startTestServer(createProjectPastLimits(), { env: createHeapLimit(256) });
    for (const [file, , message] of REJECTED.filter(([, text]) => text !== "")) {
      const pendingDiagnostics = server.waitForDiagnostics(`models/${file}`);
      const { textDocument } = server.edit(`models/${file}`);
      expect.soft((await pendingDiagnostics)[0]?.message, file).toMatch(message);
      const position = { line: 0, character: 12 };
      for (const method of ["hover", "completion", "documentSymbol"]) {
        await server.request(`textDocument/${method}`, { textDocument, position });
      }
      await server.close(`models/${file}`);
    }
    expect(await server.getCompiledSql("models/large.sql")).toMatch(/larger than 32 MB/);
    expect(await server.getCompiledSql("models/orders.sql")).toBe("select 1 as id");
    expect(server.logged).toEqual([]);
  });

  test("SQL that is too long or too deep compiles, and its columns are unknown", async () => {
    const root = writeProject(`//- /models/long.sql\nselect 1 as a {{ ', 1 as a' * 1100000 }}\n`);
    writeFiles(root, [["models/deep.sql", `select * from ${"(select * from ".repeat(5000)}t${")".repeat(5000)}`]]);
    const run = (command: string) =>
      runProgram(process.execPath, [plumblineCommand, command, "--json"], root, createHeapLimit(256));
    const [compiled, columns] = await Promise.all([run("compile"), run("columns")]);
    expect(compiled.records.map((record) => record.compiled_code.length > 50_000)).toEqual([true, true]);
    expect(columns.records.map(({ complete }) => complete)).toEqual([false, false]);
  });
});
