import { posix } from "node:path";
import { UserError } from "../../base/user-error.ts";
import type { Data, DataMap, Project, ProjectNode } from "../api.ts";
import { createPathMatcher } from "./path-method.ts";
import { compileWildcard, hasWildcard } from "./wildcard.ts";

type Matcher = (node: ProjectNode) => boolean;
type Method = (value: string, project: Project, keys: readonly string[]) => Matcher;

/** The resource types under `nodes` in dbt's manifest. */
const MANIFEST_NODES: ReadonlySet<string> = new Set(["model", "seed", "snapshot", "test", "analysis", "operation"]);
const RESOURCE_TYPES = [
  ...MANIFEST_NODES,
  ...["source", "exposure", "unit_test", "function", "metric", "semantic_model", "saved_query"],
];
const ARTIFACT_METHODS = ["state", "result", "source_status"];

function createInvalidChoiceError(label: string, value: string, choices: readonly string[]): UserError {
  return new UserError(`"${value}" is not a ${label}. Use one of: ${choices.join(", ")}.`);
}

function requireChoice<Choice>(label: string, value: string, choices: Readonly<Record<string, Choice>>): Choice {
  if (!Object.hasOwn(choices, value)) throw createInvalidChoiceError(label, value, Object.keys(choices));
  return choices[value] as Choice;
}

/** Matches a name, or an fqn prefix with or without its package. A wildcard matches the rest of the fqn. */
function createFqnMatcher(value: string): Matcher {
  const parts = value.split(".");
  const wildcardIndex = parts.findIndex(hasWildcard);
  const fixedParts = wildcardIndex < 0 ? parts : parts.slice(0, wildcardIndex);
  const matchesRest = compileWildcard(parts.slice(fixedParts.length).join("."));
  const nameAndVersion = parts.slice(-2).join("_");

  const matchesPath = (path: readonly string[]): boolean =>
    path.length >= parts.length &&
    fixedParts.every((part, index) => part === path[index]) &&
    (wildcardIndex < 0 || matchesRest(path.slice(wildcardIndex).join(".")));

  return ({ resourceType, fqn, version }) => {
    if (resourceType === "source") return false;
    const isVersioned = resourceType === "model" && version !== undefined;
    const name = fqn.at(isVersioned ? -2 : -1) ?? "";
    if (name === value || (parts.length === 1 && matchesRest(name))) return true;
    if (isVersioned && fqn.slice(-2).join("_") === nameAndVersion) return true;
    const path = fqn.join(".").split(".");
    return matchesPath(path) || matchesPath(path.slice(1));
  };
}

function createFileNameMatcher(value: string): Matcher {
  const matches = compileWildcard(value);
  return (node) => {
    const { base, name } = posix.parse(node.file);
    return matches(base) || matches(name);
  };
}

/** The selector value matches the trailing parts of a node's dotted name. Omitted leading parts match anything. */
function createDottedNameMethod(
  kind: string,
  form: string,
  getNames: (node: ProjectNode) => string[],
): (value: string) => Matcher {
  return (value) => {
    const patterns = value.split(".").map(compileWildcard);
    if (patterns.length > form.split(".").length) {
      throw new UserError(`The selector "${kind}:${value}" has too many dots. Its longest form is ${kind}:${form}.`);
    }
    return (node) =>
      node.resourceType === kind &&
      getNames(node)
        .slice(-patterns.length)
        .every((name, index) => patterns[index]?.(name));
  };
}

function createNameMethod(kind: string): Method {
  return createDottedNameMethod(kind, "package.name", (node) => [node.packageName, node.name]);
}

const createSourceTableMatcher = createDottedNameMethod("source", "package.source.table", (node) => [
  node.packageName,
  node.sourceName ?? "",
  node.name,
]);

