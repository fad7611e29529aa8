import { delimiter } from "node:path";
import { getErrorMessage, UserError } from "../base/user-error.ts";
import { guessAdapterType } from "../project/adapter-guess.ts";
import type { DataMap, ProjectSetup } from "../project/api.ts";
import { SECRET_VARIABLE_PREFIX } from "../project/context/base-context.ts";
import type {
  CommandLine,
  Connection,
  DbtEnvironment,
  DbtEvent,
  DbtInstallation,
  DbtOptions,
  DbtRunOptions,
  ProfileLocation,
} from "./api.ts";
import { isCloudCli } from "./cloud-cli.ts";
import { getRemainingLength } from "./command-length.ts";
import { findInstallation } from "./installation.ts";
import { Profile, type RenderedTarget } from "./profile.ts";
import { MissingValueError } from "./profile-context.ts";
import { findOnPath, findProgram, getLibraryDirectories } from "./python-environment.ts";
import { findSecrets, getProxySecrets, maskSecrets, removeSecrets } from "./secrets.ts";
import { completeFields, getExposedFields } from "./target.ts";
import { getEnvFiles, overrideDbtVariables, readVariables, type Variables } from "./variables.ts";

const JSON_LOG_FLAGS = ["--log-format", "json"];

export function createDbtEnvironment(root: string, options: DbtOptions): DbtEnvironment {
  return new LocalDbt(root, options);
}

class LocalDbt implements DbtEnvironment {
  readonly root: string;
  private readonly options: DbtOptions;
  readonly variables: Variables;
  private readonly envFiles: readonly string[];
  private readonly profile: Profile;
  private cachedInstallation: DbtInstallation | undefined;
  private projectSetup: ProjectSetup | undefined;
  private secrets: readonly string[] | undefined;

  constructor(root: string, options: DbtOptions) {
    this.root = root;
    this.options = options;
    this.variables = readVariables(root, options);
    this.envFiles = options.trusted ? getEnvFiles(root, options) : [];
    this.profile = new Profile(root, options, this.variables);
  }

  getInstallation(): DbtInstallation {
    this.cachedInstallation ??= findInstallation(this, this.options);
    return this.cachedInstallation;
  }

  getProfileLocation(): ProfileLocation {
    return this.profile.location;
  }

  getConnection(target: string): Connection {
    const { type = "", fields, fieldErrors } = this.profile.renderTarget(target);
    if (fieldErrors.size > 0) throw new UserError([...fieldErrors.values()].map(getErrorMessage).join("\n"));
    return { profile: this.profile.location.name ?? "", target, type, fields };
  }

  redact(text: string): string {
    this.secrets ??= [
      ...this.getSecretValues(),
      ...getProxySecrets(this.variables),
      ...findSecrets([this.variables.AWS_SECRET_ACCESS_KEY ?? "", this.variables.AWS_SESSION_TOKEN ?? ""], true),
      ...this.getTargetNames().flatMap((name) => {
        const fields = tryOrUndefined(() => this.profile.renderTarget(name).fields) ?? {};
        // If a password equals the database or schema name, masking it would mask every relation name.
        return findSecrets(fields).filter((secret) => secret !== fields.database && secret !== fields.schema);
      }),
    ];
    return maskSecrets(text, this.secrets);
  }

  getSetup(): ProjectSetup {
    if (this.projectSetup) return this.projectSetup;
    const { target, targetError, targetUnsetVariable } = this.readTarget();
    const installation = tryOrUndefined(() => this.getInstallation());
    const visible = Object.entries(this.variables).filter(([name]) => !name.startsWith(SECRET_VARIABLE_PREFIX));
    this.projectSetup = {
      target,
      targetError,
      targetUnsetVariable,
      env: Object.fromEntries(visible),
      vars: this.options.vars ?? {},
      libraryDirectories: installation?.python ? getLibraryDirectories(installation.python, target.type) : [],
      dbtVersion: installation?.version,
    };
    return this.projectSetup;
  }

  getTargetNames(): readonly string[] {
    return tryOrUndefined(() => this.profile.getTargetNames()) ?? [];
  }

  getWatchedFiles(): readonly string[] {
    return [...this.profile.candidateFiles, ...this.envFiles];
  }

