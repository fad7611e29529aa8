import { UserError } from "../../base/user-error.ts";
import type { Project, ProjectNode } from "../api.ts";
import { createMatcher } from "./methods.ts";
import { findDefaultSelector, matchSelectorNames, parseNamedSelector } from "./named-selectors.ts";
import {
  type Combination,
  type Criterion,
  type IndirectSelection,
  parseCriterion,
  parseSelectors,
  type Selector,
} from "./syntax.ts";

export interface Selection {
  /** With no `select`, `exclude` or `selector`: the default selector of selectors.yml, or else everything. */
  readonly select?: readonly string[];
  readonly exclude?: readonly string[];
  /** A name from selectors.yml. As in dbt, it overrides `select` and `exclude`. */
  readonly selector?: string;
  /** Defaults to the project's `indirect_selection` flag, or else "eager". */
  readonly indirect?: IndirectSelection;
  /** Includes analyses and on-run hooks, which `dbt compile` includes and `dbt ls` omits. */
  readonly includesAllResourceTypes?: boolean;
  /** Called with each space-separated term of `select` or `exclude` that matches no node. */
  readonly onUnmatched?: (text: string) => void;
}

type Nodes = Set<ProjectNode>;

interface SelectionResult {
  readonly nodes: Nodes;
  /** Tests with unselected parents, which another part of the selector may select. */
  readonly indirectTests: Nodes;
}

/** The state of one selection. */
interface SelectionContext {
  readonly project: Project;
  readonly indirect: IndirectSelection;
  readonly onUnmatched: Selection["onUnmatched"];
  /** The nodes of each referenced named selector. Undefined during its resolution, to detect cycles. */
  readonly resolvedSelectors: Map<string, Nodes | undefined>;
}

const UNLIMITED_DEPTH = Number.POSITIVE_INFINITY;

function getEnabledParents(project: Project, node: ProjectNode): ProjectNode[] {
  return node.dependsOn.flatMap((id) => project.findNode(id) ?? []).filter((parent) => parent.enabled);
}

/** Returns the `start` nodes and all nodes within `depth` edges of them. */
function collectReachable(
  start: Nodes,
  depth: number,
  getAdjacent: (node: ProjectNode) => readonly ProjectNode[],
): Nodes {
  const reached = new Set(start);
  let layer = [...start];
  for (let distance = 0; distance < depth && layer.length > 0; distance++) {
    layer = [...new Set(layer.flatMap(getAdjacent))].filter((node) => !reached.has(node));
    for (const node of layer) reached.add(node);
  }
  return reached;
}

function addAncestors(project: Project, nodes: Nodes, depth: number): Nodes {
  return collectReachable(nodes, depth, (node) => getEnabledParents(project, node));
}

function applyGraphOperators(project: Project, matched: Nodes, criterion: Criterion): Nodes {
  const { childrensParents, childDepth, parentDepth } = criterion;
  const downstream = collectReachable(matched, childrensParents ? UNLIMITED_DEPTH : childDepth, (node) =>
    project.getChildren(node),
  );
  if (childrensParents) return addAncestors(project, downstream, UNLIMITED_DEPTH);
  return new Set([...downstream, ...addAncestors(project, matched, parentDepth)]);
}

/** Returns the set that must contain all of a test's parents in the `cautious` and `buildable` modes. */
function getAcceptedParents(project: Project, selected: Nodes, mode: IndirectSelection): Nodes {
  return addAncestors(project, selected, mode === "buildable" ? UNLIMITED_DEPTH : 0);
}

function resolveNamedSelector(context: SelectionContext, name: string): Nodes {
  const { project, indirect, resolvedSelectors } = context;
  if (!resolvedSelectors.has(name)) {
    resolvedSelectors.set(name, undefined);
    resolvedSelectors.set(name, evaluateSelector(context, parseNamedSelector(project, name, indirect)).nodes);
  }
  const nodes = resolvedSelectors.get(name);
  if (!nodes) throw new UserError(`The selector "${name}" in selectors.yml refers to itself.`);
  return nodes;
}

