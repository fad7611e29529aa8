import { catchUserError, UserError } from "../../base/user-error.ts";
import type { NodeRelation, Project, ProjectNode } from "../../project/api.ts";
import {
  type CallOptions,
  type Warehouse,
  type WarehouseColumn,
  WarehouseError,
  type WarehouseTable,
} from "../../warehouse/warehouse.ts";
import { QueuedWarehouse } from "../compilation/queued-warehouse.ts";
import { WarehouseCompiler } from "../compilation/warehouse-compiler.ts";
import { getDisplayName, isEphemeral, isSqlModel } from "../nodes.ts";
import type { Session } from "../session.ts";
import { recordReportedColumns } from "./reported-columns.ts";

export interface ReportedColumns extends Pick<WarehouseTable, "columns" | "comment"> {
  readonly origin: "table" | "query";
  readonly relation?: string;
}

/** Number of tables in one schema at which listing the schema is cheaper than one request per table. */
const MIN_TABLES_FOR_LISTING = 5;

function getSchemaKey({ database, schema }: NodeRelation): string {
  return JSON.stringify([database, schema]);
}

/** Serves `table` requests from one schema listing if at least `MIN_TABLES_FOR_LISTING` of its tables are expected. */
class ListingWarehouse extends QueuedWarehouse {
  private readonly expectedCounts = new Map<string, number>();
  private readonly listings = new Map<string, Promise<Map<string, WarehouseTable[]>>>();

  private readonly results = new Map<string, Promise<WarehouseTable>>();

  expectRelation(relation: NodeRelation): void {
    this.expectedCounts.set(getSchemaKey(relation), (this.expectedCounts.get(getSchemaKey(relation)) ?? 0) + 1);
  }

  override getTable(relation: NodeRelation, options?: CallOptions): Promise<WarehouseTable> {
    const result = this.results.get(relation.sql) ?? this.fetchTable(relation, options);
    this.results.set(relation.sql, result);
    return result;
  }

  private async fetchTable(relation: NodeRelation, options?: CallOptions): Promise<WarehouseTable> {
    const key = getSchemaKey(relation);
    if ((this.expectedCounts.get(key) ?? 0) < MIN_TABLES_FOR_LISTING) return super.getTable(relation, options);
    if (!this.listings.has(key)) this.listings.set(key, this.listSchemaTables(relation, options));
    const [table, duplicate] = (await this.listings.get(key))?.get(relation.identifier.toLowerCase()) ?? [];
    // A listing may be denied, or omit a table that a direct request finds.
    return table && !duplicate ? table : super.getTable(relation, options);
  }

  private async listSchemaTables(
    relation: NodeRelation,
    options?: CallOptions,
  ): Promise<Map<string, WarehouseTable[]>> {
    const tables = await catchUserError(this.listTables(relation, options));
    return Map.groupBy(tables instanceof UserError ? [] : tables, ({ name }) => name.toLowerCase());
  }
}

/** Reports the tables `relations` as missing, so that a compiler inlines their models. */
function hideTables(warehouse: Warehouse, relations: ReadonlySet<string | undefined>): Warehouse {
  return {
    getTable: (relation, options) =>
      relations.has(relation.sql)
        ? Promise.reject(new WarehouseError("missing-relation", `${relation.sql} is out of date.`))
        : warehouse.getTable(relation, options),
    listTables: (schema, options) => warehouse.listTables(schema, options),
    describe: (sql, options) => warehouse.describe(sql, options),
    query: (sql, options) => warehouse.query(sql, options),
    close: () => warehouse.close(),
  };
}

/** Fetches node columns from the metadata target. Create one for each action. */
export class MetadataReader {
  private readonly project: Project;
  private readonly signal: AbortSignal;
  private readonly targetProject: Project;
  private readonly warehouse: ListingWarehouse;
  private readonly compiler: WarehouseCompiler;

