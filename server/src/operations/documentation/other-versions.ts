import type { EntryChange } from "../../semantic/properties/entry-editor.ts";
import { type EntryProperty, getEntryName, type NodeEntry } from "../../semantic/properties/node-entry.ts";
import { getYamlString } from "../../yaml/index.ts";

/**
 * Returns the labels of the other versions that `change` would also modify, such as `orders.v1.id`. Excludes setting an
 * empty description, which overwrites nothing, and type changes and removals, which apply only to matching versions.
 */
export function getAffectedVersions(entry: NodeEntry, change: EntryChange): string[] {
  const property = getChangedProperty(change);
  const mapping =
    property && (change.column === undefined ? entry.getPropertyMapping(property) : entry.findColumn(change.column));
  if (!property || !mapping) return [];
  if (property === "description" && !getYamlString(mapping, property)?.trim()) return [];
  const isColumn = change.column !== undefined;
  const versions = isColumn ? entry.getVersionsSharingColumn(mapping) : entry.getVersionsSharingProperty(property);
  return versions.map(
    (version) =>
      `${getEntryName(entry.main)}.v${getYamlString(version, "v")}${isColumn ? `.${getEntryName(mapping)}` : ""}`,
  );
}

function getChangedProperty(change: EntryChange): EntryProperty | undefined {
  if (change.kind === "addColumn" || change.kind === "removeColumn") return undefined;
  if (change.kind !== "set") return "tests";
  return change.field === "dataType" || change.field === "contractEnforced" ? undefined : change.field;
}
