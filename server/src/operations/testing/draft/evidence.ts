import { getRelativePath, resolvePath } from "../../../base/paths.ts";
import type { FileSystem, Project, ProjectNode } from "../../../project/api.ts";
import { findCteInsertion } from "../../../project/compile/ctes.ts";
import { loadColumns } from "../../../semantic/columns/index.ts";
import type { WarehouseCompiler } from "../../../semantic/compilation/warehouse-compiler.ts";
import { isEphemeral, isSqlModel } from "../../../semantic/nodes.ts";
import { isSameType } from "../../../sql/type-comparison.ts";
import { WarehouseError, type WarehouseTable } from "../../../warehouse/warehouse.ts";
import { getHookSql, hasSqlHeader } from "../drafts.ts";
import { isSeedLoaded } from "./seed.ts";

export interface EvidenceOptions {
  readonly fileSystem: FileSystem;
  readonly fullRefresh?: boolean;
}

/** Whether there is evidence that the existing table of `node` was not built from its current code. */
export async function differsFromTable(
  compiler: WarehouseCompiler,
  node: ProjectNode,
  { fileSystem, fullRefresh }: EvidenceOptions,
): Promise<boolean> {
  const isSeed = node.resourceType === "seed";
  if (!node.relation || isEphemeral(node) || !(isSeed || isSqlModel(node))) return false;
  const table = await compiler.getTable(node.relation);
  // An empty column list means that the table's metadata is not accessible.
  if (!table || table.columns.length === 0) return false;
  if (isSeed) return !(await isSeedLoaded(compiler, node, table, fullRefresh));
  if (differsFromLastRun(compiler.project, node, fileSystem)) return true;
  // A post-hook may alter the table's columns.
  return getHookSql(node, "post-hook").some((sql) => /\balter\b/i.test(sql))
    ? false
    : hasOtherColumns(compiler, node, table);
}

/** Compares the SQL of `node` with the statement that last built it, which dbt stores under `target/run`. */
function differsFromLastRun(project: Project, node: ProjectNode, fileSystem: FileSystem): boolean {
  const { env } = project.setup;
  const compiled = project.compile(node, { bodyOnly: true });
  if (compiled.status !== "compiled" || !["table", "view"].includes(String(node.materialized))) return false;
  const targetPath = env.DBT_ENGINE_TARGET_PATH || env.DBT_TARGET_PATH || project.definition["target-path"] || "target";
  const packageRoot = project.getOwningPackage(node.file).projectFile.replace(/\/[^/]*$/, "");
  const path = `${targetPath}/run/${node.packageName}/${getRelativePath(packageRoot, node.file)}`;
  const statement = fileSystem.readText(resolvePath(project.root, path));
  const normalizeSql = (sql: string): string => sql.replace(/[\s"`]+/g, "");
  const { database = "", schema, identifier } = node.relation ?? {};
  // The file may come from a run on another target.
  if (!statement || !normalizeSql(statement).includes(`${database}.${schema}.${identifier}`)) return false;
  // dbt inserts the CTEs of ephemeral parents after a leading `with`.
  const bodySql = compiled.sql.slice(findCteInsertion(compiled.sql).offset);
  return !/^(\)|;|$)/.test(normalizeSql(statement).split(normalizeSql(bodySql)).slice(1).at(-1) ?? "-");
}

async function hasOtherColumns(
  compiler: WarehouseCompiler,
  node: ProjectNode,
  table: WarehouseTable,
): Promise<boolean> {
  const { project, signal } = compiler;
  const storedTypes = new Map(table.columns.map(({ name, type }) => [name.toLowerCase(), type]));
  const differsFromStoredColumns = (columns: readonly { name: string; type: string | undefined }[]): boolean =>
    columns.length !== storedTypes.size ||
    columns.some(({ name, type }) => {
      const storedType = storedTypes.get(name.toLowerCase());
      if (storedType === undefined) return true;
      return Boolean(type) && !isSameType(project.adapter.dialect, type ?? "", storedType, { comparesLengths: false });
    });
  const inferred = await loadColumns(project, node, signal);
  if (inferred.complete)
    return differsFromStoredColumns(inferred.columns.map(({ name, castType }) => ({ name, type: castType })));
  const compiled = project.compile(node, { fullRefresh: true });
  if (compiled.status !== "compiled" || hasSqlHeader(project, node)) return false;
  try {
    return differsFromStoredColumns(
      (await compiler.describeQuery(compiled.sql)).map(({ name }) => ({ name, type: undefined })),
    );
  } catch (error) {
    // SQL that the warehouse rejects cannot have built this table.
    return error instanceof WarehouseError && error.kind === "sql";
  }
}
