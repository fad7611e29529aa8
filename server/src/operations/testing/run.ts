import { setMaxListeners } from "node:events";
import { getRelativePath } from "../../base/paths.ts";
import { TimeSlicer } from "../../base/time-slicer.ts";
import { getErrorMessage, UserError } from "../../base/user-error.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import type { RunMode } from "../../protocol/testing.ts";
import { QueuedWarehouse } from "../../semantic/compilation/queued-warehouse.ts";
import { WarehouseCompiler } from "../../semantic/compilation/warehouse-compiler.ts";
import { getDisplayName, getTablesRead, isEphemeral } from "../../semantic/nodes.ts";
import type { Session } from "../../semantic/session.ts";
import { DbtFlags } from "../../semantic/validation/dbt-flags.ts";
import { findParseBlockers, formatParseBlocker, type ParseBlocker } from "../../semantic/validation/parse-blockers.ts";
import { WarnErrorPolicy } from "../../semantic/validation/warn-error.ts";
import { WarehouseError } from "../../warehouse/warehouse.ts";
import { deduplicateNodes, isTest } from "./catalog.ts";
import { CommandDependenceDetector } from "./command-dependence.ts";
import { DraftGraph } from "./draft/graph.ts";
import { recordLastBuild } from "./draft/last-build.ts";
import { planDrafts } from "./draft/plan.ts";
import { BuildVerifier, createBlockedOutcome } from "./draft/verify.ts";
import { getSelectedDrafts, getTestTargets } from "./drafts.ts";
import { applyLimit } from "./evaluation.ts";
import type { TestExecution, TestOutcome, TestRunResult, UnsupportedReason } from "./execution.ts";
import { resolveTestFlags, type TestFlags } from "./flags.ts";
import { verifyHook } from "./hook-check.ts";
import { RunHooks } from "./hooks.ts";
import { NativeRunner } from "./native.ts";
import {
  getInputFingerprints,
  getNodeFingerprint,
  type InputFingerprints,
  type TestResultTracker,
} from "./staleness.ts";
import {
  getProjectUnsupportedReason,
  getTestUnsupportedReason,
  NEEDS_HOOKS,
  STORES_FAILURES,
  storesFailures,
} from "./unsupported-reasons.ts";

export interface RunOptions extends RunMode {
  readonly signal: AbortSignal;
  readonly onResult: (result: TestRunResult) => void;
  /** Editor only: returns the project files with unsaved changes. */
  readonly unsavedFiles?: () => readonly string[];
  readonly resultTracker?: TestResultTracker;
  /** With `draft`: also verify that `dbt build` could build these nodes, and report one result for each draft. */
  readonly build?: readonly ProjectNode[];
  /** Also verify the project's hooks, and report one result for each that would fail or, with `build`, is unverified. */
  readonly checksHooks?: boolean;
  /** Assume that every hook succeeds and changes nothing that a test reads. */
  readonly ignoresHooks?: boolean;
  /** The errors that prevent `dbt parse`, if the caller has already computed them. */
  readonly blockers?: readonly ParseBlocker[];
}

/**
 * Throws a UserError immediately if there is no usable profile. Otherwise always reports exactly one result for each of
 * `ids`, and then throws if the warehouse or dbt was unavailable.
 */
export async function runTests(
  session: Session,
  project: Project,
  ids: readonly string[],
  options: RunOptions,
): Promise<void> {
  if (!session.options.trusted) throw new UserError("This workspace is not trusted, so Plumbline runs no tests.");
  await new TestRun(session, project, options).run([...new Set(ids)]);
}

interface RunDrafts {
  readonly graph: DraftGraph;
  readonly verifier: BuildVerifier | undefined;
  readonly selectedIds: ReadonlySet<string>;
}

class TestRun {
  private readonly session: Session;
  private readonly project: Project;
  private readonly options: RunOptions;
  private readonly flags: TestFlags;
  private readonly warehouse: QueuedWarehouse;
  private readonly nativeRunner: NativeRunner;
  private readonly hooks: RunHooks | undefined;
  private readonly projectUnsupportedReason: UnsupportedReason | undefined;
  private readonly compiler: WarehouseCompiler;
  private readonly commandDetector: CommandDependenceDetector | undefined;
  /** The fingerprint of each draft when it was compiled. */
  private readonly draftFingerprints = new Map<string, string>();
  private blocker: ParseBlocker | undefined;
  private drafts: RunDrafts | undefined;
  private readonly pending = new Set<string>();
  private readonly dbtExecutions = new Map<string, TestExecution>();

