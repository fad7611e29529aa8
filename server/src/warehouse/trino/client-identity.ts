import { readdirSync } from "node:fs";
import { UserError } from "../../base/user-error.ts";
import type { DbtEnvironment } from "../../dbt/api.ts";

/** Reported when the package is not installed: the releases that the tests compare requests with. */
const DEFAULT_VERSIONS = { dbt_trino: "1.11.0", trino: "0.341.0" };

/** The headers that identify dbt-trino, on which resource groups and gateways select. */
export function getClientHeaders(dbt: DbtEnvironment): Record<string, string> {
  const entries = listSitePackages(dbt);
  const getVersion = (name: keyof typeof DEFAULT_VERSIONS): string =>
    entries.map((entry) => new RegExp(`^${name}-(\\d[^-]*)\\.dist-info$`).exec(entry)?.[1]).find(Boolean) ??
    DEFAULT_VERSIONS[name];
  return {
    "x-trino-source": `dbt-trino-${getVersion("dbt_trino")}`,
    "user-agent": `Trino Python Client/${getVersion("trino")}`,
  };
}

function listSitePackages(dbt: DbtEnvironment): string[] {
  try {
    return dbt.getInstallation().python?.sitePackagesDirectories.flatMap((site) => readdirSync(site)) ?? [];
  } catch (error) {
    // A direct connection does not require dbt.
    if (error instanceof UserError) return [];
    throw error;
  }
}
