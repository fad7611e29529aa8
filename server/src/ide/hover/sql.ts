import { escapeMarkdown, joinParagraphs } from "../../base/markdown.ts";
import type { Project } from "../../project/api.ts";
import { findColumnEntry } from "../../semantic/columns/declared.ts";
import {
  findSqlColumnDescription,
  getSourceTitle,
  getSqlColumnOrigins,
  getSqlColumnType,
} from "../../semantic/columns/describe.ts";
import {
  createSqlCursor,
  findSqlSymbol,
  reachesOutput,
  type SqlCursor,
  type SqlSymbol,
} from "../../semantic/columns/document.ts";
import type { Column, Relation } from "../../sql/resolve/relation.ts";
import { formatHoverContent } from "./column.ts";
import { formatMarkdownTable } from "./column-table.ts";
import type { Hover } from "./types.ts";

/** Returns the hover for the column, struct field, `*`, CTE or table alias at `offset`. */
export async function getSqlHover(project: Project, file: string, offset: number): Promise<Hover | undefined> {
  const cursor = await createSqlCursor(project, file, offset);
  const symbol = cursor && findSqlSymbol(cursor);
  const span = symbol && cursor.model.toSource(symbol.span);
  if (!symbol || !span) return undefined;
  return { span: { start: span.start, end: span.end }, markdown: formatSymbol(cursor, symbol) };
}

function formatSymbol(cursor: SqlCursor, symbol: SqlSymbol): string {
  switch (symbol.kind) {
    case "column":
      return formatColumn(cursor, symbol.column);
    case "field":
      return formatField(cursor, symbol);
    case "star":
      return formatRelation(cursor, symbol.relation);
    case "cte":
      return joinParagraphs(
        `CTE **${escapeMarkdown(symbol.binding.cte.name.text)}**`,
        formatRelation(cursor, symbol.binding.relation),
      );
    case "alias": {
      const title = getSourceTitle(cursor.project, symbol.source);
      return joinParagraphs(title && `**${escapeMarkdown(title)}**`, formatRelation(cursor, symbol.source.relation));
    }
  }
}

function formatColumn(cursor: SqlCursor, column: Column): string {
  const origins = getSqlColumnOrigins(column);
  const localColumns = reachesOutput(cursor, column) ? [{ nodeId: cursor.node.id, column: column.name }] : [];
  return formatHoverContent(cursor.project, {
    name: column.name,
    dataType: getSqlColumnType(cursor, column),
    nodeId: cursor.node.id,
    description: findSqlColumnDescription(cursor, column),
    testedColumns: [...localColumns, ...origins.filter(({ copied }) => copied)],
    origins,
  });
}

/** YAML documents a struct field under a dotted name, such as `address.city`. */
function formatField({ project, node }: SqlCursor, { name, column, dataType }: SqlSymbol & { kind: "field" }): string {
  const fields = getSqlColumnOrigins(column)
    .filter(({ copied }) => copied)
    .map((origin) => ({ ...origin, column: `${origin.column}.${name}` }));
  const [fieldEntry] = fields.flatMap(({ nodeId, column: path }) => {
    const parent = project.findNode(nodeId);
    const entry = parent && findColumnEntry(parent, path);
    return entry ? [{ ...entry, nodeId, column: path }] : [];
  });
  return formatHoverContent(project, {
    name,
    dataType: dataType ?? fieldEntry?.dataType,
    nodeId: node.id,
    description: fieldEntry?.description ? fieldEntry : undefined,
    testedColumns: fields,
    origins: getSqlColumnOrigins(column),
  });
}

function formatRelation(cursor: SqlCursor, { columns, hasWildcards }: Relation): string {
  const note = columns.length > 0 ? "There may be more columns." : "Cannot infer the columns of this table.";
  return formatMarkdownTable(
    columns,
    (column) => ({
      name: column.name || "(no name)",
      dataType: getSqlColumnType(cursor, column),
      description: findSqlColumnDescription(cursor, column)?.description ?? "",
    }),
    hasWildcards ? note : undefined,
  );
}
