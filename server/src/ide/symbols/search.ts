import type { Location } from "../../base/span.ts";
import { TimeSlicer } from "../../base/time-slicer.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { getDefinitionLocation } from "../../semantic/locations.ts";
import { getDisplayName } from "../../semantic/nodes.ts";
import { filterAndRank } from "../../semantic/symbols/ranking.ts";
import type { SymbolKind } from "./outline.ts";

const MAX_SYMBOLS = 200;

export interface SymbolSearchResult {
  readonly name: string;
  readonly kind: SymbolKind;
  readonly packageName: string;
  readonly location: Location;
}

/** `locate` may parse a YAML file, so it is called only for the symbols that are returned. */
type Candidate = Omit<SymbolSearchResult, "location"> & { locate: () => Location };

/** Searches nodes, source tables, macros and docs blocks by name. Evaluates no SQL. */
export async function searchSymbols(
  projects: readonly Project[],
  query: string,
  signal?: AbortSignal,
): Promise<SymbolSearchResult[]> {
  const timeSlicer = new TimeSlicer();
  const yieldToEventLoop = async (): Promise<void> => {
    await timeSlicer.pause();
    signal?.throwIfAborted();
  };
  const candidates: Candidate[] = [];
  for (const project of projects) {
    const nodes = new Set<ProjectNode>();
    for (const file of project.listFiles()) {
      if (timeSlicer.isSliceExpired) await yieldToEventLoop();
      for (const node of project.getNodesInFile(file))
        if (!node.genericTest && node.resourceType !== "operation") nodes.add(node);
    }
    for (const node of nodes) {
      const kind = node.resourceType === "source" ? "source" : "model";
      const getLocation = (): Location => getDefinitionLocation(project, node);
      candidates.push({ name: getDisplayName(node), kind, packageName: node.packageName, locate: getLocation });
    }
    const macros = project.listMacros().filter(({ packageName }) => packageName !== "dbt");
    for (const [kind, definitions] of [["macro", macros] as const, ["doc", project.listDocBlocks()] as const]) {
      for (const { name, packageName, location } of definitions)
        candidates.push({ name, kind, packageName, locate: () => location });
    }
  }
  const matches = filterAndRank(query, candidates, ({ name }) => name).slice(0, MAX_SYMBOLS);
  const results: SymbolSearchResult[] = [];
  for (const { locate: getLocation, ...symbol } of matches) {
    if (timeSlicer.isSliceExpired) await yieldToEventLoop();
    results.push({ ...symbol, location: getLocation() });
  }
  return results;
}
