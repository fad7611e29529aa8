import { posix } from "node:path";
import type { FileChange } from "../../base/edits.ts";
import { getRelativePath, isInside, isYamlFile } from "../../base/paths.ts";
import { catchUserError, UserError } from "../../base/user-error.ts";
import { escapeJinja } from "../../jinja/index.ts";
import type { DataMap, Project, ProjectNode } from "../../project/api.ts";
import { isExpressionEntry } from "../../semantic/columns/declared.ts";
import { getProjectDialect } from "../../semantic/nodes.ts";
import { getStoredColumnName, matchColumns } from "../../semantic/properties/column-names.ts";
import type { EntryEditor } from "../../semantic/properties/entry-editor.ts";
import { MetadataReader, type ReportedColumns } from "../../semantic/properties/metadata.ts";
import { getEntryName } from "../../semantic/properties/node-entry.ts";
import { findOsmosisRule } from "../../semantic/properties/osmosis.ts";
import { PropertyFiles } from "../../semantic/properties/property-files.ts";
import { toEntryChanges } from "../../semantic/properties/proposal.ts";
import type { Session } from "../../semantic/session.ts";
import type { Settings } from "../../semantic/settings.ts";
import { getYamlList, getYamlString, getYamlValue, isMap, loadYaml } from "../../yaml/index.ts";
import { createModelColumns, type ModelColumn, type SourceColumn } from "./model-columns.ts";
import { computeModelPath } from "./model-path.ts";
import { createBodyWriter } from "./model-sql.ts";

export interface GenerateResult {
  readonly changes: readonly FileChange[];
  readonly created: readonly { readonly name: string; readonly file: string; readonly notice?: string }[];
  /** `file` is the conflicting file. */
  readonly skipped: readonly { readonly tableName: string; readonly reason: string; readonly file?: string }[];
}

export interface GenerateOptions {
  readonly signal: AbortSignal;
  /** Defaults to the project's settings. */
  readonly settings?: Settings;
  readonly onProgress?: (completedCount: number, total: number) => void;
}

interface ModelPlan {
  readonly source: ProjectNode;
  readonly name: string;
  readonly file: string;
}

/** Without `tableNames`, every enabled table of the source. */
export function getSourceTables(project: Project, sourceName: string, tableNames?: readonly string[]): ProjectNode[] {
  const tables = project.listSources().filter((source) => source.sourceName === sourceName && source.enabled);
  if (tables.length === 0) {
    throw new UserError(`No source ${sourceName} has an enabled table. \`plumbline ls -s source:*\` lists them.`);
  }
  return (
    tableNames?.map((name) => {
      const table = project.resolveSource(sourceName, name);
      if (!table?.enabled)
        throw new UserError(`The source ${sourceName} has no enabled table ${name}. Declare it first.`);
      return table;
    }) ?? tables
  );
}

/** Generates a model and its YAML entry for each of `sources`. Never overwrites a file. */
export async function generateModels(
  session: Session,
  project: Project,
  sources: readonly ProjectNode[],
  { signal, settings = session.getSettings(project), onProgress }: GenerateOptions,
): Promise<GenerateResult> {
  const writeBody = createBodyWriter(project, settings);
  const { plans, skipped } = planModels(project, settings, sources);
  const metadata = new MetadataReader(
    session,
    project,
    plans.map(({ source }) => source),
    signal,
  );
  let completedCount = 0;
  const fetchedPlans = await Promise.all(
    plans.map(async (plan) => {
      const reported = await catchUserError(metadata.getColumns(plan.source));
      onProgress?.(++completedCount, plans.length);
      return { ...plan, reported };
    }),
  );

  const options = {
    snakeCase: settings.get("plumbline.generate.snakeCase"),
    casts: settings.get("plumbline.generate.casts"),
  };
  const files = new PropertyFiles(project);
  const orphanedEntries = findOrphanedEntries(project, plans);
  const models = fetchedPlans.map(({ source, name, file, reported }) => {
    const table = reported instanceof UserError ? undefined : reported;
    const columns = createModelColumns(
      getSourceColumns(project, source, table, options.casts),
      getProjectDialect(project),
      options,
    );
    const descriptor = { name, file, resourceType: "model", config: getDirectoryConfig(project, file) } as const;
    describeModel(
      files.createNewEntryEditor(descriptor, orphanedEntries.get(name)),
      source.rawDescription || escapeJinja(table?.comment ?? ""),
      columns,
    );
    const fallbackDescription = columns.length > 0 ? "has the columns that the source's YAML lists" : "selects *";
    const notice = reported instanceof UserError ? `${name} ${fallbackDescription}. ${reported.message}` : undefined;
    return { name, file, notice, text: writeBody(source, name, columns) };
  });
  return {
    changes: [...models.map(({ file, text }) => ({ kind: "create", file, text }) as const), ...files.finishUnshared()],
    created: models.map(({ name, file, notice }) => ({ name, file, notice })),
    skipped,
  };
}

