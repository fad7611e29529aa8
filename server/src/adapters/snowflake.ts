import { SNOWFLAKE_DIALECT } from "../sql/dialect.ts";
import { createBooleanKey, createListKey, createTextKey } from "../yaml/key-schema.ts";
import { KEY_CONSTRAINTS } from "./constraints.ts";
import { defineAdapter, NO_PARTS, splitWords } from "./defaults.ts";

export const SNOWFLAKE = defineAdapter("snowflake", {
  displayName: "Snowflake",
  dialect: SNOWFLAKE_DIALECT,
  sqlfluffDialect: "snowflake",
  quoting: NO_PARTS,
  getNow: () => "CURRENT_TIMESTAMP()",
  integerTypes: [],
  numericTypes: splitWords("int integer bigint smallint tinyint byteint numeric decimal number"),
  defaultStringSize: 16_777_216,
  routingConfigKeys: ["snowflake_warehouse", "query_tag"],
  capabilities: {
    castsToContractTypes: true,
    connectsWithoutDatabase: true,
    leavesSeedColumnsUnquoted: true,
    parenthesizesViewSql: true,
  },
  constraints: { enforced: ["not_null"], metadataOnly: ["unique", ...KEY_CONSTRAINTS] },
  defaultIncrementalStrategy: "merge",
  distinctiveKeyPattern: /\b(snowflake_warehouse|transient|copy_grants|query_tag|secure):/,
  modelConfigKeys: {
    transient: createBooleanKey("Whether the table has no Fail-safe period."),
    cluster_by: createListKey("The table's clustering key."),
    snowflake_warehouse: createTextKey("The virtual warehouse that builds it."),
    query_tag: createTextKey("A tag for its queries."),
    copy_grants: createBooleanKey("Whether grants are preserved in a rebuild."),
    secure: createBooleanKey("Whether the view is secure."),
  },
  profile: {
    exposedKeys: `account user warehouse role authenticator oauth_client_id query_tag host port proxy_host proxy_port
      protocol connect_timeout reuse_connections s3_stage_vpce_dns_name workload_identity_provider
      workload_identity_entra_resource revocation_check_mode`,
    defaults: {
      client_session_keep_alive: false,
      connect_retries: 1,
      retry_on_database_errors: false,
      retry_all: false,
      insecure_mode: false,
      platform_detection_timeout_seconds: 0,
    },
    derive: (fields) => ({
      account: fields.account?.toString().replaceAll("_", "-"),
      reuse_connections: fields.reuse_connections ?? (fields.client_session_keep_alive ? null : true),
    }),
  },
});
