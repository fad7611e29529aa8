// Compares Plumbline's Jinja with Jinja2 on every .sql file. Usage: node scripts/jinja-sweep.ts DIRECTORY...
// Each file is parsed, then rendered with dbt's parse-time undefined values and no project context.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createModules, parseTemplate, renderTemplate, scanBlocks, TemplateError } from "../server/src/jinja/index.ts";
import { dbtPython } from "./tools.ts";

const MODES = ["parse", "lenient"] as const;
const modules = createModules(() => new Date());

function runPlumbline(source: string, mode: (typeof MODES)[number]): string | null {
  const template = parseTemplate(source);
  if (mode === "parse") return template.errors.length === 0 ? "parses" : null;
  try {
    return renderTemplate(template, { lenient: true, resolve: (name) => (name === "modules" ? modules : undefined) })
      .text;
  } catch (error) {
    if (error instanceof TemplateError) return null;
    throw error;
  }
}

/** Extracts snapshot bodies from their tags, as dbt does before it passes them to Jinja2. */
function readTemplate(file: string): string {
  const source = readFileSync(file, "utf8");
  const snapshots = scanBlocks(source).blocks.filter(({ tag }) => tag === "snapshot");
  return snapshots.length === 0 ? source : snapshots.map(({ body }) => source.slice(body.start, body.end)).join("");
}

const cases = process.argv
  .slice(2)
  .flatMap((directory) => readdirSync(directory, { recursive: true, withFileTypes: true }))
  .filter((entry) => entry.isFile() && entry.name.endsWith(".sql"))
  .map((entry) => join(entry.parentPath, entry.name))
  .flatMap((file) => MODES.map((mode) => ({ file, mode, source: readTemplate(file) })));

const expectedResults: (string | null)[] = JSON.parse(
  execFileSync(dbtPython, ["test/real/jinja/oracle.py"], {
    input: JSON.stringify({ macros: "", data: "{}", cases }),
    encoding: "utf8",
    maxBuffer: 1 << 30,
  }),
);

for (const mode of MODES) {
  const results = cases
    .map((testCase, index) => ({ ...testCase, expected: expectedResults[index] }))
    .filter((testCase) => testCase.mode === mode);
  const different = results.filter(({ source, expected }) => runPlumbline(source, mode) !== expected);
  const rejected = results.filter(({ expected }) => expected === null);
  for (const { file } of different) console.log(`differs (${mode}): ${file}`);
  console.log(`${mode}: ${results.length} files, ${rejected.length} rejected by Jinja2, ${different.length} different`);
  if (different.length > 0) process.exitCode = 1;
}
