import type { GraphNode } from "../../ide/lineage/index.ts";
import {
  columnPathRequest,
  type LineageNode,
  lineageAdjacentNodesRequest,
  lineageColumnsRequest,
  lineageNodeRequest,
} from "../../protocol/lineage.ts";
import type { ServerContext } from "../server-context.ts";

export function registerLineage(context: ServerContext): void {
  const { converter } = context;
  const { lineage } = context.service;
  const toProtocol = (node: GraphNode): LineageNode => ({ ...node, location: converter.toLocation(node.location) });

  context.handleRequest(lineageNodeRequest, async ({ uri, position }, signal) => {
    const file = converter.toPath(uri);
    const node = await lineage.findNode(file, position && converter.toOffset(file, position), signal);
    return node ? toProtocol(node) : null;
  });

  context.handleRequest(lineageAdjacentNodesRequest, async ({ uri, id, direction }, signal) =>
    (await lineage.listAdjacentNodes({ file: converter.toPath(uri), nodeId: id }, direction, signal)).map(toProtocol),
  );

  context.handleRequest(lineageColumnsRequest, ({ uri, id }, signal) =>
    lineage.loadColumns({ file: converter.toPath(uri), nodeId: id }, signal),
  );

  context.handleRequest(columnPathRequest, async ({ uri, id, column }, signal) => {
    const path = await lineage.traceColumnPath({ file: converter.toPath(uri), nodeId: id }, column, signal);
    return { ...path, nodes: path.nodes.map(toProtocol) };
  });
}
