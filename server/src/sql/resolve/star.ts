import type { Name, Star } from "../syntax/ast.ts";
import { type ResolveContext, resolveName } from "./names.ts";
import {
  type Column,
  copyValue,
  createColumn,
  createColumnName,
  deriveValue,
  getIdentifierKey,
  Relation,
  UnresolvedWildcard,
} from "./relation.ts";
import { resolveValue } from "./values.ts";

/** Returns the columns that `star` expands to, after `except`, `replace` and `rename`. */
export function expandStar(star: Star, context: ResolveContext): Relation {
  const { resolution } = context;
  const expanded = star.opaque ? Relation.createUnknown() : expandQualifier(star, context);
  resolution.consumeSteps(expanded.columns.length);
  const relation =
    star.except.length + star.replace.length + star.rename.length > 0
      ? applyStarModifiers(expanded, star, context)
      : expanded;
  resolution.references.stars.push({ span: star, relation });
  return relation;
}

function expandQualifier({ qualifier }: Star, context: ResolveContext): Relation {
  const { scope, resolution } = context;
  const last = qualifier.at(-1);
  if (!last) return scope.sources.length > 0 ? scope.star : Relation.createUnknown();
  const key = getIdentifierKey(last, resolution.dialect);
  if (scope.findSourcesByKey(key).length > 1) return Relation.createUnknown();
  const source = scope.findSource(key);
  if (!source) return new Relation([], [UnresolvedWildcard.fromValue(deriveValue([resolveName(qualifier, context)]))]);
  resolution.references.aliases.push({ span: last, source });
  const { columns, wildcards } = source.relation;
  if (resolution.dialect.family !== "trino" || scope.merged.size === 0) return source.relation;
  // In Trino the columns of `using` belong to neither table.
  const unmergedColumns = columns.filter((candidate) => !scope.merged.get(candidate.key)?.copyOf.includes(candidate));
  return new Relation(unmergedColumns, wildcards);
}

function applyStarModifiers(expanded: Relation, { except, replace, rename }: Star, context: ResolveContext): Relation {
  const { dialect, references } = context.resolution;
  const resolveColumn = (name: Name | undefined): Column | undefined => {
    const match = name && expanded.find(createColumnName(name.text, name.quoted, dialect));
    if (name && match) references.columns.push({ span: name, column: match });
    else if (name) references.missing.push({ name, sources: context.scope.sources, isQualifier: false });
    return match;
  };
  const excludedKeys = new Set<string | undefined>();
  const excludedColumns = new Set<Column | undefined>();
  for (const path of except) {
    if (path.length === 1) excludedKeys.add(resolveColumn(path[0])?.key);
    else excludedColumns.add(resolveName(path, context).copyOf[0]);
  }
  const changed = new Map<string, Column>();
  for (const { expression, alias } of replace) {
    const value = resolveValue(expression, context);
    const name = alias && createColumnName(alias.text, alias.quoted, dialect);
    if (name && expanded.find(name)) changed.set(name.key, createColumn(name, value, alias));
    else resolveColumn(alias);
  }
  for (const { expression, alias } of rename) {
    const old = resolveColumn(expression.kind === "column" ? expression.parts.at(-1) : undefined);
    if (!old || !alias) continue;
    const value = changed.get(old.key) ?? copyValue(old);
    changed.set(old.key, createColumn(createColumnName(alias.text, alias.quoted, dialect), value, alias));
  }
  for (const candidate of changed.values())
    if (candidate.span) references.columns.push({ span: candidate.span, column: candidate });
  const retained = expanded.columns.filter(
    (candidate) => !excludedKeys.has(candidate.key) && !excludedColumns.has(candidate),
  );
  const undeclared = [...changed].filter(([key]) => !expanded.findDeclared(key)).map(([, candidate]) => candidate);
  return new Relation(
    [...retained.map((candidate) => changed.get(candidate.key) ?? candidate), ...undeclared],
    expanded.wildcards,
  );
}
