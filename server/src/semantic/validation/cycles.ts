import { groupByKeys } from "../../base/collections.ts";
import { TimeSlicer } from "../../base/time-slicer.ts";
import type { Project, ProjectDiagnostic, ProjectNode } from "../../project/api.ts";
import { getDisplayName, getParents } from "../nodes.ts";

const MAX_CYCLE_NAMES = 12;

/** Caches the ids of nodes with no cycle upstream, so that checking a whole project visits each node once. */
function createAcyclicIdCache(): Set<string> {
  return new Set();
}

export async function findFileCycles(
  project: Project,
  file: string,
  signal?: AbortSignal,
): Promise<ProjectDiagnostic[]> {
  const diagnostics: ProjectDiagnostic[] = [];
  for (const node of project.getNodesInFile(file)) {
    if (node.file !== file || !["model", "snapshot"].includes(node.resourceType) || !node.enabled) continue;
    const acyclicIds = await findAcyclicAncestors(project, node, signal);
    const cycle = acyclicIds.has(node.id) ? undefined : findShortestCycle(project, node, acyclicIds);
    if (cycle) diagnostics.push(createCycleDiagnostic(node, cycle));
  }
  return diagnostics;
}

/** Returns one diagnostic for each cycle. Runs in time linear in the edge count if the project is acyclic. */
export function findProjectCycles(project: Project): ProjectDiagnostic[] {
  const parents = new Map(
    project.listNodes().map((node) => [node.id, getCertainParents(project, node).map(({ id }) => id)]),
  );
  const children = groupByKeys(parents.keys(), (id) => parents.get(id) ?? []);
  const acyclic = new Set([...findAcyclicIds(parents, children), ...findAcyclicIds(children, parents)]);
  const reported = new Set<string>();
  return project.listNodes().flatMap((node) => {
    const cycle = acyclic.has(node.id) || reported.has(node.id) ? undefined : findShortestCycle(project, node, acyclic);
    for (const { id } of cycle ?? []) reported.add(id);
    return cycle ? createCycleDiagnostic(node, cycle) : [];
  });
}

type Edges = ReadonlyMap<string, readonly string[]>;

/** Returns the ids from which `edges` lead to no cycle, using Kahn's algorithm. */
function findAcyclicIds(edges: Edges, reverseEdges: Edges): Set<string> {
  const remainingCounts = new Map([...edges].map(([id, targets]) => [id, targets.length]));
  const acyclic = new Set([...edges.keys(), ...reverseEdges.keys()].filter((id) => !remainingCounts.get(id)));
  for (const id of acyclic) {
    for (const source of reverseEdges.get(id) ?? []) {
      const remainingCount = (remainingCounts.get(source) ?? 0) - 1;
      remainingCounts.set(source, remainingCount);
      if (remainingCount === 0) acyclic.add(source);
    }
  }
  return acyclic;
}

function createCycleDiagnostic({ file, references }: ProjectNode, cycle: readonly ProjectNode[]): ProjectDiagnostic {
  const origin = references.find(({ targetId }) => targetId === cycle[1]?.id)?.origin;
  const names = cycle.map(getDisplayName);
  const displayedNames =
    names.length > MAX_CYCLE_NAMES ? [...names.slice(0, MAX_CYCLE_NAMES - 2), "…", names.at(-1)] : names;
  return {
    code: "cycle",
    severity: "error",
    message: `This ref creates a dependency cycle: ${displayedNames.join(" → ")}. Remove one of these refs.`,
    location: origin?.file === file ? origin : { file, span: { start: 0, end: 0 } },
  };
}

/** Ignores the edges of a node whose evaluation is uncertain, since they may differ from dbt's. */
function getCertainParents(project: Project, node: ProjectNode): ProjectNode[] {
  return node.uncertaintyReason ? [] : getParents(project, node);
}

async function findAcyclicAncestors(
  project: Project,
  start: ProjectNode,
  signal?: AbortSignal,
): Promise<ReadonlySet<string>> {
  const ids = project.getRevisionCache(createAcyclicIdCache);
  const timeSlicer = new TimeSlicer();
  const visited = new Set<string>();
  const stack: { node: ProjectNode; parents?: ProjectNode[] }[] = [{ node: start }];
  for (let step = stack.pop(); step; step = stack.pop()) {
    const { node } = step;
    if (step.parents?.every(({ id }) => ids.has(id))) ids.add(node.id);
    if (ids.has(node.id) || visited.has(node.id)) continue;
    visited.add(node.id);
    const parents = getCertainParents(project, node);
    stack.push({ node, parents }, ...parents.map((parent) => ({ node: parent })));
    if (timeSlicer.isSliceExpired) await timeSlicer.pause();
    signal?.throwIfAborted();
  }
  return ids;
}

/** Finds the shortest path from `start` through its ancestors back to `start`. */
function findShortestCycle(
  project: Project,
  start: ProjectNode,
  acyclicIds: ReadonlySet<string>,
): ProjectNode[] | undefined {
  type Step = { readonly node: ProjectNode; readonly from?: Step };
  const reached = new Map<string, Step>([[start.id, { node: start }]]);
  for (const step of reached.values()) {
    for (const parent of getCertainParents(project, step.node)) {
      if (parent.id === start.id) {
        const cycle = [start];
        for (let current: Step | undefined = step; current; current = current.from) cycle.push(current.node);
        return cycle.reverse();
      }
      if (!acyclicIds.has(parent.id) && !reached.has(parent.id)) reached.set(parent.id, { node: parent, from: step });
    }
  }
  return undefined;
}
