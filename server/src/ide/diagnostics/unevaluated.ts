import { isInside } from "../../base/paths.ts";
import { findNodePath } from "../../jinja/index.ts";
import type { ProjectDiagnostic } from "../../project/api.ts";
import { BUILTINS, CONTEXTUAL_BUILTINS } from "../../semantic/dbt-reference/jinja.ts";
import type { Document } from "../../semantic/symbols/document.ts";
import type { Occurrence } from "../../semantic/symbols/occurrence.ts";
import { getQualifiedMacroName, resolveTargets } from "../../semantic/symbols/targets.ts";

/**
 * Reports unresolved names in code that evaluation did not reach: a macro body, an untaken branch or a unit test's
 * input. They are warnings, since dbt may never evaluate that code either.
 */
export function checkUnevaluatedCode(document: Document, reported: readonly ProjectDiagnostic[]): ProjectDiagnostic[] {
  const { project, file, kind } = document;
  // A file outside the project directory may be shared with projects that define other names.
  if (!isInside(project.root, file) || reported.some(({ code }) => code === "syntax")) return [];
  const nodes = project.getNodesInFile(file);
  const isDisabled = kind !== "yaml" && nodes.length > 0 && nodes.every(({ enabled }) => !enabled);
  const mayContainCalls = kind === "sql" || (kind === "yaml" && document.text.includes("unit_tests"));
  if (isDisabled || !mayContainCalls || document.owningPackage.packageName !== project.name) return [];
  const isReported = ({ enclosingSpan }: Occurrence): boolean =>
    reported.some(({ location: { span } }) => span.start < enclosingSpan.end && enclosingSpan.start < span.end);
  const isInput = ({ symbol, span }: Occurrence): boolean =>
    (symbol.kind === "ref" || symbol.kind === "source") && document.tree.getPathAtOffset(span.start)[2] === "given";
  const diagnostics = document.occurrences.flatMap((occurrence): ProjectDiagnostic | ProjectDiagnostic[] => {
    if (kind === "yaml" && !isInput(occurrence)) return [];
    const error = findResolutionError(document, occurrence);
    if (!error || isReported(occurrence) || isForAnotherAdapter(document, occurrence)) return [];
    return { ...error, severity: "warning", location: { file, span: occurrence.enclosingSpan } };
  });
  return diagnostics.length > 0 && project.listFiles().includes(file) ? diagnostics : [];
}

/** An implementation for another adapter may call that adapter's macros, which are not installed. */
function isForAnotherAdapter({ project, template }: Document, { span }: Occurrence): boolean {
  const [outer] = findNodePath(template.body, span.start);
  const adapter = outer?.kind === "definition" ? /^([a-z]+)__/.exec(outer.name.name)?.[1] : undefined;
  return adapter !== undefined && adapter !== "default" && adapter !== project.setup.target.type;
}

function findResolutionError(
  document: Document,
  occurrence: Occurrence,
): Pick<ProjectDiagnostic, "code" | "message" | "unresolved"> | undefined {
  const { project, text } = document;
  const { name, symbol } = occurrence;
  const isUnresolved = (): boolean => resolveTargets(document, occurrence).length === 0;
  if (symbol.kind === "macro") {
    const { namespace } = symbol;
    const qualifiedName = getQualifiedMacroName(name, symbol);
    const head = namespace ?? name;
    if (
      BUILTINS.has(head) ||
      CONTEXTUAL_BUILTINS.has(head) ||
      !isUnresolved() ||
      project.getMissingMacroReason(qualifiedName)
    )
      return undefined;
    const isPackage = !namespace || project.listMacros().some(({ packageName }) => packageName === namespace);
    const isGuarded = new RegExp(`\\b${name}\\s+is\\b|\\bif\\s+[\\w.]*${name}\\b(?!\\s*\\()`).test(text);
    const isSetLater = new RegExp(`\\b(set|macro)\\s+${head}\\b`).test(text);
    if (!isPackage || isGuarded || isSetLater) return undefined;
    return {
      code: "undefined-macro",
      message: `There is no macro named '${qualifiedName}'.`,
      unresolved: { kind: "macro", name },
    };
  }
  const isPlainCall = symbol.kind === "source" || (symbol.kind === "ref" && !symbol.packageName && !symbol.version);
  // A project that overrides `ref` or `source` may rewrite the name.
  if (!isPlainCall || !isUnresolved() || project.resolveMacro(symbol.kind)) return undefined;
  if (project.getMissingNodeReason(symbol.kind, symbol.kind === "source" ? symbol.sourceName : undefined))
    return undefined;
  const unresolved = { kind: symbol.kind, name };
  return symbol.kind === "source"
    ? { code: "unknown-source", message: `There is no source '${symbol.sourceName}.${name}'.`, unresolved }
    : { code: "unknown-ref", message: `There is no model, seed or snapshot named '${name}'.`, unresolved };
}
