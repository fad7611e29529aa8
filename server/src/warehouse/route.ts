import type { Connection, DbtEnvironment } from "../dbt/api.ts";

/** The back end for a target. With `command`, every call starts dbt, so callers should batch their requests. */
export type WarehouseRoute =
  | { readonly kind: "trino" | "athena"; readonly connection: Connection }
  | { readonly kind: "bridge"; readonly connection: Connection; readonly python: string }
  | { readonly kind: "command" };

const NATIVE_TRINO_METHODS = ["none", "ldap", "jwt", "certificate"];

/** Selects the back end for `target` without starting a process. Throws a UserError when none can connect. */
export function selectRoute(dbt: DbtEnvironment, target: string): WarehouseRoute {
  let connection: Connection;
  try {
    connection = dbt.getConnection(target);
  } catch (error) {
    if (isOpaqueInstallation(dbt)) return { kind: "command" };
    throw error;
  }
  const { type, fields } = connection;
  if (type === "athena") return { kind: type, connection };
  // dbt-trino's client reads SOCKS_PROXY, and the native client has no SOCKS support.
  const isNativeTrino = NATIVE_TRINO_METHODS.includes(String(fields.method)) && !dbt.variables.SOCKS_PROXY;
  if (type === "trino" && isNativeTrino) return { kind: type, connection };
  const { python, adapters, isOpaque } = dbt.getInstallation();
  if (!python || (isOpaque && !adapters.includes(type))) return { kind: "command" };
  return { kind: "bridge", connection, python: python.interpreter };
}

/** Returns the end of a sentence that says how `route` reaches the warehouse. */
export function describeRoute({ kind }: WarehouseRoute): string {
  if (kind === "bridge") return "through its dbt adapter";
  return kind === "command" ? "through the dbt command" : "directly";
}

/** The dbt Cloud CLI needs no profile, and a wrapper script may supply a profile or environment variables. */
function isOpaqueInstallation(dbt: DbtEnvironment): boolean {
  try {
    return dbt.getInstallation().isOpaque;
  } catch {
    return false;
  }
}
