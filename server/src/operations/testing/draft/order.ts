import type { Project, ProjectNode } from "../../../project/api.ts";
import { getParents } from "../../../semantic/nodes.ts";

/** Traverses the ancestors of nodes, caching the parents of each. */
export class AncestorWalker {
  private readonly project: Project;
  private readonly parentsById = new Map<string, readonly ProjectNode[]>();

  constructor(project: Project) {
    this.project = project;
  }

  getParents(node: ProjectNode): readonly ProjectNode[] {
    const parents = this.parentsById.get(node.id) ?? getParents(this.project, node);
    this.parentsById.set(node.id, parents);
    return parents;
  }

  /** Returns `roots` and their ancestors, parents first. Traversal stops at a node for which `includes` is false. */
  sortTopologically(roots: readonly ProjectNode[], includes: (node: ProjectNode) => boolean): ProjectNode[] {
    const sorted: ProjectNode[] = [];
    const visited = new Set<string>();
    const stack = roots.toReversed().map((node) => ({ node, isExpanded: false }));
    for (let frame = stack.pop(); frame; frame = stack.pop()) {
      const { node, isExpanded } = frame;
      if (isExpanded) sorted.push(node);
      else if (!visited.has(node.id) && includes(node)) {
        visited.add(node.id);
        stack.push({ node, isExpanded: true });
        for (const parent of this.getParents(node).toReversed()) stack.push({ node: parent, isExpanded: false });
      }
    }
    return sorted;
  }
}
