import type { Uncertainty } from "../api.ts";
import { type Fields, getOwnField, mergeFields, toFields, toText } from "../fields.ts";
import { createUnrenderedUncertainty } from "../uncertainty.ts";
import type { BaseNode } from "./base-node.ts";

interface ExternalLocation {
  readonly external?: string;
  readonly uncertainty?: Uncertainty;
}

export const NOT_EXTERNAL: ExternalLocation = {};

/** The placeholder and escaped-delimiter syntax of each `formatter`. */
const PLACEHOLDERS: Readonly<Record<string, RegExp>> = {
  newstyle: /\{\{|\}\}|\{([^{}]*)\}/g,
  oldstyle: /%%|%\((\w+)\)s/g,
  template: /\$\$|\$\{?(\w+)\}?/g,
};

/** dbt-duckdb renders a source's `external_location` instead of its relation name. */
export function resolveExternalLocation(source: BaseNode, names: Fields): ExternalLocation {
  const values = mergeFields({ name: source.name }, names, toFields(source.settings.meta), source.settings);
  const template = toText(values.external_location);
  const placeholder = getOwnField(PLACEHOLDERS, toText(values.formatter) ?? "newstyle") as RegExp | undefined;
  if (template === undefined || !placeholder || "plugin" in values) return NOT_EXTERNAL;
  let uncertainty = /\{\{.*\b(env_)?var\(/.test(template)
    ? createUnrenderedUncertainty(
        source.environment.setup,
        template,
        `Cannot render the external_location ${template}.`,
      )
    : undefined;
  const location = template.replace(placeholder, (match, key: string | undefined) => {
    if (key === undefined) return match.charAt(0);
    const value = toText(getOwnField(values, key));
    if (value === undefined)
      uncertainty ??= {
        code: "requires-dbt",
        message: `Only dbt can substitute ${match} in the external_location of ${source.name}.`,
      };
    return value ?? match;
  });
  const isSql = location.includes("(") || location.startsWith("'");
  return { external: isSql ? location : `'${location.replaceAll("'", "''")}'`, uncertainty };
}
