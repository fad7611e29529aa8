import { containsOffset, type Span } from "../../base/span.ts";
import { hasJinja } from "../../jinja/index.ts";
import { isCollection, type ScalarNode, type YamlNode, type YamlPath, type YamlTree } from "../../yaml/index.ts";
import { findEmbeddedOccurrences } from "./jinja-occurrences.ts";
import type { Occurrence, SymbolReference } from "./occurrence.ts";
import {
  findEnclosingTest,
  findReferencedTableCall,
  getArgumentName,
  getEnclosingEntryPath,
  toPathPattern,
} from "./yaml-paths.ts";

const BARE_CALL = /^\s*(ref|source|function|var|doc)\s*\(/;
const ESCAPED_QUOTES: Partial<Record<ScalarNode["style"], RegExp>> = { single: /''/g, double: /\\"/g };
const ENTRY_NAME = /^((models|seeds|snapshots|analyses|functions|data_tests|exposures)|sources\/#\/tables)\/#\/name$/;
const COLUMN_NAME = /^(models|seeds|snapshots|sources\/#\/tables|models\/#\/versions)\/#\/columns\/#\/name$/;
const CONFIG_PATH_PATTERN = /^(models|seeds|snapshots|sources)\/[^+]+$/;

/** Lists the symbol occurrences in `tree`. With `offset`, lists only those in the entry that contains it. */
export function findYamlOccurrences(tree: YamlTree, isProjectFile: boolean, offset?: number): Occurrence[] {
  const occurrences: Occurrence[] = [];
  const visitNode = (node: YamlNode | undefined, path: YamlPath): void => {
    if (node?.kind === "scalar") occurrences.push(...findValueOccurrences(tree, node, path, isProjectFile));
    if (!isCollection(node)) return;
    for (const entry of node.entries) {
      if (offset !== undefined && !containsOffset(entry, offset)) continue;
      const childPath = entry.isMerge ? path : [...path, entry.name];
      if (entry.key?.kind === "scalar")
        occurrences.push(...findKeyOccurrences(tree, entry.key, childPath, isProjectFile, offset));
      visitNode(entry.value, childPath);
    }
  };
  visitNode(tree.root, []);
  return occurrences;
}

function createScalarOccurrences(
  node: ScalarNode,
  symbol: SymbolReference,
  overrides?: Partial<Occurrence>,
): Occurrence[] {
  const enclosingSpan: Span = { start: node.start, end: node.end };
  return node.text ? [{ name: node.text, span: node.content, enclosingSpan, symbol, ...overrides }] : [];
}

/** Parses `node` as `name` or `package.name`. The occurrence's `span` covers only `name`. */
function createMacroOccurrences(node: ScalarNode, isTest: boolean): Occurrence[] {
  const dot = node.text.indexOf(".");
  const symbol: SymbolReference = { kind: "macro", namespace: dot < 0 ? undefined : node.text.slice(0, dot), isTest };
  const span = { start: node.content.start + dot + 1, end: node.content.end };
  return createScalarOccurrences(node, symbol, { name: node.text.slice(dot + 1), span });
}

function findKeyOccurrences(
  tree: YamlTree,
  key: ScalarNode,
  path: YamlPath,
  isProjectFile: boolean,
  offset: number | undefined,
): Occurrence[] {
  const pattern = toPathPattern(path);
  const keyOccurrences = offset === undefined ? [] : createScalarOccurrences(key, { kind: "key", path });
  if (isProjectFile) {
    if (path[0] === "vars" && (path.length === 2 || path.length === 3)) {
      const scope = path.length === 3 ? String(path[1]) : undefined;
      return createScalarOccurrences(key, { kind: "var", scope }, { isDeclaration: true });
    }
    return CONFIG_PATH_PATTERN.test(pattern)
      ? [...createScalarOccurrences(key, { kind: "configured", path }), ...keyOccurrences]
      : keyOccurrences;
  }
  if (/^unit_tests\/#\/overrides\/vars\/[^/]+$/.test(pattern)) return createScalarOccurrences(key, { kind: "var" });
  if (/^unit_tests\/#\/overrides\/macros\/[^/]+$/.test(pattern)) return createMacroOccurrences(key, false);
  return findEnclosingTest(tree.value, path)?.rest?.length === 0 ? createMacroOccurrences(key, true) : keyOccurrences;
}

function findValueOccurrences(tree: YamlTree, node: ScalarNode, path: YamlPath, isProjectFile: boolean): Occurrence[] {
  const pattern = toPathPattern(path);
  const isFreeText = path.at(-1) === "description" || path.includes("meta");
  const embedded =
    hasJinja(node.text) || (BARE_CALL.test(node.text) && !isFreeText)
      ? findEmbeddedOccurrences(
          tree.text.slice(node.content.start, node.content.end),
          node.content.start,
          ESCAPED_QUOTES[node.style],
        )
      : undefined;
  if (isProjectFile) return embedded ?? [];
  const declared = { isDeclaration: true, valuePath: path };
  if (ENTRY_NAME.test(pattern))
    return [
      ...(embedded ?? []),
      ...createScalarOccurrences(node, { kind: "entry", path: path.slice(0, -1) }, declared),
    ];
  if (embedded) return embedded;
  if (pattern === "models/#/versions/#/v")
    return createScalarOccurrences(node, { kind: "entry", path: path.slice(0, -1) });
  if (pattern === "macros/#/name") return createScalarOccurrences(node, { kind: "macro", namespace: undefined });
  if (pattern === "unit_tests/#/model")
    return createScalarOccurrences(
      node,
      { kind: "ref", packageName: undefined, version: undefined },
      { valuePath: path },
    );

  const test = findEnclosingTest(tree.value, path);
  if (test && (!test.rest || toPathPattern(test.rest) === "test_name")) return createMacroOccurrences(node, true);
  const isLocalColumn =
    COLUMN_NAME.test(pattern) ||
    (test ? getArgumentName(test) === "column_name" : pattern.endsWith("constraints/#/columns/#"));
  const owner = isLocalColumn
    ? createEntryOccurrence(path)
    : parseTableOccurrence(findReferencedTableCall(tree.value, path));
  return owner ? createScalarOccurrences(node, { kind: "column", owner }, { valuePath: path }) : [];
}

const EMPTY_SPAN: Span = { start: 0, end: 0 };

/** Creates a synthetic occurrence that resolves to the YAML entry enclosing `path`. */
export function createEntryOccurrence(path: YamlPath): Occurrence {
  return {
    name: "",
    span: EMPTY_SPAN,
    enclosingSpan: EMPTY_SPAN,
    symbol: { kind: "entry", path: getEnclosingEntryPath(path) },
  };
}

/** Parses `call` into the occurrence of its `ref` or `source`. */
export function parseTableOccurrence(call: string | undefined): Occurrence | undefined {
  if (call === undefined) return undefined;
  return findEmbeddedOccurrences(call, 0, undefined).find(({ symbol }) => ["ref", "source"].includes(symbol.kind));
}
