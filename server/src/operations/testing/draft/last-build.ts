import type { Project } from "../../../project/api.ts";

/** By test ID: the nodes whose build the test's latest run simulated. The failing rows query must use the same drafts. */
const buildsByProject = new WeakMap<Project, Map<string, readonly string[] | undefined>>();

export function recordLastBuild(
  project: Project,
  testIds: readonly string[],
  nodeIds: readonly string[] | undefined,
): void {
  const builds = buildsByProject.get(project) ?? new Map<string, readonly string[] | undefined>();
  buildsByProject.set(project, builds);
  for (const id of testIds) builds.set(id, nodeIds);
}

export function getLastBuild(project: Project, testId: string): readonly string[] | undefined {
  return buildsByProject.get(project)?.get(testId);
}
