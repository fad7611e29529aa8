import type { Memento } from "vscode";
import type { EditedNode } from "../webviews/documentation/messages.ts";
import {
  applyPatch,
  type PendingEdits,
  type PendingEditsPatch,
} from "../webviews/documentation/state/pending-edits.ts";

/** Includes the format version, so that a release never reads or overwrites edits stored in another format. */
const KEY_PREFIX = "documentationDraft.v1 ";

interface StoredPendingEdits {
  readonly owner: EditedNode;
  readonly entries: PendingEditsPatch;
  /** URI of the YAML file selected for a new entry. */
  readonly file?: string;
}

type NodeKey = Pick<EditedNode, "projectUri" | "nodeId">;

/** Persists pending documentation edits per node, across panel closes and window reloads. */
export class PendingEditStore {
  private readonly storage: Memento;

  constructor(storage: Memento) {
    this.storage = storage;
  }

  getEdits(owner: NodeKey): PendingEdits {
    return applyPatch(new Map(), this.read(owner)?.entries ?? []);
  }

  getFile(owner: NodeKey): string | undefined {
    return this.read(owner)?.file;
  }

  patch(owner: EditedNode, patch: PendingEditsPatch): void {
    this.write({ owner, entries: [...applyPatch(this.getEdits(owner), patch)], file: this.getFile(owner) });
  }

  setFile(owner: EditedNode, file: string | undefined): void {
    this.write({ owner, entries: [...this.getEdits(owner)], file });
  }

  discard(owner: NodeKey): void {
    void this.storage.update(getStorageKey(owner), undefined);
  }

  /** Returns the nodes other than `owner` that have pending edits. */
  listOtherNodes(owner: NodeKey | undefined): readonly EditedNode[] {
    return this.storage
      .keys()
      .filter((key) => key.startsWith(KEY_PREFIX) && key !== (owner && getStorageKey(owner)))
      .flatMap((key) => this.storage.get<StoredPendingEdits>(key) ?? [])
      .filter((stored) => stored.entries.length > 0)
      .map((stored) => stored.owner);
  }

  private read(owner: NodeKey): StoredPendingEdits | undefined {
    return this.storage.get<StoredPendingEdits>(getStorageKey(owner));
  }

  private write(stored: StoredPendingEdits): void {
    const isEmpty = stored.entries.length === 0 && stored.file === undefined;
    void this.storage.update(getStorageKey(stored.owner), isEmpty ? undefined : stored);
  }
}

function getStorageKey({ projectUri, nodeId }: NodeKey): string {
  return `${KEY_PREFIX}${projectUri} ${nodeId}`;
}
