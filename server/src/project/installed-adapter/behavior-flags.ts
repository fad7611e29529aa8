import { type Fields, getOwnField } from "../fields.ts";
import type { FileStore } from "../files.ts";
import { Memo } from "../memo.ts";
import { listAdapterPackages, readPythonSources } from "./source-files.ts";

/** Matches `name="x", default=True` and its dict form. */
const ENABLED_FLAG = /\bname["']?\s*[:=]\s*["'](\w+)["'],\s*["']?default["']?\s*[:=]\s*True\b/g;

/** The values of `adapter.behavior`: the project's `flags:` over the defaults that the installed adapter declares. */
export class BehaviorFlags {
  private readonly projectFlags: Fields;
  private readonly enabledByDefault: Memo<ReadonlySet<string | undefined>>;

  constructor(files: FileStore, libraryDirectories: readonly string[], projectFlags: Fields) {
    this.projectFlags = projectFlags;
    this.enabledByDefault = new Memo(files.memos, () => {
      const packages = listAdapterPackages(libraryDirectories);
      const sources = packages.flatMap(({ directory }) => readPythonSources(files, directory));
      return new Set(sources.flatMap((source) => [...source.matchAll(ENABLED_FLAG)].map(([, name]) => name)));
    });
  }

  isEnabled(name: string): boolean {
    return (getOwnField(this.projectFlags, name) ?? this.enabledByDefault.get().has(name)) === true;
  }
}
