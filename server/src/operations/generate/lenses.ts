import type { Span } from "../../base/span.ts";
import type { Project } from "../../project/api.ts";
import { parseYamlTree } from "../../yaml/index.ts";

export interface SourceLens {
  readonly span: Span;
  readonly sourceName: string;
  /** Absent on the source itself. */
  readonly tableName?: string;
}

/** Returns a code lens for each source in `file`, and for each of its enabled tables. */
export function getSourceLenses(project: Project, file: string): SourceLens[] {
  const text = project.readText(file) ?? "";
  if (!text.includes("sources")) return [];
  const lenses: SourceLens[] = [];
  const sources = new Set<unknown>();
  for (const { resourceType, yamlLocation, sourceName = "", name, enabled } of project.getNodesInFile(file)) {
    if (resourceType !== "source" || yamlLocation?.file !== file || !enabled) continue;
    const tree = parseYamlTree(text);
    if (!sources.has(yamlLocation.path[1]))
      lenses.push({ span: tree.getLabelSpan(yamlLocation.path.slice(0, 2)), sourceName });
    sources.add(yamlLocation.path[1]);
    lenses.push({ span: tree.getLabelSpan(yamlLocation.path), sourceName, tableName: name });
  }
  return lenses;
}
