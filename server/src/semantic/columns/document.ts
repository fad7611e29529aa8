import { isYamlFile } from "../../base/paths.ts";
import { containsOffset, type Span } from "../../base/span.ts";
import { scanTags } from "../../jinja/index.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import type { SqlDialect } from "../../sql/dialect.ts";
import type { Column, Relation } from "../../sql/resolve/relation.ts";
import type { CteBinding, Source } from "../../sql/resolve/scope.ts";
import { findNodesAtOffset } from "../node-at-offset.ts";
import { getProjectDialect, hasSql } from "../nodes.ts";
import { analyzeModel, compileModel, createMaskedModel, type ModelAnalysis, type ModelSql } from "./model-sql.ts";
import { ColumnStore } from "./store.ts";
import type { ParentColumns } from "./types.ts";

/** The analysis of a SQL file at one cursor position. */
export interface SqlCursor extends ModelAnalysis {
  readonly project: Project;
  readonly dialect: SqlDialect;
  readonly node: ProjectNode;
  readonly text: string;
  /** The cursor's offset in `model.sql`. */
  readonly sqlOffset: number;
  readonly lookupColumns: ParentColumns;
  /** False while upstream models are still being analyzed. */
  readonly isFullyLoaded: boolean;
}

export function getSqlNodes(project: Project, file: string): ProjectNode[] {
  if (isYamlFile(file)) return [];
  return project.getNodesInFile(file).filter((node) => node.file === file && hasSql(node));
}

/** Analyzes `file` at `offset`. Returns undefined inside a Jinja tag, or if the file has no query. */
export async function createSqlCursor(
  project: Project,
  file: string,
  offset: number,
  { useTimeout = false } = {},
): Promise<SqlCursor | undefined> {
  const text = project.readText(file);
  const nodes = getSqlNodes(project, file);
  const isInTag = (tag: Span & { closed: boolean }): boolean =>
    tag.start < offset && offset < tag.end + (tag.closed ? 0 : 1);
  if (text === undefined || nodes.length === 0 || scanTags(text).some(isInTag)) return undefined;
  const store = ColumnStore.forProject(project);
  let isFullyLoaded = await store.loadWithinLimit(
    nodes.flatMap((node) => node.dependsOn),
    useTimeout,
  );
  // `offset` is stale if the text changed during the await.
  if (project.readText(file) !== text) return undefined;
  const availableColumns = store.getAvailable();
  const { node, model, sqlOffset } =
    findCompiledPosition(project, nodes, offset, availableColumns) ??
    createMaskedPosition(project, nodes, file, offset);
  // A template that does not compile has no dependency edges, so its parents are discovered only during analysis.
  const unloadedIds: string[] = [];
  let analysis = analyzeModel(project, node, model, (id) => {
    if (isFullyLoaded && !store.getCurrent(id)) unloadedIds.push(id);
    return isFullyLoaded ? store.getCurrent(id) : availableColumns(id);
  });
  if (unloadedIds.length > 0) {
    isFullyLoaded = await store.loadWithinLimit(unloadedIds, useTimeout);
    analysis = analyzeModel(project, node, model, availableColumns);
  }
  return {
    ...analysis,
    project,
    dialect: getProjectDialect(project),
    node,
    text,
    sqlOffset,
    lookupColumns: availableColumns,
    isFullyLoaded,
  };
}

interface ModelPosition {
  readonly node: ProjectNode;
  readonly model: ModelSql;
  readonly sqlOffset: number;
}

/** Finds the compiled SQL that contains `offset`. For an incremental model, this may be the full-refresh SQL. */
function findCompiledPosition(
  project: Project,
  nodes: readonly ProjectNode[],
  offset: number,
  parents: ParentColumns,
): ModelPosition | undefined {
  for (const node of nodes) {
    for (const fullRefresh of node.config.materialized === "incremental" ? [false, true] : [false]) {
      const model = compileModel(project, node, parents, { fullRefresh });
      const sqlOffset = "sql" in model ? model.toSql(offset) : undefined;
      if ("sql" in model && sqlOffset !== undefined) return { node, model, sqlOffset };
    }
  }
  return undefined;
}

function createMaskedPosition(
  project: Project,
  nodes: readonly ProjectNode[],
  file: string,
  offset: number,
): ModelPosition {
  const node = findNodesAtOffset(project, file, offset, hasSql).enclosing[0] ?? (nodes[0] as ProjectNode);
  return {
    node,
    model: createMaskedModel(
      project,
      node,
      { message: "The text at the cursor is not part of the compiled SQL." },
      offset,
    ),
    sqlOffset: offset,
  };
}

export type SqlSymbol = { readonly span: Span } & (
  | { readonly kind: "column"; readonly column: Column }
  | { readonly kind: "field"; readonly name: string; readonly column: Column; readonly dataType: string | undefined }
  | { readonly kind: "star"; readonly relation: Relation }
  | { readonly kind: "cte"; readonly binding: CteBinding }
  | { readonly kind: "alias"; readonly source: Source }
);

/** Finds the symbol under the cursor. Its `span` is relative to `model.sql`. */
export function findSqlSymbol({ references, sqlOffset }: SqlCursor): SqlSymbol | undefined {
  const containsCursor = ({ span }: { span: Span }): boolean =>
    span.start < span.end && containsOffset(span, sqlOffset);
  const symbols: SqlSymbol[] = [
    ...references.columns.filter(containsCursor).map((reference) => ({ kind: "column" as const, ...reference })),
    ...references.fields.filter(containsCursor).map((reference) => ({ kind: "field" as const, ...reference })),
    ...references.stars.filter(containsCursor).map((reference) => ({ kind: "star" as const, ...reference })),
    ...references.cteNames.filter(containsCursor).map((reference) => ({ kind: "cte" as const, ...reference })),
    ...references.aliases.filter(containsCursor).map((reference) => ({ kind: "alias" as const, ...reference })),
  ];
  return symbols.find(({ span }) => sqlOffset < span.end) ?? symbols[0];
}

/** Returns `column` and the columns that it copies under the same name, nearest first. */
export function getSameNameChain(column: Column): Set<Column> {
  const chain = new Set([column]);
  for (const candidate of chain)
    for (const source of candidate.copyOf) if (source.key === column.key) chain.add(source);
  return chain;
}

/** Whether the query outputs `column` without renaming it. */
export function reachesOutput({ output }: ModelAnalysis, column: Column): boolean {
  const outputColumn = output.find(column);
  return outputColumn !== undefined && getSameNameChain(outputColumn).has(column);
}
