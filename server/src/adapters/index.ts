import type { SqlDialect } from "../sql/dialect.ts";
import { ATHENA } from "./athena.ts";
import { BIGQUERY } from "./bigquery.ts";
import { CLICKHOUSE } from "./clickhouse.ts";
import { DATABRICKS } from "./databricks.ts";
import { defineAdapter } from "./defaults.ts";
import { type AdapterDefinition, quoteName, quoteRelationPart } from "./definition.ts";
import { DUCKDB } from "./duckdb.ts";
import { POSTGRES } from "./postgres.ts";
import { REDSHIFT } from "./redshift.ts";
import { SNOWFLAKE } from "./snowflake.ts";
import { SPARK } from "./spark.ts";
import { THIRD_PARTY_ADAPTERS } from "./third-party.ts";
import { TRINO } from "./trino.ts";

const DEFINITIONS = [ATHENA, BIGQUERY, CLICKHOUSE, DATABRICKS, DUCKDB, POSTGRES, REDSHIFT, SNOWFLAKE, SPARK, TRINO];
/** In order of precedence, for a project that has the config keys of several adapters. */
const GUESS_ORDER = [SNOWFLAKE, BIGQUERY, ATHENA, DATABRICKS, REDSHIFT, TRINO];

export const BUILT_IN_ADAPTERS: readonly string[] = DEFINITIONS.map(({ type }) => type);
/** Used if nothing identifies the adapter, because the `default__` macros of dbt and of most packages target it. */
export const FALLBACK_ADAPTER = POSTGRES.type;
/** The `routingConfigKeys` of all adapters. */
export const ROUTING_CONFIG_KEYS = DEFINITIONS.flatMap(({ routingConfigKeys = [] }) => routingConfigKeys);

function findBuiltInAdapter(type: string | undefined): AdapterDefinition | undefined {
  return DEFINITIONS.find((definition) => definition.type === type);
}

/**
 * Returns what is known of the adapter `type` without its source. `parents` are the adapters that it extends.
 * `Project.adapter` also has what the installed source states, so prefer it where there is a project.
 */
export function getAdapterDefinition(type: string, parents: readonly string[] = []): AdapterDefinition {
  const builtIn = findBuiltInAdapter(type);
  if (builtIn) return builtIn;
  const parent = parents.map(findBuiltInAdapter).find(Boolean);
  const parentDialect = parents.map((name) => THIRD_PARTY_ADAPTERS.get(name)?.dialect).find(Boolean);
  return defineAdapter(type, {
    ...parent,
    ...(parentDialect && { dialect: parentDialect }),
    ...THIRD_PARTY_ADAPTERS.get(type),
    type,
    parents,
    // A derived adapter usually declares its own, so the parent's would be a guess.
    displayName: undefined,
    constraints: undefined,
    defaultIncrementalStrategy: undefined,
  });
}

/** Returns the dialect of `getAdapterDefinition(type)`. */
export function getSqlDialect(type: string): SqlDialect {
  return getAdapterDefinition(type).dialect;
}

/** Returns `definition` with a dialect that tokenizes the adapter's quoted relations and columns as identifiers. */
export function alignDialectQuotes(definition: AdapterDefinition): AdapterDefinition {
  const { dialect } = definition;
  const quotes = [quoteRelationPart(definition, "name"), quoteName(definition, "name")].map((sql) => sql.charAt(0));
  const quote = quotes.includes("`") ? "`" : dialect.quote;
  const doubleQuotedStrings = quote === "`" && !quotes.includes('"');
  const bracketQuotes = dialect.bracketQuotes || quotes.includes("[");
  return { ...definition, dialect: { ...dialect, quote, doubleQuotedStrings, bracketQuotes } };
}

/** Returns the adapter type that the config keys in `projectText`, the text of dbt_project.yml, suggest. */
export function findAdapterByConfigKeys(projectText: string): string | undefined {
  return GUESS_ORDER.find(({ distinctiveKeyPattern }) => distinctiveKeyPattern?.test(projectText))?.type;
}