  constructor(session: Session, project: Project, options: RunOptions) {
    this.session = session;
    this.project = project;
    this.options = options;
    const settings = session.getSettings(project);
    setMaxListeners(0, options.signal);
    this.flags = resolveTestFlags(project, settings.get("dbt.testModelCommandAdditionalParams"), session);
    this.projectUnsupportedReason = getProjectUnsupportedReason(session, project, this.flags);
    this.warehouse = new QueuedWarehouse(session, project, options.signal);
    this.hooks =
      options.ignoresHooks || settings.get("plumbline.tests.ignoreRunHooks") ? undefined : new RunHooks(project);
    // Only the CLI parses the project with the equivalent dbt command in `flags.WHICH`.
    this.commandDetector = project.setup.invocation ? undefined : new CommandDependenceDetector(project);
    const { storeFailures } = this.flags;
    const dbtFlags = new DbtFlags(session, project);
    const warnError = dbtFlags.isEnabled("warn_error");
    const raisesOnWarning = new WarnErrorPolicy(dbtFlags).isPromoted("JinjaLogWarning");
    const which = options.draft || options.draftOf?.length ? "build" : "test";
    const invocation = { ...project.setup.invocation, which, warnError, raisesOnWarning, storeFailures } as const;
    this.compiler = new WarehouseCompiler(project, this.warehouse, options.signal, invocation);
    this.nativeRunner = new NativeRunner(project, this.warehouse, this.compiler, {
      signal: options.signal,
      resultTracker: options.resultTracker,
      warnError: this.flags.warnError,
      mayUseDbt: !this.isReadOnly,
      hooks: this.hooks,
    });
  }

  /** Whether the run must not write to the warehouse, in which case it cannot fall back to dbt. */
  private get isReadOnly(): boolean {
    return Boolean(this.options.isAutomatic || this.options.draft || this.options.draftOf?.length);
  }

