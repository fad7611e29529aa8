import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { getProgramPath } from "../../../scripts/tools.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { runProgram } from "../../support/cli.ts";
import { createTempDirectory, writeFiles } from "../../support/temp.ts";

/** Creates a directory with `files` and a copy of this repository's `configFile`. */
function createCheckout(configFile: string, files: Record<string, string>): string {
  const directory = createTempDirectory();
  writeFiles(directory, Object.entries({ ...files, [configFile]: readFileSync(configFile, "utf8") }));
  return directory;
}

test("knip fails on an unused file, export and dependency", async () => {
  const directory = createCheckout("knip.json", {
    "package.json": JSON.stringify({ name: "sample", type: "module", dependencies: { "unused-library": "1" } }),
    "server/src/cli/launcher.ts": 'import { used } from "./library.ts";\nconsole.log(used);',
    "server/src/cli/library.ts": "export const used = 1;\nexport const unusedExport = 2;",
    "server/src/unused-file.ts": "console.log(1);",
  });
  const { status, stdout } = await runProgram(resolve("node_modules/.bin/knip"), [], directory);
  expect(status).toBe(1);
  for (const name of ["unused-file.ts", "unusedExport", "unused-library"]) expect(stdout).toContain(name);
});

describeWithTools(["dbt"], "ruff", () => {
  test("fails on an error in a test, and on server syntax that Python 3.10 lacks", async () => {
    const directory = createCheckout("ruff.toml", {
      "test/real/sample.py": "print(undefined_name)\n",
      "server/src/sample.py": "type Rows = list[int]\n",
    });
    const args = ["check", "--no-cache", "--output-format=concise"];
    const { status, stdout } = await runProgram(getProgramPath("dbt", "ruff"), args, directory);
    expect(status).toBe(1);
    expect(stdout).toMatch(/test\/real\/sample\.py.*F821/);
    expect(stdout).toMatch(/server\/src\/sample\.py.*Python 3\.10/);
  });
});

test.each(["start", "test"])("`npm run %s` stops on a Node older than 26", async (script) => {
  const stubVersion = `Object.defineProperty(process.versions, "node", { value: "24.0.0" })`;
  const nodeOptions = `--node-options=--import=data:text/javascript,${encodeURIComponent(stubVersion)}`;
  // The copy has no other scripts, so a faulty check cannot start the real one.
  const directory = createCheckout("package.json", {
    "scripts/check-node-version.mjs": readFileSync("scripts/check-node-version.mjs", "utf8"),
  });
  const { status, stderr } = await runProgram("npm", ["run", script, nodeOptions], directory);
  expect(status).toBe(1);
  expect(stderr).toContain("Plumbline requires Node 26 or later");
  expect(stderr).not.toContain("with-dependencies");
});
