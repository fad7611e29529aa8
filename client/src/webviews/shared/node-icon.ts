import type { LineageNode } from "../../../../server/src/protocol/lineage.ts";

const ICONS: Readonly<Record<string, string>> = {
  source: "database",
  seed: "file-text",
  snapshot: "history",
  exposure: "graph",
  analysis: "search",
  test: "beaker",
  function: "symbol-method",
  semantic_model: "symbol-structure",
  metric: "graph-line",
  saved_query: "bookmark",
  view: "eye",
  ephemeral: "code",
  incremental: "layers",
};

/** Returns the materialization of a model, or the resource type of any other node. */
export function getNodeKind(node: LineageNode): string {
  return node.resourceType === "model" ? (node.materialized ?? "model") : node.resourceType;
}

export function getNodeCodicon(node: LineageNode): string {
  return ICONS[getNodeKind(node)] ?? "table";
}
