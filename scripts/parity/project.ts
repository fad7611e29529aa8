import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { offlineEnvironment } from "../../test/harness/offline.ts";
import { prependToPath } from "../tools.ts";

/** A project and the options passed to both dbt and Plumbline. */
export interface ParityProject {
  readonly root: string;
  /** A Python interpreter with dbt installed. */
  readonly python: string;
  readonly profilesDir?: string;
  readonly target?: string;
  /** YAML, as for `--vars`. */
  readonly vars?: string;
}

type Environment = Record<string, string | undefined>;

export function getProfilesDir({ root, profilesDir }: ParityProject): string {
  const defaultDirectory = existsSync(join(root, "profiles.yml")) ? root : join(homedir(), ".dbt");
  return profilesDir ?? process.env.DBT_PROFILES_DIR ?? defaultDirectory;
}

/** Returns the flags that dbt and Plumbline both accept. */
export function getCommonFlags(project: ParityProject): string[] {
  const { root, target, vars } = project;
  const flags = {
    "--project-dir": root,
    "--profiles-dir": getProfilesDir(project),
    "--target": target,
    "--vars": vars,
  };
  return Object.entries(flags).flatMap(([flag, value]) => (value ? [flag, value] : []));
}

/** Prepends the directory of `python` to PATH, so that Plumbline reads the macros of the same dbt installation. */
export function getPlumblineEnvironment({ python }: ParityProject): Environment {
  return { ...process.env, ...offlineEnvironment, PATH: prependToPath(python) };
}