function createConfigMatcher(value: string, _project: Project, keys: readonly string[]): Matcher {
  const lowered = value.toLowerCase();
  const ignoresCase = keys.join(".") === "severity";
  const equalsValue = (configValue: Data | undefined): boolean => {
    if (typeof configValue === "boolean") return String(configValue) === lowered;
    return (
      typeof configValue === "string" && (ignoresCase ? configValue.toLowerCase() === lowered : configValue === value)
    );
  };
  return (node) => {
    if (!MANIFEST_NODES.has(node.resourceType) && node.resourceType !== "source") return false;
    const configValue = keys.reduce<Data | undefined>(
      (parent, key) => (parent as DataMap | undefined)?.[key],
      node.config,
    );
    return Array.isArray(configValue) ? configValue.some(equalsValue) : equalsValue(configValue);
  };
}

function createGroupMatcher(value: string): Matcher {
  const matches = compileWildcard(value);
  return (node) => {
    const group = MANIFEST_NODES.has(node.resourceType) || node.resourceType === "metric" ? node.config.group : null;
    return typeof group === "string" && matches(group);
  };
}

function createTestNameMatcher(value: string): Matcher {
  const matches = compileWildcard(value);
  return (node) => {
    const name = node.resourceType === "unit_test" ? node.name : node.genericTest?.testName;
    return name !== undefined && matches(name);
  };
}

function createTestTypeMatcher(value: string): Matcher {
  const isGeneric: Matcher = (node) => node.genericTest !== undefined;
  return requireChoice<Matcher>("test type", value, {
    generic: isGeneric,
    schema: isGeneric,
    singular: (node) => node.resourceType === "test" && !isGeneric(node),
    data: (node) => node.resourceType === "test",
    unit: (node) => node.resourceType === "unit_test",
  });
}

/** Versions are ordered as numbers where both are numbers, and else as text. */
function isNewer(version: string | number, other: string | number): boolean {
  const difference = Number(version) - Number(other);
  return Number.isNaN(difference) ? String(version) > String(other) : difference > 0;
}

function createVersionMatcher(value: string, project: Project): Matcher {
  const expectedStage = requireChoice("version stage", value, {
    latest: "latest",
    prerelease: "prerelease",
    old: "old",
    none: "none",
  });
  const getStage = ({ version, name, packageName }: ProjectNode): string => {
    if (!version) return "none";
    if (version.isLatest) return "latest";
    const latest = project.resolveRef(name, { packageName })?.version ?? version;
    return isNewer(version.value, latest.value) ? "prerelease" : "old";
  };
  return (node) => node.resourceType === "model" && getStage(node) === expectedStage;
}

const METHODS: Readonly<Record<string, Method>> = {
  fqn: createFqnMatcher,
  path: createPathMatcher,
  file: createFileNameMatcher,
  tag: (value) => {
    const matches = compileWildcard(value);
    return (node) => node.tags.some(matches);
  },
  package: (value, project) => {
    const matches = compileWildcard(value === "this" ? project.name : value);
    return (node) => matches(node.packageName);
  },
  resource_type: (value) => {
    if (!RESOURCE_TYPES.includes(value)) throw createInvalidChoiceError("resource type", value, RESOURCE_TYPES);
    return (node) => node.resourceType === value;
  },
  source: (value) => createSourceTableMatcher(value.includes(".") ? value : `${value}.*`),
  exposure: createNameMethod("exposure"),
  unit_test: createNameMethod("unit_test"),
  metric: createNameMethod("metric"),
  semantic_model: createNameMethod("semantic_model"),
  saved_query: createNameMethod("saved_query"),
  config: createConfigMatcher,
  group: createGroupMatcher,
  access: (value) => (node) => node.resourceType === "model" && (node.config.access ?? "protected") === value,
  test_name: createTestNameMatcher,
  test_type: createTestTypeMatcher,
  version: createVersionMatcher,
};

/** Returns the node predicate for the selector `method:value`. */
export function createMatcher(method: string, value: string, project: Project): Matcher {
  const [name = "", ...keys] = method.split(".");
  if (ARTIFACT_METHODS.includes(name)) {
    throw new UserError(
      `The selector "${method}:${value}" needs the results of an earlier dbt run, which Plumbline does not read. ` +
        "List the nodes with `dbt ls`, and select them by name.",
    );
  }
  return requireChoice("selector method", name, METHODS)(value, project, keys);
}
