import { getFileStart } from "../../../base/span.ts";
import { getErrorMessage } from "../../../base/user-error.ts";
import type { ProjectNode } from "../../../project/api.ts";
import { getOrCompute } from "../../../semantic/compilation/warehouse-compiler.ts";
import { getDisplayName, isContractEnforced, isEphemeral } from "../../../semantic/nodes.ts";
import { getStoredName, quoteName, type SqlDialect } from "../../../sql/dialect.ts";
import { isReadOnlyQuery } from "../../../sql/statement.ts";
import type { WarehouseColumn } from "../../../warehouse/warehouse.ts";
import { getHookSql } from "../drafts.ts";
import type { TestOutcome } from "../execution.ts";
import { verifyHook } from "../hook-check.ts";
import type { RunHooks } from "../hooks.ts";
import { assertContract, createConstraintChecks, type RowCheck } from "./contract.ts";
import { DraftError } from "./definition.ts";
import type { DraftGraph } from "./graph.ts";
import { locateError } from "./query.ts";

const SUPPORTED_MATERIALIZATIONS = [
  "table",
  "view",
  "incremental",
  "ephemeral",
  "seed",
  "snapshot",
  "materialized_view",
  "dynamic_table",
];

/** Trino accepts 127 arguments in a call. */
const MAX_FUNCTION_ARGUMENTS = 100;

export interface NodeVerification {
  readonly outcome: TestOutcome;
  /** The node, or the ancestor, whose error prevents the build. */
  readonly failedNode?: ProjectNode;
}

interface VerifierOptions {
  readonly runHooks: RunHooks | undefined;
  readonly ignoresHooks: boolean | undefined;
}

/** Verifies, with read-only queries, that `dbt build` could build each draft. */
export class BuildVerifier {
  private readonly graph: DraftGraph;
  private readonly options: VerifierOptions;
  private readonly selectedIds: ReadonlySet<string>;
  private allDescribed: Promise<unknown> | undefined;
  private readonly verifications = new Map<string, Promise<NodeVerification>>();

  constructor(graph: DraftGraph, selected: readonly ProjectNode[], options: VerifierOptions) {
    this.options = options;
    this.graph = graph;
    this.selectedIds = new Set(selected.map(({ id }) => id));
  }

  verifyNode(node: ProjectNode): Promise<NodeVerification> {
    return getOrCompute(this.verifications, node.id, async (): Promise<NodeVerification> => {
      // Start the checks before the parents' results are available, so that they can share a batch with the parents' checks.
      const prepared = this.prepareChecks(node);
      await prepared.catch(() => undefined);
      const failedNode = await this.findFailedAncestor(node);
      if (failedNode) return { outcome: createBlockedOutcome(failedNode), failedNode };
      try {
        // An unverifiable check must not mask the error of a later check.
        let unverified: DraftError | undefined;
        for (const [check, rowCount] of await prepared) {
          const error = await this.runCheck(check, rowCount);
          if (error?.status === "error") throw error;
          unverified ??= error;
        }
        if (unverified) throw unverified;
        return { outcome: await this.verifyConfig(node) };
      } catch (error) {
        this.graph.compiler.signal?.throwIfAborted();
        if (await this.mayNeedHooks(node)) {
          const message = `${getDisplayName(node)} fails without the hooks that precede it, which a draft cannot run. ${getErrorMessage(error)}`;
          return { outcome: { status: "skipped", message } };
        }
        const { status = "error", errorAt } = error instanceof DraftError ? error : {};
        return {
          outcome: { status, message: getErrorMessage(error), errorAt },
          failedNode: status === "error" ? node : undefined,
        };
      }
    });
  }

  /** Whether a hook that may write runs before the build of `node`, and may create what its SQL reads. */
  private async mayNeedHooks(node: ProjectNode): Promise<boolean> {
    const { runHooks, ignoresHooks } = this.options;
    const { graph } = this;
    const query = ignoresHooks ? undefined : await graph.prependCtes([node], "select 1").catch(() => undefined);
    if (!query) return false;
    const inlined = graph.getCtes([node]);
    if (runHooks?.affectsAllTests || runHooks?.affectsQuery({ test: node, inlined }, query.sql)) return true;
    const hooks = inlined.flatMap((draft) =>
      getHookSql(draft, "pre-hook").map((text) => verifyHook(graph.compiler, draft, text)),
    );
    return (await Promise.all(hooks)).some(({ status }) => status === "skipped");
  }

  /** Returns the draft ancestor of `node` that cannot be built, if any. */
  async findFailedAncestor(node: ProjectNode): Promise<ProjectNode | undefined> {
    const parents = this.graph.walker.getParents(node).filter(({ id }) => this.graph.drafts.has(id));
    const verifications = await Promise.all(parents.map((parent) => this.verifyNode(parent)));
    return verifications.find(({ failedNode }) => failedNode)?.failedNode;
  }

