import { readdirSync, statSync } from "node:fs";
import { posix } from "node:path";
import { isInside, joinPath } from "../base/paths.ts";

interface DirectoryIndex {
  readonly modifiedAt: number;
  /** On-disk names by their NFC form. */
  readonly names: Map<string, string>;
}

/**
 * On macOS the composed (NFC) and decomposed (NFD) forms of a name are one file, and VS Code reports NFC whatever is
 * on disk. dbt names a node after the on-disk form, so that form is the key.
 */
export class UnicodePaths {
  private readonly indexes = new Map<string, DirectoryIndex>();

  /** `listSourceDirectories` returns directories in the Unicode form of dbt_project.yml, not the on-disk form. */
  resolveKey(path: string, listSourceDirectories: (file: string) => readonly string[]): string {
    const onDisk = this.resolveOnDisk(path);
    if (!hasSeveralForms(posix.dirname(path))) return onDisk;
    const composed = path.normalize("NFC");
    const directory = listSourceDirectories(onDisk).find((candidate) => isInside(candidate.normalize("NFC"), composed));
    return directory ? [directory, ...onDisk.split("/").slice(directory.split("/").length)].join("/") : onDisk;
  }

  private resolveOnDisk(path: string): string {
    if (!hasSeveralForms(path)) return path;
    const directory = this.resolveOnDisk(posix.dirname(path));
    const name = posix.basename(path);
    const onDisk = hasSeveralForms(name) ? this.indexDirectory(directory)?.get(name.normalize("NFC")) : undefined;
    return joinPath(directory, onDisk ?? name);
  }

  /** Retains the names of deleted files, so that closing their editors or reporting their deletion finds the key. */
  private indexDirectory(directory: string): ReadonlyMap<string, string> | undefined {
    const cached = this.indexes.get(directory);
    try {
      const modifiedAt = statSync(directory).mtimeMs;
      if (cached?.modifiedAt === modifiedAt) return cached.names;
      const names = cached?.names ?? new Map<string, string>();
      for (const name of readdirSync(directory)) names.set(name.normalize("NFC"), name);
      this.indexes.set(directory, { modifiedAt, names });
      return names;
    } catch {
      return cached?.names;
    }
  }
}

function hasSeveralForms(text: string): boolean {
  return text.normalize("NFC") !== text.normalize("NFD");
}
