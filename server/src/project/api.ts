import type { AdapterDefinition } from "../adapters/definition.ts";
import type { Location, Span } from "../base/span.ts";

/** A YAML or config value, as serialized in dbt's manifest. */
export type Data = null | boolean | number | string | readonly Data[] | DataMap;
export interface DataMap {
  readonly [key: string]: Data | undefined;
}

export interface FileSystem {
  /** Returns undefined if `file` does not exist. Throws a UserError if it cannot be read. */
  readText(file: string): string | undefined;
  /** Returns an empty list if the directory does not exist. Follows symbolic links, except cyclic ones. */
  listDirectory(directory: string): readonly DirectoryEntry[];
}

export interface DirectoryEntry {
  readonly name: string;
  readonly isDirectory: boolean;
  readonly isLink?: boolean;
}

/** Evaluation inputs from outside the project's files. Obtaining them starts no process. */
export interface ProjectSetup {
  /** Jinja's `target`, without secrets: `name`, `type`, `database`, `schema` and adapter-specific keys. */
  readonly target: DataMap & { readonly name: string; readonly type: string };
  /** The error from reading the profile. If set, `target` is a fallback. */
  readonly targetError?: string;
  /** The unset environment variable that caused `targetError`, if any. */
  readonly targetUnsetVariable?: string;
  /** The environment variables for `env_var`. */
  readonly env: Readonly<Record<string, string | undefined>>;
  /** From `--vars`. */
  readonly vars: DataMap;
  /** dbt's macro project directories: the adapter's, its parents', then the global one. Empty if dbt is not installed. */
  readonly libraryDirectories: readonly string[];
  readonly dbtVersion?: string;
  /** The dbt command exposed to templates, also during parsing. Defaults to `dbt compile`. */
  readonly invocation?: DbtInvocation;
}

/** A dbt command line, as exposed by `flags` and `invocation_args_dict`. */
export interface DbtInvocation {
  readonly which: "compile" | "test" | "build";
  readonly select?: readonly string[];
  readonly exclude?: readonly string[];
  readonly selector?: string;
  readonly indirectSelection?: string;
  readonly fullRefresh?: boolean;
  readonly storeFailures?: boolean;
  readonly warnError?: boolean;
  /** Whether `warn_error` or its options make `exceptions.warn` an error. */
  readonly raisesOnWarning?: boolean;
}

export type ResourceType =
  | "model"
  | "seed"
  | "snapshot"
  | "source"
  | "test"
  | "unit_test"
  | "analysis"
  | "exposure"
  | "function"
  | "operation"
  | "metric"
  | "semantic_model"
  | "saved_query";

export interface RelationName {
  readonly database: string | undefined;
  readonly schema: string;
  readonly identifier: string;
}

export interface NodeRelation extends RelationName {
  /** The relation rendered as SQL, with the adapter's and the project's quoting. */
  readonly sql: string;
  readonly quoting: { readonly database: boolean; readonly schema: boolean; readonly identifier: boolean };
}

/** The key and index path of a value in a YAML file. The `yaml` layer converts it to a span. */
export interface YamlLocation {
  readonly file: string;
  readonly path: readonly (string | number)[];
}

export interface ColumnProperties {
  readonly name: string;
  /** Rendered, with `doc()` resolved. */
  readonly description: string;
  /** The unrendered source text. */
  readonly rawDescription: string;
  readonly dataType: string | undefined;
  readonly quote: boolean;
  readonly yamlLocation: YamlLocation;
}

/** Non-identity fields are computed lazily and are valid until the next edit. */
export interface ProjectNode {
  /** dbt's `unique_id`. */
  readonly id: string;
  readonly resourceType: ResourceType;
  readonly packageName: string;
  readonly name: string;
  readonly fqn: readonly string[];
  /** The SQL, Python or CSV file, or the YAML file for a node defined only in YAML. */
  readonly file: string;
  /** The node's YAML entry, or a generic test's list item. For a version, the entry of the whole model. */
  readonly yamlLocation: YamlLocation | undefined;
  readonly language: "sql" | "python" | undefined;
  readonly sourceName?: string;
  readonly version?: {
    readonly value: string | number;
    readonly isLatest: boolean;
    readonly yamlLocation: YamlLocation;
  };
  readonly genericTest?: GenericTestInfo;

