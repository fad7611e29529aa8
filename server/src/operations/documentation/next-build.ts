import { uniqueBy } from "../../base/collections.ts";
import { catchUserError, UserError } from "../../base/user-error.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { createNameIndex, getSeedColumns, getWarehouseName } from "../../semantic/columns/declared.ts";
import { mayAddColumns } from "../../semantic/columns/infer.ts";
import { getDisplayName, getParents, getProjectDialect, hasSql, isSqlModel } from "../../semantic/nodes.ts";
import type { MetadataReader } from "../../semantic/properties/metadata.ts";
import { isSameType } from "../../sql/type-comparison.ts";
import type { WarehouseColumn } from "../../warehouse/warehouse.ts";
import { GraphCache } from "./graph-cache.ts";

/** The columns that a node's SQL or CSV file produces now. An empty type is unknown. */
export interface BuildColumns {
  /** Undefined when they cannot be determined. */
  readonly columns: readonly WarehouseColumn[] | undefined;
  /** Why `columns` is undefined, or may differ from the result of a build. */
  readonly uncertaintyReason: string | undefined;
  /** The upstream models whose SQL was inlined because their tables are out of date. */
  readonly staleAncestors: readonly ProjectNode[];
}

/** Determines the columns that nodes will have after the next `dbt build`. Create one for each action. */
export class NextBuild {
  private readonly project: Project;
  private readonly metadata: MetadataReader;
  private readonly cache: GraphCache<BuildColumns>;

  constructor(project: Project, metadata: MetadataReader, signal: AbortSignal) {
    this.project = project;
    this.metadata = metadata;
    this.cache = new GraphCache((node) => this.computeColumns(node), signal);
  }

  getColumns(node: ProjectNode): Promise<BuildColumns> {
    return this.cache.get(node);
  }

  private async computeColumns(node: ProjectNode): Promise<BuildColumns> {
    if (node.resourceType === "seed") {
      const { columns, complete, incompleteBecause } = getSeedColumns(this.project, node);
      const dialect = getProjectDialect(this.project);
      const header = columns.map((column) => ({
        name: getWarehouseName(column, dialect),
        type: column.dataType ?? "",
      }));
      return { columns: complete ? header : undefined, uncertaintyReason: incompleteBecause, staleAncestors: [] };
    }
    if (!hasSql(node)) {
      return {
        columns: undefined,
        uncertaintyReason: `${getDisplayName(node)} is not a SQL model.`,
        staleAncestors: [],
      };
    }
    const parents = await Promise.all(getParents(this.project, node).map((parent) => this.inspectParent(node, parent)));
    const staleAncestors = uniqueBy(
      parents.flatMap((parent) => parent.staleAncestors),
      ({ id }) => id,
    );
    const columns = await catchUserError(this.metadata.describeSql(node, staleAncestors));
    if (columns instanceof UserError) return { columns: undefined, uncertaintyReason: columns.message, staleAncestors };
    const uncertaintyReason = parents.find((parent) => parent.uncertaintyReason)?.uncertaintyReason;
    return { columns: columns.length > 0 ? columns : undefined, uncertaintyReason, staleAncestors };
  }

  private async inspectParent(child: ProjectNode, parent: ProjectNode): Promise<Omit<BuildColumns, "columns">> {
    if (!["model", "seed"].includes(parent.resourceType)) return { uncertaintyReason: undefined, staleAncestors: [] };
    const build = await this.cache.getParent(child, parent);
    if (!build)
      return { uncertaintyReason: `${getDisplayName(parent)} is part of a dependency cycle.`, staleAncestors: [] };
    const table = await this.metadata.findTableColumns(parent);
    if (!table) return build;
    const { columns, uncertaintyReason } = build;
    if (!columns || this.matchesTable(parent, columns, table)) return { uncertaintyReason, staleAncestors: [] };
    if (isSqlModel(parent)) return { uncertaintyReason, staleAncestors: [...build.staleAncestors, parent] };
    return { uncertaintyReason: `The table of ${getDisplayName(parent)} is out of date.`, staleAncestors: [] };
  }

  /** Whether `table` already has the names and types of `columns`. */
  matchesTable(node: ProjectNode, columns: readonly WarehouseColumn[], table: readonly WarehouseColumn[]): boolean {
    const findInTable = createNameIndex(table, ({ name }) => name);
    const isInTable = ({ name, type }: WarehouseColumn): boolean => {
      const stored = findInTable(name);
      return stored !== undefined && (!type || isSameType(this.project.adapter.dialect, type, stored.type));
    };
    return columns.every(isInTable) && (columns.length === table.length || mayAddColumns(node));
  }
}
