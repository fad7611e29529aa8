import { uniqueBy } from "../../base/collections.ts";
import type { Span } from "../../base/span.ts";
import { findSimilarNames, formatSuggestion } from "../../base/suggestions.ts";
import { waitForTimeSlice } from "../../base/time-slicer.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { formatColumnIdentifier, getEntryName, isExpressionEntry } from "../../semantic/columns/declared.ts";
import { getSourceTitle } from "../../semantic/columns/describe.ts";
import { getSqlNodes } from "../../semantic/columns/document.ts";
import { analyzeOutput, findAnalysisUncertainty, hasContract } from "../../semantic/columns/infer.ts";
import { analyzeModel, compileModel, type ModelAnalysis } from "../../semantic/columns/model-sql.ts";
import { ColumnStore } from "../../semantic/columns/store.ts";
import { findColumnTest } from "../../semantic/columns/tested-columns.ts";
import { findColumn } from "../../semantic/columns/trace.ts";
import type { ParentColumns } from "../../semantic/columns/types.ts";
import { resolveYamlLocation } from "../../semantic/locations.ts";
import { getAncestors, getDisplayName, getProjectDialect, hasSql } from "../../semantic/nodes.ts";
import { Document } from "../../semantic/symbols/document.ts";
import type { MissingColumn } from "../../sql/resolve/scope.ts";
import { formatInlineScalar } from "../../yaml/edit/index.ts";
import { checkContract } from "./contract.ts";
import { createReplacementFix, type Diagnostic } from "./diagnostic.ts";
import { findHardCodedTables } from "./hard-coded-tables.ts";

/** Returns the column diagnostics of a SQL or YAML `file`. Incomplete column information produces none. */
export async function getColumnDiagnostics(
  project: Project,
  file: string,
  signal?: AbortSignal,
): Promise<Diagnostic[]> {
  const store = ColumnStore.forProject(project);
  const getDocumentedNodes = (): ProjectNode[] =>
    project
      .getNodesInFile(file)
      .filter(
        (node) =>
          node.enabled &&
          node.resourceType !== "test" &&
          node.columns.some(({ yamlLocation }) => yamlLocation.file === file),
      );
  const getQueryNodes = (): ProjectNode[] => getSqlNodes(project, file).filter((node) => node.enabled);
  await store.load(
    [...getDocumentedNodes(), ...getQueryNodes()].map(({ id }) => id),
    signal,
  );
  const text = project.readText(file);
  const diagnostics = findStaleEntries(project, getDocumentedNodes(), store.get);
  for (const node of getQueryNodes()) diagnostics.push(...(await getQueryDiagnostics(project, node, store, signal)));
  // The locations are stale if the text changed during the awaits.
  if (project.readText(file) !== text) return [];
  // Duplicates come from Jinja loops, and from the two analyses of an incremental model.
  return uniqueBy(diagnostics, ({ location, message }) => `${location.span.start} ${message}`);
}

async function getQueryDiagnostics(
  project: Project,
  node: ProjectNode,
  store: ColumnStore,
  signal: AbortSignal | undefined,
): Promise<Diagnostic[]> {
  const parents = store.get;
  const fullRefreshAnalysis =
    store.hasNoDiagnostics(node) && !hasContract(node) ? undefined : analyzeOutput(project, node, parents);
  const analyses = fullRefreshAnalysis ? [fullRefreshAnalysis] : [];
  if (node.config.materialized === "incremental") {
    await waitForTimeSlice();
    signal?.throwIfAborted();
    const model = compileModel(project, node, parents, {});
    if ("sql" in model && model.sql !== fullRefreshAnalysis?.model.sql)
      analyses.push(analyzeModel(project, node, model, parents));
  }
  const diagnostics = analyses.flatMap((analysis) => findUnknownColumns(project, node, analysis, parents));
  if (fullRefreshAnalysis && hasContract(node))
    diagnostics.push(...checkContract(project, node, fullRefreshAnalysis, parents));
  for (const analysis of analyses) diagnostics.push(...(await findHardCodedTables(project, node, analysis)));
  return diagnostics;
}