  /** The config merged with dbt's precedence, including defaults. */
  readonly config: DataMap;
  /** `config.materialized`, without computing the full config. */
  readonly materialized: Data | undefined;
  readonly enabled: boolean;
  readonly tags: readonly string[];
  /** As in the manifest, also set for ephemeral models and tests, which have no warehouse relation. */
  readonly relation: NodeRelation | undefined;
  /** The name parts of `relation`, without rendering them as SQL. */
  readonly relationName: RelationName | undefined;
  /** The CTE name used when the model is inlined, as an ephemeral model or in draft mode. */
  readonly cteName: string;
  /** Ids, as in `depends_on.nodes`. */
  readonly dependsOn: readonly string[];
  /** Every evaluated `ref`, `source` and `function` call, including those with computed arguments. */
  readonly references: readonly NodeReference[];
  readonly description: string;
  readonly rawDescription: string;
  /** The columns declared in YAML, which may be a subset of the table's columns. */
  readonly columns: readonly ColumnProperties[];
  /** Diagnostics from reading and evaluating the node. */
  readonly diagnostics: readonly ProjectDiagnostic[];
  /** Why the config and edges may differ from dbt's, such as an unset environment variable. */
  readonly uncertainty?: Uncertainty | undefined;
  /** `uncertainty.message`. */
  readonly uncertaintyReason?: string | undefined;
}

type UncertaintyCode =
  | "unset-variable"
  /** A YAML value still contains Jinja, because it could not be rendered. */
  | "unrendered-value"
  /** A `generate_*_name` macro or a `config()` call failed. */
  | "evaluation-failed"
  | "requires-warehouse"
  /** Only a dbt run has the value. */
  | "requires-dbt"
  /** dbt, the adapter, a package or another project is not available. */
  | "missing-dependency"
  /** The profile could not be read, so the target is a fallback. */
  | "fallback-target"
  /** The node has no SQL, its file is unreadable, or it was removed. */
  | "no-sql";

/** Why a result is unknown or may differ from dbt's. `message` is only for display. */
export interface Uncertainty {
  readonly code: UncertaintyCode;
  readonly message: string;
  /** The environment variable that must be set. Any `code` may have one as its underlying cause. */
  readonly unsetVariable?: string | undefined;
  /** The `generate_*_name` macro that failed, and the message of its error. */
  readonly namingMacro?: { readonly name: string; readonly errorMessage: string } | undefined;
  /** If an inlined ancestor is the cause: the message of that ancestor. */
  readonly rootCause?: string | undefined;
}

export interface GenericTestInfo {
  readonly testName: string;
  readonly namespace: string | undefined;
  readonly columnName: string | undefined;
  /** Id of the model, seed, snapshot or source that the test is declared on. */
  readonly attachedTo: string;
  /** The unrendered arguments, without config keys. */
  readonly arguments: DataMap;
}

export interface NodeReference {
  readonly kind: "ref" | "source" | "function";
  readonly args: readonly string[];
  readonly version?: string | number;
  /** Undefined if the reference resolves to no enabled node. */
  readonly targetId: string | undefined;
  /** Why a missing target is not an error: it may be in an unavailable package or project. */
  readonly uncertaintyReason?: string | undefined;
  /** The outermost call, in the node's file. */
  readonly origin: Location | undefined;
  /** The reference call itself, which may be inside a macro. */
  readonly call: Location | undefined;
}

/** A name that resolves to nothing, or to nothing usable. */
interface UnresolvedName {
  readonly kind: "ref" | "source" | "function" | "metric" | "measure" | "macro" | "var" | "doc" | "entry";
  /** Without its package or source. The macro of the generic test `x` is `test_x`. */
  readonly name: string;
}

/** The facts in a diagnostic's message, for code that acts on them. */
export interface DiagnosticDetails {
  readonly unresolved?: UnresolvedName | undefined;
  /** For `unset-variable`. */
  readonly unsetVariable?: string | undefined;
  /** For `hidden-ref`: the `-- depends_on:` line that adds the edge. */
  readonly dependsOnHint?: string | undefined;
  /** For `duplicate-name`: equal for all definitions that conflict with each other. */
  readonly duplicateKey?: string | undefined;
  /** The `generate_*_name` macro in which the error occurred. */
  readonly namingMacro?: string | undefined;
  /** For `broken-parent`: the message of the inlined ancestor that does not compile. */
  readonly rootCause?: string | undefined;
}

export interface ProjectDiagnostic extends DiagnosticDetails {
  readonly code: string;
  readonly severity: "error" | "warning";
  readonly message: string;
  readonly location: Location;
  /** The macro call stack, outermost first. */
  readonly callChain?: readonly { readonly name: string; readonly location: Location }[];
}

export interface MacroInfo {
  readonly name: string;
  readonly packageName: string;
  /** Spans the name. A `{% test x %}` block is the macro `test_x`. */
  readonly location: Location;
  /** `default` is source text. */
  readonly parameters: readonly { readonly name: string; readonly default: string | undefined }[];
  readonly takesKwargs: boolean;
  readonly description: string;
}

