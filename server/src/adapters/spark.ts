import { SPARK_DIALECT } from "../sql/dialect.ts";
import { CONSTRAINT_TYPES } from "./constraints.ts";
import { ALL_PARTS, defineAdapter, NO_PARTS } from "./defaults.ts";
import type { AdapterDefinition } from "./definition.ts";

/** The members that dbt-databricks inherits. */
export const SPARK_BASE: Partial<AdapterDefinition> = {
  getNow: () => "current_timestamp()",
  typeLabels: {},
  numericName: "decimal",
  stringTypes: ["string", "varchar", "char"],
  unsizedStringTypes: ["string"],
};

export const SPARK = defineAdapter("spark", {
  ...SPARK_BASE,
  displayName: "Spark",
  dialect: SPARK_DIALECT,
  quoting: NO_PARTS,
  includes: { ...ALL_PARTS, database: false },
  capabilities: { recreatesSeedTables: true },
  constraints: { enforced: [], metadataOnly: CONSTRAINT_TYPES, addedAfterBuild: ["not_null"] },
});
