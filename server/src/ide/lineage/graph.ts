import { isYamlFile } from "../../base/paths.ts";
import type { Location } from "../../base/span.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import type { LineageDirection, LineageNode } from "../../protocol/lineage.ts";
import { getNodeLocation } from "../../semantic/locations.ts";
import { findNodesAtOffset } from "../../semantic/node-at-offset.ts";
import { getDisplayName, getParents } from "../../semantic/nodes.ts";

export type GraphNode = Omit<LineageNode, "location"> & { readonly location: Location };

/** Tests are not graph nodes: they appear as the status of the node that they test. */
function isInGraph({ resourceType }: ProjectNode): boolean {
  return resourceType !== "test" && resourceType !== "unit_test" && resourceType !== "operation";
}

/** Finds the node that `file` defines, or whose YAML entry contains `offset`. */
export function findNodeAtOffset(project: Project, file: string, offset: number | undefined): ProjectNode | undefined {
  const { candidates, enclosing, nearest } = findNodesAtOffset(project, file, offset, isInGraph);
  if (isYamlFile(file)) return candidates.length === 1 ? nearest : enclosing[0];
  // A singular test is shown as the root of the graph, although it is not a graph node.
  return nearest ?? findNodesAtOffset(project, file, offset).nearest;
}

export function getAdjacentNodes(project: Project, node: ProjectNode, direction: LineageDirection): ProjectNode[] {
  return [...new Set(direction === "parents" ? getParents(project, node) : project.getChildren(node))].filter(
    isInGraph,
  );
}

export function describeNode(project: Project, node: ProjectNode): GraphNode {
  const { materialized } = node.config;
  return {
    id: node.id,
    label: getDisplayName(node),
    resourceType: node.resourceType,
    packageName: node.packageName,
    materialized: typeof materialized === "string" ? materialized : undefined,
    location: getNodeLocation(project, node),
    parentCount: getAdjacentNodes(project, node, "parents").length,
    childCount: getAdjacentNodes(project, node, "children").length,
    testIds: project.getTests(node).map(({ id }) => id),
  };
}

/** Converts `nodes` to graph nodes, sorted by label. */
export function describeNodes(project: Project, nodes: readonly ProjectNode[]): GraphNode[] {
  // Process nodes in file order, so that a YAML file with many sources is parsed once.
  const graphNodes = nodes.toSorted((a, b) => a.file.localeCompare(b.file)).map((node) => describeNode(project, node));
  return graphNodes.sort((a, b) => a.label.localeCompare(b.label));
}
