import { type Range, RequestType, type WorkspaceEdit } from "vscode-languageserver-protocol";

export interface SourceEntry {
  readonly sourceName: string;
  /** Absent on the source itself. */
  readonly tableName?: string;
}

export interface SourceLens extends SourceEntry {
  /** The range of the entry's name. */
  readonly range: Range;
}

/** Returns each source of the project that contains `uri`, followed by its enabled tables. */
export const projectSourcesRequest = new RequestType<{ readonly uri: string }, readonly SourceEntry[], unknown>(
  "plumbline/projectSources",
);

/** Returns the sources and tables of a YAML file. Empty for any other file, inside or outside a project. */
export const sourceLensesRequest = new RequestType<{ readonly uri: string }, readonly SourceLens[], unknown>(
  "plumbline/sourceLenses",
);

export interface GenerateModelsParams {
  /** Any file of the project. */
  readonly uri: string;
  readonly sourceName: string;
  /** Default: every table of the source. */
  readonly tableNames?: readonly string[];
}

export interface GeneratedModels {
  /** Creates the SQL files and writes their YAML entries. It overwrites nothing. */
  readonly edit: WorkspaceEdit;
  /** `notice` is set when the columns did not come from the warehouse. */
  readonly created: readonly { readonly name: string; readonly uri: string; readonly notice?: string }[];
  /** `uri` is the conflicting model or file. */
  readonly skipped: readonly { readonly tableName: string; readonly reason: string; readonly uri?: string }[];
}

/** File names, directory and SQL template come from the settings. Writes nothing: the client applies the edit. */
export const generateModelsRequest = new RequestType<GenerateModelsParams, GeneratedModels, unknown>(
  "plumbline/generateModels",
);

export interface SchemaParams {
  /** Any file of the project. */
  readonly uri: string;
  /** Default: the target's database. */
  readonly database?: string;
  readonly schema: string;
}

export interface SchemaTables {
  /** `declared` is true if a source of the project already declares the table. */
  readonly tables: readonly { readonly name: string; readonly columnCount: number; readonly declared: boolean }[];
  /** The name of the existing source for this schema, or else a proposed name for a new one. */
  readonly sourceName: string;
  /** That source's file, else the URI of a new file. */
  readonly fileUri: string;
}

export const schemaTablesRequest = new RequestType<SchemaParams, SchemaTables, unknown>("plumbline/schemaTables");

export interface GenerateSourcesParams extends SchemaParams {
  readonly sourceName: string;
  readonly tableNames: readonly string[];
  /** Created if it does not exist. */
  readonly fileUri: string;
}

/** Merges tables, with their columns, types and comments, into a sources file, preserving its existing content. */
export const generateSourcesRequest = new RequestType<GenerateSourcesParams, { readonly edit: WorkspaceEdit }, unknown>(
  "plumbline/generateSources",
);
