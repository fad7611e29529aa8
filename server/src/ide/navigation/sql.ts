import { uniqueBy } from "../../base/collections.ts";
import type { Location, Span } from "../../base/span.ts";
import { waitForTimeSlice } from "../../base/time-slicer.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { findColumnEntry } from "../../semantic/columns/declared.ts";
import {
  createSqlCursor,
  findSqlSymbol,
  getSameNameChain,
  reachesOutput,
  type SqlCursor,
} from "../../semantic/columns/document.ts";
import { analyzeOutput } from "../../semantic/columns/infer.ts";
import { analyzeModel, compileModel, createMaskedModel, type ModelAnalysis } from "../../semantic/columns/model-sql.ts";
import { ColumnStore } from "../../semantic/columns/store.ts";
import { findColumn, getColumnKey, iterateDownstreamEdges, type NodeAndColumn } from "../../semantic/columns/trace.ts";
import type { ParentColumns } from "../../semantic/columns/types.ts";
import { getNodeLocation, resolveYamlLocation } from "../../semantic/locations.ts";
import { getProjectDialect, hasSql } from "../../semantic/nodes.ts";
import { type Column, createColumnName, getIdentifierKey } from "../../sql/resolve/relation.ts";

/** Finds the nearest definition of the name at `offset`: in a CTE, an upstream model or a source's YAML. */
export async function findSqlDefinition(project: Project, file: string, offset: number): Promise<Location[]> {
  const cursor = await createSqlCursor(project, file, offset);
  const symbol = cursor && findSqlSymbol(cursor);
  if (!symbol || symbol.kind === "star") return [];
  if (symbol.kind === "cte") return toFileLocations(cursor.node, cursor, [symbol.binding.cte.name]);
  if (symbol.kind === "alias")
    return toFileLocations(cursor.node, cursor, [symbol.source.cte?.cte.name ?? symbol.source.name]);
  const { column } = symbol;
  const isDefinitionSite = column.span?.start === symbol.span.start;
  const entry =
    isDefinitionSite && reachesOutput(cursor, column) ? getEntryLocations(project, cursor.node, column.name) : [];
  if (entry.length > 0) return entry;
  const { locations, upstream } = traceName(project, cursor.node, cursor, column);
  return deduplicateLocations([...locations, ...traceDefinitions(project, upstream, cursor.lookupColumns)]);
}

/** Finds where SQL or a seed's header defines `column` of `node`. */
export async function findColumnDefinition(project: Project, node: ProjectNode, column: string): Promise<Location[]> {
  return deduplicateLocations(
    traceDefinitions(project, [{ node, column }], await ColumnStore.forProject(project).loadPartial(node.id)),
  );
}

/** Returns where the SQL of `node` names `column`, and the parent columns that a `*` passes through as `column`. */
function traceName(
  project: Project,
  node: ProjectNode,
  analysis: ModelAnalysis,
  column: Column,
): { locations: Location[]; upstream: NodeAndColumn[] } {
  const spans: Span[] = [];
  const upstream: NodeAndColumn[] = [];
  const queue = new Set([column]);
  for (const { span, tableId, name, copyOf } of queue) {
    const parent = tableId === undefined ? undefined : project.findNode(tableId);
    if (span) spans.push(span);
    else if (parent) upstream.push({ node: parent, column: name });
    else for (const source of copyOf) queue.add(source);
  }
  return { locations: toFileLocations(node, analysis, spans), upstream };
}

const MAX_DEFINITIONS = 20;

/** Follows `*` upstream from each column in `start` until a model names the column explicitly. */
function traceDefinitions(project: Project, start: readonly NodeAndColumn[], parents: ParentColumns): Location[] {
  const definitionLocations: Location[] = [];
  const queue = new Map(start.map((address) => [getColumnKey(address.node.id, address.column), address]));
  for (const { node, column } of queue.values()) {
    if (definitionLocations.length >= MAX_DEFINITIONS) break;
    const analysis = hasSql(node) ? analyzeOutput(project, node, parents) : undefined;
    const outputColumn = analysis?.output.find(
      findColumn(parents(node.id), column) ?? createColumnName(column, false, getProjectDialect(project)),
    );
    const { locations = [], upstream = [] } =
      analysis && outputColumn ? traceName(project, node, analysis, outputColumn) : {};
    definitionLocations.push(
      ...(locations.length + upstream.length > 0 ? locations : [getDeclarationLocation(project, node, column)]),
    );
    for (const address of upstream) queue.set(getColumnKey(address.node.id, address.column), address);
  }
  return definitionLocations;
}

