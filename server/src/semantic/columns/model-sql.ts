import { isYamlFile } from "../../base/paths.ts";
import type { Span } from "../../base/span.ts";
import { scanBlocks } from "../../jinja/index.ts";
import type { CompiledSql, Lookup, LookupResult, Project, ProjectNode, RelationName } from "../../project/api.ts";
import type { SqlDialect } from "../../sql/dialect.ts";
import { analyzeSql, type SqlAnalysis } from "../../sql/resolve/analyze.ts";
import { getIdentifierKey, type TableSchema } from "../../sql/resolve/relation.ts";
import { UNKNOWN_TYPE } from "../../sql/resolve/values.ts";
import type { Name, ParsedSql } from "../../sql/syntax/ast.ts";
import { parseRelationName, parseSql } from "../../sql/syntax/parse.ts";
import { SQL_PLACEHOLDER } from "../../sql/tokenizer.ts";
import { getDisplayName, getParents, getProjectDialect, isEphemeral } from "../nodes.ts";
import { getDeclaredColumns, getWarehouseName } from "./declared.ts";
import { maskJinja, resolvePlaceholderNode } from "./mask-jinja.ts";
import type { ColumnUncertainty, ParentColumns } from "./types.ts";

interface SourceSpan extends Span {
  /** False if a `{{ }}` tag generated the SQL. The span then covers that tag. */
  readonly exact: boolean;
}

/** A node's SQL, compiled or with its Jinja masked, and the mapping back to its source text. */
export interface ModelSql {
  readonly sql: string;
  /** Why this may not be the SQL that dbt would run. */
  readonly uncertainty: ColumnUncertainty | undefined;
  /** A macro requested a parent's columns and received the inferred ones. */
  readonly usesInferredColumns: boolean;
  /** The template that was compiled, if it replaced the node's source text. */
  readonly template?: string | undefined;
  toSource(span: Span): SourceSpan | undefined;
  toSql(offset: number): number | undefined;
  resolveTableId(table: readonly Name[]): string | undefined;
}

export interface ModelAnalysis extends SqlAnalysis {
  readonly model: ModelSql;
  readonly parsed: ParsedSql;
}

interface ModelCompileOptions {
  readonly fullRefresh?: boolean;
  /** Overrides the type of every column that a macro requests. */
  readonly typeOverride?: string;
  /** A template to compile instead of the node's source text. */
  readonly text?: string;
}

/** Compiles `node`. Returns the reason if it cannot be compiled. */
export function compileModel(
  project: Project,
  node: ProjectNode,
  parents: ParentColumns,
  options: ModelCompileOptions,
): ModelSql | ColumnUncertainty {
  const dialect = getProjectDialect(project);
  let uncertainty: ColumnUncertainty | undefined;
  let usesInferredColumns = false;
  const resolveLookup = (lookup: Lookup): LookupResult | undefined => {
    if (lookup.kind === "query") return undefined;
    const parent = getParents(project, node).find(
      (candidate) => !isEphemeral(candidate) && isRelationOf(candidate, lookup.relation),
    );
    if (lookup.kind === "relation") {
      if (isRelationOf(node, lookup.relation)) return { exists: !options.fullRefresh, columns: [], rows: [] };
      // dbt builds parents first, so they exist. The existence of any other table is unknown.
      if (!parent || parent.resourceType === "source") {
        uncertainty ??= { message: `The SQL depends on whether ${lookup.relation.sql} exists in the warehouse.` };
      }
      return { exists: true, isView: parent?.config.materialized === "view", columns: [], rows: [] };
    }
    const parentColumns = parent && parents(parent.id);
    if (!parent || !parentColumns) return undefined;
    usesInferredColumns = true;
    if (!parentColumns.complete) uncertainty ??= createIncompleteParentUncertainty("A macro reads the columns", parent);
    const columns = parentColumns.columns.map((column) => ({
      name: getWarehouseName(column, dialect),
      type: options.typeOverride ?? column.dataType ?? UNKNOWN_TYPE,
    }));
    return { exists: true, columns, rows: [] };
  };
  // Reuse the project's cached compilation unless the template needs warehouse lookups.
  const cached = options.fullRefresh ? undefined : project.compile(node, { bodyOnly: true });
  const compiled =
    cached?.status === "compiled"
      ? cached
      : project.compile(node, { fullRefresh: options.fullRefresh, text: options.text, resolveLookup, bodyOnly: true });
  if (compiled.status === "unknown") return compiled.uncertainty;
  if (compiled.status === "error")
    return {
      message: `The SQL does not compile: ${compiled.diagnostic.message}`,
      summary: "The SQL does not compile.",
    };
  return {
    ...createMappedSql(node, compiled, dialect),
    uncertainty,
    usesInferredColumns,
    template: options.text,
  };
}

