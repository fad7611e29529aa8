import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";

const PROJECT_DIRECTORY = "server/src/project/";
const IMPORT_PATTERN =
  /^(?:import|export) (type )?([^";]*?)(?:from )?"(\.[^"]+)"|(?:const (\{[^{}]*\}) = await )?import\(\s*"(\.[^"]+)"/gm;

interface Import {
  readonly file: string;
  readonly target: string;
  /** `*` if the import does not list its names. */
  readonly names: readonly string[];
  readonly isTypeOnly: boolean;
}

function parseImports(file: string, text: string): Import[] {
  return [...text.matchAll(IMPORT_PATTERN)].map(([, type, clause, specifier, bindings, dynamicSpecifier]) => ({
    file,
    target: posix.join(posix.dirname(file), specifier ?? dynamicSpecifier),
    names: /\{([^}]*)\}/.exec(clause ?? bindings ?? "")?.[1].match(/(?<=(?:^|,)\s*(?:type )?)(?!type )\w+/g) ?? ["*"],
    isTypeOnly: type !== undefined,
  }));
}

/** Returns the files of the largest strongly connected component, or none if `edges` has no cycle. */
function findLargestCycle(edges: readonly Pick<Import, "file" | "target">[]): string[] {
  const edgesByFile = Map.groupBy(edges, ({ file }) => file);
  const findReachable = (start: string) => {
    const reachable = new Set(edgesByFile.get(start).map(({ target }) => target));
    for (const file of reachable) for (const { target } of edgesByFile.get(file) ?? []) reachable.add(target);
    return reachable;
  };
  const reachableByFile = new Map([...edgesByFile.keys()].map((file) => [file, findReachable(file)]));
  return [...reachableByFile]
    .map(([file, reachable]) => [...reachable].filter((other) => reachableByFile.get(other)?.has(file)).sort())
    .reduce((largest, cycle) => (cycle.length > largest.length ? cycle : largest), []);
}

/** Reads the table under "Public interface" in docs/engine.md, as `module name` strings. */
function readPublicNames(): string[] {
  const section = readFileSync("docs/engine.md", "utf8").split("## Public interface")[1].split("\n## ")[0];
  return [...section.matchAll(/^\| `(.+?)` \|(.*?)\|/gm)].flatMap(([, module, names]) =>
    names.match(/\w+/g).map((name) => `${module} ${name}`),
  );
}

const projectImports = readdirSync("server/src", { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".ts"))
  .map((file) => `server/src/${file.replaceAll("\\", "/")}`)
  .flatMap((file) => parseImports(file, readFileSync(file, "utf8")))
  .filter(({ target }) => target.startsWith(PROJECT_DIRECTORY));
const internalImports = projectImports.filter(({ file }) => file.startsWith(PROJECT_DIRECTORY));
const getModule = (file: string) => file.slice(PROJECT_DIRECTORY.length);

test.each([
  ['import {\n  type A,\n  b as c,\n} from "./x.ts";', ["A", "b"]],
  ['export { a } from "./x.ts";', ["a"]],
  ['  const { a, b: c } = await import("./x.ts");', ["a", "b"]],
  ['import * as x from "./x.ts";', ["*"]],
  ['  (await import("./x.ts")).a();', ["*"]],
])("parseImports reads the names of %j", (text, names) => {
  expect(parseImports("d/f.ts", text)).toMatchObject([{ target: "d/x.ts", names }]);
});

test("findLargestCycle excludes files that only lead into or out of a cycle", () => {
  const edges = ["ab", "bc", "cd", "db", "de", "ef", "fe"].map(([file, target]) => ({ file, target }));
  expect(findLargestCycle(edges)).toEqual(["b", "c", "d"]);
});

test("project/ has no import cycle at run time", () => {
  expect(findLargestCycle(internalImports.filter(({ isTypeOnly }) => !isTypeOnly))).toEqual([]);
});

test("the largest import cycle in project/ has at most 6 files, type imports included", () => {
  const cycle = findLargestCycle(internalImports);
  expect(cycle.length, cycle.join("\n")).toBeLessThanOrEqual(6);
});

test("no module in a subdirectory of project/ imports the engine", () => {
  const importers = internalImports.filter(({ target }) => getModule(target) === "engine.ts");
  expect(importers.length).toBeGreaterThan(0);
  expect(importers.map(({ file }) => getModule(file)).filter((module) => module.includes("/"))).toEqual([]);
});

test("other layers import exactly api.ts and the names that docs/engine.md lists", () => {
  const importedNames = projectImports
    .filter(({ file, target }) => !file.startsWith(PROJECT_DIRECTORY) && getModule(target) !== "api.ts")
    .flatMap(({ target, names }) => names.map((name) => `${getModule(target)} ${name}`));
  expect([...new Set(importedNames)].sort()).toEqual(readPublicNames().sort());
});
