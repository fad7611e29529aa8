import type { DiagnosticDetails, ProjectDiagnostic } from "../api.ts";
import { createParseWarning } from "../parse-diagnostic.ts";
import { createDiagnostic, deduplicateDiagnostics } from "../yaml-file.ts";
import type { BaseNode, ResolvedCall } from "./base-node.ts";
import type { ReferenceCall } from "./reference-call.ts";

export interface LinkError {
  readonly code: string;
  readonly message: string;
  readonly details?: DiagnosticDetails;
}

function formatCallTarget({ kind, args, version }: ReferenceCall): string {
  if (kind === "source") return `source '${args.join(".")}'`;
  const packageSuffix = args.length > 1 ? ` in the package ${args[0]}` : "";
  const noun = kind === "ref" ? "model, seed or snapshot" : kind;
  return `${version === undefined ? "" : `version ${version} of a `}${noun} named '${args.at(-1)}'${packageSuffix}`;
}

function getCallDetails({ kind, args }: ReferenceCall): DiagnosticDetails {
  return { unresolved: { kind, name: args.at(-1) ?? "" } };
}

function findAccessViolation(from: BaseNode, target: BaseNode): string | undefined {
  const { access, group } = target.settings;
  if (target.environment !== from.environment)
    return access === "public" ? undefined : "is not public, so only its own project can use it";
  const isRestricted = target.pkg !== from.pkg && target.pkg.definition["restrict-access"] === true;
  if (access === "protected" && isRestricted) return `is protected, so only the package ${target.pkg.name} can use it`;
  // A generic test belongs to the group of its target.
  if (access !== "private" || from.resourceType === "test" || from.resourceType === "unit_test") return undefined;
  return isRestricted || !group || from.settings.group !== group ? `is private to the group '${group}'` : undefined;
}

/** Returns the error with which dbt would reject `call`, if any. */
export function findLinkError(
  from: BaseNode,
  { call, target, ambiguousPackages }: ResolvedCall,
): LinkError | undefined {
  if (!target)
    return {
      code: `unknown-${call.kind}`,
      message: `There is no ${formatCallTarget(call)}.`,
      details: getCallDetails(call),
    };
  if (!target.isEnabledByConfig) {
    const name = call.kind === "source" ? call.args.join(".") : target.name;
    return {
      code: `disabled-${call.kind}`,
      message: `The ${target.resourceType} '${name}' is disabled.`,
      details: getCallDetails(call),
    };
  }
  if (ambiguousPackages && call.kind === "ref") {
    const message = `The packages ${ambiguousPackages.join(" and ")} each have '${target.name}'. Name one: ref('${ambiguousPackages[0]}', '${target.name}').`;
    return { code: "ambiguous-ref", message, details: getCallDetails(call) };
  }
  const reason = target.resourceType === "model" ? findAccessViolation(from, target) : undefined;
  return reason ? { code: "forbidden-ref", message: `The model '${target.name}' ${reason}.` } : undefined;
}

export function getLinkDiagnostics(node: BaseNode): ProjectDiagnostic[] {
  const isTest = node.resourceType === "test";
  const diagnostics: ProjectDiagnostic[] = [];
  for (const link of node.links) {
    const { call, target, uncertainty } = link;
    const isSilentlySkipped = (isTest || node.resourceType === "unit_test") && target?.isEnabledByConfig === false;
    const linkError =
      uncertainty || call.isSpeculative || call.isImplicit || isSilentlySkipped ? undefined : findLinkError(node, link);
    if (!linkError) continue;
    const location = node.getCallOrigin(call) ?? node.defaultLocation;
    // dbt disables a test whose target is missing, and rejects every other invalid reference.
    diagnostics.push(
      isTest && !target
        ? createParseWarning(linkError.code, ["NodeNotFoundOrDisabled"], linkError.message, location, linkError.details)
        : { ...linkError.details, ...createDiagnostic(linkError.code, linkError.message, location) },
    );
  }
  return diagnostics.length < 2 ? diagnostics : deduplicateDiagnostics(diagnostics);
}
