import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { parseTemplate, renderNative, repr, scanBlocks, TemplateError } from "../../../server/src/jinja/index.ts";
import { dbtPython, describeWithTools } from "../../harness/tools.ts";
import { DATA, expressionTemplates, formatTemplates, statementTemplates } from "../../unit/jinja/generate.ts";
import { createRenderOptions, renderSource } from "../../unit/jinja/host.ts";

interface TemplateCase {
  group: string;
  source: string;
  mode: string;
  /** Set for handwritten cases, so that a typo that fails in both engines does not count as agreement. */
  fails?: boolean;
}

const readFixture = (name: string) => readFileSync(join(import.meta.dirname, name), "utf8");
const macros = readFixture("macros.sql");
const seed = Number(process.env.JINJA_SEED ?? 1);
const scale = Number(process.env.JINJA_SCALE ?? 1);

const handwrittenCases: TemplateCase[] = readFixture("templates.txt")
  .split("\n## ")
  .slice(1)
  .flatMap((section) => {
    const [group, ...lines] = section.trimEnd().split("\n");
    return lines.map((line) => ({
      group,
      source: line.replace(/^!/, "").replaceAll("↵", "\n").replaceAll("␍", "\r"),
      mode: group,
      fails: line.startsWith("!"),
    }));
  });

async function generateCases(
  group: string,
  mode: string,
  templates: fc.Arbitrary<string>,
  count: number,
): Promise<TemplateCase[]> {
  return (await fc.sample(templates, { seed, numRuns: count * scale })).map((source) => ({ group, source, mode }));
}

// Jinja2 detects `break` outside a loop only at compile time, not when parsing.
const seedTemplates = handwrittenCases
  .map(({ source }) => source.slice(0, 400))
  .filter((source) => !source.includes("break"));
const mutatedTemplates = fc
  .tuple(fc.constantFrom(...seedTemplates), fc.nat(), fc.nat(3))
  .map(([source, offset, length]) => [...source].toSpliced(offset % source.length, length).join(""));

const cases = [
  ...handwrittenCases,
  ...(await generateCases("generated expressions", "text", expressionTemplates, 2000)),
  ...(await generateCases("generated expressions, lenient", "lenient", expressionTemplates, 300)),
  ...(await generateCases("generated statements", "text", statementTemplates, 300)),
  ...(await generateCases("generated formats", "text", formatTemplates, 600)),
  ...(await generateCases("mutated templates", "parse", mutatedTemplates, 800)),
];

function evaluateCase({ source, mode }: TemplateCase): string | null {
  const host = { macros, data: DATA, lenient: mode === "lenient" };
  try {
    if (mode === "parse") return parseTemplate(source).errors.length === 0 ? "parses" : null;
    return mode === "native"
      ? repr(renderNative(parseTemplate(source), createRenderOptions(host)))
      : renderSource(source, host);
  } catch (error) {
    if (error instanceof TemplateError) return null;
    throw error;
  }
}

function runPython(args: string[], input = ""): string {
  return execFileSync(dbtPython, args, { input, encoding: "utf8", maxBuffer: 1 << 28 });
}

describeWithTools(["dbt"], "parity with Jinja2 as configured by dbt", () => {
  let expectedResults: (string | null)[];
  beforeAll(() => {
    const request = JSON.stringify({ macros, data: DATA, cases });
    expectedResults = JSON.parse(runPython([join(import.meta.dirname, "oracle.py")], request));
  });

  test.each([...new Set(cases.map(({ group }) => group))])("%s", (group) => {
    const results = cases.flatMap((testCase, index) =>
      testCase.group === group
        ? [{ ...testCase, actual: evaluateCase(testCase), expected: expectedResults[index] }]
        : [],
    );
    const mismatches = results.filter(
      ({ actual, expected, fails }) => actual !== expected || fails === (expected !== null),
    );
    expect(mismatches.map(({ source, actual, expected }) => ({ source, actual, expected }))).toEqual([]);
    expect(results.filter(({ expected }) => expected !== null).length).toBeGreaterThan(results.length / 4);
  });

  test("parses dbt's built-in macro files, and scanBlocks agrees with the parser", () => {
    const library = join(
      runPython(["-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]).trim(),
      "dbt/include",
    );
    const files = readdirSync(library, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".sql"));
    expect(files.length).toBeGreaterThan(100);
    for (const file of files) {
      const source = readFileSync(join(library, file), "utf8");
      const { body, errors } = parseTemplate(source);
      expect(errors, file).toEqual([]);
      const definitions = body.filter((node) => node.kind === "definition");
      expect(scanBlocks(source).blocks, file).toMatchObject(
        definitions.map(({ tag, name, start, end }) => ({ tag, name, start, end })),
      );
    }
  });
});
