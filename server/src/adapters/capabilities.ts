/** Behavior of an adapter's macros and Python code. An absent flag is false. SQL features are in `SqlDialect`. */
export interface Capabilities {
  /** `Column.translate_type` returns lower case. */
  readonly lowerCasesTypes?: boolean;
  /** `Column.numeric_type` ignores precision and scale. */
  readonly omitsNumericPrecision?: boolean;
  /** Each schema has its own information schema, except for the database-level SCHEMATA views. */
  readonly hasInformationSchemaPerSchema?: boolean;
  /** A source's `external_location` replaces its relation name. */
  readonly supportsExternalSources?: boolean;
  /** Connecting succeeds even if the target's database does not exist. Its schemas are in `information_schema`. */
  readonly connectsWithoutDatabase?: boolean;
  /** A seed's `quote_columns` defaults to false. */
  readonly leavesSeedColumnsUnquoted?: boolean;
  /** `dbt seed` recreates the table. Other adapters truncate it, which keeps its columns and types. */
  readonly recreatesSeedTables?: boolean;
  /** `dbt seed` loads with COPY, unless the seed sets `fast: false`. */
  readonly copiesSeedFiles?: boolean;
  /** The contract check compares the precision and scale of a decimal. */
  readonly comparesContractPrecision?: boolean;
  /** Maps a type to another that the contract check does not distinguish from it. */
  readonly equivalentContractTypes?: Readonly<Record<string, string>>;
  /** A contracted table has the declared column types, which may differ from its query's in precision and length. */
  readonly castsToContractTypes?: boolean;
  /** The `create view` statement puts the model's SQL in parentheses. */
  readonly parenthesizesViewSql?: boolean;
  /** `insert_overwrite` appends if the model has no `partitioned_by`. */
  readonly appendsWithoutPartitions?: boolean;
  /** Some versions of the adapter reject a decimal as the result of a test's `fail_calc`. */
  readonly mayRejectDecimalFailCalc?: boolean;
}
