import { toWordSet } from "../../base/collections.ts";
import { repr } from "../../jinja/index.ts";
import { getOrderedKeys } from "../../yaml/index.ts";
import type { YamlPath } from "../../yaml/values.ts";
import { createMap } from "../../yaml/values.ts";
import { computeMd5 } from "../context/base-context.ts";
import { type Fields, isFields, mergeFields, NO_FIELDS, toFields, toPythonText, toText } from "../fields.ts";

/** A generic test declaration, normalized from any of its YAML forms. */
export interface TestSpec {
  readonly testName: string;
  readonly namespace: string | undefined;
  readonly args: Fields;
  readonly config: Fields;
  readonly customName: string | undefined;
  readonly description: string;
  /** Returns the YAML path from the test's list item to `argument`. */
  getArgumentPath(argument: string): YamlPath;
  /** Returns the deprecations that dbt reports under `require_generic_test_arguments_property`. */
  readonly findDeprecations: () => TestDeprecation[];
}

export interface TestDeprecation {
  readonly event: string;
  readonly message: string;
}

/** The keys that dbt treats as configs even outside `config:`. */
export const TEST_CONFIG_KEYS = toWordSet(`severity tags enabled where limit warn_if error_if fail_calc store_failures
  store_failures_as meta database schema alias`);
const METADATA_KEYS = toWordSet("config name description");
const STRUCTURE_KEYS = toWordSet("arguments column_name test_name");
const TEST_NAME = /^(?:([a-z_]\w*)\.)?([a-z_]\w*)/i;
const MAX_ALIAS_LENGTH = 63;

/** Returns an error message if `rawTest` is invalid. `nestsArguments` is `require_generic_test_arguments_property`. */
export function readTestSpec(
  rawTest: unknown,
  columnName: string | undefined,
  nestsArguments: boolean,
): TestSpec | string {
  const item = typeof rawTest === "string" ? createMap([rawTest], [NO_FIELDS]) : toFields(rawTest);
  const keys = Object.keys(item);
  const isFlat = "test_name" in item;
  if (!isFlat && keys.length !== 1)
    return "A test must have exactly one key, its name. Indent its arguments and config under that key.";
  const fullName = isFlat ? toText(item.test_name) : keys[0];
  const body = isFlat ? item : item[fullName ?? ""];
  if (!isFields(body))
    return `The arguments of the test '${fullName}' must be a mapping. If it has none, remove the colon.`;
  const [, namespace, testName] = TEST_NAME.exec(fullName ?? "") ?? [];
  if (!testName) return `'${fullName}' is not a valid test name.`;

  const nested = nestsArguments ? toFields(body.arguments) : NO_FIELDS;
  const mergedFields = mergeFields(body, columnName === undefined ? NO_FIELDS : { column_name: columnName }, nested);
  if ("model" in mergedFields) return "dbt supplies `model` to a test. Remove this argument.";
  const args: Record<string, unknown> = {};
  const config: Record<string, unknown> = {};
  for (const key in mergedFields) {
    const isStructure =
      METADATA_KEYS.has(key) || (key === "test_name" && isFlat) || (key === "arguments" && nestsArguments);
    if (TEST_CONFIG_KEYS.has(key)) config[key] = mergedFields[key];
    else if (!isStructure) args[key] = mergedFields[key];
  }
  for (const [key, value] of Object.entries(toFields(mergedFields.config))) {
    if (config[key]) return `\`${key}\` is set both inside and outside \`config\`. Remove one.`;
    config[key] = value;
  }
  return {
    testName,
    namespace,
    args,
    config,
    customName: toText(mergedFields.name),
    description: toText(mergedFields.description) ?? "",
    getArgumentPath: (key) => [...(isFlat ? [] : keys), ...(key in nested ? ["arguments"] : []), key],
    findDeprecations: () => findDeprecations(body),
  };
}

function findDeprecations(body: Fields): TestDeprecation[] {
  const keys = Object.keys(body).filter((key) => !METADATA_KEYS.has(key) && !STRUCTURE_KEYS.has(key));
  const deprecations: TestDeprecation[] = [];
  if (keys.some((key) => TEST_CONFIG_KEYS.has(key))) {
    const message = "A test's config outside `config:` is deprecated.";
    deprecations.push({ event: "PropertyMovedToConfigDeprecation", message });
  }
  if (Object.keys(toFields(body.arguments)).length === 0 && keys.some((key) => !TEST_CONFIG_KEYS.has(key))) {
    const message = "A test's arguments outside `arguments:` are deprecated.";
    deprecations.push({ event: "MissingArgumentsPropertyInGenericTestDeprecation", message });
  }
  return deprecations;
}

/** Returns the callable name of a generic test's macro. */
export function getTestMacroName({
  namespace,
  testName,
}: {
  namespace?: string | undefined;
  testName: string;
}): string {
  return `${namespace ? `${namespace}.` : ""}test_${testName}`;
}

/** Returns dbt's name for a test, and a shortened alias if the name exceeds `MAX_ALIAS_LENGTH`. */
export function generateTestName(
  spec: TestSpec,
  targetName: string,
  isSource: boolean,
): { name: string; alias?: string } {
  if (spec.customName !== undefined) return { name: spec.customName };
  const flattenValue = (value: unknown): readonly unknown[] =>
    Array.isArray(value) ? value : isFields(value) ? getOrderedKeys(value).map((key) => value[key]) : [value];
  const parts: string[] = [];
  for (const key of getSortedKeys(spec.args)) {
    for (const part of flattenValue(spec.args[key])) parts.push(toPythonText(part).replace(/\W+/g, "_"));
  }
  const prefix = `${spec.namespace ? `${spec.namespace}_` : ""}${isSource ? "source_" : ""}${spec.testName}_${targetName}`;
  const name = `${prefix}_${parts.join("__")}`;
  return name.length > MAX_ALIAS_LENGTH && [...name].length > MAX_ALIAS_LENGTH
    ? { name, alias: `${[...prefix].slice(0, 30).join("")}_${computeMd5(name)}` }
    : { name };
}

/** Skips the sort for ordered keys, the common case, since it allocates a kilobyte regardless of their count. */
function getSortedKeys(fields: Fields): string[] {
  const keys = Object.keys(fields);
  return keys.every((key, index) => index === 0 || (keys[index - 1] ?? "") < key) ? keys : keys.sort();
}

/** Python's `repr` of the value with its keys sorted and its leaves as strings. */
function toCanonicalRepr(value: unknown): string {
  if (typeof value === "string") return repr(value);
  if (Array.isArray(value)) return `[${value.map(toCanonicalRepr).join(", ")}]`;
  if (!isFields(value)) return repr(toPythonText(value));
  let items = "";
  for (const key of getSortedKeys(value)) items += `${items && ", "}${repr(key)}: ${toCanonicalRepr(value[key])}`;
  return `{${items}}`;
}

/** The last part of a test's `unique_id`. */
export function hashTest(testName: string, { kwargs, name, namespace }: Fields): string {
  // These keys are already sorted.
  return computeMd5(testName + toCanonicalRepr({ kwargs, name, namespace })).slice(-10);
}
