import { isYamlFile } from "../base/paths.ts";
import { containsOffset, type Span } from "../base/span.ts";
import { scanBlocks } from "../jinja/index.ts";
import type { Project, ProjectNode, YamlLocation } from "../project/api.ts";
import { parseYamlTree, startsWithPath, type YamlPath, type YamlTree } from "../yaml/index.ts";

export interface NodesAtOffset {
  /** The nodes that the file defines or has a YAML entry for, in file order. */
  readonly candidates: readonly ProjectNode[];
  /** The candidates whose YAML entry, snapshot block or whole file contains the offset, best match first. */
  readonly enclosing: readonly ProjectNode[];
  /** `enclosing[0]`, else the candidate with the closest YAML entry, else the first enabled candidate. */
  readonly nearest: ProjectNode | undefined;
}

/**
 * Finds the nodes at `offset` in `file` that satisfy `isCandidate`. An undefined `offset` is in no YAML entry.
 * Ties go to the version whose entry contains `offset`, then the latest version, then an enabled node, then file order.
 */
export function findNodesAtOffset(
  project: Project,
  file: string,
  offset: number | undefined,
  isCandidate: (node: ProjectNode) => boolean = () => true,
): NodesAtOffset {
  const nodes = project.getNodesInFile(file).filter(isCandidate);
  const text = project.readText(file) ?? "";
  if (!isYamlFile(file)) {
    const candidates = nodes.filter((node) => node.file === file);
    const ranked = candidates.toSorted((a, b) => Number(b.enabled) - Number(a.enabled));
    const enclosing = ranked.length > 1 ? filterByBlock(ranked, text, offset ?? 0) : ranked;
    return { candidates, enclosing, nearest: enclosing[0] ?? ranked[0] };
  }
  const candidates = nodes.filter(({ yamlLocation }) => yamlLocation?.file === file);
  const tree = parseYamlTree(text);
  const path = offset === undefined ? [] : tree.getPathAtOffset(offset);
  const enclosing = findEntryNodes(candidates, { file, path });
  return { candidates, enclosing, nearest: enclosing[0] ?? findClosestEntryNode(candidates, tree, offset ?? 0) };
}

/** Returns the `nodes` whose YAML entry contains `path`, ordered by the tie-breaks of `findNodesAtOffset`. */
export function findEntryNodes(nodes: readonly ProjectNode[], { file, path }: YamlLocation): ProjectNode[] {
  return nodes
    .filter(({ yamlLocation }) => yamlLocation?.file === file && startsWithPath(path, yamlLocation.path))
    .sort((a, b) => getTieBreakRank(a, path) - getTieBreakRank(b, path));
}

function getTieBreakRank({ version, enabled }: ProjectNode, path: YamlPath): number {
  const versionRank = version && startsWithPath(path, version.yamlLocation.path) ? 0 : version?.isLatest ? 1 : 2;
  return 2 * versionRank + (enabled ? 0 : 1);
}

function filterByBlock(nodes: readonly ProjectNode[], text: string, offset: number): ProjectNode[] {
  const block = scanBlocks(text).blocks.find((candidate) => containsOffset(candidate, offset));
  return nodes.filter(({ name }) => name === block?.name.name);
}

/** Prefers the top-level entry that contains `offset`, so that a source's own keys select one of its tables. */
function findClosestEntryNode(nodes: readonly ProjectNode[], tree: YamlTree, offset: number): ProjectNode | undefined {
  const path = tree.getPathAtOffset(offset);
  const matches = nodes.map((node) => {
    const entryPath = node.yamlLocation?.path ?? [];
    const isInOtherEntry = entryPath[0] !== path[0] || entryPath[1] !== path[1];
    return { node, distance: (isInOtherEntry ? tree.text.length : 0) + getDistance(tree.getEntry(entryPath), offset) };
  });
  matches.sort((a, b) => a.distance - b.distance || getTieBreakRank(a.node, path) - getTieBreakRank(b.node, path));
  return matches[0]?.node;
}

function getDistance(span: Span | undefined, offset: number): number {
  return span ? Math.max(span.start - offset, offset - span.end, 0) : Infinity;
}
