import { uniqueBy } from "../../base/collections.ts";
import type { ColumnProperties, Project, ProjectNode } from "../../project/api.ts";
import { createNameIndex, getWarehouseName } from "../../semantic/columns/declared.ts";
import { loadColumns, type NodeColumns } from "../../semantic/columns/index.ts";
import { hasContract, mayAddColumns } from "../../semantic/columns/infer.ts";
import { getProjectDialect } from "../../semantic/nodes.ts";
import { matchColumns } from "../../semantic/properties/column-names.ts";
import type { MetadataReader, ReportedColumns } from "../../semantic/properties/metadata.ts";
import { recordVersionTypes } from "../../semantic/properties/reported-columns.ts";
import { isSameType } from "../../sql/type-comparison.ts";
import type { WarehouseColumn } from "../../warehouse/warehouse.ts";
import { NextBuild } from "./next-build.ts";
import { PossibleColumns } from "./possible-columns.ts";
import type { ColumnEvidence } from "./reconcile.ts";
import { createEntryMatcher } from "./removed-columns.ts";

/** Columns from the warehouse, or inferred columns with the reason in `notice`. An empty type means unknown. */
export type ResolvedColumns =
  ReportedColumns | (Pick<ReportedColumns, "columns"> & { readonly origin: "inferred"; readonly notice: string });

/** The caches of one sync. */
export interface SyncContext {
  readonly project: Project;
  readonly metadata: MetadataReader;
  readonly nextBuild: NextBuild;
  readonly possibleColumns: PossibleColumns;
  readonly signal: AbortSignal;
}

export interface ObservedColumn extends Pick<WarehouseColumn, "name" | "comment"> {
  readonly declared: ColumnProperties | undefined;
  readonly evidence: ColumnEvidence;
}

interface SqlColumns {
  readonly columns: readonly WarehouseColumn[];
  readonly isComplete: boolean;
  readonly uncertaintyReason?: string | undefined;
}

export function createSyncContext(project: Project, metadata: MetadataReader, signal: AbortSignal): SyncContext {
  const nextBuild = new NextBuild(project, metadata, signal);
  return {
    project,
    metadata,
    nextBuild,
    possibleColumns: new PossibleColumns(project, metadata, nextBuild, signal),
    signal,
  };
}

/** Returns each column of the table or SQL of `node`, with its presence and type in the table, the SQL and the YAML. */
export async function collectEvidence(
  context: SyncContext,
  node: ProjectNode,
  resolved: ResolvedColumns,
): Promise<ObservedColumn[]> {
  const { project } = context;
  const hasTable = resolved.origin === "table";
  const table = hasTable ? resolved.columns : [];
  const sql = await getSqlColumns(context, node, resolved);
  const findInTable = createNameIndex(table, ({ name }) => name);
  const findInSql = createNameIndex(sql.columns, ({ name }) => name);
  const columns = uniqueBy([...table, ...sql.columns.filter(({ name }) => !findInTable(name))], ({ name }) => name);
  const matches = matchColumns(
    columns.map(({ name }) => name),
    node.columns,
    getProjectDialect(project),
  );
  const shared = {
    dialect: project.adapter.dialect,
    hasContract: hasContract(node),
    hasTable,
    uncertaintyReason: sql.uncertaintyReason,
    definitionLabel: node.resourceType === "seed" ? "CSV file" : "SQL",
  };
  const isExhaustive = sql.isComplete && (shared.hasContract || !mayAddColumns(node));
  const observed = columns.map(({ name, comment }): ObservedColumn => {
    const declared = matches.get(name);
    const isInSql = [name, name.replace(/\..*/s, "")].some(findInSql) || (isExhaustive ? false : undefined);
    const types = {
      yamlType: declared && (declared.dataType ?? ""),
      tableType: findInTable(name)?.type,
      sqlType: findInSql(name)?.type ?? "",
    };
    return { name, comment, declared, evidence: { ...shared, ...types, isInSql } };
  });
  if (resolved.origin !== "inferred") {
    const built = observed.filter(({ evidence }) => evidence.isInSql !== false);
    recordVersionTypes(
      project,
      node,
      built.map(({ name, evidence }) => ({ name, type: evidence.sqlType || (evidence.tableType ?? "") })),
    );
  }
  return observed;
}

async function getSqlColumns(context: SyncContext, node: ProjectNode, resolved: ResolvedColumns): Promise<SqlColumns> {
  const { project, nextBuild, signal } = context;
  if (node.resourceType === "source") return { columns: [], isComplete: false };
  const inferred = await loadColumns(project, node, signal);
  const hasTable = resolved.origin === "table";
  if (resolved.origin === "inferred" || !needsDescription(context, node, resolved, inferred)) {
    return { columns: hasTable ? [] : resolved.columns, isComplete: !hasTable };
  }
  const { columns, uncertaintyReason } = await nextBuild.getColumns(node);
  if (columns) return { columns, isComplete: true, uncertaintyReason };
  const reason = `Cannot describe the SQL of ${node.name}: ${uncertaintyReason}`;
  if (!hasTable) return { columns: resolved.columns, isComplete: true, uncertaintyReason: reason };
  const fallback = toWarehouseColumns(project, inferred).filter(({ type }) => inferred.complete || type);
  return { columns: fallback, isComplete: inferred.complete, uncertaintyReason: reason };
}

/**
 * Describing costs a round trip for `node` and each ancestor, so it is skipped if the YAML, table and inferred columns
 * agree.
 */
function needsDescription(
  { project, nextBuild }: SyncContext,
  node: ProjectNode,
  { columns }: ResolvedColumns,
  inferred: NodeColumns,
): boolean {
  const dialect = getProjectDialect(project);
  const matches = matchColumns(
    columns.map(({ name }) => name),
    node.columns,
    dialect,
  );
  const mayChangeType = ({ name, type }: WarehouseColumn): boolean => {
    const yamlType = matches.get(name)?.dataType;
    return yamlType ? !isSameType(project.adapter.dialect, yamlType, type) : hasContract(node);
  };
  if (columns.some(mayChangeType) || !node.columns.every(createEntryMatcher(columns, dialect))) return true;
  return !nextBuild.matchesTable(node, toWarehouseColumns(project, inferred), columns);
}

function toWarehouseColumns(project: Project, { columns }: NodeColumns): WarehouseColumn[] {
  const dialect = getProjectDialect(project);
  return columns.map((column) => ({ name: getWarehouseName(column, dialect), type: column.castType ?? "" }));
}
