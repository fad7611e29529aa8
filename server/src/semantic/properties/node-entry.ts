import { uniqueBy } from "../../base/collections.ts";
import { isMutableMap, type MutableYamlMap, toMutableYaml } from "../../yaml/edit/index.ts";
import { getYamlList, getYamlString, isList, type YamlMap } from "../../yaml/index.ts";
import { getMapItems, getOrCreateList, removeIfEmpty, setKey } from "./draft-keys.ts";
import { findTestsKey } from "./test-items.ts";

export type EntryProperty = "description" | "constraints" | "tags" | "tests" | "contract";

export function getEntryName(entry: YamlMap): string {
  return getYamlString(entry, "name") ?? "";
}

/** Finds the `include`/`exclude` item that selects which model columns `version` inherits. */
function findColumnFilter(version: MutableYamlMap): MutableYamlMap | undefined {
  return getMapItems(version, "columns").find((item) => item.name === undefined && item.include !== undefined);
}

function includesColumn(version: MutableYamlMap, column: string): boolean {
  const filter = findColumnFilter(version);
  return (
    !getYamlList(filter, "exclude").includes(column) && (!isList(filter?.include) || filter.include.includes(column))
  );
}

function getNamedColumns(entry: MutableYamlMap | undefined): MutableYamlMap[] {
  return getMapItems(entry, "columns").filter((column) => getYamlString(column, "name") !== undefined);
}

/** A node's YAML entry. A version inherits each property from its model unless it overrides it. */
export class NodeEntry {
  readonly main: MutableYamlMap;
  readonly version: MutableYamlMap | undefined;
  private index: { exact: Map<string, MutableYamlMap>; caseInsensitive: Map<string, MutableYamlMap> } | undefined;

  constructor(main: MutableYamlMap, version?: MutableYamlMap) {
    this.main = main;
    this.version = version;
  }

  /** Returns the mapping, `version` or `main`, in which `property` is declared or should be added. */
  getPropertyMapping(property: EntryProperty): MutableYamlMap {
    const { main, version } = this;
    if (!version) return main;
    const isLocal = {
      description: Boolean(version.description),
      constraints: getYamlList(version, "constraints").length > 0,
      tags: getEntryTags(version).length > 0,
      tests: isList(version[findTestsKey(version) ?? ""]),
      contract: this.getOtherVersions().length > 0 || getEntryConfig(version)?.contract !== undefined,
    }[property];
    return isLocal ? version : main;
  }

  getColumns(): MutableYamlMap[] {
    const { version } = this;
    const inherited = getNamedColumns(this.main);
    if (!version) return inherited;
    const candidates = [
      ...inherited.filter((column) => includesColumn(version, getEntryName(column))),
      ...getNamedColumns(version),
    ];
    return uniqueBy(candidates, getEntryName);
  }

  /** Looks up `name` exactly, then case-insensitively unless `exactly` is set. */
  findColumn(name: string, { exactly = false } = {}): MutableYamlMap | undefined {
    if (!this.index) {
      this.index = { exact: new Map(), caseInsensitive: new Map() };
      for (const column of this.getColumns()) this.indexColumn(column);
    }
    return this.index.exact.get(name) ?? (exactly ? undefined : this.index.caseInsensitive.get(name.toLowerCase()));
  }

  getOtherVersions(): MutableYamlMap[] {
    return this.version ? getMapItems(this.main, "versions").filter((other) => other !== this.version) : [];
  }

  /** Returns the other versions that inherit `column` from the model. */
  getVersionsSharingColumn(column: MutableYamlMap): MutableYamlMap[] {
    const name = getEntryName(column);
    if (!this.version || getNamedColumns(this.version).includes(column)) return [];
    return this.getOtherVersions().filter(
      (other) =>
        includesColumn(other, name) &&
        !getNamedColumns(other).some((localColumn) => getEntryName(localColumn) === name),
    );
  }

  /** Returns the other versions that inherit `property` from the model. Tags are always inherited: dbt merges them. */
  getVersionsSharingProperty(property: EntryProperty): MutableYamlMap[] {
    const { main } = this;
    if (this.getPropertyMapping(property) !== main) return [];
    return this.getOtherVersions().filter(
      (other) => property === "tags" || new NodeEntry(main, other).getPropertyMapping(property) === main,
    );
  }

  addColumn(column: MutableYamlMap, { forEveryVersion = false } = {}): void {
    const { main, version } = this;
    const name = getEntryName(column);
    const isDeclaredOnModel = getNamedColumns(version && main).some((other) => getEntryName(other) === name);
    const isLocal = version && (!forEveryVersion || isDeclaredOnModel || !includesColumn(version, name));
    getOrCreateList(isLocal ? version : main, "columns").push(column);
    this.indexColumn(column);
  }

  removeColumn(column: MutableYamlMap): void {
    const name = getEntryName(column);
    const isShared = this.getVersionsSharingColumn(column).length > 0;
    for (const entry of isShared ? [] : [this.main, this.version]) {
      const columns = entry?.columns;
      if (!entry || !Array.isArray(columns) || !columns.includes(column)) continue;
      columns.splice(columns.indexOf(column), 1);
      removeIfEmpty(entry, "columns");
    }
    if (this.version && getNamedColumns(this.main).some((other) => getEntryName(other) === name))
      this.excludeColumn(name);
    this.index?.exact.delete(name);
    this.index?.caseInsensitive.delete(name.toLowerCase());
  }

  /** Replaces the shared `column` with a copy local to this version, so that it can be modified independently. */
  copyColumnToVersion(column: MutableYamlMap): MutableYamlMap {
    const copy = toMutableYaml(column) as MutableYamlMap;
    this.removeColumn(column);
    this.addColumn(copy);
    return copy;
  }

  private excludeColumn(name: string): void {
    const { version } = this;
    if (!version || !includesColumn(version, name)) return;
    const filter = findColumnFilter(version);
    if (!filter) getOrCreateList(version, "columns").unshift({ include: "all", exclude: [name] });
    else if (Array.isArray(filter.include)) {
      setKey(
        filter,
        "include",
        filter.include.filter((includedName) => includedName !== name),
      );
    } else getOrCreateList(filter, "exclude").push(name);
  }

  private indexColumn(column: MutableYamlMap): void {
    this.index?.exact.set(getEntryName(column), column);
    this.index?.caseInsensitive.set(getEntryName(column).toLowerCase(), column);
  }
}

export function getEntryConfig(mapping: MutableYamlMap): MutableYamlMap | undefined {
  const { config } = mapping;
  return isMutableMap(config) ? config : undefined;
}

/** dbt accepts a single tag in place of a list. */
export function getDirectTags(mapping: YamlMap | undefined): string[] {
  const tags = mapping?.tags ?? [];
  return (isList(tags) ? tags : [tags]).filter((tag) => typeof tag !== "object").map(String);
}

export function getEntryTags(mapping: MutableYamlMap): string[] {
  return [...new Set([...getDirectTags(mapping), ...getDirectTags(getEntryConfig(mapping))])];
}
