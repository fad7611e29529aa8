import { getErrorMessage } from "../../base/user-error.ts";
import type { Connection, DbtEnvironment } from "../../dbt/api.ts";
import type { Project } from "../../project/api.ts";
import type { SetupCheck } from "../../protocol/setup.ts";
import type { Session } from "../../semantic/session.ts";
import { describeRoute, selectRoute } from "../../warehouse/route.ts";
import { catchMissingRelation } from "../../warehouse/tables.ts";
import { collectSetupDiagnostics } from "./diagnostics.ts";
import { createDatabaseProbe, validateTarget } from "./target.ts";

type CheckResult = Omit<SetupCheck, "check">;

/** Checks the project files, dbt, the profile and the warehouse connection, slowest last. No check reads table rows. */
export async function* checkSetup(
  session: Session,
  project: Project,
  signal?: AbortSignal,
  onBegin?: (check: string) => Promise<void>,
): AsyncGenerator<SetupCheck> {
  const dbt = session.getDbtEnvironment(project);
  const runCheck = async (
    name: string,
    computeResult: () => CheckResult | Promise<CheckResult>,
  ): Promise<SetupCheck> => {
    signal?.throwIfAborted();
    await onBegin?.(name);
    try {
      return { check: name, ...(await computeResult()) };
    } catch (error) {
      signal?.throwIfAborted();
      return { check: name, status: "error", detail: getErrorMessage(error) };
    }
  };

  yield await runCheck("Project", () => checkProjectFiles(project));
  yield await runCheck("dbt", () => checkInstallation(dbt));
  const profile = await runCheck("Profile", () => checkTarget(dbt, signal));
  yield profile;
  if (profile.status === "error") return;

  const connection = await runCheck("Connection", async () => {
    const started = performance.now();
    const sql = createDatabaseProbe(project) ?? "select 1 as ok";
    await (await session.getWarehouse(project)).query(sql, { limit: 1, signal });
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    return createOkResult(`Responded in ${seconds} s, ${describeRoute(selectRoute(dbt, project.setup.target.name))}`);
  });
  yield connection;
  if (connection.status === "ok") yield await runCheck("Metadata", () => checkMetadata(session, project, signal));
}

function createOkResult(detail: string): CheckResult {
  return { status: "ok", detail };
}

async function checkProjectFiles(project: Project): Promise<CheckResult> {
  const diagnostics = await collectSetupDiagnostics(project);
  const detail = [`${project.name}, in ${project.root}`, ...diagnostics.map(({ message }) => message)].join("\n");
  if (diagnostics.length === 0) return createOkResult(detail);
  return { status: diagnostics.some(({ severity }) => severity === "error") ? "error" : "warning", detail };
}

function checkInstallation(dbt: DbtEnvironment): CheckResult {
  let dbtInstallation: ReturnType<DbtEnvironment["getInstallation"]>;
  try {
    dbtInstallation = dbt.getInstallation();
  } catch (error) {
    // Only a warning: language features, Trino and Athena all work without dbt.
    return { status: "warning", detail: getErrorMessage(error) };
  }
  const { foundBy, command, version, adapters, python, isOpaque } = dbtInstallation;
  const commandDescription = dbt.redact(`${command.join(" ")}, found by ${foundBy}`);
  if (!python)
    return createOkResult(
      `${commandDescription}\nThis dbt has no Python environment, so its built-in macros cannot be read.`,
    );
  if (!version)
    return { status: "warning", detail: `${commandDescription}\ndbt-core was not found in ${python.interpreter}.` };
  const detail = `${version} with ${adapters.join(", ") || "no adapter"}\n${commandDescription}`;
  const { target, targetError } = dbt.getSetup();
  if (isOpaque || targetError || adapters.includes(target.type)) return createOkResult(detail);
  return {
    status: "warning",
    detail: `${detail}\nThe profile requires dbt-${target.type}. Install it for ${python.interpreter}.`,
  };
}

async function checkTarget(dbt: DbtEnvironment, signal: AbortSignal | undefined): Promise<CheckResult> {
  const { target } = dbt.getSetup();
  const { name, directory } = dbt.getProfileLocation();
  let connection: Connection;
  try {
    connection = dbt.getConnection(target.name);
  } catch (error) {
    // Throws the same error, unless the dbt command can connect without this profile.
    selectRoute(dbt, target.name);
    return { status: "warning", detail: `${getErrorMessage(error)}\nThe dbt command may use a different profile.` };
  }
  // On the `command` route, dbt validates the target during the connection check.
  if (selectRoute(dbt, target.name).kind !== "command") await validateTarget(dbt, connection, signal);
  const schema = [target.database ?? [], target.schema].flat().join(".");
  return createOkResult(
    `${name}, in ${directory}/profiles.yml\nTarget ${target.name}: ${target.type}, schema ${schema}`,
  );
}

/** Reading column metadata requires different permissions than a query, and may use another target. */
async function checkMetadata(
  session: Session,
  project: Project,
  signal: AbortSignal | undefined,
): Promise<CheckResult> {
  const metadataProject = session.getMetadataProject(project);
  const { name, database, schema } = metadataProject.setup.target;
  if (selectRoute(session.getDbtEnvironment(project), name).kind === "command")
    return createOkResult("Read through the dbt command");
  const warehouse = await session.getWarehouse(metadataProject);
  const probe = {
    database: database ? String(database) : undefined,
    schema: String(schema),
    identifier: "plumbline_probe",
    sql: "plumbline_probe",
    quoting: { database: false, schema: false, identifier: false },
  };
  await warehouse.getTable(probe, { signal }).catch(catchMissingRelation(undefined));
  return createOkResult(`Can be read from target ${name}`);
}
