import { posix } from "node:path";
import { isYamlFile, resolvePath } from "../../base/paths.ts";
import type { DataMap, Project } from "../../project/api.ts";
import { getYamlString, getYamlValue, isList, type YamlValue } from "../../yaml/index.ts";
import type { NodeDescriptor } from "./property-file-locator.ts";

const KEYS = ["dbt-osmosis", "dbt_osmosis"];
const RULE_PATHS = KEYS.flatMap((key) => [[key], [`+${key}`], ["meta", key], ["+meta", key]]);

/** Reads the dbt-osmosis path rule from `config`: a node's config, or one level of dbt_project.yml. */
export function findOsmosisRule(config: DataMap): string | undefined {
  return RULE_PATHS.map((path) => getYamlString(config, ...path)).find(Boolean);
}

/**
 * A rule is a Python format string, relative to the node's directory or, with a leading slash, to the models directory.
 */
export function resolveOsmosisFile(project: Project, descriptor: NodeDescriptor): string | undefined {
  const rule = findOsmosisRule(descriptor.config) ?? getYamlString(project.getVars(), "dbt_osmosis_default_path");
  if (!rule) return undefined;
  const fields = createFormatFields(project, descriptor);
  let isComplete = true;
  const path = rule.replace(/\{([^{}]*)\}/g, (_, field: string) => {
    const value = getYamlString(
      field
        .split(/[.[\]]+/)
        .filter(Boolean)
        .reduce(getChildValue, fields),
    );
    isComplete &&= value !== undefined;
    return value ?? "";
  });
  if (!isComplete) return undefined;
  const directory = posix.dirname(descriptor.file);
  const base = path.startsWith("/") ? (project.paths.model[0] ?? directory) : directory;
  return resolvePath(base, `./${isYamlFile(path) ? path : `${path}.yml`}`);
}

function createFormatFields(
  project: Project,
  { name, file, config, fqn, tags, resourceType, relation }: NodeDescriptor,
): YamlValue {
  const { database = null, schema = null, identifier: alias = null } = relation ?? {};
  const node = {
    name,
    config,
    fqn: fqn ?? null,
    tags: tags ?? null,
    resource_type: resourceType,
    database,
    schema,
    alias,
  };
  return {
    model: name,
    parent: posix.basename(posix.dirname(file)),
    schema,
    node: { ...node, package_name: project.name, package: project.name },
  };
}

/** Supports negative list indexes, as in `{node.fqn[-2]}`. */
function getChildValue(value: YamlValue, segment: string): YamlValue {
  return (
    (isList(value) && /^-?\d+$/.test(segment) ? value.at(Number(segment)) : getYamlValue(value, [segment])) ?? null
  );
}