  async run(ids: readonly string[]): Promise<void> {
    const { signal } = this.options;
    for (const id of ids) this.pending.add(id);
    recordLastBuild(
      this.project,
      ids,
      this.options.build?.map(({ id }) => id),
    );
    const executions = ids.flatMap((id) => this.createExecution(id) ?? []);
    try {
      await this.runNatively(executions);
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    // dbt runs after the native tests, since only one process at a time can open a database file.
    const dbtFailure = signal.aborted ? undefined : await this.runDbtFallback();
    for (const id of [...this.pending]) this.reportSkipped(id, "Cancelled.");
    const failure = this.warehouse.connectionError ? getErrorMessage(this.warehouse.connectionError) : dbtFailure;
    if (failure && !signal.aborted) throw new UserError(failure);
  }

  private createExecution(id: string): TestExecution | undefined {
    const test = this.project.findNode(id);
    if (test && isTest(test) && test.enabled) return { test, drafts: [], notes: [], inlined: [] };
    this.reportSkipped(
      id,
      test && isTest(test) ? "The test is disabled." : `The test ${id} no longer exists in the project.`,
    );
    return undefined;
  }

  private async runNatively(executions: readonly TestExecution[]): Promise<void> {
    const { session, project, options } = this;
    const timeSlicer = new TimeSlicer();
    for (const execution of options.resultTracker ? executions : []) {
      if (timeSlicer.isSliceExpired) await timeSlicer.pause();
      execution.fingerprints = getInputFingerprints(project, execution.test);
    }
    [this.blocker] = options.blockers ?? (await findParseBlockers(session, project, options.signal));
    await this.prepareDrafts(executions.map(({ test }) => test));
    const started = [this.verifyBuild(), this.verifyProjectHooks()];
    for (const execution of executions) {
      if (timeSlicer.isSliceExpired) await timeSlicer.pause();
      if (options.signal.aborted) break;
      started.push(this.executeTest(execution));
    }
    await Promise.all(started);
  }

  private async prepareDrafts(tests: readonly ProjectNode[]): Promise<void> {
    const { project, options, compiler } = this;
    const { build, resultTracker } = options;
    const draftOf = build?.map(({ id }) => id) ?? options.draftOf;
    const selected = deduplicateNodes([
      ...getSelectedDrafts(project, tests, { ...options, draftOf }),
      ...(build ?? []),
    ]);
    if (selected.length === 0 || this.projectUnsupportedReason) return;
    const mode = { simulatesBuild: build !== undefined, fullRefresh: project.setup.invocation?.fullRefresh };
    const plan = await planDrafts(compiler, { ...mode, selected, tests, fileSystem: this.session.options.fileSystem });
    const onDefine =
      resultTracker && (({ id }: ProjectNode) => void this.draftFingerprints.set(id, getNodeFingerprint(project, id)));
    const graph = new DraftGraph(compiler, plan, { ...mode, onDefine });
    const verifier =
      build && new BuildVerifier(graph, build, { runHooks: this.hooks, ignoresHooks: options.ignoresHooks });
    this.drafts = { graph, verifier, selectedIds: new Set(selected.map(({ id }) => id)) };
  }

  private async verifyBuild(): Promise<void> {
    const { build } = this.options;
    if (!build) return;
    const nodes = deduplicateNodes([...build, ...(this.drafts?.graph.drafts.values() ?? [])]);
    const verifyNode = async (node: ProjectNode): Promise<void> => {
      const verification = await this.drafts?.verifier?.verifyNode(node).catch(() => undefined);
      const execution = this.attachDrafts({ test: node, drafts: [], notes: [], inlined: [] });
      const outcome = verification?.outcome ?? {
        status: "skipped",
        message: this.projectUnsupportedReason ?? "Cancelled.",
      };
      this.pending.add(node.id);
      this.reportOutcome(execution, { ...outcome, judged: "draft" });
    };
    await Promise.all(nodes.map(verifyNode));
  }

  private async verifyProjectHooks(): Promise<void> {
    const { checksHooks, ignoresHooks, build } = this.options;
    if (!checksHooks || ignoresHooks || this.projectUnsupportedReason) return;
    for (const hook of this.project.listNodes().filter(({ resourceType }) => resourceType === "operation")) {
      const outcome = await verifyHook(this.compiler, hook).catch(
        (error): TestOutcome => ({ status: "skipped", message: getErrorMessage(error) }),
      );
      if (outcome.status === "pass" || (outcome.status === "skipped" && !build)) continue;
      this.pending.add(hook.id);
      this.reportOutcome({ test: hook, drafts: [], notes: [], inlined: [] }, outcome);
    }
  }

  private attachDrafts(execution: TestExecution): TestExecution {
    if (!this.drafts) return execution;
    const { graph, selectedIds } = this.drafts;
    const ctes = graph.getCtes(graph.walker.getParents(execution.test));
    execution.drafts = ctes.filter(({ id }) => selectedIds.has(id));
    execution.inlined = ctes.filter((node) => !isEphemeral(node));
    return execution;
  }

  private async executeTest(execution: TestExecution): Promise<void> {
    const { options, drafts } = this;
    try {
      const { test, inlined, drafts: selected } = this.attachDrafts(execution);
      const failedNode = await drafts?.verifier?.findFailedAncestor(test);
      if (failedNode) return this.reportOutcome(execution, createBlockedOutcome(failedNode));
      const graph = inlined.length + selected.length > 0 ? drafts?.graph : undefined;
      const isNativeUnitTest = test.resourceType === "unit_test" && graph && options.draft && !options.isAutomatic;
      const unsupportedReason = isNativeUnitTest ? undefined : this.getUnsupportedReason(execution);
      const outcome = unsupportedReason ?? (await this.nativeRunner.run(execution, graph));
      if (typeof outcome !== "string") return this.reportOutcome(execution, outcome);
      if (this.isReadOnly) {
        const kind = options.isAutomatic ? "Skipped on save" : "Skipped in a draft run";
        return this.reportOutcome(execution, {
          status: "skipped",
          message: `${kind}, since only dbt can run it. ${outcome}`,
        });
      }
      await this.enqueueForDbt(execution, outcome);
    } catch (error) {
      if (!options.signal.aborted) this.reportOutcome(execution, { status: "error", message: getErrorMessage(error) });
    }
  }

  private getUnsupportedReason({ test, drafts, notes }: TestExecution): UnsupportedReason | undefined {
    const unsupportedReason = this.projectUnsupportedReason ?? getTestUnsupportedReason(this.project, test, this.flags);
    if (unsupportedReason) return unsupportedReason;
    if (this.commandDetector?.dependsOnCommand(test))
      return "The config of the test or its inputs may depend on the dbt command.";
    if (this.hooks?.affectsAllTests) return NEEDS_HOOKS;
    if (this.flags.defers && drafts.length === 0) return "Tests are set to defer to another environment.";
    if (!storesFailures(test, this.flags)) return undefined;
    if (!this.isReadOnly) return STORES_FAILURES;
    notes.push("The test's failures were not stored, since this run writes nothing.");
    return undefined;
  }

  private async enqueueForDbt(execution: TestExecution, unsupportedReason: UnsupportedReason): Promise<void> {
    const { test } = execution;
    const compiled = test.resourceType === "test" ? this.project.compile(test) : undefined;
    if (compiled?.status === "compiled") {
      execution.sql = applyLimit(compiled.sql, test.config);
      // Check for missing tables first, since an adapter that retries can take minutes to fail on one.
      const canCheckTables =
        unsupportedReason === STORES_FAILURES && test.genericTest && !this.hooks?.affectsQuery(execution, compiled.sql);
      const missing = canCheckTables && (await this.nativeRunner.findMissingTablesError(execution));
      if (missing) return this.reportOutcome(execution, missing);
    }
    execution.notes.push(`Run by dbt. ${unsupportedReason}`);
    this.dbtExecutions.set(test.id, execution);
  }

  private async runDbtFallback(): Promise<string | undefined> {
    const { session, project, options } = this;
    if (this.dbtExecutions.size === 0) return undefined;
    const { connectionError } = this.warehouse;
    // dbt would parse the whole project first, only to fail in the same way.
    if (connectionError instanceof WarehouseError) {
      for (const execution of this.dbtExecutions.values())
        this.reportOutcome(execution, { status: "error", message: connectionError.message });
      return undefined;
    }
    const { runWithDbt, findUnsavedInput } = await import("./via-dbt.ts");
    const unsaved = options.unsavedFiles?.() ?? [];
    const tests: ProjectNode[] = [];
    for (const execution of this.dbtExecutions.values()) {
      const file = findUnsavedInput(project, execution.test, unsaved);
      if (file === undefined) tests.push(execution.test);
      else {
        const message = `Save ${getRelativePath(project.root, file)} first: dbt runs this test, and reads only saved files.`;
        this.reportOutcome(execution, { status: "skipped", via: "dbt", message });
      }
    }
    return runWithDbt(session, project, tests, options.signal, ({ id }, testOutcome) => {
      const execution = this.dbtExecutions.get(id);
      if (execution) this.reportOutcome(execution, { ...testOutcome, via: "dbt" });
    });
  }

  private reportOutcome(execution: TestExecution, testOutcome: TestOutcome): void {
    const { project, options } = this;
    const { test, drafts, inlined, notes, sql } = execution;
    const outcome = this.downgradePassIfBlocked(testOutcome);
    const targets = getTestTargets(project, test);
    // A unit test and a test of an ephemeral model do not test a table.
    const hasNoTable = test.resourceType === "unit_test" || (targets.length > 0 && targets.every(isEphemeral));
    const isOnDraft = drafts.length + inlined.length > 0 || hasNoTable;
    const fingerprints = this.getFingerprints(execution);
    const isCurrent = !fingerprints || options.resultTracker?.record(project.root, test.id, fingerprints);
    const isOnTable = options.draft && isTest(test) && !isOnDraft && outcome.status !== "skipped";
    this.emitResult({
      id: test.id,
      via: "native",
      judged: isOnDraft ? "draft" : "table",
      drafts: drafts.map(({ id }) => id),
      tables: outcome.status === "skipped" ? [] : this.listTables(execution),
      notes: isOnTable
        ? [...notes, "No input has a draft that differs from its table, so the test ran on the table."]
        : notes,
      sql: outcome.status === "pass" ? undefined : sql,
      ...outcome,
      ...(!isCurrent && { outdated: true }),
    });
  }

  /** Downgrades a native `pass` to `skipped` if dbt cannot parse the project. */
  private downgradePassIfBlocked(outcome: TestOutcome): TestOutcome {
    if (!this.blocker || outcome.status !== "pass" || outcome.via === "dbt") return outcome;
    const cause = formatParseBlocker(this.project, this.blocker);
    return { status: "skipped", message: `The test's query passed, but dbt cannot run this project. ${cause}` };
  }

  /** Returns the fingerprint of each input of the test, as of the time it was read. */
  private getFingerprints({ test, inlined, fingerprints }: TestExecution): InputFingerprints | undefined {
    if (!fingerprints || inlined.length === 0) return fingerprints;
    const current = [...getInputFingerprints(this.project, test, inlined)];
    return new Map(
      current.map(([id, fingerprint]) => [id, fingerprints.get(id) ?? this.draftFingerprints.get(id) ?? fingerprint]),
    );
  }

  private listTables({ test, inlined }: TestExecution): TestRunResult["tables"] {
    if (test.resourceType === "unit_test") return [];
    const merged = [test, ...inlined].filter((node) => this.drafts?.graph.readsOwnTable(node));
    return [...getTablesRead(this.project, test, inlined), ...merged].flatMap((node) =>
      node.relation && node.resourceType !== "function"
        ? { id: node.id, name: getDisplayName(node), relation: node.relation.sql }
        : [],
    );
  }

  private reportSkipped(id: string, message: string): void {
    this.emitResult({ id, status: "skipped", via: "native", judged: "table", drafts: [], message, notes: [] });
  }

  private emitResult(result: TestRunResult): void {
    if (this.pending.delete(result.id)) this.options.onResult(result);
  }
}
