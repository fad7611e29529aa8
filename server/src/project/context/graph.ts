import { Dict, type Value } from "../../jinja/index.ts";
import type { ResourceType } from "../api.ts";
import { getOwnField, toValue } from "../fields.ts";
import type { NodeEnvironment } from "../nodes/base-node.ts";
import { LazyDict } from "./lazy-dict.ts";
import { createNodeView, getFinalState } from "./node-view.ts";

type GraphValueEnvironment = Pick<NodeEnvironment, "schemas" | "graph">;

const RESOURCE_TYPES_BY_SECTION: Readonly<Record<string, readonly ResourceType[]>> = {
  exposures: ["exposure"],
  functions: ["function"],
  metrics: ["metric"],
  nodes: ["model", "snapshot", "analysis", "test", "seed", "operation"],
  sources: ["source"],
  semantic_models: ["semantic_model"],
  saved_queries: ["saved_query"],
};

function createGroupsValue({ schemas }: GraphValueEnvironment): Value {
  const groups = schemas.listEntries("groups").map(({ name, pkg, fields, yamlLocation }) => {
    const id = `group.${pkg.name}.${name}`;
    const origin = { package_name: pkg.name, original_file_path: pkg.getRelativePath(yamlLocation.file) };
    return [id, { ...fields, ...origin, unique_id: id, resource_type: "group" }];
  });
  return toValue(Object.fromEntries(groups));
}

/** Creates Jinja's `graph`. Reading any section evaluates the entire project. */
export function createGraphValue(environment: GraphValueEnvironment): Value {
  const getSection = (name: string): Value | undefined => {
    if (name === "groups") return createGroupsValue(environment);
    const types = getOwnField(RESOURCE_TYPES_BY_SECTION, name) as readonly ResourceType[] | undefined;
    if (!types) return undefined;
    const nodes = environment.graph
      .listNodes()
      .filter((node) => types.includes(node.resourceType) && node.isEnabledByConfig);
    return new Dict(nodes.map((node) => [node.id, createNodeView(node, getFinalState(node), true)]));
  };
  return new LazyDict(getSection, () => [...Object.keys(RESOURCE_TYPES_BY_SECTION), "groups"]);
}
