export interface DirectoryRow {
  readonly label: string;
  /** Relative to the project directory. */
  readonly path: string;
}

/** Returns one row per segment of `directories`. Leading `..` segments are merged into the next row. */
export function getDirectoryRows(directories: readonly string[]): DirectoryRow[] {
  return directories.flatMap((directory, depth) => {
    if (directory === ".." && depth < directories.length - 1) return [];
    const path = directories.slice(0, depth + 1).join("/");
    return { label: `${directories[depth - 1] === ".." ? path : directory}/`, path };
  });
}
