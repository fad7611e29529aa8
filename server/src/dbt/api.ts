import type { DataMap, FileSystem, ProjectSetup } from "../project/api.ts";

export interface DbtOptions {
  readonly fileSystem: FileSystem;
  /** If false, no process is started, and neither environment variables nor files outside the project are read. */
  readonly trusted: boolean;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** The workspace folder that contains the project. */
  readonly workspaceFolder: string;
  readonly profilesDir?: string;
  readonly target?: string;
  readonly vars?: DataMap;
  /** A command such as `["uv", "run", "dbt"]`. */
  readonly command?: readonly string[];
  /** The `dbt.dbtPythonPathOverride` setting. */
  readonly python?: string;
  /** The interpreter selected in the Python extension. */
  readonly editorPython?: string;
}

/** Arguments for `spawn`, without a shell. */
export interface CommandLine {
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
}

/** One line of dbt's JSON log. */
export interface DbtEvent {
  readonly info: { readonly name: string; readonly code: string; readonly level: string; readonly msg: string };
  readonly data: DataMap;
}

export interface DbtRunOptions {
  readonly signal?: AbortSignal;
  readonly target?: string;
  /** Set for a user-initiated command: dbt writes logs and artifacts to its default directories in the project. */
  readonly inProject?: boolean;
  /** Disables redaction of events, for a caller that parses data from them and redacts its errors itself. */
  readonly unredacted?: boolean;
  readonly onEvent?: (event: DbtEvent) => void;
}

/** A Python environment, detected from its files without running it. */
export interface PythonEnvironment {
  readonly interpreter: string;
  /** Directories of its executables, such as `dbt` and `sqlfluff`. */
  readonly programDirectories: readonly string[];
  /** The `site-packages` directories that contain dbt. */
  readonly sitePackagesDirectories: readonly string[];
}

export interface DbtInstallation {
  readonly foundBy: string;
  /** The executable and leading arguments that start dbt. */
  readonly command: readonly [string, ...string[]];
  /** Undefined for the dbt Cloud CLI, dbt v2 and wrapper scripts. */
  readonly python?: PythonEnvironment;
  /**
   * True if `command` is not a recognized Python launcher, so it may use a profile or variables that Plumbline cannot
   * read.
   */
  readonly isOpaque: boolean;
  readonly version?: string;
  readonly adapters: readonly string[];
}

export interface ProfileLocation {
  /** The directory that contains profiles.yml, or the first one searched if `exists` is false. */
  readonly directory: string;
  readonly exists: boolean;
  readonly name: string | undefined;
}

/** One rendered target of the profile, including secrets. Use it only to connect: never log, display or send it. */
export interface Connection {
  readonly profile: string;
  readonly target: string;
  readonly type: string;
  /** Keyed by canonical name: the aliases `catalog` and `dbname` are stored as `database`. */
  readonly fields: DataMap;
}

/** The dbt installation, profile and environment variables of one project. Methods throw a `UserError` on failure. */
export interface DbtEnvironment {
  readonly root: string;
  /**
   * Variables for child processes: the process environment overrides `.env` files. On Windows, names are upper-case.
   */
  readonly variables: Readonly<Record<string, string>>;
  getInstallation(): DbtInstallation;
  getProfileLocation(): ProfileLocation;
  getConnection(target: string): Connection;
  /** Masks the secrets of the profile and the environment in `text`. */
  redact(text: string): string;
  /** Never throws and starts no process. */
  getSetup(): ProjectSetup;
  getTargetNames(): readonly string[];
  /** Files outside the index whose modification invalidates this object: profiles.yml and `.env`. */
  getWatchedFiles(): readonly string[];
  /** `args` starts with the subcommand. Appends the project's `--target`, `--profiles-dir` and `--vars`. */
  createCommandLine(args: readonly string[]): CommandLine;
  /**
   * Returns the command line for `tool`, such as `sqlfluff`, from dbt's Python environment or PATH. Undefined if it is
   * not installed.
   */
  createToolCommandLine(tool: string, args: readonly string[]): CommandLine | undefined;
  /** The number of characters that `run` accepts after `args`. It is negative if `args` is too long already. */
  getRemainingCommandLength(args: readonly string[]): number;
  /** Runs dbt with JSON logs, keeping its logs and artifacts out of the project. */
  run(args: readonly string[], options?: DbtRunOptions): Promise<{ exitCode: number; events: readonly DbtEvent[] }>;
}
