import { TRINO_DIALECT } from "../sql/dialect.ts";
import { createBooleanKey, createEnumKey, createListKey, createMappingKey, createTextKey } from "../yaml/key-schema.ts";
import { ATHENA_COLUMN } from "./athena-column.ts";
import { defineAdapter } from "./defaults.ts";
import { BOOLEAN, INTEGER, MAPPING, NUMBER, STRING, STRING_MAPPING } from "./profile-fields.ts";

export const ATHENA = defineAdapter("athena", {
  displayName: "Athena",
  dialect: TRINO_DIALECT,
  sqlfluffDialect: "athena",
  aliases: { catalog: "database" },
  typeLabels: { STRING: "VARCHAR", TEXT: "VARCHAR" },
  stringTypes: ["varchar", "string"],
  defaultStringSize: 0,
  formatStringType: (size) => (size > 0 ? `varchar(${size})` : "varchar"),
  defaultNumericType: "decimal",
  columnExtension: ATHENA_COLUMN,
  capabilities: { recreatesSeedTables: true, appendsWithoutPartitions: true, mayRejectDecimalFailCalc: true },
  constraints: { enforced: [] },
  defaultIncrementalStrategy: "insert_overwrite",
  distinctiveKeyPattern: /\b(table_type|s3_data_dir|s3_data_naming|lf_tags_config|partitioned_by):/,
  modelConfigKeys: {
    table_type: createEnumKey("The table's kind.", "hive iceberg"),
    format: createEnumKey("The format of its files.", "parquet orc avro json textfile"),
    partitioned_by: createListKey("The partition columns of the table."),
    bucketed_by: createListKey("The columns that bucket it."),
    bucket_count: createTextKey("How many buckets it has."),
    external_location: createTextKey("The S3 location of the table's files."),
    table_properties: createMappingKey("Properties of an Iceberg table."),
    ha: createBooleanKey("Whether a Hive table stays readable while it is rebuilt."),
  },
  profile: {
    aliases: { catalog: "database" },
    exposedKeys: `assume_role_arn assume_role_external_id aws_profile_name endpoint_url lf_tags_database num_boto3_retries
      region_name s3_data_dir s3_staging_dir s3_tmp_table_dir seed_s3_upload_args spark_work_group work_group`,
    defaults: {
      assume_role_duration_seconds: 3600,
      assume_role_session_name: "dbt-athena",
      connection_manager: "api",
      debug_query_state: false,
      num_iceberg_retries: 3,
      num_retries: 5,
      poll_interval: 1,
      s3_data_naming: "schema_table_unique",
      skip_workgroup_check: false,
    },
    schema: {
      listRequired: () => ["database", "schema", "region_name"],
      types: [
        [
          STRING,
          `database schema region_name s3_staging_dir endpoint_url work_group aws_profile_name aws_access_key_id
          aws_secret_access_key aws_session_token assume_role_arn assume_role_external_id assume_role_session_name
          s3_data_dir s3_data_naming spark_work_group s3_tmp_table_dir connection_manager`,
        ],
        [INTEGER, "threads assume_role_duration_seconds num_retries num_boto3_retries num_iceberg_retries"],
        [NUMBER, "poll_interval"],
        [BOOLEAN, "skip_workgroup_check debug_query_state"],
        [MAPPING, "seed_s3_upload_args"],
        [STRING_MAPPING, "lf_tags_database"],
      ],
    },
  },
});
