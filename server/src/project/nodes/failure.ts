import type { Location } from "../../base/span.ts";
import {
  type JinjaSyntaxError,
  type MacroCall,
  type TemplateError,
  UndefinedVariableError,
} from "../../jinja/index.ts";
import type { DiagnosticDetails, Lookup, ProjectDiagnostic, Uncertainty, YamlLocation } from "../api.ts";
import { DbtError, UnknownValueError } from "../context/errors.ts";
import type { MacroContext } from "../context/macro-context.ts";
import { getTargetUncertainty } from "../uncertainty.ts";
import { createDiagnostic, resolveYamlLocation } from "../yaml-file.ts";
import type { BaseNode } from "./base-node.ts";

/** An evaluation error, as plain data. */
export interface EvaluationFailure {
  /** `unknown` if the cause is an unavailable value rather than an error in the project. */
  readonly code: string;
  readonly message: string;
  /** Set if and only if `code` is `unknown`. */
  readonly uncertainty?: Uncertainty | undefined;
  readonly details?: DiagnosticDetails | undefined;
  readonly location: Location | undefined;
  readonly chain: readonly MacroCall[];
  readonly requiredLookup?: Lookup | undefined;
  /** The YAML value that was being evaluated. */
  readonly yamlLocation?: YamlLocation | undefined;
  /** All syntax errors in the node's file. */
  readonly syntax?: readonly JinjaSyntaxError[];
}

export const UNKNOWN = "unknown";
const NAMING_MACRO = /^generate_(database|schema|alias)_name$/;
const NAME_AND_CALL = /(\w+)(?:\s*\.\s*(\w+))?\s*(\()?/y;

/** Returns the macro name (`name` or `package.name`) if `error` is a call of an undefined macro. */
function findMissingMacroName(error: TemplateError, context: MacroContext): string | undefined {
  if (error.kind !== "undefined" || !error.location) return undefined;
  const { file, span } = error.location;
  NAME_AND_CALL.lastIndex = span.start;
  const [, first = "", second, parenthesis] = NAME_AND_CALL.exec(context.getSource(file)) ?? [];
  const isUndefined = error instanceof UndefinedVariableError && error.variableName === first;
  if (second === undefined) return parenthesis && isUndefined ? first : undefined;
  return (isUndefined && parenthesis) || context.environment.macros.hasNamespace(first)
    ? `${first}.${second}`
    : undefined;
}

export function classifyError(error: TemplateError, context: MacroContext): EvaluationFailure {
  const { location, callStack, message } = error;
  const position: Pick<EvaluationFailure, "location" | "chain" | "yamlLocation"> = {
    location,
    chain: callStack,
    yamlLocation: context.yamlLocation,
  };
  if (error instanceof UnknownValueError)
    return {
      ...position,
      code: UNKNOWN,
      message,
      uncertainty: error.uncertainty,
      requiredLookup: error.requiredLookup,
    };
  if (error.kind === "syntax" || error.kind === "limit") return { ...position, code: error.kind, message };
  const macro = findMissingMacroName(error, context);
  const uncertainty =
    context.uncertainty ??
    (macro ? context.environment.macros.getMissingUncertainty(macro, location?.file) : undefined) ??
    (context.dependsOnFallbackTarget && !macro ? getTargetUncertainty(context.setup) : undefined);
  if (uncertainty) return { ...position, code: UNKNOWN, message: uncertainty.message, uncertainty };
  if (macro) {
    const details = { unresolved: { kind: "macro", name: macro.slice(macro.indexOf(".") + 1) } } as const;
    return { ...position, code: "undefined-macro", message: `There is no macro named '${macro}'.`, details };
  }
  if (error instanceof DbtError) return { ...position, code: error.code, message, details: error.details };
  return { ...position, code: "evaluation", message };
}

/** Returns the location in the file of `node` that triggered the failure. */
export function getFailureOrigin(node: BaseNode, { chain, location, yamlLocation }: EvaluationFailure): Location {
  const outermost = chain.length > 0 ? chain[0]?.site : location;
  if (outermost?.file === node.file) return outermost;
  return yamlLocation ? resolveYamlLocation(node.environment.files, yamlLocation) : node.defaultLocation;
}

export function toFailureDiagnostic(node: BaseNode, failure: EvaluationFailure): ProjectDiagnostic {
  const { chain, location } = failure;
  const diagnostic = {
    ...failure.details,
    ...createDiagnostic(failure.code, failure.message, getFailureOrigin(node, failure)),
  };
  const callChain = chain.flatMap(({ name }, index) => {
    const innerLocation = chain[index + 1]?.site ?? location;
    return innerLocation?.file ? { name, location: innerLocation } : [];
  });
  const [outermost] = callChain;
  if (!outermost) return diagnostic;
  return { ...diagnostic, callChain, namingMacro: NAMING_MACRO.exec(outermost.name)?.[0] };
}

export function toSyntaxDiagnostics(file: string, errors: readonly JinjaSyntaxError[]): ProjectDiagnostic[] {
  return errors.map(({ message, start, end }) => createDiagnostic("syntax", message, { file, span: { start, end } }));
}

export function getFailureDiagnostics(node: BaseNode, failure: EvaluationFailure): ProjectDiagnostic[] {
  if (failure.code === UNKNOWN) return [];
  return failure.syntax ? toSyntaxDiagnostics(node.file, failure.syntax) : [toFailureDiagnostic(node, failure)];
}
