import { GENERIC_DIALECT } from "../sql/dialect.ts";
import type { AdapterDefinition, RelationPolicy } from "./definition.ts";

export const ALL_PARTS: RelationPolicy = { database: true, schema: true, identifier: true };
export const NO_PARTS: RelationPolicy = { database: false, schema: false, identifier: false };

export function splitWords(text: string): string[] {
  return text.split(" ");
}

/** The behavior of dbt's base classes. */
const DEFAULT_DEFINITION: Omit<AdapterDefinition, "type" | "className" | "quoteCharacter"> = {
  parents: [],
  dialect: GENERIC_DIALECT,
  capabilities: {},
  profile: { aliases: { catalog: "database", dbname: "database" } },
  alwaysQuotes: false,
  hasDatabases: true,
  usesSourceDatabaseAsSchema: false,
  getCteName: (identifier) => `__dbt__cte__${identifier}`,
  quoting: ALL_PARTS,
  includes: ALL_PARTS,
  lowerCasesRelations: false,
  aliases: {},
  getNow: () => "now()",
  typeLabels: { STRING: "TEXT" },
  stringTypes: ["text", "character varying", "character", "varchar"],
  integerTypes: splitWords(
    "smallint integer bigint smallserial serial bigserial int2 int4 int8 serial2 serial4 serial8",
  ),
  floatTypes: [...splitWords("real float4 float float8 double"), "double precision"],
  numericTypes: ["numeric", "decimal"],
  defaultNumericType: "numeric",
  defaultStringSize: 256,
  unsizedStringTypes: [],
  formatStringType: (size) => `character varying(${size})`,
};

export function defineAdapter(type: string, overrides: Partial<AdapterDefinition> = {}): AdapterDefinition {
  const className = type.charAt(0).toUpperCase() + type.slice(1);
  const quoteCharacter = (overrides.dialect ?? DEFAULT_DEFINITION.dialect).quote;
  return { ...DEFAULT_DEFINITION, type, className, quoteCharacter, ...overrides };
}