function evaluateCriterion(context: SelectionContext, criterion: Criterion): SelectionResult {
  const { project } = context;
  if (criterion.method === "selector") {
    // No indirect selection, since the named selector may have excluded the tests.
    const sets = matchSelectorNames(project, criterion.value).map((name) => resolveNamedSelector(context, name));
    return { nodes: applyGraphOperators(project, combineSets("union", sets), criterion), indirectTests: new Set() };
  }
  const matches = createMatcher(criterion.method, criterion.value, project);
  const nodes = applyGraphOperators(project, new Set(project.listNodes().filter(matches)), criterion);
  const indirectTests: Nodes = new Set();
  const mode = criterion.indirect;
  if (mode === "empty") return { nodes, indirectTests };

  const accepted = getAcceptedParents(project, nodes, mode);
  const isAccepted = (parent: ProjectNode): boolean =>
    accepted.has(parent) || (mode === "buildable" && parent.resourceType === "source");
  for (const child of [...nodes].flatMap((node) => project.getChildren(node))) {
    if (child.resourceType !== "test" && child.resourceType !== "unit_test") continue;
    (mode === "eager" || getEnabledParents(project, child).every(isAccepted) ? nodes : indirectTests).add(child);
  }
  return { nodes, indirectTests };
}

function combineSets(kind: Combination["kind"], sets: readonly Nodes[]): Nodes {
  if (kind === "union") return new Set(sets.flatMap((set) => [...set]));
  const [first = [], ...rest] = sets;
  return new Set([...first].filter((node) => rest.every((set) => set.has(node) === (kind === "intersection"))));
}

function evaluateSelector(context: SelectionContext, selector: Selector): SelectionResult {
  const { project, onUnmatched } = context;
  if (selector.kind === "criterion") return evaluateCriterion(context, selector);
  const parts = selector.parts.map((part) => evaluateSelector(context, part));
  const nodes = combineSets(
    selector.kind,
    parts.map((part) => part.nodes),
  );
  const indirectTests = combineSets(
    selector.kind,
    parts.map((part) => combineSets("union", [part.nodes, part.indirectTests])),
  );
  if (selector.indirect === "cautious" || selector.indirect === "buildable") {
    const accepted = getAcceptedParents(project, nodes, selector.indirect);
    for (const test of indirectTests) {
      if (getEnabledParents(project, test).every((parent) => accepted.has(parent))) nodes.add(test);
    }
  }
  if (selector.text !== undefined && nodes.size === 0) onUnmatched?.(selector.text);
  return { nodes, indirectTests };
}

function buildSelector(project: Project, selection: Selection, indirect: IndirectSelection): Selector | undefined {
  const { select = [], exclude = [] } = selection;
  const isUnspecified = select.length === 0 && exclude.length === 0;
  const selector = selection.selector ?? (isUnspecified ? findDefaultSelector(project) : undefined);
  if (selector !== undefined) return parseNamedSelector(project, selector, indirect);
  if (isUnspecified) return undefined;
  const included: Selector =
    select.length > 0
      ? parseSelectors(select, indirect)
      : { kind: "union", parts: ["fqn:*", "source:*"].map((term) => parseCriterion(term, indirect)), indirect };
  return { kind: "difference", parts: [included, parseSelectors(exclude, indirect)] };
}

/** Returns the enabled nodes that `dbt ls` selects, in project order. */
export function selectNodes(project: Project, selection: Selection): ProjectNode[] {
  const flags = project.definition.flags as { indirect_selection?: IndirectSelection } | null | undefined;
  const indirect = selection.indirect ?? flags?.indirect_selection ?? "eager";
  const selector = buildSelector(project, selection, indirect);
  const { onUnmatched } = selection;
  const selected =
    selector && evaluateSelector({ project, indirect, onUnmatched, resolvedSelectors: new Map() }, selector).nodes;
  const isIncludedType = ({ resourceType }: ProjectNode): boolean =>
    selection.includesAllResourceTypes === true || (resourceType !== "analysis" && resourceType !== "operation");
  return project.listNodes().filter((node) => isIncludedType(node) && (selected?.has(node) ?? true));
}