function findUnknownColumns(
  project: Project,
  node: ProjectNode,
  analysis: ModelAnalysis,
  parents: ParentColumns,
): Diagnostic[] {
  const { missing } = analysis.references;
  if (missing.length === 0 || findAnalysisUncertainty(project, node, analysis, parents) !== undefined) return [];
  const document = new Document(project, node.file);
  return missing.slice(0, MAX_UNKNOWN_COLUMNS).flatMap((missingColumn) => {
    const source = analysis.model.toSource(missingColumn.name);
    if (!source) return [];
    const span: Span = { start: source.start, end: source.end };
    const identifiers = getCandidateIdentifiers(project, missingColumn);
    const suggestions = findSimilarNames(missingColumn.name.text, identifiers.keys());
    // The name may be correct except for its quoting.
    if (identifiers.has(missingColumn.name.text)) suggestions.unshift(missingColumn.name.text);
    const texts = suggestions.map((name) => identifiers.get(name) ?? name);
    // A project is often analyzed with a substitute target, such as DuckDB for BigQuery, where "a" is a string.
    const isIdentifierMatch = (text: string): boolean =>
      text.startsWith('"') || text.toLowerCase() === missingColumn.name.text.toLowerCase();
    if (missingColumn.mayBeString && !texts.some(isIdentifierMatch)) return [];
    const fixes = source.exact ? texts.map((text) => createReplacementFix(document, { span, text })) : [];
    const message =
      describeMissingColumn(project, missingColumn) +
      (identifiers.has(missingColumn.name.text) ? ` Write it as ${texts[0]}.` : formatSuggestion(suggestions));
    return [{ code: "unknown-column", severity: "error", message, location: { file: node.file, span }, fixes }];
  });
}

const MAX_UNKNOWN_COLUMNS = 100;

/** Maps each name that is valid at the missing column's position to its SQL identifier. */
function getCandidateIdentifiers(project: Project, { sources, isQualifier }: MissingColumn): Map<string, string> {
  const dialect = getProjectDialect(project);
  const names = isQualifier
    ? sources.flatMap(({ name, key }) => (name && key ? [{ name: name.text, key }] : []))
    : sources.flatMap(({ relation }) => relation.columns);
  return new Map(names.map((column) => [column.name, formatColumnIdentifier(column, dialect)]));
}

function describeMissingColumn(project: Project, { name, sources, isQualifier }: MissingColumn): string {
  if (isQualifier) return `No table or column is named "${name.text}" here.`;
  const titles = sources.map((source) => getSourceTitle(project, source) ?? source.name?.text ?? "the subquery");
  const scopeLabel = titles.length === 0 ? "here" : `in ${[...new Set(titles)].join(" or ")}`;
  return `There is no column "${name.text}" ${scopeLabel}.`;
}

/** Reports YAML entries of missing columns. A shared entry is stale if all versions, or a tested one, lack the column. */
function findStaleEntries(project: Project, nodes: readonly ProjectNode[], lookupColumns: ParentColumns): Diagnostic[] {
  const dialect = getProjectDialect(project);
  const validEntryKeys = new Set<string>();
  const stale = nodes.flatMap((node) => {
    const nodeColumns = lookupColumns(node.id);
    const documented = new Set(node.columns.map((entry) => getEntryName(entry, dialect).name.toLowerCase()));
    const undocumented = (nodeColumns?.columns ?? [])
      .map(({ name }) => name)
      .filter((name) => !documented.has(name.toLowerCase()));
    return node.columns.flatMap((entry) => {
      const { name } = getEntryName(entry, dialect);
      const key = JSON.stringify(entry.yamlLocation.path);
      if (
        !nodeColumns?.complete ||
        isExpressionEntry(entry) ||
        findColumn(nodeColumns, name) ||
        isConditional(project, node, name)
      ) {
        validEntryKeys.add(key);
        return [];
      }

      const test = findColumnTest(project, node, entry.name);
      return [{ node, entry, key, test, suggestions: findSimilarNames(name, undocumented) }];
    });
  });
  return stale
    .filter(({ key, test }) => test || !validEntryKeys.has(key))
    .map(({ node, entry, test, suggestions }) => {
      const location = resolveYamlLocation(project, entry.yamlLocation);
      const { span } = location;
      const document = new Document(project, location.file);
      const isLiteralName = document.text.slice(span.start, span.end).includes(entry.name);
      const fixes = (isLiteralName ? suggestions : []).map((name) =>
        createReplacementFix(document, { span, text: formatInlineScalar(name, "plain", "double", true) }, name),
      );
      const consequence = test ? `, so its test ${test.genericTest?.testName} cannot run` : "";
      const message = `${getDisplayName(node)} has no column "${entry.name}"${consequence}.${formatSuggestion(suggestions)}`;
      return { code: "unknown-yaml-column", severity: test ? "error" : "warning", message, location, fixes };
    });
}

const MAX_ANCESTORS = 30;

/** Whether `name` occurs inside an `if` in `node` or an ancestor, so that other vars or targets may produce it. */
export function isConditional(project: Project, node: ProjectNode, name: string): boolean {
  return [node, ...getAncestors(project, node).slice(0, MAX_ANCESTORS)].filter(hasSql).some(({ file }) => {
    const text = (project.readText(file) ?? "").toLowerCase();
    const start = text.search(/\{%[-+]?\s*if\b/);
    return start >= 0 && text.slice(start, text.lastIndexOf("endif")).includes(name.toLowerCase());
  });
}
