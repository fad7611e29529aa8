import * as fc from "fast-check";
import { expect, test } from "vitest";
import { describeWithTools } from "../../harness/tools.ts";
import { runProgram } from "../../support/cli.ts";
import { createTempDirectory, writeFiles } from "../../support/temp.ts";
import { schemaFile } from "../../unit/yaml/generated-yaml.ts";

describeWithTools(["dbt"], "PyYAML as the reference parser", () => {
  test("parsing and editing generated files matches PyYAML, with every other line unchanged", async () => {
    const directory = createTempDirectory();
    const texts = await fc.sample(schemaFile, { seed: 5, numRuns: 150 });
    writeFiles(
      directory,
      texts.map((text, index) => [`${index}.yml`, text]),
    );
    const { stdout } = await runProgram(process.execPath, ["scripts/yaml-sweep.ts", directory], process.cwd());
    expect(stdout).toMatch(/^\{"misread": 0, "wrong": 0, "rejected": 0, "files": 150, "edits": \d{4},/);
  });
});
