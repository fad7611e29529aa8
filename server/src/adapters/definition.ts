import type { Value } from "../jinja/index.ts";
import type { SqlDialect } from "../sql/dialect.ts";
import type { KeySchemas } from "../yaml/key-schema.ts";
import type { Capabilities } from "./capabilities.ts";
import type { ConstraintPolicy } from "./constraints.ts";
import type { ProfileFields } from "./profile-fields.ts";

export interface RelationPolicy {
  readonly database: boolean;
  readonly schema: boolean;
  readonly identifier: boolean;
}

/** Everything that differs between adapters. Higher layers read these fields and never compare `type` with a name. */
export interface AdapterDefinition {
  readonly type: string;
  /** The adapter types whose macros are used as fallbacks. */
  readonly parents: readonly string[];
  readonly className: string;
  /** The warehouse's name in user-visible text. Defaults to `type`. */
  readonly displayName?: string;
  readonly dialect: SqlDialect;
  readonly capabilities: Capabilities;
  /** Mirrors the adapter's `CONSTRAINT_SUPPORT`. Undefined if it is unknown. */
  readonly constraints?: ConstraintPolicy;
  /** The strategy for a model with a `unique_key` and no `incremental_strategy`. Undefined if it is unknown. */
  readonly defaultIncrementalStrategy?: string;
  readonly profile: ProfileFields;
  /** The model config keys that the adapter adds to dbt's. */
  readonly modelConfigKeys?: KeySchemas;
  /** Matches config keys in dbt_project.yml that suggest this adapter. */
  readonly distinctiveKeyPattern?: RegExp;
  /** Config keys that send a node's queries to other compute, or label them for billing. */
  readonly routingConfigKeys?: readonly string[];
  readonly sqlfluffDialect?: string;
  readonly quoteCharacter: string;
  /** `Relation.quoted` and `adapter.quote`, if they do more than enclose the name in `quoteCharacter`. */
  readonly quoteRelationPart?: ((name: string) => string) | undefined;
  readonly quoteIdentifier?: (name: string) => string;
  /** Whether relation parts are quoted regardless of the quoting policy. */
  readonly alwaysQuotes: boolean;
  /** False where a schema is the top level, and the profile's `database` is discarded. */
  readonly hasDatabases: boolean;
  /** Whether `target` has no `database` key at all. */
  readonly omitsTargetDatabase?: boolean;
  /** Whether a source's `database` is used as its schema when it declares no schema. */
  readonly usesSourceDatabaseAsSchema: boolean;
  /** Returns the CTE name of an ephemeral model. */
  readonly getCteName: (identifier: string) => string;
  /** Why SQL cannot be compiled for this adapter. */
  readonly uncertaintyReason?: string;
  readonly quoting: RelationPolicy;
  readonly includes: RelationPolicy;
  readonly lowerCasesRelations: boolean;
  /** Other names for `database` and `schema`, in configs and sources. */
  readonly aliases: Readonly<Record<string, string>>;
  readonly getNow: () => string;
  /** The label-to-type mapping of `Column.translate_type`. */
  readonly typeLabels: Readonly<Record<string, string>>;
  readonly stringTypes: readonly string[];
  readonly integerTypes: readonly string[];
  readonly floatTypes: readonly string[];
  readonly numericTypes: readonly string[];
  /** The type name that `Column.numeric_type` returns for every numeric type. */
  readonly numericName?: string;
  /** The type name that the `type_numeric` macro passes to `Column.numeric_type`. */
  readonly defaultNumericType: string;
  /** The size of a string column with no declared size. */
  readonly defaultStringSize: number;
  /** String types whose `data_type` omits the size if none is declared. */
  readonly unsizedStringTypes: readonly string[];
  readonly formatStringType: (size: number) => string;
  /** Whether the adapter's `Column` classifies types by rules that the lists above do not describe. */
  readonly hasCustomColumnTypes?: boolean;
  /** The members of `Column` that the adapter's Python code overrides. Each may throw `UnknownValueError`. */
  readonly columnOverrides?: ReadonlyMap<string, (...args: Value[]) => string>;
  readonly columnExtension?: ColumnExtension;
}

export interface ColumnFields {
  readonly name: string;
  readonly dtype: string;
  readonly tableType: string;
}

/** An adapter's subclass of `Column`, where it adds members to dbt's. */
export interface ColumnExtension {
  /** Returns `data_type`, or undefined if the base class computes it. */
  findDataType(column: ColumnFields, getElementDataType: (elementType: string) => string): string | undefined;
  findMember(column: ColumnFields, member: string): Value | undefined;
  /** Returns the `repr`. `sizes` are `char_size`, `numeric_precision` and `numeric_scale`. */
  formatColumn(column: ColumnFields, sizes: readonly (number | undefined)[]): string;
  /** Returns the `dtype` of a query's column whose warehouse type is `type`. */
  getResultType(type: string): string;
}

/** `Column.translate_type`. */
export function translateType({ capabilities, typeLabels, columnOverrides }: AdapterDefinition, label: string): string {
  const override = columnOverrides?.get("translate_type");
  if (override) return override(label);
  const translated = typeLabels[label.toUpperCase()] ?? label;
  return capabilities.lowerCasesTypes ? translated.toLowerCase() : translated;
}

/** `adapter.quote`. */
export function quoteName(adapterDefinition: AdapterDefinition, name: string): string {
  return adapterDefinition.quoteIdentifier?.(name) ?? encloseName(adapterDefinition, name);
}

/** `Relation.quoted`. */
export function quoteRelationPart(adapterDefinition: AdapterDefinition, name: string): string {
  return adapterDefinition.quoteRelationPart?.(name) ?? encloseName(adapterDefinition, name);
}

function encloseName(adapterDefinition: AdapterDefinition, name: string): string {
  const quote = adapterDefinition.quoteCharacter;
  return quote + (name.includes(quote) ? name.replaceAll(quote, quote + quote) : name) + quote;
}
