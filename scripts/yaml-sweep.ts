// Applies each kind of edit to every YAML file under a directory, and verifies the parse and the edits with PyYAML.
// Usage: node scripts/yaml-sweep.ts DIRECTORY [SEED]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isYamlFile } from "../server/src/base/paths.ts";
import { editYaml, type YamlOperation } from "../server/src/yaml/edit/index.ts";
import { getYamlValue, isList, isMap, loadYaml, type YamlPath, type YamlValue } from "../server/src/yaml/index.ts";
import { dbtPython } from "./tools.ts";

const DESCRIPTIONS = [
  "The order's total.",
  '{{ doc("total") }}',
  "Two lines:\n\n# and a heading\n",
  "no",
  "2024-01-01",
  "注文の合計: #1 🧾",
  " padded ",
  "A long sentence that goes on. ".repeat(8).trim(),
];
const TYPES = ["bigint", "decimal(38, 0)", "struct<a: int, b: array<string>>"];
const TESTS: YamlValue[] = ["not_null", { accepted_values: { arguments: { values: ["a", "on", 1] } } }];

const [directory, seedText = "1"] = process.argv.slice(2);
if (!directory) throw new Error("Usage: node scripts/yaml-sweep.ts DIRECTORY [SEED]");
let seed = Number(seedText);

function pickRandom<Item>(items: readonly Item[]): Item | undefined {
  seed = (seed * 48271) % 2147483647;
  return items[seed % items.length];
}

function listMappingPaths(value: YamlValue | undefined, path: YamlPath = []): YamlPath[] {
  if (isList(value)) return value.flatMap((item, index) => listMappingPaths(item, [...path, index]));
  if (!isMap(value)) return [];
  return [path, ...Object.keys(value).flatMap((key) => listMappingPaths(value[key], [...path, key]))];
}

/** Generates one operation of each kind. In a file without columns, any mapping is used as a column. */
function generateOperations(root: YamlValue): Record<string, YamlOperation | undefined> {
  const allPaths = listMappingPaths(root);
  const declaredColumns = allPaths.filter((path) => path.at(-2) === "columns");
  const columns = declaredColumns.length > 0 ? declaredColumns : allPaths;
  const entries = [...columns, ...allPaths.filter((path) => path.length === 2 || path.at(-2) === "tables")];
  const pickKeyPath = (paths: YamlPath[], key: string, shouldExist = true): YamlPath | undefined =>
    pickRandom(
      paths.map((path) => [...path, key]).filter((path) => (getYamlValue(root, path) !== undefined) === shouldExist),
    );
  const pickItemPath = (path: YamlPath | undefined): YamlPath | undefined => {
    const list = path && getYamlValue(root, path);
    return path && isList(list) && list.length > 0 ? [...path, pickRandom([...list.keys()]) ?? 0] : undefined;
  };
  const pickTestList = (): YamlPath | undefined => pickKeyPath(entries, "data_tests") ?? pickKeyPath(entries, "tests");
  const createSetOperation = (path: YamlPath | undefined, values: YamlValue[]): YamlOperation | undefined =>
    path && { kind: "set", path, value: pickRandom(values) ?? null };
  const createAddOperation = (path: YamlPath | undefined, values: YamlValue[]): YamlOperation | undefined =>
    path && isList(getYamlValue(root, path) ?? [])
      ? { kind: "add", path, value: pickRandom(values) ?? null }
      : undefined;
  const createRemoveOperation = (path: YamlPath | undefined): YamlOperation | undefined =>
    path && { kind: "remove", path };
  const column = { name: "added", description: pickRandom(DESCRIPTIONS), data_type: pickRandom(TYPES) };
  return {
    "set description": createSetOperation(pickKeyPath(entries, "description"), DESCRIPTIONS),
    "add description": createSetOperation(pickKeyPath(entries, "description", false), DESCRIPTIONS),
    "remove description": createRemoveOperation(pickKeyPath(entries, "description")),
    "set type": createSetOperation(pickKeyPath(columns, "data_type"), TYPES),
    "add type": createSetOperation(pickKeyPath(columns, "data_type", false), TYPES),
    "remove type": createRemoveOperation(pickKeyPath(columns, "data_type")),
    "set column": createSetOperation(pickKeyPath(declaredColumns, "name"), ["renamed", "Order Id"]),
    "add column": createAddOperation(pickKeyPath(allPaths, "columns") ?? pickKeyPath(entries, "columns", false), [
      column,
    ]),
    "remove column": createRemoveOperation(pickRandom(declaredColumns)),
    "set test": createSetOperation(pickItemPath(pickTestList()), TESTS),
    "add test": createAddOperation(pickTestList() ?? pickKeyPath(columns, "data_tests", false), TESTS),
    "remove test": createRemoveOperation(pickItemPath(pickTestList())),
  };
}

async function sweepDirectory(root: string): Promise<void> {
  const verifier = spawn(dbtPython, [join(import.meta.dirname, "yaml-sweep.py")], {
    stdio: ["pipe", "inherit", "inherit"],
  });
  const files = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && isYamlFile(entry.name))
    .map((entry) => join(entry.parentPath, entry.name));
  const seen = new Set<string>();
  for (const file of files.sort()) {
    const text = new TextDecoder().decode(readFileSync(file));
    if (seen.has(text)) continue;
    seen.add(text);
    const { value, errors } = loadYaml(text);
    const trials = Object.entries(errors.length === 0 && isMap(value) ? generateOperations(value) : {}).flatMap(
      ([kind, operation]) => (operation ? [{ kind, operation, ...editYaml(text, [operation]), text: undefined }] : []),
    );
    if (!verifier.stdin.write(`${JSON.stringify({ file, text, value, errors, trials })}\n`))
      await once(verifier.stdin, "drain");
  }
  verifier.stdin.end();
  [process.exitCode] = await once(verifier, "exit");
}

void sweepDirectory(directory);
