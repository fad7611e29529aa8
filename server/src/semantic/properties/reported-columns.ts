import type { Project, ProjectNode } from "../../project/api.ts";
import type { WarehouseColumn } from "../../warehouse/warehouse.ts";
import { cacheWarehouseColumns } from "../columns/index.ts";

/** Column types of versioned models, keyed by model name and version. */
const versionTypesByProject = new WeakMap<Project, Map<string, ReadonlyMap<string, string>>>();

export function recordReportedColumns(project: Project, node: ProjectNode, columns: readonly WarehouseColumn[]): void {
  cacheWarehouseColumns(project, node.id, columns);
  recordVersionTypes(project, node, columns);
}

export function recordVersionTypes(project: Project, node: ProjectNode, columns: readonly WarehouseColumn[]): void {
  if (!node.version) return;
  const versions = versionTypesByProject.get(project) ?? new Map<string, ReadonlyMap<string, string>>();
  versionTypesByProject.set(project, versions);
  const types = new Map(columns.map(({ name, type }) => [name.toLowerCase(), type]));
  versions.set(`${node.name} ${node.version.value}`, types);
}

/** Returns the type that the warehouse last reported for `column` in `version` of `model`. */
export function getReportedType(project: Project, model: string, version: string, column: string): string | undefined {
  return versionTypesByProject.get(project)?.get(`${model} ${version}`)?.get(column.toLowerCase());
}
