import { hasJinja } from "../jinja/index.ts";
import type { ProjectSetup, Uncertainty } from "./api.ts";

/** Matches an `env_var` call without a default in template source. */
const REQUIRED_VARIABLE_CALL = /env_var\(\s*["']([^"']+)["']\s*\)/g;

export function describeUnsetVariable(name: string): string {
  return `The environment variable ${name} is not set.`;
}

export function createUnsetVariableUncertainty(name: string): Uncertainty {
  return { code: "unset-variable", message: describeUnsetVariable(name), unsetVariable: name };
}

/** Returns undefined unless the target of `setup` is a fallback. `prefix` precedes the profile's error. */
export function getTargetUncertainty(setup: ProjectSetup, prefix = ""): Uncertainty | undefined {
  if (!setup.targetError) return undefined;
  return { code: "fallback-target", message: prefix + setup.targetError, unsetVariable: setup.targetUnsetVariable };
}

/** Returns the first of the rendered `values` that still contains Jinja. */
export function findUnrenderedValue(...values: unknown[]): string | undefined {
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (typeof value === "string" && hasJinja(value)) return value;
  }
  return undefined;
}

/** Returns an uncertainty if any of the rendered `values` still contains Jinja. */
export function getUnrenderedUncertainty(setup: ProjectSetup, ...values: unknown[]): Uncertainty | undefined {
  const source = findUnrenderedValue(...values);
  if (source === undefined) return undefined;
  return createUnrenderedUncertainty(setup, source, `Cannot render ${source}. Check the variables that it reads.`);
}

export function createUnrenderedUncertainty({ env }: ProjectSetup, source: string, message: string): Uncertainty {
  const names = [...source.matchAll(REQUIRED_VARIABLE_CALL)].map(([, name = ""]) => name);
  return { code: "unrendered-value", message, unsetVariable: names.find((name) => env[name] === undefined) };
}
