import { getYamlString, getYamlValue, type YamlPath, type YamlValue } from "../../yaml/index.ts";

/** Formats `path` for pattern matching, with `#` for each index: `models/#/columns/#/name`. */
export function toPathPattern(path: YamlPath): string {
  return path.map((step) => (typeof step === "number" ? "#" : step)).join("/");
}

/** Returns the path of the model, version, seed, snapshot or source table that encloses `path`. */
export function getEnclosingEntryPath(path: YamlPath): YamlPath {
  return path.slice(0, /^(sources\/#\/tables|models\/#\/versions)\/#/.test(toPathPattern(path)) ? 4 : 2);
}

/** A YAML path, split relative to the generic test that encloses it. */
export interface YamlTestContext {
  /** The path of the test's list item. */
  readonly item: YamlPath;
  /** The path of the mapping that contains its arguments and config. */
  readonly body: YamlPath;
  /** The test's name in YAML, including any package prefix. */
  readonly name: string;
  /** The remaining path below `body`. Undefined at the list item itself. */
  readonly rest: YamlPath | undefined;
}

export function findEnclosingTest(document: YamlValue, path: YamlPath): YamlTestContext | undefined {
  const testsIndex = path.findIndex(
    (step, index) => index > 0 && (step === "data_tests" || step === "tests") && typeof path[index + 1] === "number",
  );
  if (testsIndex < 0 || path.slice(0, testsIndex).includes("meta")) return undefined;
  const item = path.slice(0, testsIndex + 2);
  const flatName = getYamlString(document, ...item, "test_name");
  if (flatName !== undefined) return { item, body: item, name: flatName, rest: path.slice(item.length) };
  if (path.length === item.length)
    return { item, body: item, name: getYamlString(document, ...item) ?? "", rest: undefined };
  const body = path.slice(0, item.length + 1);
  return { item, body, name: String(body.at(-1)), rest: path.slice(body.length) };
}

/** Returns the name of the test argument that contains the path, whether or not it is nested under `arguments`. */
export function getArgumentName({ rest = [] }: YamlTestContext): string | undefined {
  const [name, ...nestedPath] = rest[0] === "arguments" ? rest.slice(1) : rest;
  return typeof name === "string" && nestedPath.every((step) => typeof step === "number") ? name : undefined;
}

/** If `path` is a test's `field` or a foreign key's `to_columns` item, returns the call in the sibling `to` key. */
export function findReferencedTableCall(document: YamlValue, path: YamlPath): string | undefined {
  const pattern = toPathPattern(path);
  const parentPath = pattern.endsWith("/to_columns/#")
    ? path.slice(0, -2)
    : pattern.endsWith("/field") && path.slice(0, -1);
  const call = parentPath && getYamlValue(document, [...parentPath, "to"]);
  return typeof call === "string" ? call : undefined;
}
