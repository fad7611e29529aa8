import { getErrorMessage } from "../../base/user-error.ts";
import type { DataMap, Project, ProjectDiagnostic, ProjectNode } from "../../project/api.ts";
import type { QueuedWarehouse } from "../../semantic/compilation/queued-warehouse.ts";
import type { ResolvedCompilation, WarehouseCompiler } from "../../semantic/compilation/warehouse-compiler.ts";
import { getDisplayName, getNodesRead, isEphemeral, isSqlModel } from "../../semantic/nodes.ts";
import { isReadOnlyQuery } from "../../sql/statement.ts";
import { WarehouseError } from "../../warehouse/warehouse.ts";
import { rejectByteOrderMark } from "./byte-order-mark.ts";
import { DraftError } from "./draft/definition.ts";
import type { DraftGraph } from "./draft/graph.ts";
import { type DraftQuery, locateError } from "./draft/query.ts";
import { runUnitTest } from "./draft/unit-test.ts";
import { createDraftNotes, findDraftBypass } from "./drafts.ts";
import { applyLimit, buildTestQuery, evaluateTestResult, hasDefaultThresholds } from "./evaluation.ts";
import type { TestExecution, TestOutcome, UnsupportedReason } from "./execution.ts";
import type { RunHooks } from "./hooks.ts";
import { ProjectErrorDetector } from "./project-errors.ts";
import type { TestResultTracker } from "./staleness.ts";
import { NEEDS_HOOKS } from "./unsupported-reasons.ts";

export interface NativeOptions {
  readonly signal: AbortSignal;
  readonly warnError: boolean;
  readonly mayUseDbt: boolean;
  readonly hooks: RunHooks | undefined;
  readonly resultTracker: TestResultTracker | undefined;
}

/** Diagnostic codes that may indicate a limitation of Plumbline's evaluator rather than an error in the template. */
const UNCERTAIN_DIAGNOSTIC_CODES = ["evaluation", "limit"];

/** Compiles data tests and sends them to the warehouse. */
export class NativeRunner {
  private readonly project: Project;
  private readonly warehouse: QueuedWarehouse;
  private readonly compiler: WarehouseCompiler;
  private readonly options: NativeOptions;
  private readonly errorDetector: ProjectErrorDetector;

  constructor(project: Project, warehouse: QueuedWarehouse, compiler: WarehouseCompiler, options: NativeOptions) {
    this.project = project;
    this.warehouse = warehouse;
    this.compiler = compiler;
    this.options = options;
    this.errorDetector = new ProjectErrorDetector(project);
  }

  /** `graph` contains the drafts that the test reads, if any. Throws only when the run is cancelled. */
  async run(execution: TestExecution, graph?: DraftGraph): Promise<TestOutcome | UnsupportedReason> {
    try {
      return this.errorDetector.findError(execution) ?? (await this.compileAndExecute(execution, graph));
    } catch (error) {
      this.options.signal.throwIfAborted();
      return this.convertErrorToOutcome(execution, error);
    }
  }

  private async compileAndExecute(
    execution: TestExecution,
    graph: DraftGraph | undefined,
  ): Promise<TestOutcome | UnsupportedReason> {
    const { project, compiler, options } = this;
    const { test, drafts, inlined } = execution;
    const { config } = test;
    if (graph && test.resourceType === "unit_test") return runUnitTest(graph, test);

    for (const node of [test, ...getNodesRead(project, test, []).filter(isEphemeral)])
      rejectByteOrderMark(node, compiler.dialect);
    const compilation = await (graph ? graph.compileBody(test) : compiler.compile(test));
    const { compiled } = compilation;
    if (execution.fingerprints && !options.resultTracker?.isCurrent(project.root, execution.fingerprints)) {
      return { status: "skipped", message: "The code changed before the test could start. Run it again." };
    }
    if (compiled.status === "unknown") return compiled.reason;
    if (compiled.status === "error") return this.handleCompileError(execution, compilation, compiled.diagnostic);
    const diagnostic = test.diagnostics.find(({ severity }) => severity === "error");
    if (diagnostic) return this.handleCompileError(execution, compilation, diagnostic);

    const inputs = graph?.walker.getParents(test) ?? [];
    const query = graph ? await graph.prependCtes(inputs, compiled.sql, compiled.sourceMap) : compiled;
    graph?.rejectTableNames(compiled, compilation);
    const bypassMessage = graph && findDraftBypass(compiler, compiled, compilation);
    if (bypassMessage) return { status: "skipped", message: bypassMessage };
    execution.sql = applyLimit(query.sql, config);
    if (options.hooks?.affectsQuery(execution, query.sql)) return NEEDS_HOOKS;
    if (graph) execution.notes.push(...createDraftNotes(inlined, drafts, (node) => graph.readsOwnTable(node)));
    const rowCount = hasDefaultThresholds(config)
      ? await graph?.countRowsInBatch(inputs, applyLimit(compiled.sql, config))
      : undefined;
    const outcome =
      rowCount === undefined
        ? await this.executeTestQuery(execution, query, config)
        : evaluateTestResult({ rows: [[rowCount, rowCount > 0, rowCount > 0].map(String)] }, config, options.warnError);
    return typeof outcome === "string" ? outcome : this.checkMissingTables(execution, compilation, outcome);
  }

