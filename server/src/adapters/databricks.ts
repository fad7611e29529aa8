import { SPARK_DIALECT } from "../sql/dialect.ts";
import { KEY_CONSTRAINTS } from "./constraints.ts";
import { defineAdapter } from "./defaults.ts";
import { SPARK_BASE } from "./spark.ts";

export const DATABRICKS = defineAdapter("databricks", {
  ...SPARK_BASE,
  displayName: "Databricks",
  dialect: SPARK_DIALECT,
  sqlfluffDialect: "databricks",
  parents: ["spark"],
  lowerCasesRelations: true,
  aliases: { catalog: "database", target_catalog: "target_database" },
  typeLabels: { LONG: "BIGINT" },
  routingConfigKeys: ["databricks_compute"],
  capabilities: { lowerCasesTypes: true, recreatesSeedTables: true },
  constraints: { enforced: ["not_null", "check"], metadataOnly: KEY_CONSTRAINTS },
  defaultIncrementalStrategy: "merge",
  distinctiveKeyPattern: /\b(liquid_clustered_by|tblproperties|databricks_compute|file_format):/,
  profile: { aliases: { catalog: "database" }, defaults: { database: "hive_metastore" } },
});
