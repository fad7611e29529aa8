import { posix } from "node:path";
import { toWordSet } from "../../base/collections.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import type { SqlDialect } from "../../sql/dialect.ts";
import type { Column } from "../../sql/resolve/relation.ts";
import { SQL_PLACEHOLDER } from "../../sql/tokenizer.ts";
import type { WarehouseColumn } from "../../warehouse/warehouse.ts";
import { getYamlString } from "../../yaml/index.ts";
import { getProjectDialect, hasSql, isContractEnforced } from "../nodes.ts";
import {
  createCompleteColumns,
  createNameIndex,
  createNodeColumn,
  createPartialColumns,
  findColumnEntry,
  fromWarehouseColumn,
  getDeclaredColumns,
  getSeedColumns,
  getSnapshotColumns,
} from "./declared.ts";
import {
  analyzeModel,
  compileModel,
  createIncompleteParentUncertainty,
  createMaskedModel,
  isRelationOf,
  type ModelAnalysis,
} from "./model-sql.ts";
import type { ColumnUncertainty, NodeColumn, NodeColumns, ParentColumns } from "./types.ts";

const PLAIN_MATERIALIZATIONS = toWordSet(`table view incremental ephemeral snapshot test materialized_view dynamic_table
  streaming_table external`);
const PROBE_TYPES = ["varchar", "integer", "timestamp"];
const ALTER_COLUMNS_PATTERN =
  /\balter\s+table\b[\s\S]*?\b(?:add|rename)\s+(?!constraint|primary|foreign|unique|row|search|partition|to\b)/i;

/** Infers the columns of `node` from those of `parents` and from the `fetched` warehouse metadata. */
export function inferColumns(
  project: Project,
  node: ProjectNode,
  parents: ParentColumns,
  fetched: readonly WarehouseColumn[] | undefined,
  analysis: ModelAnalysis | undefined = analyzeOutputIfSql(project, node, parents),
): NodeColumns {
  const dialect = getProjectDialect(project);
  const warehouseColumns = (fetched ?? []).map(({ name, type, comment }) => ({
    ...fromWarehouseColumn(name, type, dialect),
    comment,
  }));
  if (node.resourceType === "source" && warehouseColumns.length > 0) return createCompleteColumns(warehouseColumns);
  const seed = findBackingSeed(project, node);
  let inferred: NodeColumns;
  if (analysis) inferred = inferQueryColumns(project, node, analysis, parents);
  else if (seed) inferred = getSeedColumns(project, seed);
  else
    inferred = createPartialColumns(
      [],
      "Only the columns declared in YAML are available. Sync with the database to fetch the others.",
    );

  const findWarehouseColumn = createNameIndex(warehouseColumns, ({ name }) => name);
  const columns = inferred.columns.map((column): NodeColumn => {
    const { dataType, comment } = findWarehouseColumn(column.name) ?? {};
    return {
      ...column,
      comment,
      dataType: dataType ?? findColumnEntry(node, column.name)?.dataType ?? column.dataType,
    };
  });
  if (inferred.complete)
    return hasColumnAlteringHook(node)
      ? createPartialColumns(columns, "A post-hook adds or renames columns.")
      : createCompleteColumns(columns);

  const declaredColumns = getDeclaredColumns(node, dialect);
  const seen = new Set(columns.map(({ name }) => name.toLowerCase()));
  for (const column of [...warehouseColumns, ...declaredColumns]) {
    if (seen.has(column.name.toLowerCase())) continue;
    seen.add(column.name.toLowerCase());
    const wildcardColumn = analysis?.output.find(column);
    columns.push({ ...column, origins: wildcardColumn ? getParentOrigins(wildcardColumn, node) : [] });
  }
  // An enforced contract guarantees that the table has exactly the declared columns.
  const isFixedByContract =
    hasContract(node) && declaredColumns.length > 0 && declaredColumns.length === columns.length;
  return isFixedByContract ? createCompleteColumns(columns) : { ...inferred, columns };
}

/** Returns `node` if it is a seed, or the seed that has the same relation if it is a source. */
function findBackingSeed(project: Project, node: ProjectNode): ProjectNode | undefined {
  if (node.resourceType !== "source" || !node.relation) return node.resourceType === "seed" ? node : undefined;
  const seed = project.resolveRef(node.relation.identifier);
  return seed?.resourceType === "seed" && seed.enabled && isRelationOf(seed, node.relation) ? seed : undefined;
}

export function hasContract(node: ProjectNode): boolean {
  const isChecked = ["table", "view", "incremental"].includes(String(node.config.materialized));
  return isChecked && isContractEnforced(node);
}

/** Analyzes the full-refresh SQL of `node`, which determines the columns of its table. */
export function analyzeOutput(project: Project, node: ProjectNode, parents: ParentColumns): ModelAnalysis {
  const compiled = compileModel(project, node, parents, { fullRefresh: true });
  const model = "sql" in compiled ? compiled : createMaskedModel(project, node, compiled);
  return analyzeModel(project, node, model, parents);
}

export function analyzeOutputIfSql(
  project: Project,
  node: ProjectNode,
  parents: ParentColumns,
): ModelAnalysis | undefined {
  return hasSql(node) ? analyzeOutput(project, node, parents) : undefined;
}