/** Fallback for a column that no SQL names: a seed's header cell, else its YAML entry, else the node's location. */
function getDeclarationLocation(project: Project, node: ProjectNode, name: string): Location {
  if (node.resourceType === "seed") {
    const header = /^.*/.exec(project.readText(node.file) ?? "")?.[0] ?? "";
    const cell = [...header.matchAll(/[^,;|\t"]+/g)].find(([text]) => text.toLowerCase() === name.toLowerCase());
    if (cell) return { file: node.file, span: { start: cell.index, end: cell.index + cell[0].length } };
  }
  return getEntryLocations(project, node, name)[0] ?? getNodeLocation(project, node);
}

function getEntryLocations(project: Project, node: ProjectNode, name: string): Location[] {
  const entry = findColumnEntry(node, name);
  return entry ? [resolveYamlLocation(project, entry.yamlLocation)] : [];
}

function toFileLocations(
  { file }: ProjectNode,
  { model }: ModelAnalysis,
  spans: readonly (Span | undefined)[],
): Location[] {
  return spans.flatMap((span) => {
    const source = span && model.toSource(span);
    return source ? [{ file, span: { start: source.start, end: source.end } }] : [];
  });
}

function deduplicateLocations(locations: readonly Location[]): Location[] {
  return uniqueBy(locations, ({ file, span }) => `${file}\0${span.start}`);
}

/** Finds references to the name at `offset`. A column is followed into every model that reads it under that name. */
export async function findSqlReferences(
  project: Project,
  file: string,
  offset: number,
  signal?: AbortSignal,
): Promise<Location[]> {
  const cursor = await createSqlCursor(project, file, offset);
  const symbol = cursor && findSqlSymbol(cursor);
  if (!symbol || symbol.kind === "star" || symbol.kind === "field") return [];
  const { references: found, node } = cursor;
  if (symbol.kind === "column")
    return deduplicateLocations(await findReferencesFromCursor(cursor, symbol.column, signal));
  const references =
    symbol.kind === "cte"
      ? [
          ...found.cteNames.filter(({ binding }) => binding === symbol.binding),
          ...found.aliases.filter(
            ({ source }) =>
              source.cte === symbol.binding && source.key === getIdentifierKey(symbol.binding.cte.name, cursor.dialect),
          ),
        ]
      : found.aliases.filter(({ source }) => source === symbol.source);
  return deduplicateLocations(toFileLocations(node, cursor, getSortedSpans(references)));
}

function getSortedSpans(references: readonly { span: Span }[]): Span[] {
  return references.map(({ span }) => span).sort((a, b) => a.start - b.start);
}

function findColumnSpans({ references }: ModelAnalysis, name: string, isMatch: (column: Column) => boolean): Span[] {
  const sameNameColumns = references.columns.filter(({ column }) => column.name.toLowerCase() === name.toLowerCase());
  return getSortedSpans(sameNameColumns.filter(({ column }) => [...getSameNameChain(column)].some(isMatch)));
}

async function findReferencesFromCursor(cursor: SqlCursor, column: Column, signal?: AbortSignal): Promise<Location[]> {
  const { project, node } = cursor;
  const chain = getSameNameChain(column);
  const locations = toFileLocations(
    node,
    cursor,
    findColumnSpans(cursor, column.name, (candidate) => chain.has(candidate)),
  );
  const owners = [...chain].flatMap(({ tableId }) => (tableId === undefined ? [] : (project.findNode(tableId) ?? [])));
  if (reachesOutput(cursor, column)) owners.push(node);
  for (const owner of owners) locations.push(...(await findColumnReferences(project, owner, column.name, signal)));
  return locations;
}

/** Finds the definition, the YAML entries and the references of the column `name` of `node`. */
export async function findColumnReferences(
  project: Project,
  node: ProjectNode,
  name: string,
  signal?: AbortSignal,
): Promise<Location[]> {
  const store = ColumnStore.forProject(project);
  await store.load([node.id], signal);
  const owners = new Map([[node.id, node]]);
  const hasSameName = (other: string): boolean => other.toLowerCase() === name.toLowerCase();
  const edges = iterateDownstreamEdges(
    project,
    { node, column: name },
    ({ to, copied }) => copied && hasSameName(to.column),
    signal,
  );
  for await (const { to } of edges) owners.set(to.node.id, to.node);

  const locations = [...owners.values()].flatMap((owner) => getEntryLocations(project, owner, name));
  const readers = new Set([node, ...[...owners.values()].flatMap((owner) => project.getChildren(owner))]);
  for (const reader of readers) {
    if (!hasSql(reader) || reader.genericTest) continue;
    await store.load(reader.dependsOn, signal);
    await waitForTimeSlice();
    const compiled = compileModel(project, reader, store.get, {});
    const model = "sql" in compiled ? compiled : createMaskedModel(project, reader, compiled);
    const analysis = analyzeModel(project, reader, model, store.get);
    const outputColumn =
      reader === node ? analysis.output.columns.find((candidate) => hasSameName(candidate.name)) : undefined;
    const localChain = outputColumn ? getSameNameChain(outputColumn) : new Set<Column>();
    const isMatch = (candidate: Column): boolean => localChain.has(candidate) || owners.has(candidate.tableId ?? "");
    locations.push(...toFileLocations(reader, analysis, findColumnSpans(analysis, name, isMatch)));
  }
  return deduplicateLocations(locations);
}
