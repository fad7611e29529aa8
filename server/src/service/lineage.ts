import type { GraphNode } from "../ide/lineage/index.ts";
import type { ColumnPath, LineageColumns, LineageDirection } from "../protocol/lineage.ts";
import { getNodeOrThrow } from "../semantic/nodes.ts";
import { OperationGroup } from "./operation-runner.ts";
import type { NodeReference } from "./types.ts";

const importFeature = (): Promise<typeof import("../ide/lineage/index.ts")> => import("../ide/lineage/index.ts");

export class LineageOperations extends OperationGroup {
  findNode(file: string, offset: number | undefined, signal?: AbortSignal): Promise<GraphNode | undefined> {
    return this.runner.runIfInProject({ file, signal, index: true, stableText: true }, async ({ project }) => {
      const { describeNode, findNodeAtOffset } = await importFeature();
      const node = findNodeAtOffset(project, file, offset);
      return node && describeNode(project, node);
    });
  }

  listAdjacentNodes(
    { file, nodeId }: NodeReference,
    direction: LineageDirection,
    signal?: AbortSignal,
  ): Promise<GraphNode[]> {
    return this.runner.run({ file, signal, index: true }, async ({ project }) => {
      const { describeNodes, getAdjacentNodes } = await importFeature();
      return describeNodes(project, getAdjacentNodes(project, getNodeOrThrow(project, nodeId), direction));
    });
  }

  loadColumns({ file, nodeId }: NodeReference, signal?: AbortSignal): Promise<LineageColumns> {
    return this.runner.run({ file, signal }, async ({ project, signal }) =>
      (await importFeature()).loadLineageColumns(project, getNodeOrThrow(project, nodeId), signal),
    );
  }

  traceColumnPath(
    { file, nodeId }: NodeReference,
    column: string,
    signal?: AbortSignal,
  ): Promise<Omit<ColumnPath, "nodes"> & { readonly nodes: readonly GraphNode[] }> {
    return this.runner.run({ file, signal, index: true }, async ({ project, signal }) =>
      (await importFeature()).traceColumnPath(project, getNodeOrThrow(project, nodeId), column, signal),
    );
  }
}
