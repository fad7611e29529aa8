import { toWordSet } from "../../base/collections.ts";
import { getFieldType } from "../nested-types.ts";
import type { Name } from "../syntax/ast.ts";
import { DATE_PARTS } from "../syntax/call.ts";
import {
  type Column,
  type ColumnName,
  type ColumnValue,
  copyValue,
  createColumnName,
  deriveValue,
  getIdentifierKey,
  inferColumn,
  UNKNOWN_VALUE,
  type UnresolvedWildcard,
} from "./relation.ts";
import type { Resolution, Scope, Source } from "./scope.ts";

/** The context in which an expression is resolved. */
export interface ResolveContext {
  readonly resolution: Resolution;
  readonly scope: Scope;
  /** Whether select aliases are invisible, or are searched after or before the tables' columns. */
  readonly aliases: "none" | "last" | "first";
  /** Keys of the parameters of the enclosing lambdas. */
  readonly parameters?: ReadonlySet<string>;
  /** True in a function argument, where a name may be a row reference or an unrecognized keyword. */
  readonly isArgument?: boolean;
}

/** Names that warehouses resolve although no table declares them. */
export const PSEUDO_COLUMNS =
  toWordSet(`rowid rownum level ctid oid tableoid xmin xmax cmin cmax sysdate systimestamp user default
  current_user current_role current_schema current_catalog current_database current_path current_datetime session_user
  system_user nextval currval connect_by_isleaf filename file_row_number _metadata _partitiontime _partitiondate
  _table_suffix _file_name`);
const KEYWORD_ARGUMENTS = toWordSet("nfc nfd nfkc nfkd");

/** Resolves `a`, `t.a`, `schema.t.a` or `a.field` to its value. */
export function resolveName(parts: readonly Name[], context: ResolveContext): ColumnValue {
  const { dialect, references } = context.resolution;
  const [first] = parts;
  if (!first || context.parameters?.has(getIdentifierKey(first, dialect))) return UNKNOWN_VALUE;
  const qualified = findQualifiedSource(parts, context);
  const name = parts[qualified?.length ?? 0] ?? first;
  if (name.text === "") return UNKNOWN_VALUE;
  const requestedName = createColumnName(name.text, name.quoted, dialect);
  const row = parts.length === 1 ? findRowReference(requestedName, context) : undefined;
  if (row) {
    references.aliases.push({ span: name, source: row });
    return deriveValue(row.relation.columns);
  }
  const column = qualified
    ? qualified.source.relation.find(requestedName)
    : findUnqualifiedColumn(requestedName, context);
  if (!column) {
    if (!isImplicitName(parts, context)) {
      const sources = qualified
        ? [qualified.source]
        : [...context.scope.walkScopeChain()].flatMap((scope) => scope.sources);
      const mayBeString = parts.length === 1 && name.quoted && !dialect.doubleQuotedStrings;
      references.missing.push({ name, sources, isQualifier: !qualified && parts.length > 1, mayBeString });
    }
    return UNKNOWN_VALUE;
  }
  references.columns.push({ span: name, column });
  const fields = parts.slice((qualified?.length ?? 0) + 1);
  let { dataType } = column;
  for (const field of fields) {
    dataType = getFieldType(dataType, field.text);
    references.fields.push({ span: field, name: field.text, column, dataType });
  }
  return fields.length === 0 ? copyValue(column) : deriveValue([column], dataType);
}

/** Finds the table that a prefix of `parts` refers to. `length` is the number of parts in that prefix. */
function findQualifiedSource(
  parts: readonly Name[],
  context: ResolveContext,
): { source: Source; length: number } | undefined {
  const { dialect, references } = context.resolution;
  for (const [index, part] of parts.slice(0, Math.min(3, parts.length - 1)).entries()) {
    const key = getIdentifierKey(part, dialect);
    const next = parts[index + 1];
    const source = context.scope.findSource(key, next && getIdentifierKey(next, dialect));
    // A column of the same name may be a struct that has the next part as a field.
    const struct = index === 0 ? context.scope.findDeclared(key) : undefined;
    if (
      struct &&
      next &&
      !source?.relation.findDeclared(getIdentifierKey(next, dialect)) &&
      !source?.relation.hasWildcards
    ) {
      if (!source || dialect.family !== "snowflake") return undefined;
    }
    if (source) {
      references.aliases.push({ span: part, source });
      return { source, length: index + 1 };
    }
  }
  return undefined;
}

function findRowReference({ key }: ColumnName, { scope, isArgument, aliases }: ResolveContext): Source | undefined {
  const source = scope.findSource(key);
  if (!source || (aliases !== "none" && scope.aliases.has(key))) return undefined;
  const scopes = [...scope.walkScopeChain()];
  if (scopes.some((candidateScope) => candidateScope.findDeclared(key))) return undefined;
  return isArgument || scope.sources.every(({ relation }) => relation.isComplete) ? source : undefined;
}

function findUnqualifiedColumn(name: ColumnName, context: ResolveContext): Column | undefined {
  for (let scope: Scope | undefined = context.scope; scope; scope = scope.parent) {
    const aliases = scope === context.scope ? context.aliases : "last";
    const alias = aliases === "none" ? undefined : scope.aliases.get(name.key);
    const declared = aliases === "first" ? (alias ?? scope.findDeclared(name.key)) : scope.findDeclared(name.key);
    if (declared) return declared;
    const wildcards = collectWildcards(scope);
    if (alias && !wildcards.some((wildcard) => wildcard.has(name.key))) return alias;
    if (scope.sources.some(({ relation }) => !relation.isComplete)) {
      const hasStrongWildcard = wildcards.some((wildcard) => !wildcard.weak);
      const outer = hasStrongWildcard
        ? undefined
        : [...scope.walkScopeChain()].find((candidateScope) => candidateScope.findDeclared(name.key));
      if (outer) return outer.findDeclared(name.key);
      return isPseudoColumn(name.name) ? undefined : inferColumn(wildcards, name);
    }
  }
  return undefined;
}

function collectWildcards({ sources }: Scope): readonly UnresolvedWildcard[] {
  const wildcards = new Set<UnresolvedWildcard>();
  for (const { relation } of sources) for (const wildcard of relation.wildcards) wildcards.add(wildcard);
  return [...wildcards];
}

function isPseudoColumn(text: string): boolean {
  return /^(?:current_|sys(?:date|timestamp)$)/i.test(text) && PSEUDO_COLUMNS.has(text.toLowerCase());
}

function isImplicitName(parts: readonly Name[], { isArgument }: ResolveContext): boolean {
  return parts.some(({ text }) => {
    const word = text.toLowerCase();
    const isKeyword = isArgument && parts.length === 1 && (DATE_PARTS.has(word) || KEYWORD_ARGUMENTS.has(word));
    return isKeyword || PSEUDO_COLUMNS.has(word) || word.includes("$");
  });
}
