import { LineIndex } from "../base/line-index.ts";
import { isInside, resolvePath } from "../base/paths.ts";
import { getErrorMessage, UserError } from "../base/user-error.ts";
import { hasJinja, parseTemplate, renderNative, renderPlain, TemplateError, toJs } from "../jinja/index.ts";
import type { Data, DataMap } from "../project/api.ts";
import { getOrderedKeys, getYamlValue, isList, isMap, loadYaml } from "../yaml/index.ts";
import type { DbtOptions, ProfileLocation } from "./api.ts";
import { MissingValueError, ProfileContext } from "./profile-context.ts";
import { isSecretKey } from "./secrets.ts";
import { completeFields, getCanonicalName } from "./target.ts";
import { expandSetting, getDbtVariable, getHomeDirectory, type Variables } from "./variables.ts";

export interface RenderedTarget {
  readonly type: string | undefined;
  /** The fields that rendered successfully. */
  readonly fields: DataMap;
  /** The error message for each field that failed to render, by canonical field name. */
  readonly fieldErrors: ReadonlyMap<string, Error>;
}

/** A project's entry in profiles.yml. As in dbt, only the target in use is rendered. */
export class Profile {
  private readonly root: string;
  private readonly options: DbtOptions;
  private readonly variables: Variables;
  readonly location: ProfileLocation;
  /** Every path that is searched for profiles.yml, in order of precedence. */
  readonly candidateFiles: readonly string[];
  private readonly text: string | undefined;
  private readonly readError: unknown;
  private entry: DataMap | undefined;

  constructor(root: string, options: DbtOptions, variables: Variables) {
    this.root = root;
    this.options = options;
    this.variables = variables;
    const directories = this.getCandidateDirectories().filter(
      (directory) => options.trusted || isInside(root, directory),
    );
    this.candidateFiles = directories.map((directory) => resolvePath(directory, "profiles.yml"));
    let foundDirectory: string | undefined;
    for (const directory of directories) {
      try {
        this.text = options.fileSystem.readText(resolvePath(directory, "profiles.yml"));
      } catch (error) {
        this.readError = error;
      }
      if (this.text === undefined && !this.readError) continue;
      foundDirectory = directory;
      break;
    }
    this.location = {
      directory: foundDirectory ?? directories[0] ?? root,
      exists: foundDirectory !== undefined,
      name: this.readProfileName(),
    };
  }

  get file(): string {
    return resolvePath(this.location.directory, "profiles.yml");
  }

  /** Returns the directory that dbt uses when run in the project root without `--profiles-dir`. */
  getDefaultDirectory(): string {
    const configuredPath = getDbtVariable(this.variables, "PROFILES_DIR");
    if (configuredPath) return resolvePath(this.root, configuredPath);
    const hasProjectFile = this.options.fileSystem.listDirectory(this.root).some(({ name }) => name === "profiles.yml");
    return hasProjectFile ? this.root : resolvePath(getHomeDirectory(this.variables) ?? this.root, ".dbt");
  }

  getTargetNames(): string[] {
    const { outputs } = this.readEntry();
    return isMap(outputs) ? [...getOrderedKeys(outputs)] : [];
  }

  /** Returns the name of the target that dbt uses without `--target`. */
  getDefaultTarget(): string {
    const rawValue = getDbtVariable(this.variables, "TARGET") ?? this.readEntry().target ?? "default";
    try {
      return String(this.renderValue(rawValue));
    } catch (error) {
      throw this.createRenderError("target", error);
    }
  }

