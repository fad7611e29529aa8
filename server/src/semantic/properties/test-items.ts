import { createHash } from "node:crypto";
import { TEST_CONFIG_KEYS } from "../../project/nodes/test-spec.ts";
import type { TestUse } from "../../protocol/documentation.ts";
import { createMutableMap, isMutableMap, type MutableYamlMap, type MutableYamlValue } from "../../yaml/edit/index.ts";
import { getYamlList, isMap, isSameYamlValue, type YamlMap, type YamlValue } from "../../yaml/index.ts";
import { getOrCreateMap, removeIfEmpty, setValue } from "./draft-keys.ts";

export const TEST_KEYS = ["data_tests", "tests"] as const;
export type TestsKey = (typeof TEST_KEYS)[number];

const RESERVED_KEYS = new Set(["test_name", "name", "description", "config", "arguments"]);
const BODY_ORDER = ["test_name", "name", "description", "column_name", "arguments"];

/** Returns the key, `data_tests` or `tests`, that `mapping` uses for its tests, if any. */
export function findTestsKey(mapping: YamlMap): TestsKey | undefined {
  const present = TEST_KEYS.filter((key) => Object.hasOwn(mapping, key));
  return present.find((key) => getYamlList(mapping, key).length > 0) ?? present[0];
}

/** An item is `unique`, `{unique: {...}}` or `{test_name: unique, ...}`. */
function parseTestItem(item: YamlValue): { name: string; body: YamlMap } | undefined {
  if (typeof item === "string") return { name: item, body: {} };
  if (!isMap(item)) return undefined;
  if (typeof item.test_name === "string") return { name: item.test_name, body: item };
  const [name, ...others] = Object.keys(item);
  if (name === undefined || others.length > 0) return undefined;
  const body = item[name];
  return { name, body: isMap(body) ? body : {} };
}

function isArgument(key: string): boolean {
  return !RESERVED_KEYS.has(key) && !TEST_CONFIG_KEYS.has(key);
}

/**
 * Returns the flat and the nested argument names of `item`. Omits a flat `column_name`, which is flat in both syntaxes.
 */
export function getArgumentNames(item: YamlValue): { flat: string[]; nested: string[] } {
  const body = parseTestItem(item)?.body ?? {};
  return {
    flat: Object.keys(body).filter((key) => isArgument(key) && key !== "column_name"),
    nested: isMap(body.arguments) ? Object.keys(body.arguments) : [],
  };
}

/** Undefined for an item that dbt would reject. */
export function readTest(item: YamlValue): TestUse | undefined {
  const parts = parseTestItem(item);
  if (!parts) return undefined;
  const { name, body } = parts;
  const collectValues = (isGroupKey: (key: string) => boolean, nested: YamlValue | undefined): YamlMap => ({
    ...Object.fromEntries(Object.entries(body).filter(([key]) => isGroupKey(key))),
    ...(isMap(nested) ? nested : {}),
  });
  return {
    name,
    arguments: collectValues(isArgument, body.arguments),
    config: collectValues((key) => TEST_CONFIG_KEYS.has(key), body.config),
  };
}

export function isSameTest(item: YamlValue, { name, arguments: testArguments, config }: TestUse): boolean {
  const test = readTest(item);
  return test?.name === name && isSameYamlValue(test.arguments, testArguments) && isSameYamlValue(test.config, config);
}

/** Returns a content-based key for each of `items`, independent of its index. */
export function computeTestKeys(items: readonly YamlValue[]): string[] {
  const counts = new Map<string, number>();
  return items.map((item) => {
    const name =
      typeof item === "string" ? item : createHash("sha256").update(JSON.stringify(item)).digest("hex").slice(0, 16);
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return `${name}#${counts.get(name)}`;
  });
}

/** Serializes `test` as a YAML item, preserving the syntax, name and description of the `old` item. */
export function writeTest(test: TestUse, old: MutableYamlValue | undefined, nestsArguments: boolean): MutableYamlValue {
  const oldBody = old === undefined ? undefined : parseTestItem(old)?.body;
  const body = isMutableMap(old) && oldBody ? (oldBody as MutableYamlMap) : createMutableMap();
  const { flat, nested } = getArgumentNames(old ?? null);
  const nests = nested.length > 0 || (nestsArguments && flat.length === 0);
  writeGroup(body, "arguments", test.arguments, isArgument, (key) => nests && key !== "column_name");
  writeGroup(
    body,
    "config",
    test.config,
    (key) => TEST_CONFIG_KEYS.has(key),
    () => true,
  );
  if (body === old) return Object.assign(body, { test_name: test.name });
  if (Object.keys(body).length === 0) return test.name;
  return Object.assign(isMutableMap(old) && Object.hasOwn(old, test.name) ? old : createMutableMap(), {
    [test.name]: body,
  });
}

/** Existing keys keep their location: directly in `body`, or nested under `group`. */
function writeGroup(
  body: MutableYamlMap,
  group: string,
  values: YamlMap,
  isFlatKey: (key: string) => boolean,
  shouldNestNewKey: (key: string) => boolean,
): void {
  const nested = getOrCreateMap(body, group, BODY_ORDER);
  const hasValue = (key: string): boolean => Object.hasOwn(values, key) && values[key] !== undefined;
  for (const key of Object.keys(body)) if (isFlatKey(key) && !hasValue(key)) delete body[key];
  for (const key of Object.keys(nested)) if (!hasValue(key)) delete nested[key];
  for (const [key, value] of Object.entries(values)) {
    if (value === undefined) continue;
    const isFlat =
      !Object.hasOwn(nested, key) && ((isFlatKey(key) && Object.hasOwn(body, key)) || !shouldNestNewKey(key));
    const mapping = isFlat ? body : nested;
    // `value` was serialized as JSON, which cannot represent `.inf`.
    if (JSON.stringify(mapping[key]) !== JSON.stringify(value))
      setValue(mapping, key, value, isFlat ? BODY_ORDER : undefined);
  }
  removeIfEmpty(body, group);
}