export interface DocBlock {
  readonly name: string;
  readonly packageName: string;
  readonly location: Location;
  readonly text: string;
}

/** A warehouse request made by a template. */
export type Lookup =
  | { readonly kind: "query"; readonly sql: string }
  | { readonly kind: "columns"; readonly relation: NodeRelation }
  | { readonly kind: "relation"; readonly relation: NodeRelation };

export interface LookupResult {
  /** False if the requested relation does not exist. */
  readonly exists: boolean;
  readonly isView?: boolean;
  readonly columns: readonly {
    readonly name: string;
    readonly type: string;
    readonly adapterColumn?: { readonly dtype: string; readonly tableType?: string };
  }[];
  /** A text cell is converted by the type of its column. */
  readonly rows: readonly (readonly Data[])[];
}

export interface CompileOptions {
  /** Whether to assume that an incremental model is rebuilt, so that `is_incremental()` is false. */
  readonly fullRefresh?: boolean;
  /** dbt's `--store-failures`, under which a test may select complete rows instead of one column. */
  readonly storeFailures?: boolean;
  /** Overrides `ProjectSetup.invocation` for this compilation. Requires `resolveLookup`. */
  readonly invocation?: DbtInvocation;
  /** A unit test's overrides, and the CTE that replaces `this`. Requires `resolveLookup`. */
  readonly overrides?: {
    readonly macros: DataMap;
    readonly vars: DataMap;
    readonly env: DataMap;
    readonly thisName?: string;
  };
  /** Ids of nodes to inline as CTEs, as if they were ephemeral. Non-model nodes require `bodyOnly`. */
  readonly inline?: ReadonlySet<string>;
  /** Source text to compile in the node's context instead of the node's file. */
  readonly text?: string;
  /** Omits the CTEs of inlined parents, so that `sql` equals `body.sql` and errors in parents are ignored. */
  readonly bodyOnly?: boolean;
  /** Returns the prefetched result of `lookup`. Returning undefined makes the compile status `unknown`. */
  readonly resolveLookup?: (lookup: Lookup) => LookupResult | undefined;
  readonly checkCancellation?: CancellationCheck | undefined;
}

/** Called about every millisecond of template evaluation. Throwing cancels the call, and no partial result is cached. */
export type CancellationCheck = () => void;

export interface CompiledSourceMap {
  /** Maps a compiled SQL `offset` to its source location. `exact` is false for the output of a `{{ }}`. */
  toSource(offset: number): (Location & { readonly exact: boolean }) | undefined;
  /** Maps an `offset` in literal text of the node's file to its first occurrence in the compiled SQL. */
  toCompiled(offset: number): number | undefined;
}

export interface CompiledSql {
  readonly status: "compiled";
  /** dbt's `compiled_code`. */
  readonly sql: string;
  /** The node's SQL before the CTEs of inlined parents are prepended. */
  readonly body: { readonly sql: string; readonly sourceMap: CompiledSourceMap };
  readonly sourceMap: CompiledSourceMap;
  /** The SQL text of each `ref` and `source`: a relation name, or the CTE name of an inlined model. */
  readonly relations: readonly { readonly sql: string; readonly nodeId: string }[];
}

export type CompileResult =
  | CompiledSql
  | {
      readonly status: "unknown";
      /** `uncertainty.message`. */
      readonly reason: string;
      readonly uncertainty: Uncertainty;
      readonly requiredLookup?: Lookup;
      readonly span?: Span;
    }
  | { readonly status: "error"; readonly diagnostic: ProjectDiagnostic };

export interface OwningPackage {
  readonly packageName: string;
  readonly projectFile: string;
}

/** A value that is recomputed on `get` only if project state that it read synchronously has changed. */
export interface ProjectMemo<T> {
  get(): T;
}

/** One dbt project with its packages. All members are synchronous, lazily computed and memoized. */
export interface Project {
  readonly root: string;
  readonly name: string;
  readonly setup: ProjectSetup;
  /** The target's adapter, with its SQL dialect and capability flags. */
  readonly adapter: AdapterDefinition;
  /** dbt_project.yml, rendered. */
  readonly definition: DataMap;
  /** Absolute directories, by resource type. */
  readonly paths: Readonly<Record<"model" | "seed" | "snapshot" | "test" | "macro" | "analysis", readonly string[]>>;
  /** Increases on every change in this project's workspace. Reading it adds no dependency to a memo. */
  readonly revision: number;
  /** Creates a memo. If `isEqual` holds for the old and new values, the old one is kept and readers stay valid. */
  createMemo<T>(compute: (previous: T | undefined) => T, isEqual?: (a: T, b: T) => boolean): ProjectMemo<T>;
  /** Returns `compute(project)`, memoized by its dependencies. `compute` is the key, so define it at module level. */
  getMemoized<T>(compute: (project: Project) => T): T;
  /** Like `getMemoized`, but recreated after every change: for a cache that callers fill after `create` returns. */
  getRevisionCache<T>(create: (project: Project) => T): T;
  /** Skips dependency tracking in this project's workspace until the next change. For one-shot processes. */
  suspendDependencyTracking(): void;

