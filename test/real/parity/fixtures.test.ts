import { cpSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { loadProjectSession } from "../../../scripts/open-project.ts";
import { type Comparison, compareWithReference, listDifferences } from "../../../scripts/parity/compare.ts";
import { collectPlumblineOutput } from "../../../scripts/parity/plumbline-output.ts";
import { getPlumblineEnvironment, getProfilesDir } from "../../../scripts/parity/project.ts";
import { captureReference, readReference } from "../../../scripts/parity/reference.ts";
import { quoteName, quoteRelationPart } from "../../../server/src/adapters/definition.ts";
import { tokenize } from "../../../server/src/sql/tokenizer.ts";
import { dbtPython, describeWithTools } from "../../harness/tools.ts";

const fixtures = fileURLToPath(new URL("../../fixtures", import.meta.url));

describeWithTools(["dbt"], "parity with an installed dbt", () => {
  let directory: string;

  beforeAll(() => {
    directory = mkdtempSync(join(tmpdir(), "plumbline-parity-"));
    for (const name of ["parity", "parity-adapters"]) {
      cpSync(join(fixtures, name), join(directory, name), { recursive: true });
    }
    symlinkSync(join(directory, "parity/toolkit"), join(directory, "parity/project/vendor/toolkit"), "junction");
  });
  afterAll(() => rmSync(directory, { recursive: true, force: true }));

  async function compareWithDbt(project: string, target: string, secondRun: boolean) {
    const projectUnderTest = { root: join(directory, project), python: dbtPython, target };
    const referenceDirectory = join(directory, "references", target);
    await captureReference(projectUnderTest, referenceDirectory, secondRun);
    const reference = readReference(referenceDirectory);
    const queries = reference.selectors.map(({ query }) => query);
    return compareWithReference(reference, collectPlumblineOutput(projectUnderTest, queries));
  }

  describe("on a project that uses most of dbt", () => {
    let comparison: Comparison;
    let filesBefore: unknown[];
    const listFiles = () => readdirSync(join(directory, "parity"), { recursive: true }).sort();
    const listModelsWithOutcome = (outcome: string) =>
      comparison.sql
        .filter(({ outcomes }) => outcomes.includes(outcome))
        .map(({ label }) => label.replace("model.harbour.", ""))
        .sort();

    beforeAll(async () => {
      filesBefore = listFiles();
      comparison = await compareWithDbt("parity/project", "dev", true);
    });

    test.each(["nodes", "sql", "selectors"] as const)("the %s are the same", (section) => {
      expect(listDifferences(comparison[section])).toEqual([]);
      expect(comparison[section].length).toBeGreaterThan(80);
    });

    test("skips only the warehouse-dependent, nondeterministic and failing models", () => {
      expect(listModelsWithOutcome("needs warehouse")).toEqual(["asks_columns", "asks_run_query", "asks_statement"]);
      expect(listModelsWithOutcome("changes each run")).toEqual(["changes_every_day", "changes_every_run"]);
      expect(listModelsWithOutcome("dbt fails")).toEqual(["hides_a_ref", "raises"]);
    });

    test("writes no files to the project directory", () => {
      expect(listFiles()).toEqual(filesBefore);
    });
  });

  const ADAPTERS = "duckdb trino athena snowflake postgres bigquery redshift clickhouse hive sqlserver".split(" ");

  test.each(ADAPTERS)("with the %s adapter", async (target) => {
    const comparison = await compareWithDbt("parity-adapters", target, false);
    expect(listDifferences(Object.values(comparison).flat())).toEqual([]);
    expect(comparison.sql.map(({ outcomes }) => outcomes.join())).toEqual(Array(12).fill("same"));
  });

  test.each(ADAPTERS)("the quotes of the installed %s adapter tokenize as names", (target) => {
    const projectUnderTest = { root: join(directory, "parity-adapters"), python: dbtPython, target };
    const { adapter } = loadProjectSession(projectUnderTest.root, {
      env: getPlumblineEnvironment(projectUnderTest),
      profilesDir: getProfilesDir(projectUnderTest),
      target,
    }).project;
    const sql = `${quoteRelationPart(adapter, "a b")} ${quoteName(adapter, "a b")}`;
    expect([adapter.type, adapter.uncertaintyReason]).toEqual([target, undefined]);
    expect(tokenize(sql, adapter.dialect).map(({ kind }) => kind)).toEqual(["quoted", "quoted"]);
  });
});
