import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { quoteName } from "../../adapters/definition.ts";
import { getAdapterDefinition } from "../../adapters/index.ts";
import { resolvePath } from "../../base/paths.ts";
import { getErrorMessage, UserError } from "../../base/user-error.ts";
import type { Connection, DbtEnvironment, PythonEnvironment } from "../../dbt/api.ts";
import { findSchemaErrors } from "../../dbt/target-schema.ts";
import { expandSetting } from "../../dbt/variables.ts";
import type { Project } from "../../project/api.ts";
import { getYamlValue } from "../../yaml/index.ts";

/** Throws a UserError if dbt would reject the target, or could not build in it. It does not connect. */
export async function validateTarget(
  dbt: DbtEnvironment,
  connection: Connection,
  signal: AbortSignal | undefined,
): Promise<void> {
  const python = findAdapterEnvironment(dbt, connection.type);
  if (python) await (await import("../../dbt/profile-validation.ts")).validateWithDbt(dbt, python, connection, signal);
  const { threads } = connection.fields;
  const errors = [
    ...(python ? [] : findSchemaErrors(connection)),
    // dbt-core loads such a profile, and fails when it runs a node.
    ...(typeof threads === "number" && threads < 1 ? ['"threads" must be at least 1.'] : []),
    ...findDatabaseFileErrors(dbt, connection),
  ];
  if (errors.length > 0) throw new UserError(dbt.redact(`Target ${connection.target} is invalid: ${errors.join(" ")}`));
}

/** Returns a query that fails if the target's database does not exist, unless connecting proves that it does. */
export function createDatabaseProbe({ adapter, setup, definition }: Project): string | undefined {
  const { database } = setup.target;
  if (!database || !adapter.capabilities.connectsWithoutDatabase) return undefined;
  const isQuoted = getYamlValue(definition, ["quoting", "database"]) ?? adapter.quoting.database;
  return `select 1 as ok from ${isQuoted ? quoteName(adapter, String(database)) : database}.information_schema.schemata`;
}

function findAdapterEnvironment(dbt: DbtEnvironment, type: string): PythonEnvironment | undefined {
  try {
    const { python, adapters } = dbt.getInstallation();
    return adapters.includes(type) ? python : undefined;
  } catch {
    // The check named "dbt" has reported this.
    return undefined;
  }
}

/** Plumbline reads a missing database file as an empty database, but dbt has to create it. */
function findDatabaseFileErrors({ root, variables }: DbtEnvironment, { type, fields }: Connection): string[] {
  const paths = getAdapterDefinition(type).profile.listDatabaseFiles?.(fields) ?? [];
  return paths.flatMap((path) => {
    const file = resolvePath(root, expandSetting(path, root, variables));
    if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) return [`"path" ${file} is a directory.`];
    if (existsSync(file)) return [];
    try {
      accessSync(`${dirname(file)}/`, constants.W_OK);
      return [];
    } catch (error) {
      return [`dbt cannot create "path" ${file}: ${getErrorMessage(error)}.`];
    }
  });
}
