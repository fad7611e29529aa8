import { posix } from "node:path";
import { getRelativePath, resolvePath } from "../../base/paths.ts";
import type { Project, ProjectNode } from "../api.ts";
import { compileWildcard } from "./wildcard.ts";

type Segment = "**" | ((name: string) => boolean);

function parseSegment(segment: string): Segment {
  if (segment === "**") return segment;
  const matchesPath = compileWildcard(segment);
  return (name) => (name === ".." ? segment === ".." : matchesPath(name));
}

/** Returns each prefix length of `names` that `pattern` matches. The last name is a file, which `**` never matches. */
function getMatchedLengths(pattern: readonly Segment[], names: readonly string[]): number[] {
  let lengths = [0];
  for (const segment of pattern) {
    const [shortest] = lengths;
    if (shortest === undefined) break;
    if (segment !== "**") {
      lengths = lengths
        .filter((index) => index < names.length && segment(names[index] as string))
        .map((index) => index + 1);
    } else if (names[shortest] !== "..") {
      lengths = [...names.keys()].slice(shortest);
    }
  }
  return lengths;
}

function findPackageRoot(project: Project, file: string): string {
  const directory = posix.dirname(file);
  const isRoot = directory === file || project.readText(`${directory}/dbt_project.yml`) !== undefined;
  return isRoot ? directory : findPackageRoot(project, directory);
}

/**
 * dbt expands the pattern in the root project, then compares the results with each node's package-relative path.
 * So `path:models` also selects a package's models, and `path:dbt_packages` selects nothing.
 */
export function createPathMatcher(value: string, project: Project): (node: ProjectNode) => boolean {
  const relative = getRelativePath(project.root, resolvePath(project.root, value));
  const pattern = relative.split("/").filter(Boolean).map(parseSegment);
  const roots = new Map([[project.name, project.root]]);
  let rootFiles: readonly string[] | undefined;

  const existsInRoot = (names: readonly string[]): boolean => {
    rootFiles ??= project.listFiles().map((file) => `${getRelativePath(project.root, file)}/`);
    const prefix = names.map((name) => `${name}/`).join("");
    return rootFiles.some((file) => file.startsWith(prefix));
  };

  return (node) => {
    const root = roots.get(node.packageName) ?? findPackageRoot(project, node.file);
    roots.set(node.packageName, root);
    const matchesPath = (file: string, includesDirectories: boolean): boolean => {
      const names = getRelativePath(root, file).split("/");
      return getMatchedLengths(pattern, names)
        .filter((length) => includesDirectories || length === names.length)
        .some((length) => root === project.root || existsInRoot(names.slice(0, length)));
    };
    // The YAML file that describes a node also selects it, but that file's directory does not.
    return (
      matchesPath(node.file, true) || (node.yamlLocation !== undefined && matchesPath(node.yamlLocation.file, false))
    );
  };
}
