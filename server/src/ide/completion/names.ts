import { formatCodeSpan } from "../../base/markdown.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { sanitizeDescription } from "../../semantic/symbols/description.ts";
import type { OpenCall } from "../../semantic/symbols/typing-context.ts";
import type { Completion } from "./types.ts";

/** Completes a string argument of `ref`, `source`, `doc` or `var`. Returns undefined for any other call. */
export function completeCallArgument(
  project: Project,
  call: OpenCall,
  hasNextArgument: boolean,
): Completion[] | undefined {
  const { callee, precedingArguments, keyword } = call;
  const [first] = precedingArguments;
  if (keyword !== undefined || precedingArguments.length > 1) return undefined;
  if (precedingArguments.length === 1 && first === undefined) return undefined;
  switch (callee.replace(/^builtins\./, "")) {
    case "ref":
      return hasNextArgument && first === undefined
        ? completePackages(project.listRefNames())
        : completeRefs(project, first);
    case "source":
      return first === undefined ? completeSourceNames(project) : completeSourceTables(project, first);
    case "doc":
      return completeDocs(project, first);
    case "var":
    case "var.has_var":
      return first === undefined ? completeVars(project) : undefined;
    default:
      return undefined;
  }
}

const completionCache = new WeakMap<object, Map<string, Completion[]>>();

/** Memoizes items by the identity of `list`, which can have thousands of names and changes only with the project. */
function memoizeCompletions<List extends object>(
  list: List,
  key: string,
  createItems: (list: List) => Completion[],
): Completion[] {
  const cached = completionCache.get(list) ?? new Map<string, Completion[]>();
  const items = cached.get(key) ?? createItems(list);
  // A partially typed name produces an empty list, which is not worth caching.
  if (items.length > 0) completionCache.set(list, cached.set(key, items));
  return items;
}

/** Uses directory listings only, because this is typically the first request after the server starts. */
function completeRefs(project: Project, inPackage: string | undefined): Completion[] {
  const rootPackage = project.name;
  return memoizeCompletions(project.listRefNames(), `in ${inPackage ?? "*"}`, (names) => {
    const items = new Map<string, Completion>();
    for (const { name, packageName, resourceType } of names) {
      if ((inPackage !== undefined && packageName !== inPackage) || items.has(name)) continue;
      const detail = packageName === rootPackage ? resourceType : `${resourceType} in ${packageName}`;
      items.set(name, { label: name, kind: "model", detail });
    }
    const packages = inPackage === undefined ? completePackages(names) : [];
    return [...items.values(), ...packages.filter(({ label }) => label !== rootPackage)];
  });
}

function completePackages(names: ReturnType<Project["listRefNames"]>): Completion[] {
  const packages = new Set(names.map(({ packageName }) => packageName));
  return [...packages].map((label) => ({ label, kind: "package", detail: "package" }));
}

function completeSourceNames(project: Project): Completion[] {
  return memoizeCompletions(project.listSources(), "sources", (tables) => {
    const counts = new Map<string, number>();
    for (const { sourceName = "" } of tables) counts.set(sourceName, (counts.get(sourceName) ?? 0) + 1);
    return [...counts].map(([label, count]) => ({
      label,
      kind: "package",
      detail: count === 1 ? "1 table" : `${count} tables`,
    }));
  });
}

function completeSourceTables(project: Project, sourceName: string): Completion[] {
  return memoizeCompletions(project.listSources(), `in ${sourceName}`, (tables) =>
    tables
      .filter((node) => node.sourceName === sourceName)
      .map((node) => ({ label: node.name, kind: "source", resolveDetails: () => getSourceDetails(node) })),
  );
}

function getSourceDetails({ relation, description }: ProjectNode): Pick<Completion, "detail" | "documentation"> {
  return { detail: relation?.sql, documentation: sanitizeDescription(description) };
}

function completeDocs(project: Project, inPackage: string | undefined): Completion[] {
  return project
    .listDocBlocks()
    .filter(({ packageName }) => inPackage === undefined || packageName === inPackage)
    .map(({ name, packageName, text }) => ({
      label: name,
      kind: "doc",
      detail: packageName,
      resolveDetails: () => ({ documentation: sanitizeDescription(text) }),
    }));
}

function completeVars(project: Project): Completion[] {
  return Object.entries(project.getVars())
    .filter(([name]) => name !== project.name)
    .map(([label, value]) => ({
      label,
      kind: "variable",
      documentation: formatCodeSpan(JSON.stringify(value ?? null)),
    }));
}

/** Completes the versions of the model in a `ref` call, as Jinja literals. */
export function completeVersions(project: Project, { precedingArguments }: OpenCall, quote: string): Completion[] {
  const [packageName, name] = precedingArguments.length > 1 ? precedingArguments : [undefined, precedingArguments[0]];
  const latest = name === undefined ? undefined : project.resolveRef(name, { packageName });
  if (!latest?.yamlLocation) return [];
  return project.getNodesInFile(latest.yamlLocation.file).flatMap(({ name: other, version }) => {
    if (other !== name || !version) return [];
    const label = String(version.value);
    const insertText = typeof version.value === "number" ? label : quote + label + quote;
    return { label, insertText, kind: "value", detail: version.isLatest ? "latest" : undefined };
  });
}
