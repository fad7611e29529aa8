import type { Project } from "../../project/api.ts";
import type { Session } from "../../semantic/session.ts";
import { isTest } from "./catalog.ts";
import { getSelectedDrafts } from "./drafts.ts";
import type { TestRunResult } from "./execution.ts";
import { type RunOptions, runTests } from "./run.ts";
import { getInputFingerprints, type TestResultTracker } from "./staleness.ts";

/**
 * Runs tests for an editor. A requested draft run also verifies the drafts themselves, as `test --draft` does, and
 * reports a result for each. `options.resultTracker` also tracks those results, so that edits invalidate them.
 */
export function runEditorTests(
  session: Session,
  project: Project,
  testIds: readonly string[],
  options: RunOptions & { readonly resultTracker: TestResultTracker },
): Promise<void> {
  if (!options.draft || options.isAutomatic) return runTests(session, project, testIds, options);
  const tests = testIds.flatMap((id) => project.findNode(id) ?? []);
  const build = getSelectedDrafts(project, tests, options);
  const initialFingerprints = new Map(build.map((node) => [node.id, getInputFingerprints(project, node)]));
  const onResult = (result: TestRunResult): void => {
    const node = project.findNode(result.id);
    const fingerprints =
      initialFingerprints.get(result.id) ?? (node && !isTest(node) ? getInputFingerprints(project, node) : undefined);
    const isOutdated = fingerprints && !options.resultTracker.record(project.root, result.id, fingerprints);
    options.onResult(isOutdated ? { ...result, outdated: true } : result);
  };
  return runTests(session, project, testIds, { ...options, build: build.length > 0 ? build : undefined, onResult });
}
