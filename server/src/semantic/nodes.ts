import { FALLBACK_ADAPTER } from "../adapters/index.ts";
import { UserError } from "../base/user-error.ts";
import { repr } from "../jinja/index.ts";
import type { Project, ProjectNode } from "../project/api.ts";
import { GENERIC_DIALECT, type SqlDialect } from "../sql/dialect.ts";
import { getYamlValue } from "../yaml/index.ts";

export function getParents(project: Project, node: ProjectNode): ProjectNode[] {
  return node.dependsOn.flatMap((id) => project.findNode(id) ?? []);
}

/** Returns the distinct ancestors of `node`. Traversal stops at an ancestor for which `shouldTraverse` is false. */
export function getAncestors(
  project: Project,
  node: ProjectNode,
  shouldTraverse: (ancestor: ProjectNode) => boolean = () => true,
): ProjectNode[] {
  const ancestors = new Map(getParents(project, node).map((parent) => [parent.id, parent]));
  for (const ancestor of ancestors.values()) {
    if (shouldTraverse(ancestor)) for (const parent of getParents(project, ancestor)) ancestors.set(parent.id, parent);
  }
  return [...ancestors.values()];
}

/** Returns the nodes that the SQL of `node` reads, including ephemeral and `inlined` models and their dependencies. */
export function getNodesRead(project: Project, node: ProjectNode, inlined: readonly ProjectNode[]): ProjectNode[] {
  const inlinedIds = new Set(inlined.map(({ id }) => id));
  return getAncestors(project, node, (ancestor) => inlinedIds.has(ancestor.id) || isEphemeral(ancestor));
}

/** The subset of `getNodesRead` that is read from the warehouse. */
export function getTablesRead(project: Project, node: ProjectNode, inlined: readonly ProjectNode[]): ProjectNode[] {
  const inlinedIds = new Set(inlined.map(({ id }) => id));
  return getNodesRead(project, node, inlined).filter(
    (ancestor) => !inlinedIds.has(ancestor.id) && !isEphemeral(ancestor),
  );
}

/** Compares by id, because an edit creates new node objects. */
export function includesNode(nodes: readonly ProjectNode[], node: ProjectNode): boolean {
  return nodes.some(({ id }) => id === node.id);
}

export function isEphemeral(node: ProjectNode): boolean {
  return node.resourceType === "model" && node.config.materialized === "ephemeral";
}

/** True for a SQL model, the only node whose query can substitute for its table. */
export function isSqlModel(node: ProjectNode): boolean {
  return node.resourceType === "model" && node.language === "sql";
}

/** Returns `source.table` for a source, `model.v2` for a versioned model, and otherwise the node's name. */
export function getDisplayName(node: ProjectNode): string {
  if (node.sourceName !== undefined && node.resourceType === "source") return `${node.sourceName}.${node.name}`;
  return node.version && node.resourceType === "model" ? `${node.name}.v${node.version.value}` : node.name;
}

export function hasColumns(node: ProjectNode): boolean {
  return ["model", "seed", "snapshot", "source"].includes(node.resourceType);
}

export function getNodeOrThrow(project: Project, id: string): ProjectNode {
  const node = project.findNode(id);
  if (!node) throw new UserError(`${id} is no longer in the project. Was its file renamed or deleted?`);
  return node;
}

export function isContractEnforced(node: ProjectNode): boolean {
  return getYamlValue(node.config, ["contract", "enforced"]) === true;
}

export function formatSourceCall({ sourceName = "", name }: ProjectNode): string {
  return `source(${repr(sourceName)}, ${repr(name)})`;
}

export function hasSql(node: ProjectNode): boolean {
  return node.language === "sql" && ["model", "snapshot", "analysis", "test"].includes(node.resourceType);
}

/** Without a profile, the fallback adapter is only a guess, and its strict rules would cause false positives. */
export function getProjectDialect({ adapter, setup }: Project): SqlDialect {
  return setup.targetError !== undefined && adapter.type === FALLBACK_ADAPTER ? GENERIC_DIALECT : adapter.dialect;
}
