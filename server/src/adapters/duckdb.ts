import { posix } from "node:path";
import { DUCKDB_DIALECT } from "../sql/dialect.ts";
import { createEnumKey, createTextKey } from "../yaml/key-schema.ts";
import { getYamlString, isList, type YamlMap } from "../yaml/values.ts";
import { CONSTRAINT_TYPES } from "./constraints.ts";
import { defineAdapter, splitWords } from "./defaults.ts";

export const DUCKDB = defineAdapter("duckdb", {
  displayName: "DuckDB",
  dialect: DUCKDB_DIALECT,
  sqlfluffDialect: "duckdb",
  className: "DuckDB",
  integerTypes: splitWords(
    "tinyint smallint integer bigint hugeint utinyint usmallint uinteger ubigint int1 int2 int4 int8 short int signed long",
  ),
  capabilities: {
    supportsExternalSources: true,
    copiesSeedFiles: true,
    comparesContractPrecision: true,
    parenthesizesViewSql: true,
  },
  constraints: { enforced: CONSTRAINT_TYPES },
  defaultIncrementalStrategy: "delete+insert",
  modelConfigKeys: {
    location: createTextKey("The file of an external model."),
    format: createEnumKey("That file's format.", "parquet csv json"),
  },
  profile: {
    exposedKeys: "config_options extensions extension_repositories use_credential_provider attach filesystems plugins",
    defaults: { schema: "main", path: ":memory:", settings: {}, external_root: ".", disable_transactions: false },
    derive: (fields) => ({ database: fields.database ?? getDuckDbCatalog(String(fields.path)) }),
    listDatabaseFiles,
  },
});

function getDuckDbCatalog(path: string): string {
  if (path === ":memory:") return "memory";
  const name = posix.basename(path.replaceAll("\\", "/").replace(/^(md|motherduck|ducklake(:\w{2,})?):|\?.*/g, ""));
  return name.split(".").find(Boolean) ?? "my_db";
}

function listDatabaseFiles(fields: YamlMap): string[] {
  return [fields, ...(isList(fields.attach) ? fields.attach : [])].flatMap((database) => {
    const path = getYamlString(database, "path") ?? "";
    const type = getYamlString(database, "type") ?? "duckdb";
    // `:memory:`, `md:name`, a URL and an attached server's connection string are not files.
    return !path || /^(:|\w{2,}:)/.test(path) || !/^(duckdb|sqlite)$/i.test(type) ? [] : [path];
  });
}
