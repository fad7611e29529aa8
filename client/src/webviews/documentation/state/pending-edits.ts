import type { DocumentationChange, Json } from "../../../../../server/src/protocol/documentation.ts";

export interface PendingEdit {
  readonly change: DocumentationChange;
  /** The field's saved value when editing began. Used to detect conflicting changes to the file. */
  readonly base?: Json;
  /** Where Sync found a description: the name of an upstream column, or "" for a database comment. */
  readonly origin?: string;
}

/** A node's unsaved edits in insertion order, by slot key. A later edit of a property replaces the earlier one. */
export type PendingEdits = ReadonlyMap<string, PendingEdit>;

/** Entries to set, or to delete if null. The webview and the extension host apply each patch to separate copies. */
export type PendingEditsPatch = readonly (readonly [slot: string, entry: PendingEdit | null])[];

export function getSlotKey(column: string | undefined, property: string): string {
  return `${getColumnPrefix(column)}${JSON.stringify(property)}`;
}

/** Returns the prefix that identifies the slot keys of `column`. */
export function getColumnPrefix(column: string | undefined): string {
  return JSON.stringify(column ?? null);
}

export function applyPatch(edits: PendingEdits, patch: PendingEditsPatch): PendingEdits {
  const next = new Map(edits);
  for (const [slot, entry] of patch) {
    if (entry) next.set(slot, entry);
    else next.delete(slot);
  }
  return next;
}

/** Returns a patch that clears the `saved` entries but retains edits made during the save. */
export function clearSavedEdits(edits: PendingEdits, saved: PendingEditsPatch): PendingEditsPatch {
  return saved.flatMap(([slot, entry]): PendingEditsPatch => {
    const current = edits.get(slot);
    // Compared as JSON, because serialization has dropped the undefined properties of one operand.
    if (!current || JSON.stringify(current.change) === JSON.stringify(entry?.change)) return [[slot, null]];
    return entry?.change.kind === "set" ? [[slot, { ...current, base: entry.change.value }]] : [];
  });
}

/** Returns a patch that restores the `saved` entries after an undo, except in slots edited since. */
export function restoreSavedEdits(edits: PendingEdits, saved: PendingEditsPatch): PendingEditsPatch {
  return saved.filter(([slot]) => !edits.has(slot));
}
