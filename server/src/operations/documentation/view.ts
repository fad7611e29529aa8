import { getRelativePath } from "../../base/paths.ts";
import type { Location } from "../../base/span.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import type {
  Constraint,
  DocumentationFields,
  DocumentedTest,
  NodeDocumentation,
} from "../../protocol/documentation.ts";
import { parseEntryFile } from "../../semantic/locations.ts";
import { findNodesAtOffset } from "../../semantic/node-at-offset.ts";
import { getDisplayName, hasColumns, isContractEnforced } from "../../semantic/nodes.ts";
import { getMapItems } from "../../semantic/properties/draft-keys.ts";
import { getEntryName, getEntryTags, NodeEntry } from "../../semantic/properties/node-entry.ts";
import { PropertyFileLocator } from "../../semantic/properties/property-file-locator.ts";
import { getPackageReadOnlyReason } from "../../semantic/properties/property-files.ts";
import { computeTestKeys, findTestsKey, readTest } from "../../semantic/properties/test-items.ts";
import { createMutableMap, getUneditableReason, type MutableYamlMap, toMutableYaml } from "../../yaml/edit/index.ts";
import { getYamlList, getYamlString, getYamlValue, isMap, type YamlPath } from "../../yaml/index.ts";
import { getConstraintSupport, getPlatformName } from "./platform.ts";

export interface Documentation extends Omit<NodeDocumentation, "projectUri" | "uri" | "entry"> {
  readonly file: string;
  readonly entry?: Location;
}

export function isDocumentable(node: ProjectNode): boolean {
  return hasColumns(node) || (node.resourceType === "test" && !node.genericTest);
}

/** Finds the documentable node of `file`. In a YAML file, returns the node whose entry is nearest to `offset`. */
export function findDocumentableNode(project: Project, file: string, offset = 0): ProjectNode | undefined {
  return findNodesAtOffset(project, file, offset, isDocumentable).nearest;
}

/** Returns a copy of the YAML entry of `node`, or an empty entry if it has none. */
function readEntry(project: Project, node: ProjectNode): NodeEntry {
  const tree = parseEntryFile(project, node);
  const value = node.yamlLocation && getYamlValue(tree?.value, node.yamlLocation.path);
  const main = isMap(value) ? (toMutableYaml(value) as MutableYamlMap) : createMutableMap();
  const version = node.version && getYamlValue(main, node.version.yamlLocation.path.slice(-2));
  return new NodeEntry(main, isMap(version) ? (version as MutableYamlMap) : undefined);
}

export function getDocumentation(project: Project, node: ProjectNode): Documentation {
  const tree = parseEntryFile(project, node);
  const entry = readEntry(project, node);
  const tests = node.resourceType === "test" ? [] : project.getTests(node);
  const readTests = createTestReader(entry, node, tests);
  const readProperties = (getMapping: NodeEntry["getPropertyMapping"]): DocumentationFields => ({
    description: getYamlString(getMapping("description"), "description") ?? "",
    tags: getEntryTags(getMapping("tags")),
    constraints: getMapItems(getMapping("constraints"), "constraints").map(
      (constraint): Constraint => ({ ...constraint, type: getYamlString(constraint, "type") ?? "" }),
    ),
    tests: readTests(getMapping("tests")),
  });
  // The adapter type of a fallback target does not identify the real platform.
  const adapter = project.setup.targetError ? "" : project.setup.target.type;
  const unsupportedReason = tree && node.yamlLocation && getUneditableReason(tree);
  const readOnly =
    getPackageReadOnlyReason(project, node) ??
    (unsupportedReason && `${getRelativePath(project.root, node.yamlLocation.file)}: ${unsupportedReason}`);
  return {
    ...readProperties((property) => entry.getPropertyMapping(property)),
    nodeId: node.id,
    label: getDisplayName(node),
    resourceType: node.resourceType as Documentation["resourceType"],
    materialized: node.resourceType === "model" ? getYamlString(node.config, "materialized") : undefined,
    file: node.file,
    entry: tree &&
      node.yamlLocation && { file: node.yamlLocation.file, span: tree.getLabelSpan(node.yamlLocation.path) },
    fileChoices: node.yamlLocation || readOnly ? [] : new PropertyFileLocator(project).getCandidateFiles(node),
    readOnly,
    contractEnforced: isContractEnforced(node),
    platform: getPlatformName(adapter),
    constraintSupport: getConstraintSupport(adapter),
    columns: entry.getColumns().map((column) => ({
      ...readProperties(() => column),
      name: getEntryName(column),
      dataType: getYamlString(column, "data_type") ?? "",
    })),
    otherTests: tests.filter((test) => !test.genericTest).map(({ id, name }) => ({ id, name })),
  };
}

/** Returns a function that reads the tests of any mapping in the entry, with their dbt unique ids. */
function createTestReader(
  { main, version }: NodeEntry,
  node: ProjectNode,
  tests: readonly ProjectNode[],
): (mapping: MutableYamlMap) => DocumentedTest[] {
  const ids = new Map(tests.map((test) => [test.genericTest && test.yamlLocation?.path.join("/"), test.id]));
  const paths = new Map<unknown, YamlPath>();
  for (const [mapping, path = []] of [
    [main, node.yamlLocation?.path],
    [version, node.version?.yamlLocation.path],
  ] as const) {
    paths.set(mapping, path);
    for (const [index, column] of getYamlList(mapping, "columns").entries())
      paths.set(column, [...path, "columns", index]);
  }
  return (mapping) => {
    const key = findTestsKey(mapping) ?? "";
    const items = getYamlList(mapping, key);
    return computeTestKeys(items).flatMap((itemKey, index) => {
      const test = readTest(items[index] ?? null);
      return test ? { ...test, key: itemKey, id: ids.get([...(paths.get(mapping) ?? []), key, index].join("/")) } : [];
    });
  };
}