  /** `expected` lists the nodes that will be requested, so that requests can be batched by schema. */
  constructor(session: Session, project: Project, expected: readonly ProjectNode[], signal: AbortSignal) {
    this.project = project;
    this.signal = signal;
    this.targetProject = session.getMetadataProject(project);
    this.warehouse = new ListingWarehouse(session, this.targetProject, signal);
    this.compiler = new WarehouseCompiler(this.targetProject, this.warehouse, signal);
    for (const node of expected.map((expectedNode) => this.getTargetNode(expectedNode))) {
      if (node.relation && !isEphemeral(node)) this.warehouse.expectRelation(node.relation);
    }
  }

  /** The connection or credentials error, once a call has failed with one. */
  get connectionError(): unknown {
    return this.warehouse.connectionError;
  }

  /** Returns the columns of the table of `node`, or of its SQL if there is no table. Throws if there are none. */
  async getColumns(node: ProjectNode): Promise<ReportedColumns> {
    const reported = await this.fetchColumns(this.getTargetNode(node));
    if (reported.columns.length === 0) {
      const label = reported.relation ?? getDisplayName(node);
      throw new NoColumnsError(
        `The warehouse lists no columns for ${label}. Check that you have permission to read it.`,
      );
    }
    recordReportedColumns(this.project, node, reported.columns);
    return reported;
  }

  /** Undefined when the node has no table, or it cannot be read. */
  async findTableColumns(node: ProjectNode): Promise<readonly WarehouseColumn[] | undefined> {
    const { relation } = this.getTargetNode(node);
    if (!relation || isEphemeral(this.getTargetNode(node))) return undefined;
    const table = await catchUserError(this.warehouse.getTable(relation, { signal: this.signal }));
    return table instanceof UserError || table.columns.length === 0 ? undefined : table.columns;
  }

  /** The columns of the node's SQL, with `staleAncestors` and unbuilt parents inlined. */
  async describeSql(
    node: ProjectNode,
    staleAncestors: readonly ProjectNode[] = [],
  ): Promise<readonly WarehouseColumn[]> {
    const stale = new Set(staleAncestors.map((ancestor) => this.getTargetNode(ancestor).relation?.sql));
    const compiler =
      stale.size > 0
        ? new WarehouseCompiler(this.targetProject, hideTables(this.warehouse, stale), this.signal)
        : this.compiler;
    return compiler.describeDraft(this.getTargetNode(node));
  }

  /** The columns of `select <selectList>` from the node's table. */
  describeSelect(node: ProjectNode, selectList: string): Promise<readonly WarehouseColumn[]> {
    const sql = `select ${selectList} from ${this.getTargetNode(node).relation?.sql}`;
    return this.warehouse.describe(sql, { signal: this.signal });
  }

  private getTargetNode(node: ProjectNode): ProjectNode {
    return this.targetProject.findNode(node.id) ?? node;
  }

  private async fetchColumns(node: ProjectNode): Promise<ReportedColumns> {
    const describeQuery = async (): Promise<ReportedColumns> => ({
      origin: "query",
      columns: await this.describeSql(node),
    });
    const { relation } = node;
    if (!relation || isEphemeral(node)) return describeQuery();
    const table = await catchUserError(this.warehouse.getTable(relation, { signal: this.signal }));
    if (!(table instanceof UserError)) return { ...table, origin: "table", relation: relation.sql };
    if (!(table instanceof WarehouseError && table.kind === "missing-relation")) throw table;

    const described = isSqlModel(node) ? await catchUserError(describeQuery()) : undefined;
    if (described && !(described instanceof UserError)) return described;
    const advice = node.resourceType === "source" ? "Check its schema and identifier" : "Build it";
    throw new UserError(
      `${relation.sql} is not in the target ${this.targetProject.setup.target.name}. ` +
        `${advice}, or set plumbline.metadataTarget to a target that has it.` +
        (described ? ` Describing the SQL of ${node.name} also failed: ${described.message}` : ""),
      { cause: described?.cause },
    );
  }
}

/** The warehouse request succeeded but returned no columns. */
export class NoColumnsError extends UserError {}