/** Infers the output columns of `node` from its SQL only, without its YAML or fetched metadata. */
export function inferQueryColumns(
  project: Project,
  node: ProjectNode,
  analysis: ModelAnalysis,
  parents: ParentColumns,
): NodeColumns {
  const dialect = getProjectDialect(project);
  const { output, model } = analysis;
  const columns = output.columns
    .filter(
      (column) =>
        column.name !== "" && !column.name.includes(SQL_PLACEHOLDER) && output.findDeclared(column.key) === column,
    )
    .map((column) => toNodeColumn(column, node, dialect, model.usesInferredColumns));
  const uncertainty =
    findAnalysisUncertainty(project, node, analysis, parents) ?? findOutputUncertainty(project, analysis, columns);
  const [wildcard, secondWildcard] = output.wildcards.filter(({ weak }) => !weak);
  if (node.resourceType === "snapshot") columns.push(...getSnapshotColumns(node.config, dialect));
  const wildcardParentIds = secondWildcard ? [] : (wildcard?.tableIds.filter((id) => id !== node.id) ?? []);
  return { columns, complete: !uncertainty, incompleteBecause: uncertainty?.message, uncertainty, wildcardParentIds };
}

/** Returns why `analysis` is too uncertain to report diagnostics from, or undefined if it is reliable. */
export function findAnalysisUncertainty(
  project: Project,
  node: ProjectNode,
  analysis: ModelAnalysis,
  parents: ParentColumns,
): ColumnUncertainty | undefined {
  const { model, parsed, limitMessage, output } = analysis;
  if (model.uncertainty) return model.uncertainty;
  if (limitMessage !== undefined) return { message: limitMessage };
  if (node.uncertainty) return node.uncertainty;
  const materialized = String(node.config.materialized);
  // A custom materialization may fill in placeholders, or add columns.
  if (!PLAIN_MATERIALIZATIONS.has(materialized))
    return { message: `The custom materialization ${materialized} may change the SQL.` };
  if (parsed.errors.length > 0) return createSyntaxUncertainty(project, node, analysis);
  if (!model.usesInferredColumns) return undefined;
  // Column types are estimates, so the output names must not depend on them.
  const joinColumnKeys = (columns: readonly Column[]): string => columns.map(({ key }) => key).join();
  const dependsOnTypes = PROBE_TYPES.some((typeOverride) => {
    const probe = compileModel(project, node, parents, { fullRefresh: true, typeOverride, text: model.template });
    if (!("sql" in probe)) return true;
    return (
      probe.sql !== model.sql &&
      joinColumnKeys(analyzeModel(project, node, probe, parents).output.columns) !== joinColumnKeys(output.columns)
    );
  });
  return dependsOnTypes
    ? { message: "A macro selects columns by data type, and the types are only estimated." }
    : undefined;
}

function createSyntaxUncertainty(
  project: Project,
  { file }: ProjectNode,
  { model, parsed }: ModelAnalysis,
): ColumnUncertainty {
  const [error] = parsed.errors;
  // Offsets in a substitute template do not correspond to lines of `file`.
  const span = error && model.template === undefined ? model.toSource(error) : undefined;
  const line = span && project.readText(file)?.slice(0, span.start).split("\n").length;
  const formatMessage = (label: string): string => `Cannot parse ${label}: incomplete or unsupported SQL syntax.`;
  return {
    message: formatMessage(posix.basename(file) + (line ? `:${line}` : "")),
    summary: formatMessage("the model"),
  };
}

function findOutputUncertainty(
  project: Project,
  { output }: ModelAnalysis,
  namedColumns: readonly NodeColumn[],
): ColumnUncertainty | undefined {
  if (output.hasWildcards) {
    const parent = project.findNode(output.wildcards.flatMap(({ tableIds }) => tableIds)[0] ?? "");
    return createIncompleteParentUncertainty("The query selects all columns", parent);
  }
  return namedColumns.length < output.columns.length
    ? { message: "An output column is unnamed or has a duplicate name." }
    : undefined;
}

function toNodeColumn(column: Column, node: ProjectNode, dialect: SqlDialect, areCastsEstimated: boolean): NodeColumn {
  const castType = areCastsEstimated ? undefined : column.castType;
  return { ...createNodeColumn(column, dialect, column.dataType), castType, origins: getParentOrigins(column, node) };
}

function getParentOrigins({ origins }: Column, node: ProjectNode): NodeColumn["origins"] {
  return [...origins]
    .filter(([{ tableId }]) => tableId !== node.id)
    .map(([{ tableId, name }, copied]) => ({ nodeId: tableId, column: name, copied }));
}

function hasColumnAlteringHook(node: ProjectNode): boolean {
  return ALTER_COLUMNS_PATTERN.test(getPostHookSql(node));
}

/** Returns the unrendered SQL of all post-hooks of a node. */
export function getPostHookSql({ config }: ProjectNode): string {
  return [config["post-hook"] ?? []]
    .flat()
    .map((hook) => (typeof hook === "string" ? hook : getYamlString(hook, "sql")))
    .join("\n");
}

/** Whether a build may add columns that the query of `node` does not select. */
export function mayAddColumns(node: ProjectNode): boolean {
  const isPlain = node.resourceType === "seed" || PLAIN_MATERIALIZATIONS.has(String(node.config.materialized));
  const callsMacro = /\{[{%](?!-?\s*this\b)/.test(getPostHookSql(node));
  return node.resourceType === "snapshot" || !isPlain || callsMacro || hasColumnAlteringHook(node);
}
