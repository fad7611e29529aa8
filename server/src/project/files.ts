import { posix } from "node:path";
import { getAncestorDirectories } from "../base/paths.ts";
import { getErrorMessage } from "../base/user-error.ts";
import type { DirectoryEntry, FileSystem } from "./api.ts";
import { Memo, type MemoRuntime } from "./memo.ts";

/** The file's text, undefined if it does not exist, or its read error. */
type FileContent = string | undefined | { readonly failure: string };

/** Overlays unsaved text on the file system. Reads are memoized and tracked as dependencies. */
export class FileStore {
  readonly memos: MemoRuntime;
  private readonly fileSystem: FileSystem;
  private readonly unsaved = new Map<string, string>();
  /** For each directory, the entries implied by unsaved files, which may not exist on disk yet. */
  private implied: Map<string, Map<string, DirectoryEntry>> | undefined;
  private readonly contents = new Map<string, Memo<FileContent>>();
  private readonly listings = new Map<string, Memo<readonly DirectoryEntry[]>>();

  /** The ancestor directories of every path that has been read. */
  private readonly ancestors = new Set<string>();
  /** Paths not yet added to `ancestors`. Deferred until the first change, which a CLI run never has. */
  private readonly unindexedPaths: string[] = [];

  constructor(memos: MemoRuntime, fileSystem: FileSystem) {
    this.memos = memos;
    this.fileSystem = fileSystem;
  }

  getText(file: string): string | undefined {
    const content = this.getContent(file);
    return typeof content === "string" ? content : undefined;
  }

  getReadError(file: string): string | undefined {
    const content = this.getContent(file);
    return typeof content === "object" ? content.failure : undefined;
  }

  /** Reads `file` without adding it to the cache, for callers whose files may not be watched. */
  readCurrentText(file: string): string | undefined {
    if (this.contents.has(file) && this.getReadError(file) === undefined) return this.getText(file);
    return this.unsaved.get(file) ?? this.fileSystem.readText(file);
  }

  /** Returns the entries of `directory`, sorted by name. */
  listDirectory(directory: string): readonly DirectoryEntry[] {
    let listing = this.listings.get(directory);
    if (!listing) {
      listing = new Memo(this.memos, () => this.readDirectory(directory), areEntriesEqual);
      this.listings.set(directory, listing);
      this.unindexedPaths.push(directory);
    }
    return listing.get();
  }

  setText(file: string, text: string | undefined): void {
    const wasOpen = this.unsaved.has(file);
    if (this.unsaved.get(file) === text) return;
    if (text === undefined) this.unsaved.delete(file);
    else this.unsaved.set(file, text);
    this.contents.get(file)?.invalidate();
    if (wasOpen === (text !== undefined)) return;
    this.implied = undefined;
    for (const directory of getAncestorDirectories(file)) this.listings.get(directory)?.invalidate();
  }

  invalidatePaths(paths: readonly string[]): void {
    for (const path of this.unindexedPaths.splice(0)) this.indexAncestors(path);
    const changedDirectories = new Set<string>();
    for (const path of paths) {
      this.contents.get(path)?.invalidate();
      this.listings.get(path)?.invalidate();
      if (this.ancestors.has(path)) changedDirectories.add(path);
      for (const directory of getAncestorDirectories(path)) this.listings.get(directory)?.invalidate();
    }
    if (changedDirectories.size === 0) return;
    for (const memos of [this.contents, this.listings]) {
      for (const [path, memo] of memos) {
        if (getAncestorDirectories(path).some((directory) => changedDirectories.has(directory))) {
          memo.invalidate();
        }
      }
    }
  }

  private getContent(file: string): FileContent {
    let content = this.contents.get(file);
    if (!content) {
      content = new Memo(this.memos, () => this.readFile(file));
      this.contents.set(file, content);
      this.unindexedPaths.push(file);
    }
    return content.get();
  }

  private indexAncestors(path: string): void {
    if (this.ancestors.has(path.slice(0, path.lastIndexOf("/")))) return;
    for (const directory of getAncestorDirectories(path)) this.ancestors.add(directory);
  }

  private readFile(file: string): FileContent {
    try {
      return this.unsaved.get(file) ?? this.fileSystem.readText(file);
    } catch (error) {
      return { failure: getErrorMessage(error) };
    }
  }

  private readDirectory(directory: string): readonly DirectoryEntry[] {
    const onDisk = this.fileSystem.listDirectory(directory);
    this.implied ??= computeImpliedEntries(this.unsaved.keys());
    const implied = [...(this.implied.get(directory)?.values() ?? [])];
    const added = implied.filter(({ name }) => !onDisk.some((entry) => entry.name === name));
    return [...onDisk, ...added].sort((a, b) => (a.name < b.name ? -1 : 1));
  }
}

function computeImpliedEntries(files: Iterable<string>): Map<string, Map<string, DirectoryEntry>> {
  const implied = new Map<string, Map<string, DirectoryEntry>>();
  for (const file of files) {
    let child = file;
    for (const directory of getAncestorDirectories(file)) {
      const name = posix.basename(child);
      implied.set(directory, (implied.get(directory) ?? new Map()).set(name, { name, isDirectory: child !== file }));
      child = directory;
    }
  }
  return implied;
}

function areEntriesEqual(a: readonly DirectoryEntry[], b: readonly DirectoryEntry[]): boolean {
  return (
    a.length === b.length && a.every((entry, i) => entry.name === b[i]?.name && entry.isDirectory === b[i].isDirectory)
  );
}
