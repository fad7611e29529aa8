import type { SyncNote } from "../../protocol/documentation.ts";
import type { SqlDialect } from "../../sql/dialect.ts";
import { isSameType } from "../../sql/type-comparison.ts";

/** The state of one column in the YAML, the table and the SQL. An empty type means unknown. */
export interface ColumnEvidence {
  readonly dialect: SqlDialect;
  readonly hasContract: boolean;
  /** `data_type` in YAML. Undefined when YAML does not list the column. */
  readonly yamlType: string | undefined;
  /** Undefined when the table lacks the column or there is no table. */
  readonly tableType: string | undefined;
  readonly hasTable: boolean;
  readonly sqlType: string;
  /** Undefined when the columns of the SQL are not all known. */
  readonly isInSql: boolean | undefined;
  /** Why the SQL analysis is not reliable enough to change a contract. */
  readonly uncertaintyReason: string | undefined;
  /** `SQL`, or `CSV file` for a seed. */
  readonly definitionLabel: string;
}

export interface ColumnResolution {
  /** The type that YAML should have, or `""` for a column without one. Undefined leaves the YAML unchanged. */
  readonly type?: string | undefined;
  readonly note?: Omit<SyncNote, "column"> | undefined;
}

/** Resolves the YAML type of one column. A table may be stale, so it never overrides YAML that matches the SQL. */
export function reconcileColumn(evidence: ColumnEvidence): ColumnResolution {
  const { dialect, hasContract, yamlType, tableType, sqlType, isInSql, uncertaintyReason, definitionLabel } = evidence;
  const isDeclared = yamlType !== undefined;
  if (isInSql === false) {
    const kind = hasContract && isDeclared && !uncertaintyReason ? "contract-mismatch" : "disagreement";
    return {
      note: { kind, message: `The column exists in the table, but the ${definitionLabel} does not produce it.` },
    };
  }

  const isSame = (a: string, b: string | undefined, comparesLengths = true): boolean =>
    !!b && isSameType(dialect, a, b, { comparesLengths });
  const hasTypeConflict = !!sqlType && !!tableType && !isSame(sqlType, tableType, false);
  const typeNote = {
    kind: "disagreement",
    message: `The ${definitionLabel} produces ${sqlType}, but the table has ${tableType}.`,
  } as const;
  let note: ColumnResolution["note"] = hasTypeConflict ? typeNote : undefined;
  if (evidence.hasTable && tableType === undefined) {
    note = {
      kind: "disagreement",
      message: `The ${definitionLabel} produces the column, but the table does not have it yet.`,
    };
  }
  const type = (hasTypeConflict ? sqlType : tableType) || sqlType;
  const unverified = { kind: "unverified", message: `The contract was not changed. ${uncertaintyReason}` } as const;

  if (!yamlType) return hasContract && !isDeclared && uncertaintyReason ? { note: unverified } : { type, note };
  if (!type) return { note };
  if (!hasContract) {
    if (isSame(yamlType, tableType)) return { note };
    const isSqlSizeUnknown = sqlType === removeSizes(sqlType) && !!tableType && !hasTypeConflict;
    return isSame(yamlType, sqlType) && !isSqlSizeUnknown ? { note: tableType ? typeNote : note } : { type, note };
  }
  // dbt creates the table with the contract's type sizes, regardless of the sizes in the SQL.
  const isSizeIgnored = tableType !== undefined && isSame(removeSizes(yamlType), removeSizes(sqlType));
  if (isSizeIgnored || isSame(yamlType, sqlType, false)) return { note };
  if (isSame(yamlType, tableType)) {
    return { note: hasTypeConflict && !uncertaintyReason ? { ...typeNote, kind: "contract-mismatch" } : note };
  }
  return uncertaintyReason ? { note: unverified } : { type, note };
}

function removeSizes(type: string): string {
  return type.replace(/\s*\(\s*\d+\s*(,\s*\d+\s*)?\)/g, "");
}