  /** Returns each check of `node`, with its row count if a batch computed it. */
  private async prepareChecks(node: ProjectNode): Promise<(readonly [RowCheck, number | undefined])[]> {
    const { graph } = this;
    if (!graph.drafts.has(node.id)) return [];
    const { body, sql, mergeKeys = [] } = await graph.getDefinition(node);
    // dbt compiles an ephemeral model, and sends its SQL only as part of a descendant.
    if (isEphemeral(node)) return [];
    const columns = await graph.describeNode(node);
    if (!this.selectedIds.has(node.id)) return [];
    const columnError = findColumnError(columns, graph.compiler.dialect);
    if (columnError) throw new DraftError("error", `${getDisplayName(node)} ${columnError}.`, getFileStart(node.file));
    const hasContract = isContractEnforced(node) && node.resourceType === "model";
    if (hasContract && body) {
      assertContract(graph.compiler, node, body.sql === sql ? columns : await graph.describeSql(node, body.sql));
    }
    // Creating a view does not run its query.
    if (node.materialized === "view") return [];
    const checks = [
      this.createExecutionCheck(node, columns),
      ...(hasContract ? createConstraintChecks(graph, node) : []),
    ];
    if (body && mergeKeys.length > 0) {
      const message = `The new rows of ${getDisplayName(node)} have duplicate unique_key values, so only dbt can verify the merge.`;
      checks.push({
        sql: `select 1 as violation from (\n${body.sql}\n) new_rows group by ${mergeKeys} having count(*) > 1`,
        inputs: graph.walker.getParents(node),
        createError: () => new DraftError("skipped", message),
      });
    }
    await this.describeAllDrafts();
    return Promise.all(
      checks.map(async (check) => [check, await graph.countRowsInBatch(check.inputs, check.sql)] as const),
    );
  }

  /** A chain of drafts is described sequentially. Checks wait for all descriptions, so that they can be batched. */
  private describeAllDrafts(): Promise<unknown> {
    const { graph } = this;
    this.allDescribed ??= Promise.allSettled(
      [...graph.drafts.values()].filter((node) => !isEphemeral(node)).map((node) => graph.describeNode(node)),
    );
    return this.allDescribed;
  }

  /** Evaluates every column of every row, which a plain `count(*)` does not, and returns at most one row. */
  private createExecutionCheck(node: ProjectNode, columns: readonly WarehouseColumn[]): RowCheck {
    const { dialect } = this.graph.compiler;
    const names = columns.map(({ name }) => quoteName(name, dialect));
    const chunks = Map.groupBy(names, (_, index) => Math.floor(index / MAX_FUNCTION_ARGUMENTS));
    // DuckDB replaces the count of a column that cannot be null with `count(*)`.
    const digest = dialect.elidesCountArguments
      ? `max(hash(${names}))`
      : [...chunks.values()].map((chunk) => `greatest(${chunk.map((name) => `count(${name})`)}, 0)`).join(" + ");
    const sql = `select 1 as evaluated from (select ${digest} as digest from ${this.graph.getCteName(node)}) digests where digest = 1`;
    return { sql, inputs: [node] };
  }

  private async runCheck(
    { sql, inputs, createError }: RowCheck,
    batchedCount: number | undefined,
  ): Promise<DraftError | undefined> {
    const rowCount = batchedCount ?? (await this.countRows(inputs, sql));
    return rowCount > 0 ? createError?.(rowCount) : undefined;
  }

  private async countRows(inputs: readonly ProjectNode[], sql: string): Promise<number> {
    const { warehouse, signal, dialect } = this.graph.compiler;
    const query = await this.graph.prependCtes(inputs, `select count(*) as row_count from (\n${sql}\n) counted`);
    if (!isReadOnlyQuery(query.sql, dialect)) throw new DraftError("skipped", `Not one read-only query: ${sql}`);
    const { rows } = await warehouse.query(query.sql, { limit: 1, signal }).catch((error) => {
      throw locateError(error, query);
    });
    return Number(rows[0]?.[0]);
  }

  /** Verifies the materialization and the hooks of `node`. */
  private async verifyConfig(node: ProjectNode): Promise<TestOutcome> {
    const passed: TestOutcome = { status: "pass", message: "" };
    if (!this.selectedIds.has(node.id) || isEphemeral(node)) return passed;
    if (!SUPPORTED_MATERIALIZATIONS.includes(String(node.materialized))) {
      return {
        status: "skipped",
        message: `The SQL of ${getDisplayName(node)} is valid, but only dbt can run the materialization ${node.materialized}.`,
      };
    }
    if (this.options.ignoresHooks) return passed;
    for (const text of [...getHookSql(node, "pre-hook"), ...getHookSql(node, "post-hook")]) {
      const outcome = await verifyHook(this.graph.compiler, node, text);
      if (outcome.status === "error") throw new DraftError("error", outcome.message, outcome.errorAt);
      if (outcome.status !== "pass") return outcome;
    }
    return passed;
  }
}

/** Describes why a table or view cannot have `columns`, though a query can. */
function findColumnError(columns: readonly WarehouseColumn[], dialect: SqlDialect): string | undefined {
  const duplicate = [...Map.groupBy(columns, ({ name }) => getStoredName(name, true, dialect))].find(
    ([, group]) => group.length > 1,
  );
  if (duplicate && !dialect.renamesDuplicateColumns) return `has two columns named ${duplicate[0]}`;
  if (!dialect.rejectsUntypedColumns) return undefined;
  const untyped = columns.find(({ type }) => type === "unknown");
  return untyped && `has no type for the column ${untyped.name}. Cast its null`;
}

export function createBlockedOutcome(failedNode: ProjectNode): TestOutcome {
  return { status: "skipped", message: `The upstream node ${getDisplayName(failedNode)} cannot be built.` };
}
