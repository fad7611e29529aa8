import { getFileStart } from "../base/span.ts";
import type { YamlPath } from "../yaml/values.ts";
import type { Project } from "./api.ts";
import type { Engine } from "./engine.ts";
import { type Fields, isFields, toFields, toText } from "./fields.ts";
import type { BaseNode } from "./nodes/base-node.ts";
import { CONFIG_SECTIONS } from "./nodes/config.ts";
import { GenericTestNode } from "./nodes/generic-test.ts";
import { TemplateNode } from "./nodes/template-node.ts";
import { createParseWarning, type ParseDiagnostic } from "./parse-diagnostic.ts";
import { getEngine } from "./project.ts";
import { appendYamlPath, resolveYamlLocation } from "./yaml-file.ts";

/** Yields dbt's parser warnings that are not editor diagnostics. They matter only if `warn_error` makes them errors. */
export function* iterateParseWarnings(project: Project): Generator<readonly ParseDiagnostic[]> {
  const engine = getEngine(project);
  yield findUnusedConfigPaths(engine);
  yield findDeprecatedProjectKeys(engine);
  yield findUnmatchedEntries(engine);
  for (const node of engine.graph.listNodes()) {
    if (node instanceof GenericTestNode) yield findTestDeprecations(node);
    if (node instanceof TemplateNode) yield findTemplateWarnings(node);
    if (node.enabled) yield [...findDeprecatedModels(node), ...findRootReferences(node)];
  }
}

/** Paths in dbt_project.yml, such as `models.shop.marts`, that configure no node. */
function findUnusedConfigPaths({ files, graph, packages, root }: Engine): ParseDiagnostic[] {
  if (packages.notInstalledDiagnostic) return [];
  const usedPaths = new Set<string>();
  for (const { enabled, fqn, resourceType } of graph.listNodes()) {
    // A disabled node counts for every section. Analyses and hooks count for none.
    const section = enabled ? resourceType : "*";
    for (let length = 0; length <= fqn.length; length++) usedPaths.add([section, ...fqn.slice(0, length)].join("\0"));
  }
  return CONFIG_SECTIONS.flatMap(([resourceType, key]) => {
    const sectionKey = resourceType === "test" && !root.definition[key] ? "tests" : key;
    return listConfigPaths(toFields(root.definition[sectionKey]), [])
      .filter((path) => [resourceType, "*"].every((section) => !usedPaths.has([section, ...path].join("\0"))))
      .map((path) =>
        createParseWarning(
          "unused-config-path",
          ["UnusedResourceConfigPath"],
          `The configuration path ${[sectionKey, ...path].join(".")} applies to no node.`,
          resolveYamlLocation(files, { file: root.projectFile, path: [sectionKey, ...path] }),
        ),
      );
  });
}

function listConfigPaths(level: Fields, path: YamlPath): YamlPath[] {
  const entries = Object.entries(level);
  const children = entries.filter(([key, value]) => isFields(value) && !key.startsWith("+"));
  const nested = children.flatMap(([key, value]) => listConfigPaths(toFields(value), [...path, key]));
  return children.length < entries.length ? [path, ...nested] : nested;
}

/** Each key, its event, and the value that dbt still accepts without a warning. */
const DEPRECATED_PROJECT_KEYS = [
  ["source-paths", "ConfigSourcePathDeprecation"],
  ["data-paths", "ConfigDataPathDeprecation"],
  ["log-path", "ConfigLogPathDeprecation", "logs"],
  ["target-path", "ConfigTargetPathDeprecation", "target"],
] as const;

function findDeprecatedProjectKeys({ files, packages }: Engine): ParseDiagnostic[] {
  return packages.projectPackages.flatMap(({ definition, projectFile: file }) =>
    DEPRECATED_PROJECT_KEYS.flatMap(([key, event, defaultValue]) =>
      definition[key] === undefined || definition[key] === defaultValue
        ? []
        : createParseWarning(
            "deprecated",
            [event],
            `\`${key}\` is deprecated.`,
            resolveYamlLocation(files, { file, path: [key] }),
          ),
    ),
  );
}

/** Reports entries under `macros:` and `data_tests:` that match no macro or singular test. */
function findUnmatchedEntries({ files, macros, nodes, schemas }: Engine): ParseDiagnostic[] {
  const singularTestNames = new Set(nodes.listFileNodes("test").map(({ name }) => name));
  return schemas.listEntries().flatMap(({ name, pkg, yamlLocation, section }) => {
    const isUnmatched =
      section === "macros"
        ? !macros.findByName(name).some((macro) => macro.pkg === pkg)
        : section === "data_tests" && !singularTestNames.has(name);
    if (!isUnmatched) return [];
    const event = section === "macros" ? "MacroNotFoundForPatch" : "NoNodeForYamlKey";
    const message = `Nothing matches '${name}' under \`${section}\`, so dbt ignores this entry.`;
    return createParseWarning("unknown-entry", [event], message, resolveYamlLocation(files, yamlLocation), {
      unresolved: { kind: "entry", name },
    });
  });
}

function findTestDeprecations(test: GenericTestNode): ParseDiagnostic[] {
  return test.deprecations.map(({ event, message }) =>
    createParseWarning("deprecated", [event], message, test.defaultLocation),
  );
}

/** Calls of `exceptions.warn`. */
function findTemplateWarnings({ evaluation, file }: TemplateNode): ParseDiagnostic[] {
  return (evaluation.warnings ?? []).map(({ message, location }) =>
    createParseWarning(
      "template-warning",
      ["JinjaLogWarning"],
      `exceptions.warn was called with "${message}".`,
      location.file ? location : getFileStart(file),
    ),
  );
}

function getDeprecationTime({ resourceType, properties, versionEntry }: BaseNode): number | undefined {
  const date = toText((versionEntry ?? properties)?.fields.deprecation_date);
  // dbt reads a date with no offset as local time.
  return resourceType === "model" && date ? Date.parse(date.length === 10 ? `${date}T00:00` : date) : undefined;
}

function findDeprecatedModels(node: BaseNode): ParseDiagnostic[] {
  if (node.resourceType !== "model") return [];
  return [node, ...node.parents].flatMap((model) => {
    const time = getDeprecationTime(model);
    const item = model.versionEntry ?? model.properties;
    if (!time || !item) return [];
    const isPast = time < Date.now();
    if (model === node) {
      const message = `The model '${node.name}' is past its deprecation_date.`;
      const location = resolveYamlLocation(
        node.environment.files,
        appendYamlPath(item.yamlLocation, "deprecation_date"),
      );
      return isPast ? createParseWarning("deprecated", ["DeprecatedModel"], message, location) : [];
    }
    const event = isPast ? "DeprecatedReference" : "UpcomingReferenceDeprecation";
    const message = `This node references the model '${model.name}', which has a deprecation_date.`;
    return createParseWarning("deprecated", [event], message, node.defaultLocation);
  });
}

/** Reports a package's unqualified `ref` that resolves to the root project. */
function findRootReferences(node: BaseNode): ParseDiagnostic[] {
  const { root } = node.environment;
  if (node.pkg === root || root.getFlag("require_ref_searches_node_package_before_root")) return [];
  return node.links.flatMap(({ call, target }) => {
    if (call.kind !== "ref" || call.args.length > 1 || call.isSpeculative || target?.pkg !== root) return [];
    const message = `The package ${node.packageName} refers to '${target.name}' of the root project.`;
    const location = node.getCallOrigin(call) ?? node.defaultLocation;
    return createParseWarning("package-ref", ["PackageNodeDependsOnRootProjectNode"], message, location);
  });
}
