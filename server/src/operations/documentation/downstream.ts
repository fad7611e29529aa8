import type { Project, ProjectNode } from "../../project/api.ts";
import type { DownstreamColumn } from "../../protocol/documentation.ts";
import { findColumnEntry } from "../../semantic/columns/declared.ts";
import { findDownstreamCopies } from "../../semantic/columns/index.ts";
import { getDisplayName } from "../../semantic/nodes.ts";

/** Returns the root project's downstream copies of the column `columnName`, with their current descriptions. */
export async function getDownstreamColumns(
  project: Project,
  origin: ProjectNode,
  columnName: string,
  signal: AbortSignal,
): Promise<DownstreamColumn[]> {
  const copies = await findDownstreamCopies(project, origin, columnName, signal);
  return copies
    .filter(({ node }) => node.packageName === project.name)
    .map(({ node, column }) => {
      const declared = findColumnEntry(node, column);
      return {
        nodeId: node.id,
        label: getDisplayName(node),
        column: declared?.name ?? column,
        description: declared?.rawDescription ?? "",
      };
    });
}
