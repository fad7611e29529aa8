import { BIGQUERY_DIALECT } from "../sql/dialect.ts";
import { createListKey, createMappingKey } from "../yaml/key-schema.ts";
import { KEY_CONSTRAINTS } from "./constraints.ts";
import { defineAdapter } from "./defaults.ts";

export const BIGQUERY = defineAdapter("bigquery", {
  displayName: "BigQuery",
  dialect: BIGQUERY_DIALECT,
  sqlfluffDialect: "bigquery",
  className: "BigQuery",
  aliases: {
    project: "database",
    dataset: "schema",
    target_project: "target_database",
    target_dataset: "target_schema",
  },
  getNow: () => "CURRENT_TIMESTAMP()",
  typeLabels: { TEXT: "STRING", FLOAT: "FLOAT64", INTEGER: "INT64" },
  stringTypes: ["string"],
  integerTypes: ["int64"],
  floatTypes: ["float64"],
  numericTypes: ["numeric"],
  unsizedStringTypes: ["string"],
  formatStringType: () => "string",
  capabilities: { omitsNumericPrecision: true, hasInformationSchemaPerSchema: true, recreatesSeedTables: true },
  constraints: { enforced: ["not_null"], metadataOnly: KEY_CONSTRAINTS },
  defaultIncrementalStrategy: "merge",
  distinctiveKeyPattern: /\b(require_partition_filter|hours_to_expiration|partition_expiration_days|labels|dataset):/,
  modelConfigKeys: {
    partition_by: createMappingKey("How the table is partitioned."),
    cluster_by: createListKey("The clustering columns of the table."),
    labels: createMappingKey("The table's labels."),
  },
  profile: {
    aliases: { project: "database", dataset: "schema", retries: "job_retries" },
    derive: (fields) => ({ execution_project: fields.execution_project ?? fields.database }),
  },
});