  renderTarget(name: string): RenderedTarget {
    const rawValue = getYamlValue(this.readEntry(), ["outputs", name]);
    if (!isMap(rawValue)) {
      const names = this.getTargetNames().join(", ") || "none";
      throw new UserError(
        `Profile ${this.location.name} in ${this.file} has no target ${name}. Available targets: ${names}.`,
      );
    }
    const rendered: Record<string, Data> = {};
    const failures: [string, Error][] = [];
    for (const [key, value] of Object.entries(rawValue)) {
      try {
        rendered[key] = this.renderValue(value ?? null);
      } catch (error) {
        // dbt treats a password that is not valid Jinja as a literal.
        if (key === "password" && !(error instanceof MissingValueError)) rendered[key] = value ?? null;
        else failures.push([key, this.createRenderError(key, error)]);
      }
    }
    if (!rawValue.type) failures.push(["type", new UserError(`Target ${name} in ${this.file} has no type.`)]);
    const type = rendered.type ? String(rendered.type) : undefined;
    const fieldErrors = new Map(failures.map(([key, error]) => [getCanonicalName(type ?? "", key), error]));
    return { type, fields: completeFields(type ?? "", rendered), fieldErrors };
  }

  private getCandidateDirectories(): string[] {
    const { profilesDir, workspaceFolder } = this.options;
    if (profilesDir) return [resolvePath(workspaceFolder, expandSetting(profilesDir, workspaceFolder, this.variables))];
    const configuredPath = getDbtVariable(this.variables, "PROFILES_DIR");
    // dbt resolves a relative path against its working directory: the project root or the enclosing repository.
    if (configuredPath)
      return [...new Set([this.root, workspaceFolder].map((base) => resolvePath(base, configuredPath)))];
    const home = getHomeDirectory(this.variables);
    return [...new Set([this.root, ...(home ? [resolvePath(home, ".dbt")] : []), workspaceFolder])];
  }

  private readProfileName(): string | undefined {
    try {
      const project = loadYaml(this.options.fileSystem.readText(`${this.root}/dbt_project.yml`) ?? "").value;
      const rawValue = getDbtVariable(this.variables, "PROFILE") ?? getYamlValue(project, ["profile"]);
      return rawValue ? String(this.renderValue(rawValue)) : undefined;
    } catch {
      // Errors in dbt_project.yml are reported as diagnostics on that file.
      return undefined;
    }
  }

  private readEntry(): DataMap {
    if (this.entry) return this.entry;
    if (this.readError) throw this.readError;
    if (this.text === undefined) {
      const searchedPaths = this.candidateFiles.join(" or ") || "a path that an untrusted workspace may read";
      throw new UserError(`No profile was found at ${searchedPaths}. Create it, or set plumbline.profilesDir.`);
    }
    const { name } = this.location;
    if (!name) throw new UserError(`${this.root}/dbt_project.yml does not specify a profile. Add "profile:" to it.`);
    const { value, errors } = loadYaml(this.text);
    if (errors[0]) {
      // The parser's message is omitted because it may quote a line that contains a password.
      const { line } = new LineIndex(this.text).toPosition(errors[0].span.start);
      throw new UserError(`${this.file} is not valid YAML at line ${line + 1}.`);
    }
    const entry = getYamlValue(value, [name]);
    if (!isMap(entry)) throw new UserError(`${this.file} has no profile ${name}, which dbt_project.yml references.`);
    this.entry = entry;
    return entry;
  }

  private createRenderError(key: string, error: unknown): UserError {
    const field = `"${key}" in ${this.file}`;
    if (error instanceof MissingValueError) return new UserError(`${field} needs ${error.message}`, { cause: error });
    const safeToQuote = error instanceof TemplateError && error.kind === "undefined" && !isSecretKey(key);
    return new UserError(
      `${field} could not be rendered. ${safeToQuote ? getErrorMessage(error) : "Check its Jinja."}`,
    );
  }

  private renderValue(value: Data): Data {
    if (isList(value)) return value.map((item) => this.renderValue(item));
    if (isMap(value))
      return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, this.renderValue(v ?? null)]));
    if (typeof value !== "string") return value;
    if (!hasJinja(value)) return renderPlain(value);
    return toJs(renderNative(parseTemplate(value), new ProfileContext(this.variables, this.options.vars))) as Data;
  }
}
