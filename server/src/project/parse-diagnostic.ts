import type { Location } from "../base/span.ts";
import type { DiagnosticDetails, ProjectDiagnostic, Uncertainty } from "./api.ts";
import { describeUnsetVariable } from "./uncertainty.ts";

/** A diagnostic that dbt reports during parsing. */
export interface ParseDiagnostic extends ProjectDiagnostic {
  /** For a warning: the events that dbt fires for it, which `warn_error_options` can name. */
  readonly events?: readonly string[];
}

export const UNSET_VARIABLE = "unset-variable";

export function createParseWarning(
  code: string,
  events: readonly string[],
  message: string,
  location: Location,
  details?: DiagnosticDetails,
): ParseDiagnostic {
  return { ...details, code, severity: "warning", message, location, events };
}

/** Reports that several definitions of `kind`, such as a resource type or `macro`, have the same `name`. */
export function createDuplicateDiagnostic(
  kind: string,
  name: string,
  message: string,
  location: Location,
): ProjectDiagnostic {
  return { code: "duplicate-name", severity: "error", message, location, duplicateKey: `${kind} ${name}` };
}

/** Empty unless an unset variable caused `uncertainty`. `getLocation` may parse a file, so it is called only then. */
export function getUnsetVariableDiagnostics(
  uncertainty: Uncertainty | undefined,
  getLocation: () => Location,
): ProjectDiagnostic[] {
  const name = uncertainty?.unsetVariable;
  if (name === undefined) return [];
  return [
    {
      code: UNSET_VARIABLE,
      severity: "error",
      message: describeUnsetVariable(name),
      location: getLocation(),
      unsetVariable: name,
    },
  ];
}
