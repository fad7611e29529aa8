export { loadLineageColumns, traceColumnPath } from "./column-path.ts";
export { describeNode, describeNodes, findNodeAtOffset, type GraphNode, getAdjacentNodes } from "./graph.ts";
