import { getAdapterDefinition } from "../adapters/index.ts";
import type { Connection } from "./api.ts";

/** Checks a target against its adapter's `profile.schema`. The messages quote no value, which may be a secret. */
export function findSchemaErrors({ type, fields }: Pick<Connection, "type" | "fields">): string[] {
  const { schema } = getAdapterDefinition(type).profile;
  if (!schema) return [];
  const missing = schema.listRequired(fields).filter((name) => fields[name] === undefined);
  return [
    ...missing.map((name) => `"${name}" is required.`),
    ...schema.types.flatMap(([{ description, accepts }, names]) =>
      names
        .split(/\s+/)
        .filter((name) => fields[name] !== undefined && !accepts(fields[name]))
        .map((name) => `"${name}" must be ${description}.`),
    ),
  ];
}
