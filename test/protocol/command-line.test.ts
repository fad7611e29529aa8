import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeChanges } from "../../server/src/service/write-changes.ts";
import { plumblineCommand, runPlumbline, runProgram } from "../support/cli.ts";
import { createTempDirectory, writeProject } from "../support/temp.ts";

const PROJECT = `
//- /profiles.yml
shop:
  target: dev
  outputs:
    dev: {type: duckdb, path: shop.duckdb, schema: dev}
    prod: {type: duckdb, path: shop.duckdb, schema: prod}
//- /models/a.sql
select {{ var('n', 1) }} as n from {{ source('raw', 'events') }}
//- /models/b.sql
{{ config(materialized='table', alias='bee') }}select * from {{ ref('a') }}
//- /models/sources.yml
sources:
  - name: raw
    tables: [{name: events, identifier: evt}]
`;

describe("ls and compile", () => {
  const root = writeProject(PROJECT);

  test("ls prints the manifest's fields, also from a subdirectory", async () => {
    const { status, records } = await runPlumbline(join(root, "models"), "ls", "--json", "-s", "b", "source:raw");
    expect(status).toBe(0);
    expect(records).toHaveLength(2);
    expect(records).toContainEqual({
      ...{
        unique_id: "model.shop.b",
        resource_type: "model",
        name: "b",
        database: "shop",
        schema: "dev",
        alias: "bee",
      },
      ...{ config: { materialized: "table" }, depends_on: { nodes: ["model.shop.a"] } },
    });
    expect(records).toContainEqual(expect.objectContaining({ unique_id: "source.shop.raw.events", identifier: "evt" }));
  });

  test("dbt's flags and their environment variables apply", async () => {
    const flags = await runPlumbline(
      createTempDirectory(),
      "compile",
      "--project-dir",
      root,
      "--vars",
      "{n: 7}",
      "-t",
      "prod",
    );
    expect(flags.stdout).toContain('select 7 as n from "shop"."raw"."evt"');
    expect(flags.stdout).toContain('"shop"."prod"."a"');
    const env = { DBT_PROJECT_DIR: root, DBT_TARGET: "prod" };
    const variables = await runProgram(
      process.execPath,
      [plumblineCommand, "compile", "-s", "b"],
      createTempDirectory(),
      env,
    );
    expect(variables.stdout).toContain('"shop"."prod"."a"');
  });

  test("compile exits 1 for a broken model and still compiles the others", async () => {
    const broken = writeProject(`${PROJECT}//- /models/c.sql\nselect 1\n{{ ref('nope') }}`);
    const { status, records } = await runPlumbline(broken, "compile", "--json");
    expect(status).toBe(1);
    expect(records.filter((record) => record.compiled_code)).toHaveLength(2);
    expect(records.find((record) => record.error).error).toMatch(/^models\/c\.sql:2: .*nope/);
  });

  test.each([
    [["ls", "--project-dir", "models"], /Cannot find dbt_project\.yml/],
    [["ls", "--vars", "[1]"], /--vars must be a YAML mapping/],
    [["ls", "--target", "nope"], /nope/],
    [["ls", "-s", "colour:red"], /colour/],
    [["lsp"], /--stdio/],
    [["nonsense"], /unknown command/],
  ])("%j exits 2 and names the cause", async (argv, message) => {
    const { status, stderr } = await runPlumbline(root, ...argv);
    expect(stderr).toMatch(message);
    expect(status).toBe(2);
  });
});

describe("writing", () => {
  const edits = [{ span: { start: 3, end: 4 }, text: "2" }];

  test("keeps a BOM and line ends", async () => {
    const file = join(createTempDirectory(), "a.yml");
    writeFileSync(file, "\uFEFFa: 1\r\n");
    await writeChanges([{ kind: "edit", file, before: "a: 1\r\n", edits }]);
    expect(readFileSync(file, "utf8")).toBe("\uFEFFa: 2\r\n");
  });

  test("writes nothing when one file is not UTF-8, has changed or exists", async () => {
    const [good, bad] = [join(createTempDirectory(), "a.yml"), join(createTempDirectory(), "b.yml")];
    writeFileSync(good, "a: 1\n");
    writeFileSync(bad, Buffer.from("a: 1 # caf\xe9\n", "latin1"));
    const first = { kind: "edit", file: good, before: "a: 1\n", edits } as const;
    const second = { kind: "edit", file: bad, before: readFileSync(bad, "utf8"), edits } as const;
    await expect(writeChanges([first, second])).rejects.toThrow(/not UTF-8/);
    await expect(writeChanges([first, { kind: "create", file: bad, text: "" }])).rejects.toThrow(/exists already/);
    expect(readFileSync(good, "utf8")).toBe("a: 1\n");
  });
});