  private async handleCompileError(
    execution: TestExecution,
    compilation: ResolvedCompilation,
    diagnostic: ProjectDiagnostic,
  ): Promise<TestOutcome | UnsupportedReason> {
    const { code, message, location } = diagnostic;
    const outcome = await this.checkMissingTables(execution, compilation, {
      status: "error",
      message,
      errorAt: location,
    });
    const isUncertain = this.options.mayUseDbt && UNCERTAIN_DIAGNOSTIC_CODES.includes(code) && !outcome.missing;
    return isUncertain ? `Plumbline could not compile it: ${message}` : outcome;
  }

  private async executeTestQuery(
    execution: TestExecution,
    compiled: DraftQuery,
    config: DataMap,
  ): Promise<TestOutcome | UnsupportedReason> {
    const { sql, offset } = buildTestQuery(compiled.sql, config);
    if (!isReadOnlyQuery(sql, this.compiler.dialect)) return "The test's SQL is not one read-only query.";
    try {
      const queryResult = await this.warehouse.query(sql, { limit: 2, signal: this.options.signal });
      const { milliseconds, bytesScanned, columns } = queryResult;
      if (this.project.adapter.capabilities.mayRejectDecimalFailCalc && columns[0]?.type.startsWith("decimal")) {
        return `The test's fail_calc returns a decimal, which some versions of dbt-${this.project.adapter.type} reject.`;
      }
      return { ...evaluateTestResult(queryResult, config, this.options.warnError), milliseconds, bytesScanned };
    } catch (error) {
      if (!(error instanceof WarehouseError)) throw error;
      const located = execution.inlined.length > 0 && locateError(error, compiled);
      if (located instanceof DraftError && located.status === "skipped") throw located;
      const errorOffset = (error.offset ?? -1) - offset;
      const errorAt =
        errorOffset >= 0 && errorOffset <= compiled.sql.length ? compiled.sourceMap.toSource(errorOffset) : undefined;
      return { ...(await this.convertErrorToOutcome(execution, error)), errorAt };
    }
  }

  /** Reports missing tables after a column lookup: a missing table has no columns, so such a test can pass vacuously. */
  private async checkMissingTables(
    execution: TestExecution,
    { lookups }: ResolvedCompilation,
    outcome: TestOutcome,
  ): Promise<TestOutcome> {
    if (outcome.missing || !lookups.some(({ kind }) => kind === "columns")) return outcome;
    const missing = await this.findMissingTablesError(execution);
    if (!missing) return outcome;
    return outcome.status === "fail" || outcome.status === "warn" ? { ...outcome, missing: missing.missing } : missing;
  }

  private async convertErrorToOutcome(execution: TestExecution, error: unknown): Promise<TestOutcome> {
    if (error instanceof DraftError) return { status: error.status, message: error.message, errorAt: error.errorAt };
    const isMissing = error instanceof WarehouseError && error.kind === "missing-relation";
    const missing = isMissing ? await this.findMissingTablesError(execution).catch(() => undefined) : undefined;
    return missing ?? { status: "error", message: getErrorMessage(error) };
  }

  async findMissingTablesError({ test, inlined }: TestExecution): Promise<TestOutcome | undefined> {
    const missing = await this.compiler.findMissingParents(test, inlined);
    if (missing.length === 0) return undefined;
    const buildable = missing.filter((node) => node.resourceType !== "source");
    const formatMissingNode = (node: ProjectNode): string =>
      node.resourceType === "source"
        ? `The source ${getDisplayName(node)} is not in the warehouse: ${node.relation?.sql} does not exist.`
        : `${getDisplayName(node)} has not been built: ${node.relation?.sql} does not exist.`;
    const nodes = buildable.map((node) => ({ id: node.id, name: getDisplayName(node) }));
    return {
      status: "error",
      message: missing.map(formatMissingNode).join("\n"),
      missing: nodes.length > 0 ? { nodes, canDraft: missing.every(isSqlModel) } : undefined,
    };
  }
}
