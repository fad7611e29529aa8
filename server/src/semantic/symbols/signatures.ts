import type { MacroInfo } from "../../project/api.ts";
import { BUILTINS } from "../dbt-reference/jinja.ts";
import { sanitizeDescription } from "./description.ts";
import type { Document } from "./document.ts";

export interface Signature {
  readonly name: string;
  readonly parameters: readonly { readonly name: string; readonly label: string }[];
  /** Markdown. */
  readonly documentation: string;
}

export function formatParameter(parameter: { readonly name: string; readonly default?: string | undefined }): string {
  const { name, default: fallback } = parameter;
  return fallback === undefined ? name : `${name}=${fallback.replace(/\s+/g, " ")}`;
}

export function formatSignature({ name, parameters }: Signature): string {
  return `${name}(${parameters.map(({ label }) => label).join(", ")})`;
}

export function getMacroSignature({ name, parameters, takesKwargs, description }: MacroInfo): Signature {
  const allParameters = takesKwargs ? [...parameters, { name: "**kwargs" }] : parameters;
  return {
    name,
    parameters: allParameters.map((parameter) => ({ name: parameter.name, label: formatParameter(parameter) })),
    documentation: sanitizeDescription(description),
  };
}

/** Finds the signature of the macro named `callee`, else of the dbt built-in function. */
export function findSignature({ project, owningPackage }: Document, callee: string): Signature | undefined {
  const macro = project.resolveMacro(callee, owningPackage.packageName);
  if (macro) return getMacroSignature(macro);
  const { parameters, documentation = "" } = BUILTINS.get(callee) ?? {};
  return (
    parameters && {
      name: callee,
      parameters: parameters.map((label) => ({ name: label.replace(/=.*/, ""), label })),
      documentation,
    }
  );
}
