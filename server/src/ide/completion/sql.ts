import { containsOffset } from "../../base/span.ts";
import type { Project } from "../../project/api.ts";
import { formatColumnIdentifier } from "../../semantic/columns/declared.ts";
import { findSqlColumnDescription, getSourceTitle } from "../../semantic/columns/describe.ts";
import { createSqlCursor, type SqlCursor } from "../../semantic/columns/document.ts";
import { sanitizeDescription } from "../../semantic/symbols/description.ts";
import { getNameKey, getStoredName, type SqlDialect } from "../../sql/dialect.ts";
import { getFieldType, getStructFields } from "../../sql/nested-types.ts";
import type { Column } from "../../sql/resolve/relation.ts";
import type { Scope, Source } from "../../sql/resolve/scope.ts";
import type { Name } from "../../sql/syntax/ast.ts";
import { getTokenText, isName, SQL_PLACEHOLDER, tokenize } from "../../sql/tokenizer.ts";
import type { Completion, Completions } from "./types.ts";

/** Completes columns in scope or after `alias.`, struct fields, table aliases, and CTE names in a table position. */
export async function getSqlCompletions(
  project: Project,
  file: string,
  offset: number,
): Promise<Completions | undefined> {
  const cursor = await createSqlCursor(project, file, offset, { useTimeout: true });
  const context = cursor && getCompletionContext(cursor);
  if (!context) return undefined;
  const span = { start: offset - context.typedBefore, end: offset + context.typedAfter };
  return { span, items: getCompletionItems(cursor, context.qualifier), isIncomplete: !cursor.isFullyLoaded };
}

type NamePart = Pick<Name, "text" | "quoted">;

interface SqlCompletionContext {
  readonly qualifier: readonly NamePart[];
  /** The length of the current name before and after the cursor. */
  readonly typedBefore: number;
  readonly typedAfter: number;
}

/** Returns undefined in a comment or a string, and where an alias or a type is expected. */
function getCompletionContext({ model, dialect, sqlOffset }: SqlCursor): SqlCompletionContext | undefined {
  const precedingTokens = tokenize(model.sql, dialect, { comments: true }).filter(({ start }) => start < sqlOffset);
  const last = precedingTokens.at(-1);
  const currentToken = last && last.end >= sqlOffset && last.kind !== "symbol" ? last : undefined;
  if (currentToken && !isName(currentToken)) return undefined;
  const tokens = precedingTokens.filter((token) => token !== currentToken && token.kind !== "comment");
  if (["as", "::"].includes(tokens.at(-1)?.value ?? "")) return undefined;
  const qualifier: NamePart[] = [];
  while (tokens.pop()?.value === ".") {
    const part = tokens.pop();
    if (!isName(part)) return undefined;
    qualifier.unshift({ text: getTokenText(part, model.sql), quoted: part.kind === "quoted" });
  }
  const typedAfter = currentToken?.kind === "quoted" && currentToken.closed ? currentToken.end - sqlOffset : 0;
  return { qualifier, typedBefore: currentToken ? sqlOffset - currentToken.start : 0, typedAfter };
}

function getCompletionItems(cursor: SqlCursor, qualifier: readonly NamePart[]): Completion[] {
  const { references, sqlOffset } = cursor;
  const slot = references.tableSlots.find(({ span }) => span.start < sqlOffset && sqlOffset <= span.end);
  if (slot)
    return qualifier.length === 0 ? getCteItems(cursor, slot.scope) : getQualifiedItems(cursor, slot.scope, qualifier);
  const scopeRange = references.scopes.find(({ span }) => containsOffset(span, sqlOffset));
  if (!scopeRange) return [];
  if (qualifier.length > 0) return getQualifiedItems(cursor, scopeRange.scope, qualifier);
  const isInItems = scopeRange.items !== undefined && containsOffset(scopeRange.items, sqlOffset);
  const aliases = [...scopeRange.scope.aliases.values()].filter(
    ({ span }) => !isInItems || (cursor.dialect.lateralAliases && span !== undefined && span.end < sqlOffset),
  );
  return getItemsInScope(cursor, scopeRange.scope, aliases);
}

