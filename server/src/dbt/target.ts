import { getAdapterDefinition } from "../adapters/index.ts";
import type { Data, DataMap } from "../project/api.ts";

export function getCanonicalName(type: string, key: string): string {
  const aliases = getAdapterDefinition(type).profile.aliases ?? {};
  return (Object.hasOwn(aliases, key) && aliases[key]) || key;
}

/** Returns `rawFields` keyed by canonical name, with the adapter's default and derived values. */
export function completeFields(type: string, rawFields: DataMap): DataMap {
  const { defaults, derive } = getAdapterDefinition(type).profile;
  const definedEntries = Object.entries(rawFields).filter(([, value]) => value !== null && value !== undefined);
  const fields = {
    ...defaults,
    ...Object.fromEntries(definedEntries.map(([key, value]) => [getCanonicalName(type, key), value])),
  };
  return { ...fields, ...derive?.(fields) };
}

/** Returns the subset of `fields` that dbt exposes in `target`. The caller must still remove secrets. */
export function getExposedFields(type: string, fields: DataMap): DataMap {
  const { aliases, exposedKeys, defaults } = getAdapterDefinition(type).profile;
  const keys = [
    "database",
    "schema",
    ...Object.keys(defaults ?? {}),
    ...(exposedKeys?.split(/\s+/) ?? Object.keys(fields)),
  ];
  const target: Record<string, Data> = Object.fromEntries(keys.map((key) => [key, fields[key] ?? null]));
  for (const [alias, key] of Object.entries(aliases ?? {})) if (key in target) target[alias] = target[key] ?? null;
  return target;
}
