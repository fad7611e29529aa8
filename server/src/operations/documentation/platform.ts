import { CONSTRAINT_TYPES, type ConstraintType } from "../../adapters/constraints.ts";
import { getAdapterDefinition } from "../../adapters/index.ts";
import type { ConstraintSupport } from "../../protocol/documentation.ts";

export function getPlatformName(adapter: string): string {
  return getAdapterDefinition(adapter).displayName ?? adapter;
}

/** Returns an empty record if the constraint support of `adapter` is unknown. */
export function getConstraintSupport(adapter: string): Record<string, ConstraintSupport> {
  const { constraints } = getAdapterDefinition(adapter);
  if (!constraints) return {};
  const getSupport = (type: ConstraintType): ConstraintSupport => {
    if (constraints.enforced.includes(type)) return "enforced";
    return constraints.metadataOnly?.includes(type) ? "not-enforced" : "not-supported";
  };
  return Object.fromEntries(CONSTRAINT_TYPES.map((type) => [type, getSupport(type)]));
}
