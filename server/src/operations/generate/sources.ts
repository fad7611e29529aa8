import type { FileChange } from "../../base/edits.ts";
import { UserError } from "../../base/user-error.ts";
import { escapeJinja } from "../../jinja/index.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import type { SchemaTables } from "../../protocol/generate.ts";
import { getProjectDialect } from "../../semantic/nodes.ts";
import { matchColumns, toYamlName } from "../../semantic/properties/column-names.ts";
import { EntryEditor } from "../../semantic/properties/entry-editor.ts";
import { NodeEntry } from "../../semantic/properties/node-entry.ts";
import { checkPropertiesFile } from "../../semantic/properties/property-file-locator.ts";
import { PropertyFiles } from "../../semantic/properties/property-files.ts";
import { toEntryChanges } from "../../semantic/properties/proposal.ts";
import type { Session } from "../../semantic/session.ts";
import { needsQuotes, quoteIfNeeded, unquoteName } from "../../sql/dialect.ts";
import type { WarehouseTable } from "../../warehouse/warehouse.ts";
import type { MutableYamlMap } from "../../yaml/edit/index.ts";
import { getYamlString } from "../../yaml/index.ts";
import { sanitizeName } from "./model-path.ts";

export interface SchemaSelection {
  /** Defaults to the target's database. */
  readonly database?: string;
  readonly schema: string;
}

export interface SourcesSelection extends SchemaSelection {
  readonly sourceName: string;
  readonly tableNames: readonly string[];
  readonly file: string;
}

function normalizeName(name: string | undefined): string {
  return unquoteName(name ?? "").toLowerCase();
}

/** A schema of the metadata target, with the source tables that are declared in it. */
class WarehouseSchema {
  readonly tables: readonly WarehouseTable[];
  readonly declared: readonly ProjectNode[];
  /** Undefined for the target's database, which a source need not specify. */
  readonly otherDatabase: string | undefined;

  private constructor(
    tables: readonly WarehouseTable[],
    declared: readonly ProjectNode[],
    otherDatabase: string | undefined,
  ) {
    this.tables = tables;
    this.declared = declared;
    this.otherDatabase = otherDatabase;
  }

  static async read(
    session: Session,
    project: Project,
    selection: SchemaSelection,
    signal: AbortSignal,
  ): Promise<WarehouseSchema> {
    const targetProject = session.getMetadataProject(project);
    const { target } = targetProject.setup;
    const database = selection.database?.trim() || getYamlString(target, "database");
    const schema = selection.schema.trim();
    const declared = targetProject
      .listSources()
      .filter(
        ({ relation }) =>
          normalizeName(relation?.schema) === normalizeName(schema) &&
          normalizeName(relation?.database) === normalizeName(database),
      );
    const isQuoted = project.adapter.dialect.caseFolding !== "upper";
    const quoting = declared[0]?.relation?.quoting ?? { database: isQuoted, schema: isQuoted, identifier: isQuoted };
    const tables = await (await session.getWarehouse(targetProject)).listTables(
      { database, schema, quoting },
      { signal },
    );
    if (tables.length === 0) {
      const name = [database, schema].filter(Boolean).join(".");
      throw new UserError(
        `${name} has no tables in the target ${target.name}. Check the schema name and your permissions.`,
      );
    }
    return new WarehouseSchema(
      tables,
      declared,
      normalizeName(database) === normalizeName(getYamlString(target, "database")) ? undefined : database,
    );
  }

  /** Returns the declared source tables, keyed by lower-case warehouse table name. */
  getDeclarations(sourceName?: string): Map<string, ProjectNode> {
    const nodes = this.declared.filter((node) => sourceName === undefined || node.sourceName === sourceName);
    return new Map(nodes.map((node) => [normalizeName(node.relation?.identifier), node]));
  }
}

