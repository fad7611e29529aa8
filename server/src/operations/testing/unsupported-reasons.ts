import { ROUTING_CONFIG_KEYS } from "../../adapters/index.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { getParents } from "../../semantic/nodes.ts";
import type { Session } from "../../semantic/session.ts";
import { selectRoute, type WarehouseRoute } from "../../warehouse/route.ts";
import type { TestFlags } from "./flags.ts";

export const STORES_FAILURES = "The test stores its failures.";
export const NEEDS_HOOKS = "The test may need the project's on-run-start hooks (see plumbline.tests.ignoreRunHooks).";

/** Returns the reason why none of the project's tests can run natively, if any. */
export function getProjectUnsupportedReason(session: Session, project: Project, flags: TestFlags): string | undefined {
  const { targetError } = project.setup;
  const route = getRouteKind(session, project);
  if (targetError) return targetError;
  if (flags.unknownArgument) return `dbt.testModelCommandAdditionalParams has ${flags.unknownArgument}.`;
  if (project.overridesTestSql()) return "The project overrides the test materialization or get_test_sql.";
  return route === "command"
    ? "This dbt installation has no Python environment for connecting to the warehouse."
    : undefined;
}

function getRouteKind(session: Session, project: Project): WarehouseRoute["kind"] | undefined {
  try {
    return selectRoute(session.getDbtEnvironment(project), project.setup.target.name).kind;
  } catch (error) {
    // dbt would fail on the same profile error.
    if (project.setup.targetError) throw error;
    // Opening the warehouse will throw the same error, which is reported then.
    return undefined;
  }
}

/** Returns the reason why `test` cannot run natively, if one is detectable before compilation. */
export function getTestUnsupportedReason(project: Project, test: ProjectNode, flags: TestFlags): string | undefined {
  if (test.resourceType === "unit_test") return "The test is a unit test.";
  if ((test.config.materialized ?? "test") !== "test")
    return `The test has the custom materialization ${test.config.materialized}.`;
  if (flags.usesSqlHeader && test.config.sql_header) return "The test has a sql_header.";
  const routing = ROUTING_CONFIG_KEYS.find((key) => test.config[key]);
  if (routing) return `The test sets ${routing}.`;
  return [test, ...getParents(project, test)].find((node) => node.uncertaintyReason)?.uncertaintyReason;
}

export function storesFailures({ config }: ProjectNode, flags: TestFlags): boolean {
  if (config.store_failures_as) return config.store_failures_as !== "ephemeral";
  return Boolean(config.store_failures ?? flags.storeFailures);
}
