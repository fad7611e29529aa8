import type { Location } from "../../base/span.ts";
import type { DocBlock, MacroInfo, Project, ProjectNode } from "../../project/api.ts";
import { parseYamlTree, type YamlPath } from "../../yaml/index.ts";
import { findEntryNodes, findNodesAtOffset } from "../node-at-offset.ts";
import type { Binding } from "./bindings.ts";
import type { Document } from "./document.ts";
import type { Occurrence, SymbolReference } from "./occurrence.ts";

/** The project symbol that an occurrence resolves to. */
export type SymbolTarget =
  | { readonly kind: "node"; readonly node: ProjectNode }
  | { readonly kind: "macro"; readonly macro: MacroInfo }
  | { readonly kind: "doc"; readonly doc: DocBlock }
  | { readonly kind: "var"; readonly name: string; readonly packageName: string }
  | { readonly kind: "column"; readonly node: ProjectNode; readonly name: string }
  | { readonly kind: "local"; readonly file: string; readonly binding: Binding };

const TEST_PREFIX = "test_";

/** Returns the qualified name that `Project.resolveMacro` expects, with the `test_` prefix for a generic test. */
export function getQualifiedMacroName(
  name: string,
  { namespace, isTest }: SymbolReference & { kind: "macro" },
): string {
  return `${namespace ? `${namespace}.` : ""}${isTest ? TEST_PREFIX : ""}${name}`;
}

/** Returns several targets for a computed `ref` or a dispatched macro, and none for an undefined name. */
export function resolveTargets(document: Document, occurrence: Occurrence): SymbolTarget[] {
  const { project, file } = document;
  const { name, symbol } = occurrence;
  const toMacroTargets = (candidates: readonly (MacroInfo | undefined)[]): SymbolTarget[] =>
    candidates.flatMap((macro) => (macro ? { kind: "macro", macro } : []));
  const toDocTargets = (doc: DocBlock | undefined): SymbolTarget[] => (doc ? [{ kind: "doc", doc }] : []);
  const isDeclaredAtOccurrence = ({ location }: MacroInfo | DocBlock): boolean =>
    location.file === file && location.span.start === occurrence.span.start;

  switch (symbol.kind) {
    case "macro":
      return toMacroTargets([
        project.resolveMacro(getQualifiedMacroName(name, symbol), document.owningPackage.packageName),
      ]);
    case "dispatch":
      return toMacroTargets(findDispatchImplementations(project, name));
    case "doc":
      return toDocTargets(findDoc(document, name, symbol.packageName));
    case "var": {
      const packageName = symbol.scope ?? document.owningPackage.packageName;
      const isVar = symbol.scope === undefined || Object.hasOwn(project.getVars(packageName), name);
      return isVar ? [{ kind: "var", name, packageName }] : [];
    }
    case "column":
      return resolveNodes(document, symbol.owner).map((node) => ({ kind: "column", node, name }));
    case "local":
      return [{ kind: "local", file, binding: symbol.binding }];
    case "block":
      if (symbol.tag === "docs") return toDocTargets(project.listDocBlocks().find(isDeclaredAtOccurrence));
      if (symbol.tag !== "snapshot") return toMacroTargets([project.listMacros().find(isDeclaredAtOccurrence)]);
  }
  return resolveNodes(document, occurrence).map((node) => ({ kind: "node", node }));
}

/** Resolves the innermost occurrence at `offset` that has a target. */
export function resolveOccurrence(
  document: Document,
  offset: number,
): { occurrence: Occurrence; targets: SymbolTarget[] } | undefined {
  for (const occurrence of document.findOccurrences(offset)) {
    const targets = resolveTargets(document, occurrence);
    if (targets.length > 0) return { occurrence, targets };
    if (occurrence.symbol.kind === "macro") break;
  }
  return undefined;
}

export function resolveNodes(document: Document, { name, symbol, enclosingSpan }: Occurrence): ProjectNode[] {
  const { project, file } = document;
  const toArray = (node: ProjectNode | undefined): ProjectNode[] => (node ? [node] : []);
  switch (symbol.kind) {
    case "ref": {
      const { packageName, version } = symbol;
      return toArray(project.resolveRef(name, { packageName, version, from: document.owningPackage.packageName }));
    }
    case "source":
      return toArray(project.resolveSource(symbol.sourceName, name));
    case "computed":
      return resolveComputedTargets(document, enclosingSpan.start);
    case "this":
      return toArray(findEnclosingNode(document, enclosingSpan.start));
    case "block":
      return project.getNodesInFile(file).filter((node) => symbol.tag === "snapshot" && node.name === name);
    case "entry":
      return findEntryNodes(project.getNodesInFile(file), { file, path: symbol.path }).slice(0, 1);
    case "configured":
      return toArray(findConfiguredNode(project, symbol.path));
    default:
      return [];
  }
}

/** Finds the model, seed or snapshot whose source text contains `offset`. */
export function findEnclosingNode({ project, file, kind }: Document, offset: number): ProjectNode | undefined {
  return kind === "yaml" ? undefined : findNodesAtOffset(project, file, offset).enclosing[0];
}

function findConfiguredNode(project: Project, [section, ...steps]: YamlPath): ProjectNode | undefined {
  const names = steps.map(String);
  const name = names.at(-1) ?? "";
  const node =
    section === "sources"
      ? project.resolveSource(names.at(-2) ?? "", name)
      : project.resolveRef(name, { packageName: names[0] });
  const fqn = node?.version ? node.fqn.slice(0, -1) : node?.fqn;
  return `${node?.resourceType}s` === section && fqn?.join("/") === names.join("/") ? node : undefined;
}

/** A call inside a macro resolves only once the project is fully evaluated. This function does not wait for that. */
function resolveComputedTargets({ project, file }: Document, start: number): ProjectNode[] {
  const localNodes = project.getNodesInFile(file);
  const callers = localNodes.length > 0 || !project.indexWithinBudget(0) ? localNodes : project.listNodes();
  const ids = callers.flatMap(({ references }) =>
    references.flatMap(({ call, targetId }) => (call?.file === file && call.span.start === start && targetId) || []),
  );
  return [...new Set(ids)].flatMap((id) => project.findNode(id) ?? []);
}

/** Returns the macros that `adapter.dispatch(name)` can select for the project's adapter. */
function findDispatchImplementations(project: Project, name: string): MacroInfo[] {
  const findByPrefix = (prefix: string): MacroInfo[] =>
    project.listMacros().filter((candidate) => candidate.name === `${prefix}__${name}`);
  return [...findByPrefix(project.setup.target.type), ...findByPrefix("default")];
}

function findDoc(
  { project, owningPackage }: Document,
  name: string,
  packageName: string | undefined,
): DocBlock | undefined {
  const candidates = project.listDocBlocks().filter((doc) => doc.name === name);
  const findInPackage = (requestedPackage: string): DocBlock | undefined =>
    candidates.find((doc) => doc.packageName === requestedPackage);
  return packageName
    ? findInPackage(packageName)
    : (findInPackage(project.name) ?? findInPackage(owningPackage.packageName) ?? candidates[0]);
}

/** Finds the key that sets the var `name`. The root project overrides a package, and a scoped key a global one. */
export function findVarLocation(
  { project, owningPackage }: Document,
  name: string,
  packageName: string,
): Location | undefined {
  for (const file of [`${project.root}/dbt_project.yml`, owningPackage.projectFile]) {
    const tree = parseYamlTree(project.readText(file) ?? "");
    const span = tree.getKeySpan(["vars", packageName, name]) ?? tree.getKeySpan(["vars", name]);
    if (span) return { file, span };
  }
  return undefined;
}
