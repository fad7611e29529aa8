import { SLICE_MILLISECONDS, waitForTimeSlice } from "../../base/time-slicer.ts";
import { repr } from "../../jinja/index.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { getLiteralTables, type ModelAnalysis } from "../../semantic/columns/model-sql.ts";
import {
  formatSourceCall,
  getAncestors,
  getDisplayName,
  hasColumns,
  includesNode,
  isEphemeral,
} from "../../semantic/nodes.ts";
import { Document } from "../../semantic/symbols/document.ts";
import type { Name } from "../../sql/syntax/ast.ts";
import { createReplacementFix, type Diagnostic } from "./diagnostic.ts";

type TableIndex = ReadonlyMap<string, readonly ProjectNode[]>;

/** The fallback while a project is being reevaluated, when reading the memoized index would block. */
const lastTableIndexes = new WeakMap<Project, TableIndex>();

/** Reports hard-coded table names that a `ref` or `source` call could replace. */
export async function findHardCodedTables(
  project: Project,
  node: ProjectNode,
  analysis: ModelAnalysis,
): Promise<Diagnostic[]> {
  const literalTables = getLiteralTables(analysis);
  if (literalTables.length === 0) return [];
  const document = new Document(project, node.file);
  const index = await loadTableIndex(project);
  return literalTables.flatMap(({ parts, span }) => {
    const candidates = index.get(parts.at(-1)?.text.toLowerCase() ?? "") ?? [];
    const targets = candidates
      .flatMap(({ id }) => project.findNode(id) ?? [])
      .filter((target) => matchesRelation(target, parts, node) && !wouldCreateCycle(project, node, target))
      .sort((a, b) => Number(a.resourceType === "source") - Number(b.resourceType === "source"));
    const [bestTarget] = targets;
    if (!bestTarget) return [];
    const call = bestTarget.resourceType === "source" ? "source" : "ref";
    const message = `Hard-coded table name of ${getDisplayName(bestTarget)}. Use ${call}() so that dbt records the dependency.`;
    const fixes = targets
      .map((target) => formatReferenceCall(target, node))
      .map((text) => createReplacementFix(document, { span, text }));
    return [{ code: "hard-coded-table", severity: "warning", message, location: { file: node.file, span }, fixes }];
  });
}

/** Only the first call waits for indexing. After an edit, the stale index is used until the project is reevaluated. */
async function loadTableIndex(project: Project): Promise<TableIndex> {
  const lastIndex = lastTableIndexes.get(project);
  if (lastIndex && !project.indexWithinBudget(SLICE_MILLISECONDS)) return lastIndex;
  do await waitForTimeSlice();
  while (!project.indexWithinBudget(SLICE_MILLISECONDS));
  const index = project.getMemoized(indexNodesByTableName);
  lastTableIndexes.set(project, index);
  return index;
}

function indexNodesByTableName(project: Project): TableIndex {
  const tables = project.listNodes().filter((node) => hasColumns(node) && node.relationName);
  return Map.groupBy(tables, ({ relationName }) => relationName?.identifier.toLowerCase() ?? "");
}

/** Whether `parts` name the relation of `target`. The database defaults to that of the referencing model. */
function matchesRelation(target: ProjectNode, parts: readonly Name[], from: ProjectNode): boolean {
  const normalizeName = (name: string | undefined): string | undefined => name?.replace(/["`]/g, "").toLowerCase();
  const [identifier, schema, database = normalizeName(from.relation?.database)] = parts
    .map(({ text }) => normalizeName(text))
    .reverse();
  const { relation } = target;
  const isSameTable = normalizeName(relation?.identifier) === identifier && normalizeName(relation?.schema) === schema;
  return isSameTable && normalizeName(relation?.database) === database && target.enabled && !isEphemeral(target);
}

/** A table name is often hard-coded deliberately where a `ref` would create a cycle. */
function wouldCreateCycle(project: Project, node: ProjectNode, target: ProjectNode): boolean {
  return includesNode([target, ...getAncestors(project, target)], node);
}

function formatReferenceCall(target: ProjectNode, from: ProjectNode): string {
  if (target.resourceType === "source") return `{{ ${formatSourceCall(target)} }}`;
  const args = [...(target.packageName === from.packageName ? [] : [target.packageName]), target.name].map((name) =>
    repr(name),
  );
  if (target.version && !target.version.isLatest) args.push(`v=${JSON.stringify(target.version.value)}`);
  return `{{ ref(${args.join(", ")}) }}`;
}
