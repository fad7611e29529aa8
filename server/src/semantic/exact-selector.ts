import type { Project, ProjectNode } from "../project/api.ts";

/**
 * Returns the narrowest dbt selector for `node`. dbt cannot select by `unique_id`, and its selectors have no escapes, so
 * each selector metacharacter is replaced by the wildcard `?`.
 */
function getExactSelector(node: ProjectNode): string {
  const formatPath = (parts: readonly string[]): string => parts.join(".").replace(/[\s,:+@*[\]]/g, "?");
  if (node.resourceType === "source")
    return `source:${formatPath([node.packageName, node.sourceName ?? "", node.name])}`;
  return `fqn:${formatPath(node.fqn)}`;
}

/**
 * Like `getExactSelector`, but also handles a node with the same name as a directory or a snapshot file: dbt matches a
 * plain fqn as a prefix, and one with a wildcard in full. Evaluates every node of `project`.
 */
export function createSelectorFormatter(project: Project): (node: ProjectNode) => string {
  const prefixes = new Set<string>();
  for (const { fqn, resourceType } of project.listNodes()) {
    if (resourceType === "source" || resourceType === "unit_test") continue;
    const parts = fqn.join(".").split(".");
    // dbt also matches each fqn without its package name.
    for (let end = 1; end < parts.length; end++)
      for (const start of [0, 1]) prefixes.add(parts.slice(start, end).join("."));
  }
  return (node) => {
    const selector = getExactSelector(node);
    return selector.startsWith("fqn:") && prefixes.has(selector.slice("fqn:".length))
      ? selector.replace(/.$/u, "[$&]")
      : selector;
  };
}
