import type { Span } from "../base/span.ts";
import type { DbtCommandOptions } from "../operations/query/dbt-commands.ts";
import type { PreviewTarget } from "../operations/query/preview.ts";
import type { DbtInvocation } from "../protocol/query.ts";
import type { QueryOutcome, RunQueryOptions } from "../semantic/compilation/run-query.ts";
import { getDisplayName } from "../semantic/nodes.ts";
import { OperationGroup } from "./operation-runner.ts";

export type QueryOptions = Omit<RunQueryOptions, "signal">;

export interface FileSelectors {
  readonly root: string;
  readonly nodes: readonly { readonly name: string; readonly kind: string; readonly selector: string }[];
}

export interface DbtListeners extends Pick<DbtCommandOptions, "onOutput"> {
  /** Called when dbt ends, even after a failure, with the tests whose results its changes have outdated. */
  readonly onTestsOutdated: (root: string, testIds: readonly string[]) => Promise<void>;
}

const importFeature = (): Promise<typeof import("../operations/query/index.ts")> =>
  import("../operations/query/index.ts");
const importPreview = (): Promise<typeof import("../operations/query/preview.ts")> =>
  import("../operations/query/preview.ts");

/** Warehouse queries and dbt commands. */
export class QueryOperations extends OperationGroup {
  async runPreview(target: PreviewTarget, options: QueryOptions, signal?: AbortSignal): Promise<QueryOutcome> {
    const { file } = target;
    // `target.span` must be current when the query starts. A later edit does not discard rows that cost money.
    const { runPreview } = await this.runner.run({ file, signal, stableText: true }, importPreview);
    return this.runner.run({ file, signal }, ({ session, signal }) =>
      runPreview(session, target, { ...options, signal }),
    );
  }

  queryFailingRows(
    file: string,
    test: { readonly id: string; readonly draftOf: readonly string[] },
    options: QueryOptions,
    signal?: AbortSignal,
  ): Promise<QueryOutcome> {
    return this.runner.run({ file, signal }, async ({ session, project, signal }) => {
      const { queryFailingRows } = await import("../operations/testing/failing-rows.ts");
      return queryFailingRows(session, project, test, { ...options, signal });
    });
  }

  /** Returns undefined if `file` cannot be previewed. */
  listPreviewableCtes(
    file: string,
    signal?: AbortSignal,
  ): Promise<{ readonly name: string; readonly nameSpan: Span }[] | undefined> {
    return this.runner.runIfInProject({ file, signal, stableText: true }, async ({ project }) => {
      const { findPreviewableNode } = await importPreview();
      const { getCteOutline } = await import("../semantic/columns/cte-outline.ts");
      return findPreviewableNode(project, file) && getCteOutline(project, file);
    });
  }

  /** Returns a dbt selector for each node at `offset`, or else for each node of `file`. */
  listFileSelectors(file: string, offset: number | undefined, signal?: AbortSignal): Promise<FileSelectors> {
    return this.runner.run({ file, signal, index: true, stableText: true }, async ({ project }) => {
      const { findSelectableNodes, createSelectorFormatter } = await importFeature();
      const formatSelector = createSelectorFormatter(project);
      const nodes = findSelectableNodes(project, file, offset).map((node) => ({
        name: getDisplayName(node),
        kind: node.resourceType,
        selector: formatSelector(node),
      }));
      return { root: project.root, nodes };
    });
  }

  /** Returns the selectors of `nodeIds` and of their ancestors that the warehouse lacks. */
  listMissingSelectors(file: string, nodeIds: readonly string[], signal?: AbortSignal): Promise<string[]> {
    return this.runner.run({ file, signal, index: true }, async ({ session, project, signal }) => {
      const { addMissingParents, createSelectorFormatter } = await importFeature();
      return (await addMissingParents(session, project, nodeIds, signal)).map(createSelectorFormatter(project));
    });
  }

  /** Runs the user's dbt, and returns its exit status. */
  runDbt(
    file: string,
    invocation: DbtInvocation,
    { onOutput, onTestsOutdated }: DbtListeners,
    signal?: AbortSignal,
  ): Promise<number> {
    return this.runner.run({ file, signal }, async ({ session, project, signal }) => {
      const { runDbtCommand } = await importFeature();
      const { getResultTracker } = await import("../operations/testing/index.ts");
      const startedNodeIds = new Set<string>();
      const onNode = (id: string): void => void startedNodeIds.add(id);
      try {
        return await runDbtCommand(session, project, invocation, { signal, onOutput, onNode });
      } finally {
        await onTestsOutdated(project.root, getResultTracker(session).invalidateDownstream(project, startedNodeIds));
      }
    });
  }
}
