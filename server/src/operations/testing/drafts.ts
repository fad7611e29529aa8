import type { CompiledSql, Project, ProjectNode } from "../../project/api.ts";
import type { RunMode } from "../../protocol/testing.ts";
import { collectIdentifiers } from "../../semantic/compilation/sql-text.ts";
import {
  isRelationOfModel,
  type ResolvedCompilation,
  type WarehouseCompiler,
} from "../../semantic/compilation/warehouse-compiler.ts";
import { getDisplayName, getParents, isEphemeral } from "../../semantic/nodes.ts";
import { tokenize } from "../../sql/tokenizer.ts";
import { getYamlString, isList } from "../../yaml/index.ts";

const CATALOG_NAME = /^(information_schema|account_usage|sqlite_master|sys\..+|system\..+|(pg|duckdb|svv|pragma)_.+)$/;

/** Returns the node that a generic test is attached to, or all parents of any other test. */
export function getTestTargets(project: Project, test: ProjectNode): ProjectNode[] {
  const attached = test.genericTest && project.findNode(test.genericTest.attachedTo);
  return attached ? [attached] : getParents(project, test);
}

/** Returns the models and seeds that `mode` selects as drafts for a run of `tests`. */
export function getSelectedDrafts(project: Project, tests: readonly ProjectNode[], mode: RunMode): ProjectNode[] {
  const ids = new Set(mode.draftOf);
  // A test that is included because it reads a selected node does not select its other inputs.
  const independent = mode.draft ? tests.filter((test) => !test.dependsOn.some((id) => ids.has(id))) : [];
  for (const test of independent) for (const { id } of getTestTargets(project, test)) ids.add(id);
  const nodes = [...ids].flatMap((id) => project.findNode(id) ?? []);
  return nodes.filter(({ resourceType }) => resourceType === "model" || resourceType === "seed");
}

export function hasSqlHeader(project: Project, model: ProjectNode): boolean {
  return Boolean(model.config.sql_header) || /\bset_sql_header\b/.test(project.readText(model.file) ?? "");
}

/** Returns the unrendered SQL of each of the node's hooks of `kind`. */
export function getHookSql({ config }: ProjectNode, kind: "pre-hook" | "post-hook"): string[] {
  const hooks = config[kind];
  return isList(hooks) ? hooks.map((hook) => getYamlString(hook, "sql") ?? String(hook)) : [];
}

/** Returns the reason why `model` cannot be inlined as a CTE, or undefined if it can. */
export function getInliningUnsupportedReason(project: Project, model: ProjectNode): string | undefined {
  const name = getDisplayName(model);
  if (model.language === "python")
    return `${name} is a Python model, which has no draft. Build it, then test its table.`;
  if (isEphemeral(model) || !hasSqlHeader(project, model)) return undefined;
  return `${name} has a sql_header, which a draft cannot run. Build it, then test its table.`;
}

/** Returns a message if the compiled test would not read the drafts in `inlined`, or would read their table metadata. */
export function findDraftBypass(
  { dialect }: WarehouseCompiler,
  compiled: CompiledSql,
  { inlined, lookups }: ResolvedCompilation,
): string | undefined {
  const queries = lookups.flatMap((lookup) => (lookup.kind === "query" ? [lookup.sql] : []));
  const testQueries = [compiled.body.sql, ...queries];
  const identifiers = new Set(testQueries.flatMap((sql) => [...collectIdentifiers(sql, dialect)]));
  const readsCatalog = [...identifiers].some((name) => CATALOG_NAME.test(name));
  const isNamedInStringLiteral = (model: ProjectNode): boolean =>
    testQueries.some((sql) =>
      tokenize(sql, dialect).some(
        ({ kind, start, end }) =>
          kind === "string" &&
          [model.cteName, model.relation?.identifier ?? model.name].some((name) =>
            sql.slice(start, end).toLowerCase().includes(name.toLowerCase()),
          ),
      ),
    );
  const isRead = (model: ProjectNode): boolean =>
    identifiers.has(model.cteName.toLowerCase()) ||
    lookups.some((lookup) => lookup.kind === "columns" && isRelationOfModel(lookup.relation, model));
  const bypassedModel = inlined.find((model) => !isRead(model) || (readsCatalog && isNamedInStringLiteral(model)));
  return (
    bypassedModel &&
    `The test does not select from ${getDisplayName(bypassedModel)}, or queries the metadata of its table.`
  );
}

const MAX_NAMES_IN_NOTE = 10;

/** Returns notes on how the drafts' rows may differ from those of the next build. */
export function createDraftNotes(
  inlined: readonly ProjectNode[],
  drafts: readonly ProjectNode[],
  readsOwnTable: (node: ProjectNode) => boolean,
): string[] {
  const draftIds = new Set(drafts.map(({ id }) => id));
  const hasHooks = (node: ProjectNode): boolean =>
    getHookSql(node, "pre-hook").length + getHookSql(node, "post-hook").length > 0;
  const formatNote = (text: string, applies: (node: ProjectNode) => boolean): string[] => {
    const nodes = inlined.filter(applies);
    const overflowSuffix = nodes.length > MAX_NAMES_IN_NOTE ? ` and ${nodes.length - MAX_NAMES_IN_NOTE} more` : "";
    return nodes.length > 0
      ? [`${text}: ${nodes.slice(0, MAX_NAMES_IN_NOTE).map(getDisplayName).join(", ")}${overflowSuffix}.`]
      : [];
  };
  return [
    ...formatNote("Also inlined as CTEs", ({ id }) => !draftIds.has(id)),
    ...formatNote("Compiled as a full refresh", (node) => node.materialized === "incremental" && !readsOwnTable(node)),
    ...formatNote("Merged with the rows of their tables", readsOwnTable),
    ...formatNote("Hooks were not run for", hasHooks),
  ];
}
