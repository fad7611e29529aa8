import { str, type Value } from "../jinja/index.ts";
import { CLICKHOUSE_DIALECT } from "../sql/dialect.ts";
import { ALL_PARTS, defineAdapter } from "./defaults.ts";

export const CLICKHOUSE = defineAdapter("clickhouse", {
  dialect: CLICKHOUSE_DIALECT,
  sqlfluffDialect: "clickhouse",
  className: "ClickHouse",
  quoteCharacter: "`",
  quoteIdentifier: (name) => `"${name}"`,
  alwaysQuotes: true,
  usesSourceDatabaseAsSchema: true,
  includes: { ...ALL_PARTS, database: false },
  typeLabels: { STRING: "String", TIMESTAMP: "DateTime", FLOAT: "Float32", INTEGER: "Int32" },
  hasCustomColumnTypes: true,
  columnOverrides: new Map<string, (...args: Value[]) => string>([
    ["string_type", () => "String"],
    ["numeric_type", (_, precision = null, scale = null) => `Decimal(${str(precision)}, ${str(scale)})`],
  ]),
  profile: { defaults: { schema: "default" }, derive: () => ({ database: "" }) },
});