export async function listSchemaTables(
  session: Session,
  project: Project,
  selection: SchemaSelection,
  signal: AbortSignal,
): Promise<Omit<SchemaTables, "fileUri"> & { readonly file: string }> {
  const schema = await WarehouseSchema.read(session, project, selection, signal);
  const declarations = schema.getDeclarations();
  const rootSource = schema.declared.find((node) => node.packageName === project.name);
  const usedNames = new Set(project.listSources().map((node) => node.sourceName));
  const baseName = sanitizeName(normalizeName(selection.schema.trim()));
  const sourceName =
    rootSource?.sourceName ??
    (usedNames.has(baseName) ? sanitizeName(`${normalizeName(schema.otherDatabase ?? "raw")}_${baseName}`) : baseName);
  return {
    tables: schema.tables.map(({ name, columns }) => ({
      name,
      columnCount: columns.length,
      declared: declarations.has(normalizeName(name)),
    })),
    sourceName,
    file: rootSource?.file ?? `${project.paths.model[0] ?? project.root}/_${sourceName}__sources.yml`,
  };
}

/** Adds tables to a source. For a table that is already declared, adds only missing columns, types and descriptions. */
export async function generateSources(
  session: Session,
  project: Project,
  selection: SourcesSelection,
  signal: AbortSignal,
): Promise<readonly FileChange[]> {
  const { sourceName, file } = selection;
  checkPropertiesFile(project, file);
  if (!/^[\p{L}\p{M}\p{N}_-]+$/u.test(sourceName))
    throw new UserError(`Invalid source name "${sourceName}". Use letters, digits and underscores.`);
  const schema = await WarehouseSchema.read(session, project, selection, signal);
  const declarations = schema.getDeclarations(sourceName);
  const existingTables = project
    .listSources()
    .filter((node) => node.sourceName === sourceName && node.packageName === project.name);
  if (declarations.size === 0 && existingTables[0]) {
    throw new UserError(
      `The source ${sourceName} already refers to the schema ${existingTables[0].relation?.schema}. Choose another name.`,
    );
  }

  const dialect = getProjectDialect(project);
  const files = new PropertyFiles(project);
  const tables = new Map(schema.tables.map((table) => [table.name, table]));
  const usedTableNames = new Set(existingTables.map(({ name }) => name));
  const createTableEditor = ({ name: stored }: WarehouseTable): EntryEditor => {
    const { draft, conventions } = files.open(file);
    const source = files.getOrCreateEntry(draft.root, "sources", sourceName);
    if (Object.keys(source).length === 1) setSourceLocation(source, schema.otherDatabase, selection.schema.trim());
    const mustQuote = needsQuotes(stored, dialect);
    const name = mustQuote ? stored : quoteIfNeeded(stored, dialect);
    if (usedTableNames.has(name))
      throw new UserError(`${sourceName}.${name} already refers to another table. Choose another source name.`);
    const table = files.getOrCreateEntry(source, "tables", name);
    if (mustQuote && !table.quoting) table.quoting = { identifier: true };
    return new EntryEditor(project, new NodeEntry(table), conventions);
  };
  for (const name of selection.tableNames) {
    const table = tables.get(name);
    if (!table) throw new UserError(`${selection.schema} has no table ${name}. List its tables again.`);
    const node = project.findNode(declarations.get(normalizeName(name))?.id ?? "");
    mergeTable(project, node ? files.createEditor(node) : createTableEditor(table), table, node);
  }
  return files.finishUnshared();
}

function setSourceLocation(source: MutableYamlMap, database: string | undefined, schema: string): void {
  if (database) source.database = database;
  if (schema !== source.name) source.schema = schema;
}

function mergeTable(project: Project, editor: EntryEditor, table: WarehouseTable, node: ProjectNode | undefined): void {
  const dialect = getProjectDialect(project);
  const matches = matchColumns(
    table.columns.map(({ name }) => name),
    node?.columns ?? [],
    dialect,
  );
  const columns = table.columns.map(({ name, type, comment }) => {
    const declared = matches.get(name);
    return {
      ...(declared ? { name: declared.name } : toYamlName(name, dialect)),
      dataType: declared?.dataType ? undefined : type,
      text: declared?.rawDescription ? undefined : comment,
    };
  });
  const texts = [{ name: undefined, text: node?.rawDescription ? undefined : table.comment }, ...columns];
  const described = texts.flatMap(({ name, text }) => (text?.trim() ? { column: name, text: escapeJinja(text) } : []));
  for (const change of toEntryChanges({ added: columns, described, retyped: [], gone: [] })) editor.apply(change);
}
