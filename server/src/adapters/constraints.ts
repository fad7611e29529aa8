export const CONSTRAINT_TYPES = ["not_null", "unique", "primary_key", "foreign_key", "check"] as const;
export const KEY_CONSTRAINTS = ["primary_key", "foreign_key"] as const;
export type ConstraintType = (typeof CONSTRAINT_TYPES)[number];

export interface ConstraintPolicy {
  readonly enforced: readonly ConstraintType[];
  /** Stored as metadata only. */
  readonly metadataOnly?: readonly ConstraintType[];
  /** Added to the table after it is built, which fails if a row violates them. */
  readonly addedAfterBuild?: readonly ConstraintType[];
}

/** Lists the constraint types whose violation fails a build. If `policy` is unknown, that is only `not_null`. */
export function listCheckedConstraints(policy: ConstraintPolicy | undefined): readonly string[] {
  return policy ? [...policy.enforced, ...(policy.addedAfterBuild ?? [])] : ["not_null"];
}