function planModels(
  project: Project,
  settings: Settings,
  sources: readonly ProjectNode[],
): { plans: ModelPlan[]; skipped: GenerateResult["skipped"] } {
  // Names that differ only in case would collide as tables, and as files on case-insensitive file systems.
  const existing = new Map(project.listRefNames().map((refName) => [refName.name.toLowerCase(), refName]));
  const plans = new Map<string, ModelPlan>();
  const skipped: GenerateResult["skipped"][number][] = [];
  for (const source of sources) {
    const file = computeModelPath(project, settings, source);
    const name = posix.basename(file, ".sql");
    const duplicate = existing.get(name.toLowerCase());
    const conflictingFile =
      project.readText(file) === undefined ? duplicate && project.resolveRef(duplicate.name, duplicate)?.file : file;
    const conflictingSource = plans.get(name.toLowerCase())?.source;
    if (conflictingFile) {
      skipped.push({
        tableName: source.name,
        file: conflictingFile,
        reason: `${name} already exists in ${getRelativePath(project.root, conflictingFile)}.`,
      });
    } else if (conflictingSource)
      skipped.push({
        tableName: source.name,
        reason: `${name} is also the model name for the table ${conflictingSource.name}.`,
      });
    else plans.set(name.toLowerCase(), { source, name, file });
  }
  return { plans: [...plans.values()], skipped };
}

/**
 * Returns the columns of `table` with the descriptions of `source`, or the YAML columns of `source` if `table` is
 * undefined.
 */
function getSourceColumns(
  project: Project,
  source: ProjectNode,
  table: ReportedColumns | undefined,
  casts: boolean,
): SourceColumn[] {
  const dialect = getProjectDialect(project);
  if (!table) {
    return source.columns
      .filter((column) => !isExpressionEntry(column))
      .map((column) => ({
        stored: getStoredColumnName(column, dialect),
        type: column.dataType ?? "",
        description: column.rawDescription,
      }));
  }
  const matches = matchColumns(
    table.columns.map(({ name }) => name),
    source.columns,
    dialect,
  );
  return table.columns.map(({ name, type, comment = "" }) => ({
    stored: name,
    type: (casts && matches.get(name)?.dataType) || type,
    description: matches.get(name)?.rawDescription || escapeJinja(comment),
  }));
}

/** Preserves the descriptions of an existing entry. */
function describeModel(editor: EntryEditor, description: string, columns: readonly ModelColumn[]): void {
  const { entry } = editor;
  const added = columns.map(({ name, quote, type }) => ({ name, quote, dataType: type }));
  const described = [
    ...(getYamlString(entry.main, "description") ? [] : [{ text: description }]),
    ...columns
      .filter(({ name }) => !entry.findColumn(name)?.description)
      .map(({ name, description: text }) => ({ column: name, text })),
  ];
  for (const change of toEntryChanges({ added, described, retyped: [], gone: [] })) editor.apply(change);
}

/** Maps model names to the files that still have an entry for a deleted model. dbt would reject a duplicate entry. */
function findOrphanedEntries(project: Project, plans: readonly ModelPlan[]): Map<string, string> {
  const filesByModelName = new Map<string, string>();
  for (const file of plans.length > 0 ? project.listFiles().filter(isYamlFile) : []) {
    const text = project.readText(file) ?? "";
    if (file === `${project.root}/dbt_project.yml` || !plans.some(({ name }) => text.includes(name))) continue;
    for (const entry of getYamlList(loadYaml(text).value, "models").filter(isMap))
      filesByModelName.set(getEntryName(entry), file);
  }
  return filesByModelName;
}

/**
 * Returns the dbt_project.yml config for the directory of the new model `file`: only the keys that locate its entry.
 */
function getDirectoryConfig(project: Project, file: string): DataMap {
  const base = project.paths.model.find((directory) => isInside(directory, file)) ?? project.root;
  const path = ["models", project.name, ...getRelativePath(base, file).split("/").slice(0, -1)];
  const levels = path
    .map((_, depth) => getYamlValue(project.definition, path.slice(0, depth + 1)))
    .filter(isMap)
    .reverse();
  const materialized = levels
    .map((level) => getYamlString(level, "+materialized") ?? getYamlString(level, "materialized"))
    .find(Boolean);
  return { "dbt-osmosis": levels.map(findOsmosisRule).find(Boolean), materialized: materialized ?? "view" };
}