  /** Returns the unsaved text, else the disk content. Undefined if `file` is unreadable, which `getDiagnostics` reports. */
  readText(file: string): string | undefined;
  /** Lists the root project's files that dbt reads. */
  listFiles(): readonly string[];

  /** Lists enabled nodes, including those of packages. Evaluates the entire project. */
  listNodes(): readonly ProjectNode[];
  /** Finds an enabled or disabled node by `id`. */
  findNode(id: string): ProjectNode | undefined;
  /** Nodes that the file defines or describes, disabled ones included. */
  getNodesInFile(file: string): readonly ProjectNode[];
  /** Lists valid `ref` targets. Evaluates nothing and parses little YAML, so it is fast enough for a first completion. */
  listRefNames(): readonly {
    readonly name: string;
    readonly packageName: string;
    readonly resourceType: ResourceType;
  }[];
  /** Every source table. Evaluates no SQL. */
  listSources(): readonly ProjectNode[];
  /** Falls back to a disabled node, so that callers can report why a ref fails. */
  resolveRef(
    name: string,
    options?: { packageName?: string; version?: string | number; from?: string },
  ): ProjectNode | undefined;
  resolveSource(sourceName: string, tableName: string): ProjectNode | undefined;
  /** Returns the enabled nodes that depend on `node`, including tests. Evaluates the entire project. */
  getChildren(node: ProjectNode): readonly ProjectNode[];
  /** Returns the enabled generic tests and unit tests of `node`, and the singular tests that reference it. */
  getTests(node: ProjectNode): readonly ProjectNode[];

  listMacros(): readonly MacroInfo[];
  /** `name` may be `package.name`; `from` is the calling package. */
  resolveMacro(name: string, from?: string): MacroInfo | undefined;
  /** Whether the project or a package overrides dbt's `test` materialization or its test wrapper query. */
  overridesTestSql(): boolean;
  /** Returns why the unresolved macro `name` may still exist: dbt or a package is not installed. */
  getMissingMacroReason(name: string): string | undefined;
  /** Returns why an unresolved node may still exist in the environment where dbt runs. */
  getMissingNodeReason(kind: "ref" | "source", sourceName?: string): string | undefined;
  listDocBlocks(): readonly DocBlock[];
  /** Returns the vars in scope in `packageName`. */
  getVars(packageName?: string): DataMap;

  /** Without `options`, returns the same memoized object until a dependency changes. */
  compile(node: ProjectNode, options?: CompileOptions): CompileResult;
  /** Returns the diagnostics of `file` (syntax errors, duplicates, invalid entries) and of its nodes. */
  getDiagnostics(file: string): readonly ProjectDiagnostic[];

  /** Returns errors in project and properties files, including packages', that may cause missing nodes or configs. */
  getLoadDiagnostics(): readonly ProjectDiagnostic[];

  /** Indexes for about `milliseconds`. Returns true once the entire graph is evaluated. */
  indexWithinBudget(milliseconds: number, checkCancellation?: CancellationCheck): boolean;
  /** Returns the innermost package that contains `file`, or else the root project. */
  getOwningPackage(file: string): OwningPackage;
  /** Precomputes, in small steps, most of what the first request for `file` needs. */
  iterateWarmUpSteps(file: string): Iterable<unknown>;
}

export interface WorkspaceOptions {
  readonly fileSystem: FileSystem;
  /** Called once for each project on first use, and again after `reload`. */
  readonly getSetup: (root: string) => ProjectSetup;
}

/** The projects under a set of directories, synchronized with unsaved text and the disk. */
export interface Workspace {
  /** Discovers projects at any depth. A non-empty `allowList` restricts discovery to its directories. */
  setDirectories(directories: readonly string[], allowList?: readonly string[]): void;
  /** Lists the projects without loading them. */
  listProjects(): readonly Project[];
  /** A package's file belongs to the project that installed it. */
  findProject(file: string): Project | undefined;
  readText(file: string): string | undefined;
  /** Sets the unsaved text of `file`. `text` is undefined when the editor closes the file. */
  setText(file: string, text: string | undefined): void;
  /** Invalidates files or directories that were created, changed or deleted on disk. */
  invalidatePaths(files: readonly string[]): void;
  /** Invalidates everything derived from the setup of the project at `root`. */
  reload(root: string): void;
}
