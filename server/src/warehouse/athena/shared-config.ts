import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { getErrorMessage } from "../../base/user-error.ts";
import type { DbtEnvironment } from "../../dbt/api.ts";
import { getHomeDirectory } from "../../dbt/variables.ts";
import { WarehouseError } from "../warehouse.ts";
import { type IniSection, parseIni } from "./ini.ts";

/** dbt's working directory and environment, which differ from this process's. */
export type AwsEnvironment = Pick<DbtEnvironment, "root" | "variables">;

/** `~/.aws/config` and `~/.aws/credentials`, located and merged as boto3 does. */
export class SharedConfig {
  readonly environment: AwsEnvironment;
  readonly configPath: string;
  readonly credentialsPath: string;
  private readonly configSections = new Map<string, IniSection>();
  private readonly credentialsSections: ReadonlyMap<string, IniSection>;

  constructor(environment: AwsEnvironment) {
    this.environment = environment;
    const { AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE } = environment.variables;
    this.configPath = this.resolvePath(AWS_CONFIG_FILE ?? "~/.aws/config");
    this.credentialsPath = this.resolvePath(AWS_SHARED_CREDENTIALS_FILE ?? "~/.aws/credentials");
    this.credentialsSections = readIniFile(this.credentialsPath);
    for (const [header, section] of readIniFile(this.configPath)) {
      const key = header === "default" ? "profile default" : header.trim().replace(/\s+(["']?)(.*)\1$/, " $2");
      this.configSections.set(key, section);
    }
  }

  /** Expands `~`, `$NAME` and `${NAME}`, and resolves a relative `path` against the project root. */
  resolvePath(path: string): string {
    const { root, variables } = this.environment;
    const expanded = path
      .replace(/\$(\w+)|\$\{([^}]+)\}|%(\w+)%/g, (reference, bare, braced, percent) => {
        const name = bare ?? braced ?? (process.platform === "win32" ? percent : undefined);
        return (name && variables[name]) ?? reference;
      })
      .replace(/^~(?=$|[\\/])/, () => getHomeDirectory(variables) ?? homedir());
    return resolve(root, expanded);
  }

  getConfigSection(kind: "profile" | "services", name: string): IniSection | undefined {
    return this.configSections.get(`${kind} ${name}`);
  }

  getCredentialsSection(profileName: string): IniSection | undefined {
    return this.credentialsSections.get(profileName);
  }

  /** Merges the profile's sections of both files. Only the implicit default profile may be absent. */
  getProfile(profileName: string | undefined): IniSection {
    const config = this.getConfigSection("profile", profileName ?? "default");
    const credentials = this.getCredentialsSection(profileName ?? "default");
    if (profileName !== undefined && !config && !credentials) {
      throw new WarehouseError(
        "credentials",
        `The AWS profile "${profileName}" is in neither ${this.configPath} nor ${this.credentialsPath}.`,
      );
    }
    return new Map([...(config ?? []), ...(credentials ?? [])]);
  }

  /** The profile that the environment selects. boto3 prefers `AWS_DEFAULT_PROFILE`; the JavaScript SDK ignores it. */
  getEnvironmentProfileName(): string | undefined {
    const { AWS_DEFAULT_PROFILE, AWS_PROFILE } = this.environment.variables;
    return AWS_DEFAULT_PROFILE || AWS_PROFILE || undefined;
  }
}

/** Returns no sections when `path` is not a readable file, as boto3 does. */
export function readIniFile(path: string): Map<string, IniSection> {
  try {
    return parseIni(statSync(path).isFile() ? readFileSync(path, "utf8").replace(/^\uFEFF/, "") : "");
  } catch (error) {
    if (!(error instanceof SyntaxError)) return new Map();
    throw new WarehouseError("credentials", `Cannot parse ${path}: ${getErrorMessage(error)}.`);
  }
}