  createCommandLine(args: readonly string[], target = this.options.target): CommandLine {
    const [command, ...leadingArgs] = this.getInstallation().command;
    const { directory, exists } = this.profile.location;
    const { vars = {} } = this.options;
    const createFlag = (names: string[], value: string | undefined): string[] =>
      value && !args.some((arg) => names.includes(arg.split("=")[0] ?? "")) ? [names[0] ?? "", value] : [];
    return this.createProjectCommand(command, [
      ...leadingArgs,
      ...args,
      // Only if it differs from dbt's default: a wrapper may run dbt in a container, where host paths are invalid.
      ...createFlag(
        ["--profiles-dir"],
        exists && directory !== this.profile.getDefaultDirectory() ? directory : undefined,
      ),
      ...createFlag(["--target", "-t"], target),
      ...createFlag(["--vars"], Object.keys(vars).length > 0 ? JSON.stringify(vars) : undefined),
    ]);
  }

  createToolCommandLine(tool: string, args: readonly string[]): CommandLine | undefined {
    const python = tryOrUndefined(() => this.getInstallation().python);
    const program = (python && findProgram(python, tool)) ?? findOnPath(tool, this);
    return program ? this.createProjectCommand(program, args) : undefined;
  }

  async run(
    args: readonly string[],
    options: DbtRunOptions = {},
  ): Promise<{ exitCode: number; events: readonly DbtEvent[] }> {
    const commandLine = this.createCommandLine([...args, ...JSON_LOG_FLAGS], options.target);
    const redact = (text: string): string => (options.unredacted ? text : this.redact(text));
    const { command, python } = this.getInstallation();
    if (isCloudCli(command)) {
      const defaultTarget = tryOrUndefined(() => this.profile.getDefaultTarget());
      return (await import("./run-cloud-cli.ts")).runCloudCli(commandLine, redact, options, defaultTarget);
    }
    return (await import("./run.ts")).runDbt(commandLine, redact, options, python?.interpreter);
  }

  getRemainingCommandLength(args: readonly string[]): number {
    return getRemainingLength(this.createCommandLine([...args, ...JSON_LOG_FLAGS]));
  }

  private createProjectCommand(command: string, args: readonly string[]): CommandLine {
    // Extends PATH as activating the environment would, so that a wrapper script or hook finds its executables.
    const directories = tryOrUndefined(() => this.getInstallation().python?.programDirectories) ?? [];
    const path = [this.variables.PATH ?? [], directories].flat().join(delimiter);
    const env = overrideDbtVariables({ PYTHONUTF8: "1", ...this.variables, PATH: path }, { PROJECT_DIR: undefined });
    return { command, args, cwd: this.root, env };
  }

  private getSecretValues(): string[] {
    return Object.entries(this.variables).flatMap(([name, value]) =>
      name.startsWith(SECRET_VARIABLE_PREFIX) ? [value] : [],
    );
  }

  private readTarget(): Pick<ProjectSetup, "target" | "targetError" | "targetUnsetVariable"> {
    let name = this.options.target;
    let rendered: RenderedTarget;
    try {
      name ??= this.profile.getDefaultTarget();
      rendered = this.profile.renderTarget(name);
    } catch (error) {
      rendered = { type: undefined, fields: {}, fieldErrors: new Map([["type", error as Error]]) };
    }
    const type = rendered.type ?? guessAdapterType(this.options.fileSystem, this.root);
    const fields = rendered.type ? rendered.fields : completeFields(type, rendered.fields);
    const isUnknown = (key: string): boolean => !rendered.type || rendered.fieldErrors.has(key);
    const keys = Object.fromEntries([...rendered.fieldErrors.keys()].map((key) => [key, null]));
    const names = {
      database: fields.database ?? (isUnknown("database") ? "database" : null),
      schema: fields.schema ?? (isUnknown("schema") ? "schema" : null),
    };
    const exposedFields = getExposedFields(type, { ...keys, ...fields, ...names });
    const redactedFields = removeSecrets(exposedFields, this.getSecretValues()) as DataMap;
    const fieldError = [...rendered.fieldErrors].find(([key]) => key === "type" || key in redactedFields)?.[1];
    name ??= "default";
    // Relation names need the unmasked database and schema, even if they come from secret variables.
    const identity = { ...names, name, target_name: name, type, profile_name: this.profile.location.name ?? null };
    return {
      target: { ...redactedFields, threads: fields.threads ?? 1, ...identity },
      targetError: fieldError?.message,
      targetUnsetVariable: fieldError?.cause instanceof MissingValueError ? fieldError.cause.unsetVariable : undefined,
    };
  }
}

function tryOrUndefined<T>(compute: () => T): T | undefined {
  try {
    return compute();
  } catch {
    return undefined;
  }
}