function getCteItems({ sqlOffset, dialect }: SqlCursor, scope: Scope): Completion[] {
  const ctes = [...scope.walkScopeChain()].flatMap((outerScope) => [...outerScope.ctes.values()].reverse());
  return ctes
    .filter(({ cte }) => cte.end <= sqlOffset && !cte.name.text.includes(SQL_PLACEHOLDER))
    .map(({ cte }) => ({
      label: cte.name.text,
      insertText: formatIdentifier(cte.name, dialect),
      kind: "cte",
      detail: "CTE",
    }));
}

function getQualifiedItems(cursor: SqlCursor, scope: Scope, qualifier: readonly NamePart[]): Completion[] {
  const { dialect } = cursor;
  const [first = "", second = ""] = qualifier.map(({ text, quoted }) => getNameKey(text, quoted, dialect));
  const source = scope.findSource(first);
  if (source && qualifier.length === 1)
    return getNamedColumns(source).map((column) => createColumnItem(cursor, column, source));
  const struct = source ? source.relation.findDeclared(second) : scope.findDeclared(first);
  const type = qualifier.slice(source ? 2 : 1).reduce((outer, { text }) => getFieldType(outer, text), struct?.dataType);
  return getStructFields(type).map(({ name, type: detail }) => ({
    label: name,
    insertText: formatIdentifier({ text: name, quoted: false }, dialect),
    kind: "column",
    detail,
  }));
}

/** A column name that two tables share is ambiguous, so it is inserted with each table's alias. */
function getItemsInScope(cursor: SqlCursor, innermost: Scope, aliases: readonly Column[]): Completion[] {
  const items: Completion[] = [];
  const shadowedKeys = new Set<string>();
  for (const scope of innermost.walkScopeChain()) {
    const sourceCounts = new Map<string, number>();
    for (const { key } of scope.sources.flatMap(getNamedColumns))
      sourceCounts.set(key, (sourceCounts.get(key) ?? 0) + 1);
    for (const column of scope.merged.values())
      if (!shadowedKeys.has(column.key)) items.push(createColumnItem(cursor, column));
    for (const source of scope.sources) {
      const alias =
        source.name && !source.name.text.includes(SQL_PLACEHOLDER)
          ? formatIdentifier(source.name, cursor.dialect)
          : undefined;
      for (const column of getNamedColumns(source).filter(({ key }) => !scope.merged.has(key))) {
        const item = createColumnItem(cursor, column, source);
        const isAmbiguous = shadowedKeys.has(column.key) || (sourceCounts.get(column.key) ?? 0) > 1;
        items.push(isAmbiguous && alias ? { ...item, insertText: `${alias}.${item.insertText}` } : item);
      }
      if (alias && source.name)
        items.push({
          label: source.name.text,
          insertText: alias,
          kind: "alias",
          detail: getSourceTitle(cursor.project, source),
        });
    }
    for (const key of sourceCounts.keys()) shadowedKeys.add(key);
  }
  return [
    ...items,
    ...aliases.filter(({ key }) => !shadowedKeys.has(key)).map((column) => createColumnItem(cursor, column)),
  ];
}

function getNamedColumns({ relation }: Source): Column[] {
  return relation.columns.filter(({ name }) => name !== "" && !name.includes(SQL_PLACEHOLDER));
}

function createColumnItem(cursor: SqlCursor, column: Column, source?: Source): Completion {
  const description = findSqlColumnDescription(cursor, column)?.description;
  return {
    label: column.name,
    insertText: formatColumnIdentifier(column, cursor.dialect),
    kind: "column",
    detail:
      [column.dataType, source && getSourceTitle(cursor.project, source)].filter((part) => part).join(" · ") ||
      undefined,
    documentation: description && sanitizeDescription(description),
  };
}

function formatIdentifier({ text, quoted }: NamePart, dialect: SqlDialect): string {
  return formatColumnIdentifier({ name: text, key: getStoredName(text, quoted, dialect) }, dialect);
}
