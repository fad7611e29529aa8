import { CORE_SCHEMA, defineScalarTag, load, NOT_RESOLVED } from "js-yaml";
import type { Json, JsonMap, TestSignature, TestUse } from "../../../../../server/src/protocol/documentation.ts";

// Converts test arguments between JSON values and form input text.

export interface TestParameter {
  readonly name: string;
  readonly required: boolean;
  readonly default?: string;
  /** Whether the value is entered as `a, b`, without brackets. */
  readonly isList: boolean;
}

const LIST_NAME = /(^|_)(values|columns|list|set)$/;

/** Finds the signature for `name`, which may omit the package prefix. */
export function findSignature(signatures: readonly TestSignature[], name: string): TestSignature | undefined {
  const stripPackage = (qualifiedName: string): string => qualifiedName.slice(qualifiedName.lastIndexOf(".") + 1);
  return (
    signatures.find((item) => item.name === name) ??
    signatures.find((item) => stripPackage(item.name) === stripPackage(name))
  );
}

/** Returns the parameters of `signature`, followed by any undeclared arguments of `test`. */
export function getParameters(
  signature: TestSignature | undefined,
  test: TestUse,
  onColumn: boolean,
): readonly TestParameter[] {
  const declared = (signature?.parameters ?? []).map((item) => ({ ...item, required: item.default === undefined }));
  if (signature && !onColumn && signature.column !== "none") {
    declared.unshift({ name: "column_name", required: signature.column === "required" });
  }
  const extra = Object.keys(test.arguments)
    .filter((name) => !declared.some((item) => item.name === name))
    .map((name) => ({ name, required: false, default: undefined }));
  return [...declared, ...extra].map((item) => ({
    ...item,
    isList: LIST_NAME.test(item.name) || (item.default?.startsWith("[") ?? false),
  }));
}

export function findMissingArguments(
  signature: TestSignature | undefined,
  test: TestUse,
  onColumn: boolean,
): readonly string[] {
  return getParameters(signature, test, onColumn)
    .filter(({ name, required }) => required && test.arguments[name] === undefined)
    .map(({ name }) => name);
}

/** Parses a plain number, boolean, null, double-quoted string or YAML flow collection. Other text is a string. */
export function parseArgument(inputText: string, isList = false): Json | undefined {
  const text = inputText.trim();
  if (text === "") return undefined;
  if (/^\{[{%]/.test(text)) return text;
  if (text.startsWith("[")) return parseFlowYaml(text) ?? text;
  if (isList) return parseFlowYaml(`[${text}]`) ?? text;
  if (text.startsWith("{")) return parseFlowYaml(text) ?? text;
  if (/^"(?:[^"\\]|\\.)*"$/.test(text)) return parseFlowYaml(text) ?? text;
  if (text === "true" || text === "false") return text === "true";
  if (text === "null") return null;
  return isPlainNumber(text) ? Number(text) : text;
}

/** Excludes numbers with leading zeros, such as `007`, and those above `Number.MAX_SAFE_INTEGER` in magnitude. */
function isPlainNumber(text: string): boolean {
  return /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text) && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER;
}

const SCHEMA = CORE_SCHEMA.withTags(
  ["int", "float"].map((name) =>
    defineScalarTag(`tag:yaml.org,2002:${name}`, {
      implicit: true,
      resolve: (text) => (isPlainNumber(text) ? Number(text) : NOT_RESOLVED),
      identify: () => false,
    }),
  ),
);

function parseFlowYaml(text: string): Json | undefined {
  try {
    return load(text, { schema: SCHEMA }) as Json;
  } catch {
    return undefined;
  }
}

export function formatArgument(value: Json | undefined, isList = false): string {
  if (value === undefined) return "";
  if (typeof value === "string") {
    return !value.includes("\n") && (isList || parseArgument(value) === value) ? value : JSON.stringify(value);
  }
  const text = formatFlow(value);
  return isList && /^\[[^[\]{]/.test(text) ? text.slice(1, -1) : text;
}

function formatFlow(value: Json | undefined): string {
  if (Array.isArray(value)) return `[${value.map(formatFlow).join(", ")}]`;
  if (value && typeof value === "object") {
    const pairs = Object.entries(value).map(([key, item]) => `${formatFlow(key)}: ${formatFlow(item)}`);
    return `{${pairs.join(", ")}}`;
  }
  const isPlain = typeof value === "string" && /^\p{L}[\p{L}\p{N}_.-]*$/u.test(value) && parseFlowYaml(value) === value;
  return isPlain ? value : JSON.stringify(value ?? null);
}

/** Returns a copy of `map` with `key` set to `value`, or removed if `value` is undefined. */
export function copyWithKey<Target extends JsonMap>(map: Target, key: string, value: Json | undefined): Target {
  const entries = Object.entries({ ...map, [key]: value });
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined)) as Target;
}

export function parseNames(text: string): readonly string[] {
  return text
    .split(/[,、，]/)
    .map((name) => name.trim())
    .filter(Boolean);
}
