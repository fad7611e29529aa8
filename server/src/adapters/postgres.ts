import { POSTGRES_DIALECT } from "../sql/dialect.ts";
import { createBooleanKey, createListKey } from "../yaml/key-schema.ts";
import { CONSTRAINT_TYPES } from "./constraints.ts";
import { defineAdapter } from "./defaults.ts";

export const POSTGRES_PROFILE_ALIASES = { dbname: "database", pass: "password" };

export const POSTGRES = defineAdapter("postgres", {
  displayName: "Postgres",
  dialect: POSTGRES_DIALECT,
  sqlfluffDialect: "postgres",
  aliases: { dbname: "database" },
  unsizedStringTypes: ["text", "character varying"],
  capabilities: {
    parenthesizesViewSql: true,
    castsToContractTypes: true,
    // dbt-postgres compares psycopg2's type names, and each of these pairs has one name.
    equivalentContractTypes: {
      smallint: "integer",
      real: "double precision",
      character: "varchar",
      name: "varchar",
      timetz: "time",
    },
  },
  constraints: { enforced: CONSTRAINT_TYPES },
  defaultIncrementalStrategy: "delete+insert",
  modelConfigKeys: {
    indexes: createListKey("Indexes to create."),
    unlogged: createBooleanKey("Whether the table skips the write-ahead log."),
  },
  profile: {
    aliases: POSTGRES_PROFILE_ALIASES,
    exposedKeys: "host port user role search_path sslmode sslcert sslkey sslrootcert",
    defaults: { connect_timeout: 10, keepalives_idle: 0, application_name: "dbt", autocommit: false, retries: 1 },
  },
});
