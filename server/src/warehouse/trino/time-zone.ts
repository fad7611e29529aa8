import { existsSync, realpathSync } from "node:fs";
import type { Variables } from "../../dbt/variables.ts";

const SYSTEM_ZONE_FILE = "/etc/localtime";

/** Returns the first valid zone name of `TZ` and the system's settings. Node reports an empty `TZ` as `Etc/Unknown`. */
export function getLocalTimeZone(variables: Variables): string {
  const candidates = [
    variables.TZ,
    existsSync(SYSTEM_ZONE_FILE) ? realpathSync(SYSTEM_ZONE_FILE) : undefined,
    Intl.DateTimeFormat().resolvedOptions().timeZone,
  ];
  const names = candidates.map((value = "") => value.replace(/^:?(.*\/zoneinfo[^/]*\/(posix\/|right\/)?)?/, ""));
  return names.find(isTimeZone) ?? "UTC";
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}
