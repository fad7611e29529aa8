import { UserError } from "../base/user-error.ts";
import type { TestEntry, TestLensEntry, TestOwnerEntry, TestSelection } from "../operations/testing/catalog.ts";
import type { SavePlanner, TestResultTracker, TestRunResult } from "../operations/testing/index.ts";
import type { Project } from "../project/api.ts";
import type { RunMode, SelectedTests, TestQuery } from "../protocol/testing.ts";
import type { TestRequest, TestSummary } from "./commands/test-nodes.ts";
import { OperationGroup } from "./operation-runner.ts";

/** Debounces the scan for outdated results, so that the requests triggered by a keystroke run first. */
const STALENESS_DEBOUNCE_MILLISECONDS = 100;

export interface ProjectTests extends Omit<SelectedTests, "project"> {
  readonly root: string;
}

export interface RunTestsRequest extends RunMode {
  /** Any path in the project. */
  readonly file: string;
  readonly testIds: readonly string[];
  readonly onResult: (result: TestRunResult) => void;
}

const importFeature = (): Promise<typeof import("../operations/testing/index.ts")> =>
  import("../operations/testing/index.ts");

export class TestingOperations extends OperationGroup {
  private readonly indexedProjects = new WeakSet<Project>();
  private planner: SavePlanner | undefined;
  private resultTracker: TestResultTracker | undefined;

  listOwners(file: string, signal?: AbortSignal): Promise<TestOwnerEntry[]> {
    return this.runner.run({ file, signal, index: true }, async ({ project }) =>
      (await importFeature()).listOwners(project),
    );
  }

  listTests(file: string, ownerIds: readonly string[], signal?: AbortSignal): Promise<TestEntry[]> {
    return this.runner.run({ file, signal, index: true }, async ({ project }) =>
      (await importFeature()).listTests(project, ownerIds),
    );
  }

  /** Returns undefined until the project is first indexed, since an editor shows no lens until every provider responds. */
  async listLenses(
    file: string,
    signal?: AbortSignal,
  ): Promise<{ readonly root: string; readonly lenses: TestLensEntry[] } | undefined> {
    const project = this.workspace.session.workspace.findProject(file);
    if (!project || !(this.indexedProjects.has(project) || project.indexWithinBudget(0))) return undefined;
    this.indexedProjects.add(project);
    return this.runner.run({ file, signal, index: true, stableText: true }, async ({ project }) => ({
      root: project.root,
      lenses: (await importFeature()).listLenses(project, file),
    }));
  }

  findTests(file: string, query: TestQuery, signal?: AbortSignal): Promise<ProjectTests> {
    return this.runner.run({ file, signal, index: true }, async ({ project }) =>
      toProjectTests(project, await (await importFeature()).findTests(project, query)),
    );
  }

  /** Returns the tests to run after `file` is saved. `before` is its text at the previous manual save. */
  selectTestsForSave(
    file: string,
    before: string | undefined,
    signal?: AbortSignal,
  ): Promise<ProjectTests | undefined> {
    return this.runner.runIfInProject({ file, signal, index: true }, async ({ session, project }) => {
      const { SavePlanner } = await importFeature();
      this.planner ??= new SavePlanner(session);
      const isOpen = this.workspace.getOpenFiles().includes(file);
      return toProjectTests(project, this.planner.selectTests(project, { file, before, isOpen }));
    });
  }

  /** Runs tests by id, and tracks their results for `watchOutdatedResults`. */
  runTests({ file, testIds, ...options }: RunTestsRequest, signal?: AbortSignal): Promise<void> {
    return this.runner.run({ file, signal, rescan: true, index: true }, async ({ session, project, signal }) => {
      const { runEditorTests } = await import("../operations/testing/editor-run.ts");
      const resultTracker = (await importFeature()).getResultTracker(session);
      this.resultTracker = resultTracker;
      const unsavedFiles = (): string[] => this.workspace.listUnsavedFiles(project);
      await runEditorTests(session, project, testIds, { ...options, signal, resultTracker, unsavedFiles });
    });
  }

  /** Runs a selection as `dbt test` would, or with `request.draft` as `dbt build` would. */
  async runSelection(request: TestRequest, signal?: AbortSignal): Promise<TestSummary> {
    const { file, draft, fullRefresh } = request;
    if (fullRefresh && !draft) throw new UserError("--full-refresh requires --draft.");
    const { session, options } = this.workspace;
    const { root } = session.getProject(file);
    const { indirect: indirectSelection, ...selectors } = request.selection;
    session.setInvocation(root, { which: draft ? "build" : "test", ...selectors, indirectSelection, fullRefresh });
    try {
      return await this.runner.run({ file, signal, rescan: true, index: true }, async (context) =>
        (await import("./commands/test-nodes.ts")).testNodes(context, request),
      );
    } finally {
      if (!options.isBatch) session.setInvocation(root, undefined);
    }
  }

  /** Calls `listener` with the tests whose results a change has outdated. */
  watchOutdatedResults(listener: (root: string, testIds: readonly string[]) => void): void {
    let timer: NodeJS.Timeout | undefined;
    this.workspace.onChanged(() => {
      clearTimeout(timer);
      const { resultTracker } = this;
      if (resultTracker)
        timer = setTimeout(() => resultTracker.evictOutdated(listener), STALENESS_DEBOUNCE_MILLISECONDS);
    });
  }
}

async function toProjectTests(project: Project, { tests, draftOf }: TestSelection): Promise<ProjectTests> {
  const { createTestRef } = await importFeature();
  return { root: project.root, tests: tests.map((test) => createTestRef(project, test)), draftOf };
}