/** `action` starts the message, as in "A macro reads the columns". */
export function createIncompleteParentUncertainty(action: string, parent: ProjectNode | undefined): ColumnUncertainty {
  const formatMessage = (table: string): string => `${action} of ${table}, whose column list is incomplete.`;
  const summary = formatMessage("a table");
  return { message: parent ? formatMessage(getDisplayName(parent)) : summary, summary };
}

export function isRelationOf({ relation }: ProjectNode, other: RelationName): boolean {
  const parts = ["identifier", "schema", "database"] as const;
  return parts.every((part) => relation?.[part]?.toLowerCase() === other[part]?.toLowerCase());
}

function createMappedSql(
  node: ProjectNode,
  { body, relations }: CompiledSql,
  dialect: SqlDialect,
): Omit<ModelSql, "uncertainty" | "usesInferredColumns"> {
  const getTableKey = (parts: readonly Name[]): string =>
    parts.map((part) => getIdentifierKey(part, dialect)).join("\0");
  const allRelations = [...(node.relation ? [{ sql: node.relation.sql, nodeId: node.id }] : []), ...relations];
  const ids = new Map(allRelations.map(({ sql, nodeId }) => [getTableKey(parseRelationName(sql, dialect)), nodeId]));
  // A source may compile to a call such as `read_csv(...)`. Replace it with a placeholder that resolves to the source.
  const placeholders = new Map<number, string>();
  let { sql } = body;
  for (const relation of relations.filter((candidate) => candidate.sql.endsWith(")"))) {
    sql = sql.replaceAll(relation.sql, (call, offset: number) => {
      placeholders.set(offset, relation.nodeId);
      return SQL_PLACEHOLDER.repeat(call.length);
    });
  }
  return {
    sql,
    resolveTableId: (table) => placeholders.get(table[0]?.start ?? -1) ?? ids.get(getTableKey(table)),
    toSql: (offset) => body.sourceMap.toCompiled(offset),
    toSource({ start, end }) {
      const first = body.sourceMap.toSource(start);
      const last = body.sourceMap.toSource(Math.max(start, end - 1));
      if (first?.file !== node.file || last?.file !== node.file) return undefined;
      const from = first.span.start;
      const to = last.exact ? last.span.start + Math.min(1, end - start) : last.span.end;
      return { start: from, end: Math.max(from, to), exact: first.exact && last.exact && to - from === end - start };
    },
  };
}

export function createMaskedModel(
  project: Project,
  node: ProjectNode,
  uncertainty: ColumnUncertainty,
  focus?: number,
): ModelSql {
  const text = isYamlFile(node.file) ? "" : (project.readText(node.file) ?? "");
  const snapshotOffset = node.resourceType === "snapshot" ? findSnapshotBodyStart(text, node.name) : undefined;
  const sql = maskJinja(text, focus ?? snapshotOffset);
  return {
    sql,
    uncertainty,
    usesInferredColumns: false,
    toSql: (offset) => offset,
    toSource: ({ start, end }) => ({ start, end, exact: !sql.slice(start, end).includes(SQL_PLACEHOLDER) }),
    resolveTableId: ([placeholder, nextPart]) =>
      placeholder?.text.startsWith(SQL_PLACEHOLDER) && !nextPart
        ? resolvePlaceholderNode(project, node, text, placeholder)?.id
        : undefined,
  };
}

function findSnapshotBodyStart(text: string, name: string): number | undefined {
  return scanBlocks(text).blocks.find((block) => block.name.name === name)?.body.start;
}

export function analyzeModel(
  project: Project,
  node: ProjectNode,
  model: ModelSql,
  parents: ParentColumns,
): ModelAnalysis {
  const dialect = getProjectDialect(project);
  const parsed = parseSql(model.sql, dialect);
  const lookupTable = (table: readonly Name[]): TableSchema | undefined => {
    const id = model.resolveTableId(table);
    if (id === undefined) return undefined;
    // `this` is the table from a previous run, whose columns may differ.
    if (id === node.id) return { id, columns: getDeclaredColumns(node, dialect), complete: false };
    const { columns = [], complete = false } = parents(id) ?? {};
    return { id, columns, complete };
  };
  return { ...analyzeSql(parsed, dialect, lookupTable), model, parsed };
}

interface LiteralTable {
  readonly parts: readonly Name[];
  readonly span: Span;
}

export function getLiteralTables({ model, references }: ModelAnalysis): LiteralTable[] {
  return references.tables.flatMap((parts) => {
    const [first] = parts;
    const last = parts.at(-1);
    const source = first && last && model.toSource({ start: first.start, end: last.end });
    return source?.exact && parts.length > 1 ? [{ parts, span: { start: source.start, end: source.end } }] : [];
  });
}
