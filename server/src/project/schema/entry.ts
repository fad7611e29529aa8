import { createEmptyMap } from "../../yaml/values.ts";
import type { YamlLocation } from "../api.ts";
import { type Fields, isFields, toFields, toList, toText, toTexts } from "../fields.ts";
import type { Package, PackageFile } from "../packages/package.ts";
import { appendYamlPath } from "../yaml-file.ts";

export const SECTIONS = [
  "models",
  "seeds",
  "snapshots",
  "analyses",
  "functions",
  "data_tests",
  "macros",
  "sources",
  "exposures",
  "unit_tests",
  "metrics",
  "semantic_models",
  "saved_queries",
  "groups",
] as const;
export type Section = (typeof SECTIONS)[number];

/** A mapping in a YAML file. */
export interface YamlItem {
  readonly fields: Fields;
  readonly yamlLocation: YamlLocation;
}

/** One item of a top-level list in a properties file, with its Jinja rendered. */
export interface SchemaEntry extends YamlItem {
  readonly pkg: Package;
  readonly source: PackageFile;
  readonly section: Section;
  readonly name: string;
  /** Empty unless the entry is a versioned model. */
  readonly versions: readonly ModelVersion[];
}

export interface ModelVersion extends YamlItem {
  readonly value: unknown;
  readonly label: string;
  readonly isLatest: boolean;
  /** The value of the latest version. */
  readonly latest: unknown;
  /** The name of its SQL file. */
  readonly stem: string;
}

export function getChildItems(
  { fields, yamlLocation }: YamlItem,
  key: string,
  shouldInclude?: (fields: Fields) => boolean,
): YamlItem[] {
  const items: YamlItem[] = [];
  const rawItems = toList(fields[key]);
  for (let index = 0; index < rawItems.length; index++) {
    const item = rawItems[index];
    if (isFields(item) && shouldInclude?.(item) !== false)
      items.push({ fields: item, yamlLocation: appendYamlPath(yamlLocation, key, index) });
  }
  return items;
}

export function getItemName({ fields }: YamlItem): string | undefined {
  return toText(fields.name);
}

export function readVersions(model: YamlItem): ModelVersion[] {
  if (!model.fields.versions) return [];
  const items = getChildItems(model, "versions").filter(({ fields }) => toText(fields.v) !== undefined);
  const labels = items.map(({ fields }) => toText(fields.v) ?? "");
  const compareVersions = (a: string, b: string): number => Number(a) - Number(b) || (a < b ? -1 : 1);
  const latest = toText(model.fields.latest_version) ?? labels.toSorted(compareVersions).at(-1);
  return items.map((item, index) => {
    const label = labels[index] ?? "";
    const stem = toText(item.fields.defined_in) ?? `${getItemName(model)}_v${label}`;
    return {
      ...item,
      value: item.fields.v,
      label,
      isLatest: label === latest,
      latest: items[labels.indexOf(latest ?? "")]?.fields.v,
      stem,
    };
  });
}

/** A `version` inherits the model's columns, filtered by its `include`/`exclude` item, and appends its columns. */
export function getColumnItems(
  owner: YamlItem,
  version?: ModelVersion,
  shouldInclude?: (fields: Fields) => boolean,
): YamlItem[] {
  const filterNamed = (items: YamlItem[]): YamlItem[] => items.filter((item) => getItemName(item) !== undefined);
  const shared = filterNamed(getChildItems(owner, "columns", shouldInclude));
  if (!version) return shared;
  const items = getChildItems(version, "columns");
  const { include = "all", exclude } = items.find((item) => getItemName(item) === undefined)?.fields ?? {};
  const isIncluded = (name: string): boolean =>
    (include === "all" || include === "*" || toTexts(include).includes(name)) && !toTexts(exclude).includes(name);
  const versionColumns = filterNamed(items).filter(({ fields }) => shouldInclude?.(fields) !== false);
  return [...shared.filter((item) => isIncluded(getItemName(item) ?? "")), ...versionColumns];
}

const TOP_LEVEL_CONFIG_KEYS = ["meta", "docs", "group", "contract", "access"];

/** Returns an item's `config:`, merged with the config keys that are also valid at its top level. */
export function getItemConfig({ fields }: YamlItem): Fields {
  const config = toFields(fields.config);
  let topLevelConfig: Record<string, unknown> | undefined;
  for (const key of TOP_LEVEL_CONFIG_KEYS) {
    if (fields[key] === undefined) continue;
    topLevelConfig ??= createEmptyMap();
    topLevelConfig[key] = fields[key];
  }
  return topLevelConfig ? Object.assign(topLevelConfig, config) : config;
}

export function getItemTags({ fields }: YamlItem): string[] {
  return [...toTexts(fields.tags), ...toTexts(toFields(fields.config).tags)];
}
