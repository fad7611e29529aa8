import { posix } from "node:path";

/** Windows extended-length path prefix: `\\?\C:\directory` or `\\?\UNC\server\share`. */
const LONG_PATH_PREFIX = /^\/\/\?\/(UNC\/)?/;

/**
 * Returns the canonical `path`, for use as a key: forward slashes, a lower-case drive letter, no trailing slash.
 * This form works with `path.posix` and with the file system of every platform. A drive root is `c:`, so that `/name`
 * can be appended; add a trailing slash before listing it.
 */
export function normalizePath(path: string): string {
  const posixPath = path.replaceAll("\\", "/").replace(LONG_PATH_PREFIX, (_, share) => (share ? "//" : ""));
  const prefix = /^(?:[A-Za-z]:|\/(?=\/))(?=\/)/.exec(posixPath)?.[0] ?? "";
  return (prefix.toLowerCase() + posix.normalize(posixPath.slice(prefix.length))).replace(/(?<=.)\/$/, "");
}

/** Resolves `path` against `base`, unless it is absolute, and normalizes the result. */
export function resolvePath(base: string, path: string): string {
  return normalizePath(/^([A-Za-z]:)?[\\/]/.test(path) ? path : `${base.replace(/\/$/, "")}/${path}`);
}

export function getRelativePath(base: string, path: string): string {
  return isInside(base, path) ? path.slice(base.length).replace(/^\//, "") : posix.relative(`/${base}`, `/${path}`);
}

/** Also true if `path` equals `directory`. */
export function isInside(directory: string, path: string): boolean {
  return (
    path.startsWith(directory) &&
    (path.length === directory.length || path[directory.length] === "/" || directory.endsWith("/"))
  );
}

/** Ignores the case of the extension, as dbt does. */
export function isYamlFile(file: string): boolean {
  return /\.ya?ml$/i.test(file);
}

/** Returns the ancestor directories of `path`, nearest first. */
export function getAncestorDirectories(path: string): string[] {
  const directories: string[] = [];
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1))
    directories.push(path.slice(0, end));
  if (path.startsWith("/")) directories.push("/");
  return directories;
}

export function joinPath(directory: string, name: string): string {
  return directory.endsWith("/") ? directory + name : `${directory}/${name}`;
}
