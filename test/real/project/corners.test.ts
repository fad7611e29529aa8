import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { compareWithReference, listDifferences } from "../../../scripts/parity/compare.ts";
import { collectPlumblineOutput } from "../../../scripts/parity/plumbline-output.ts";
import { captureReference, readReference } from "../../../scripts/parity/reference.ts";
import { dbtPython, describeWithTools } from "../../harness/tools.ts";

describeWithTools(["dbt"], "dbt edge cases", () => {
  test("matches dbt for Python values, unusual test arguments, the `model` object and CTE insertion", async () => {
    const directory = mkdtempSync(join(tmpdir(), "plumbline-corners-"));
    onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
    const projectUnderTest = { root: join(directory, "project"), python: dbtPython };
    cpSync(fileURLToPath(new URL("../../fixtures/corners", import.meta.url)), projectUnderTest.root, {
      recursive: true,
    });

    await captureReference(projectUnderTest, join(directory, "reference"), false);
    const { nodes, sql } = compareWithReference(
      readReference(join(directory, "reference")),
      collectPlumblineOutput(projectUnderTest, []),
    );

    expect(listDifferences([...nodes, ...sql])).toEqual([]);
    expect(sql.length).toBeGreaterThan(20);
    expect(new Set(sql.flatMap(({ outcomes }) => outcomes))).toEqual(new Set(["same"]));
  });
});
