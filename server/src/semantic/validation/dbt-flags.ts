import { getDbtVariable } from "../../dbt/variables.ts";
import type { Data, DataMap, Project } from "../../project/api.ts";
import { getYamlValue, isMap, loadYaml } from "../../yaml/index.ts";
import { parseBoolean } from "../compilation/cells.ts";
import type { Session } from "../session.ts";

/**
 * dbt's global flags: from its arguments, the environment, then `flags:` in dbt_project.yml or `config:` in
 * profiles.yml.
 */
export class DbtFlags {
  readonly projectFlags: DataMap;
  readonly profileFlags: DataMap;
  private readonly project: Project;
  private readonly argumentValues: DataMap;

  /** `argumentValues` is keyed by option name, such as `warn-error`. */
  constructor(session: Session, project: Project, argumentValues: DataMap = {}) {
    const { flags } = project.definition;
    const config = getYamlValue(loadYaml(readProfilesText(session, project)).value, ["config"]);
    this.projectFlags = isMap(flags) ? flags : {};
    this.profileFlags = isMap(config) ? config : {};
    this.project = project;
    this.argumentValues = argumentValues;
  }

  get(name: string): Data | undefined {
    return (
      this.argumentValues[name.replaceAll("_", "-")] ??
      getDbtVariable(this.project.setup.env as Record<string, string>, name.toUpperCase()) ??
      this.projectFlags[name] ??
      this.profileFlags[name] ??
      undefined
    );
  }

  isEnabled(name: string): boolean {
    return parseBoolean(String(this.get(name)).trim()) === true;
  }
}

/** Returns an empty string if profiles.yml is missing or unreadable. */
export function readProfilesText(session: Session, project: Project): string {
  const { directory, exists } = session.getDbtEnvironment(project).getProfileLocation();
  return (exists && project.readText(`${directory}/profiles.yml`)) || "";
}
