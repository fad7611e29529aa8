import { BUILT_IN_ADAPTERS, FALLBACK_ADAPTER, findAdapterByConfigKeys } from "../adapters/index.ts";
import type { FileSystem } from "./api.ts";

const REQUIREMENT_FILES = ["requirements.txt", "pyproject.toml", "Pipfile", "../requirements.txt", "../pyproject.toml"];

/** Infers the most likely adapter type of the project at `root`, for use when its profile is unreadable. */
export function guessAdapterType(fileSystem: FileSystem, root: string): string {
  const readLowerCaseText = (name: string): string => {
    try {
      return fileSystem.readText(`${root}/${name}`)?.toLowerCase() ?? "";
    } catch {
      return "";
    }
  };
  const definition = readLowerCaseText("dbt_project.yml");
  const profileName = /^profile:(.*)/m.exec(definition)?.[1] ?? "";
  const requirements = REQUIREMENT_FILES.map(readLowerCaseText).join("\n");
  const required = BUILT_IN_ADAPTERS.filter((type) => requirements.includes(`dbt-${type}`));
  const configFiles = `${definition}\n${readLowerCaseText(".sqlfluff")}`;
  return (
    BUILT_IN_ADAPTERS.find((type) => profileName.includes(type)) ??
    BUILT_IN_ADAPTERS.find((type) => new RegExp(`^dialect *= *${type}`, "m").test(configFiles)) ??
    (required.length === 1 ? required[0] : undefined) ??
    findAdapterByConfigKeys(definition) ??
    FALLBACK_ADAPTER
  );
}
