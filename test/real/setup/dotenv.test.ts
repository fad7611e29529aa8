import { execaSync } from "execa";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readVariables } from "../../../server/src/dbt/variables.ts";
import { diskFileSystem } from "../../../server/src/project/disk.ts";
import { dbtPython, describeWithTools } from "../../harness/tools.ts";
import { createTempDirectory, writeFiles } from "../../support/temp.ts";

/** Calls `load_dotenv` in each directory as dbt does, and prints the resulting environments. */
const ORACLE = `
import json, os, sys
from dotenv import find_dotenv, load_dotenv
request = json.load(sys.stdin)
results = []
for directory in request["directories"]:
    os.environ.clear()
    os.environ.update(request["env"])
    os.chdir(directory)
    load_dotenv(find_dotenv(usecwd=True), override=False)
    results.append(dict(os.environ))
print(json.dumps(results))
`;
const ENV = { REAL: "from the shell", EMPTY: "" };

function compareWithPythonDotenv(cases: readonly Record<string, string>[]): Record<string, string>[] {
  const base = createTempDirectory();
  const directories = cases.map((files, index) => {
    writeFiles(`${base}/${index}`, Object.entries({ "repo/shop/dbt_project.yml": "", ...files }));
    return `${base}/${index}/repo/shop`;
  });
  const input = JSON.stringify({ directories, env: ENV });
  const expected = JSON.parse(execaSync(dbtPython, ["-c", ORACLE], { input }).stdout);
  for (const [index, root] of directories.entries()) {
    const actual = readVariables(root, { fileSystem: diskFileSystem, trusted: true, env: ENV, workspaceFolder: root });
    expect(actual, JSON.stringify(cases[index])).toEqual(expected[index]);
  }
  return expected;
}

async function generateFiles(count: number): Promise<string[]> {
  const name = fc.constantFrom("A", "B", "a", "REAL", "EMPTY", "a.b-c", "'A'", "'x y'", "名前", "export", "");
  const fragment = fc.constantFrom(
    ...["abc", "é😀", " ", "\t", "\u00a0", "\u0085", "\u001c", "\u2028", "\ufeff", "#", " #", "=", "`", "$A", "$&"],
    ...["'", '"', "\\", "\\\\", "\\n", "\\t", "\\a", "\\'", '\\"', "\\x41", "\n", "\r\n", "\r", "${", "}", ":", ":-"],
    ...["A", "B", "REAL", "EMPTY:-x", "UNSET", "UNSET:-a b", "A:-}", "A:x", ""].map((body) => `$\{${body}}`),
  );
  const statement = fc
    .tuple(
      fc.constantFrom("", "", "", "  ", "export ", "export\t ", "# "),
      name,
      fc.constantFrom("=", "=", "=", " = ", "= ", "", ": "),
      fc.constantFrom("", "'", '"'),
      fc.array(fragment, { maxLength: 5 }),
      fc.constantFrom("\n", "\n", "\r\n", "\r", "\n\n", " # note\n", "# note\n", " x\n", " ", ""),
    )
    .map(([prefix, key, equals, quote, parts, end]) => prefix + key + equals + quote + parts.join("") + quote + end);
  const file = fc.tuple(fc.constantFrom("", "\ufeff"), fc.array(statement, { minLength: 1, maxLength: 6 }));
  return (await fc.sample(file, { seed: 12, numRuns: count })).map(([bom, statements]) => bom + statements.join(""));
}

describeWithTools(["dbt"], ".env, compared with python-dotenv", () => {
  test("a # starts a comment only after whitespace", () => {
    const [variables] = compareWithPythonDotenv([{ "repo/shop/.env": "PW=abc#def\nCHANNEL=#sales\nN=1 # one\n" }]);
    expect(variables).toMatchObject({ PW: "abc#def", CHANNEL: "#sales", N: "1" });
  });

  test("only the nearest file is read", () => {
    const results = compareWithPythonDotenv([
      { ".env": "A=top" },
      { ".env": "A=top\nB=top", "repo/.env": "A=repo" },
      { ".env": "A=top", "repo/shop/.env": "" },
      { "repo/.env": "A=repo", "repo/shop/.env/pyvenv.cfg": "" },
    ]);
    expect(results.map(({ A }) => A)).toEqual(["top", "repo", undefined, "repo"]);
  });

  test("2,000 generated files evaluate to the same variables", async () => {
    const texts = await generateFiles(2000);
    const results = compareWithPythonDotenv(texts.map((text) => ({ "repo/shop/.env": text })));
    const assigningResults = results.filter((variables) => Object.keys(variables).length > Object.keys(ENV).length);
    expect(assigningResults.length).toBeGreaterThan(1000);
  });
});
