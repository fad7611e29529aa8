import { TRINO_DIALECT } from "../sql/dialect.ts";
import { createBooleanKey, createEnumKey, createMappingKey } from "../yaml/key-schema.ts";
import { defineAdapter, splitWords } from "./defaults.ts";
import {
  BOOLEAN,
  type FieldType,
  INTEGER,
  MAPPING,
  STRING,
  STRING_LIST,
  STRING_MAPPING,
  STRING_OR_BOOLEAN,
} from "./profile-fields.ts";

const TRINO_METHODS = ["ldap", "jwt", "certificate", "kerberos", "gssapi", "oauth", "oauth_console"];

const HTTP_SCHEME: FieldType = {
  description: "http or https",
  accepts: (value) => value === "http" || value === "https",
};

const TRINO_CREDENTIALS: Readonly<Record<string, readonly string[]>> = {
  none: ["user"],
  ldap: ["user", "password"],
  jwt: ["jwt_token"],
  certificate: ["client_certificate", "client_private_key"],
};

export const TRINO = defineAdapter("trino", {
  displayName: "Trino",
  dialect: TRINO_DIALECT,
  sqlfluffDialect: "trino",
  aliases: { catalog: "database" },
  getNow: () => "datenow()",
  typeLabels: { STRING: "VARCHAR", FLOAT: "DOUBLE" },
  stringTypes: ["varchar", "char"],
  integerTypes: splitWords("tinyint smallint integer int bigint"),
  numericTypes: ["decimal"],
  defaultStringSize: 2_147_483_646,
  unsizedStringTypes: ["varchar"],
  formatStringType: (size) => `varchar(${size})`,
  defaultNumericType: "decimal",
  routingConfigKeys: ["client_tags", "http_headers"],
  capabilities: { castsToContractTypes: true, connectsWithoutDatabase: true, recreatesSeedTables: true },
  constraints: { enforced: ["not_null"] },
  defaultIncrementalStrategy: "append",
  distinctiveKeyPattern: /\b(view_security|on_table_exists):/,
  modelConfigKeys: {
    properties: createMappingKey("The connector's table properties."),
    on_table_exists: createEnumKey("How an existing table is replaced.", "rename drop replace skip"),
    view_security: createEnumKey("Whose privileges a view runs with.", "definer invoker"),
    views_enabled: createBooleanKey("Whether an incremental run may use a view for its new rows."),
  },
  profile: {
    aliases: { catalog: "database" },
    exposedKeys: "host port user cert starburst_url",
    defaults: {
      prepared_statements_enabled: true,
      starburst_metadata_failure_strategy: "continue_on_error",
      starburst_max_column_batch_size: 100,
    },
    derive: (fields) => ({ method: TRINO_METHODS.find((method) => method === fields.method) ?? "none" }),
    schema: {
      listRequired: ({ method }) => [
        "database",
        "schema",
        "host",
        "port",
        ...(TRINO_CREDENTIALS[String(method)] ?? []),
      ],
      types: [
        [
          STRING,
          `database schema host user password impersonation_user jwt_token client_certificate client_private_key timezone
          starburst_url starburst_client_id starburst_secret_key starburst_metadata_failure_strategy`,
        ],
        [INTEGER, "threads port retries starburst_max_column_batch_size"],
        [BOOLEAN, "prepared_statements_enabled suppress_cert_warning"],
        [STRING_MAPPING, "http_headers roles"],
        [MAPPING, "session_properties"],
        [STRING_LIST, "client_tags"],
        [STRING_OR_BOOLEAN, "cert"],
        [HTTP_SCHEME, "http_scheme"],
      ],
    },
  },
});
