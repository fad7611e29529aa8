import { LineIndex } from "../base/line-index.ts";
import { getRelativePath } from "../base/paths.ts";
import { getFileStart, type Location } from "../base/span.ts";
import { scanBlocks } from "../jinja/index.ts";
import type { Project, ProjectNode, YamlLocation } from "../project/api.ts";
import { parseYamlTree, type YamlTree } from "../yaml/index.ts";

export function getNodeLocation(project: Project, node: ProjectNode): Location {
  return node.yamlLocation?.file === node.file
    ? resolveYamlLocation(project, node.yamlLocation)
    : getFileStart(node.file);
}

export function resolveYamlLocation(project: Project, { file, path }: YamlLocation): Location {
  return { file, span: parseYamlTree(project.readText(file) ?? "").getLabelSpan(path) };
}

export function parseEntryFile(project: Project, node: ProjectNode): YamlTree | undefined {
  return node.yamlLocation && parseYamlTree(project.readText(node.yamlLocation.file) ?? "");
}

/** Formats a location as `models/orders.sql:12`. */
export function formatFileAndLine(project: Project, { file, span }: Location): string {
  const { line } = new LineIndex(project.readText(file) ?? "").toPosition(span.start);
  return `${getRelativePath(project.root, file)}:${line + 1}`;
}

export function getDefinitionLocation(project: Project, node: ProjectNode): Location {
  const blocks = node.resourceType === "snapshot" ? scanBlocks(project.readText(node.file) ?? "").blocks : [];
  const name = blocks.find((block) => block.name.name === node.name)?.name;
  return name ? { file: node.file, span: { start: name.start, end: name.end } } : getNodeLocation(project, node);
}
