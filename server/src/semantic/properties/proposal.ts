import type { SyncProposal } from "../../protocol/documentation.ts";
import type { EntryChange } from "./entry-editor.ts";

/** Converts `proposal` to entry changes. The columns in `proposal.gone` are removed only if `prune` is set. */
export function toEntryChanges(
  proposal: Pick<SyncProposal, "added" | "retyped" | "gone" | "described">,
  { prune = false } = {},
): EntryChange[] {
  const setType = (column: string, value: string): EntryChange => ({ kind: "set", column, field: "dataType", value });
  return [
    ...(prune ? proposal.gone : []).map(({ name }): EntryChange => ({ kind: "removeColumn", column: name })),
    ...proposal.added.flatMap(({ name, quote, dataType }): EntryChange[] => [
      { kind: "addColumn", column: name, quote },
      ...(dataType ? [setType(name, dataType)] : []),
    ]),
    ...proposal.retyped.map(({ name, to }) => setType(name, to)),
    ...proposal.described.map(
      ({ column, text }): EntryChange => ({ kind: "set", column, field: "description", value: text }),
    ),
  ];
}
