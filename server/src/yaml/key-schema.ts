/** The schema of a key in dbt's YAML or config. */
export interface KeySchema {
  readonly documentation: string;
  /** The allowed values, if the key is an enumeration. */
  readonly values?: readonly string[];
  /** The keys of its mapping, or of each item of its list. */
  readonly keys?: KeySchemas;
  readonly isList?: boolean;
}

export type KeySchemas = Readonly<Record<string, KeySchema>>;

export const createTextKey = (documentation: string): KeySchema => ({ documentation });
export const createEnumKey = (documentation: string, values: string): KeySchema => ({
  documentation,
  values: values.split(" "),
});
export const createBooleanKey = (documentation: string): KeySchema => createEnumKey(documentation, "true false");
export const createMappingKey = (documentation: string, keys: KeySchemas = {}): KeySchema => ({ documentation, keys });
export const createListKey = (documentation: string, keys?: KeySchemas): KeySchema => ({
  documentation,
  keys,
  isList: true,
});

export function findKey(root: KeySchemas, path: readonly (string | number)[]): KeySchema | undefined {
  let key: KeySchema | undefined = createMappingKey("", root);
  for (const step of path) {
    if (typeof step === "string") key = key?.keys && Object.hasOwn(key.keys, step) ? key.keys[step] : undefined;
  }
  return key;
}
