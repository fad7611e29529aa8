import { isList, isMap, type YamlMap, type YamlValue } from "../yaml/values.ts";

/** How an adapter reads a target in profiles.yml. */
export interface ProfileFields {
  /** Maps each alias to its canonical field name. `target` exposes both. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** The fields that `target` exposes besides `defaults`; None if the profile omits one. If undefined, all fields. */
  readonly exposedKeys?: string;
  readonly defaults?: YamlMap;
  /** Computes the fields that the adapter derives from other fields. */
  readonly derive?: (fields: YamlMap) => YamlMap;
  /** Validates a target when dbt is not installed. */
  readonly schema?: TargetSchema;
  /** Lists the paths of the database files that the adapter opens or creates. */
  readonly listDatabaseFiles?: (fields: YamlMap) => string[];
}

export interface FieldType {
  readonly description: string;
  readonly accepts: (value: YamlValue | undefined) => boolean;
}

interface TargetSchema {
  readonly listRequired: (fields: YamlMap) => readonly string[];
  /** Each type with its whitespace-separated field names. dbt ignores unknown fields. */
  readonly types: readonly (readonly [FieldType, string])[];
}

const isString = (value: unknown): boolean => typeof value === "string";
export const STRING: FieldType = { description: "a string", accepts: isString };
export const INTEGER: FieldType = { description: "an integer", accepts: Number.isInteger };
export const NUMBER: FieldType = { description: "a number", accepts: (value) => typeof value === "number" };
export const BOOLEAN: FieldType = { description: "a boolean", accepts: (value) => typeof value === "boolean" };
export const MAPPING: FieldType = { description: "a mapping", accepts: isMap };
export const STRING_MAPPING: FieldType = {
  description: "a mapping of strings",
  accepts: (value) => isMap(value) && Object.values(value).every(isString),
};
export const STRING_LIST: FieldType = {
  description: "a list of strings",
  accepts: (value) => isList(value) && value.every(isString),
};
export const STRING_OR_BOOLEAN: FieldType = {
  description: "a string or a boolean",
  accepts: (value) => isString(value) || BOOLEAN.accepts(value),
};
