import { posix } from "node:path";
import type { FileStore } from "../files.ts";

export interface AdapterPackage {
  readonly name: string;
  /** The directory of its Python modules. */
  readonly directory: string;
}

/** Maps each macro directory `dbt/include/NAME` of an adapter to its package `dbt/adapters/NAME`. */
export function listAdapterPackages(libraryDirectories: readonly string[]): AdapterPackage[] {
  return libraryDirectories
    .map((directory) => ({ name: posix.basename(directory), root: posix.dirname(posix.dirname(directory)) }))
    .filter(({ name }) => name !== "global_project")
    .map(({ name, root }) => ({ name, directory: `${root}/adapters/${name}` }));
}

/** Returns the text of every Python file below `directory`. */
export function readPythonSources(files: FileStore, directory: string): string[] {
  return files.listDirectory(directory).flatMap(({ name, isDirectory }) => {
    if (isDirectory) return readPythonSources(files, `${directory}/${name}`);
    return name.endsWith(".py") ? (files.getText(`${directory}/${name}`) ?? []) : [];
  });
}
