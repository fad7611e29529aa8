import { type Dirent, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { isInside, normalizePath } from "../base/paths.ts";
import { getErrorMessage, UserError } from "../base/user-error.ts";
import type { DirectoryEntry, FileSystem } from "./api.ts";

const MEGABYTE = 1024 * 1024;
export const MAX_FILE_BYTES = 32 * MEGABYTE;
const NOT_FOUND_CODES = new Set(["ENOENT", "ENOTDIR", "EISDIR", "ELOOP"]);

/** Uses synchronous I/O, which takes a quarter of the time of asynchronous I/O for many small files. */
export const diskFileSystem: FileSystem = {
  readText(file: string): string | undefined {
    try {
      // Check the file type first, since opening a named pipe would block.
      const stats = statSync(file, { throwIfNoEntry: false });
      if (!stats?.isFile()) return undefined;
      if (stats.size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / MEGABYTE} MB`);
      const text = readFileSync(file, { encoding: "utf8" });
      return text.startsWith("\uFEFF") ? text.slice(1) : text;
    } catch (error) {
      if (NOT_FOUND_CODES.has((error as NodeJS.ErrnoException).code ?? "")) return undefined;
      throw new UserError(`Cannot read ${file}: ${getErrorMessage(error)}. Fix the file, or list it in .dbtignore.`);
    }
  },

  listDirectory(directory: string): readonly DirectoryEntry[] {
    try {
      return readdirSync(`${directory}/`, { withFileTypes: true }).map((entry) => toDirectoryEntry(directory, entry));
    } catch {
      return [];
    }
  },
};

function toDirectoryEntry(directory: string, entry: Dirent): DirectoryEntry {
  if (!entry.isSymbolicLink()) return { name: entry.name, isDirectory: entry.isDirectory() };
  return { name: entry.name, isDirectory: isAcyclicDirectoryLink(`${directory}/${entry.name}`), isLink: true };
}

/** Whether `link` resolves to a directory. False if it is broken or points to an ancestor, forming a cycle. */
function isAcyclicDirectoryLink(link: string): boolean {
  try {
    if (!statSync(link).isDirectory()) return false;
    const target = normalizePath(realpathSync(link));
    for (let path = link; path !== dirname(path); path = dirname(path)) {
      if (isInside(target, normalizePath(realpathSync(dirname(path))))) return false;
    }
    return true;
  } catch {
    return false;
  }
}
