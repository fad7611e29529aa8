import { UserError } from "../../base/user-error.ts";
import type { Project } from "../../project/api.ts";
import { type QueryOutcome, type RunQueryOptions, runQuery } from "../../semantic/compilation/run-query.ts";
import { getSqlOrThrow, WarehouseCompiler } from "../../semantic/compilation/warehouse-compiler.ts";
import type { Session } from "../../semantic/session.ts";
import { DraftGraph } from "./draft/graph.ts";
import { getLastBuild } from "./draft/last-build.ts";
import { planDrafts } from "./draft/plan.ts";
import { getSelectedDrafts } from "./drafts.ts";
import { applyLimit } from "./evaluation.ts";

/** Queries the failing rows of the test `id`, on the same drafts as its last result. */
export async function queryFailingRows(
  session: Session,
  project: Project,
  { id, draftOf }: { readonly id: string; readonly draftOf: readonly string[] },
  options: RunQueryOptions,
): Promise<QueryOutcome> {
  const test = project.findNode(id);
  if (test?.resourceType === "unit_test") throw new UserError("A unit test has no failing rows: see its message.");
  if (test?.resourceType !== "test") throw new UserError(`The test ${id} no longer exists in the project.`);
  const invocation = { which: draftOf.length > 0 ? "build" : "test" } as const;
  const compiler = new WarehouseCompiler(project, await session.getWarehouse(project), options.signal, invocation);
  const build = draftOf.length > 0 ? getLastBuild(project, id) : undefined;
  const simulatesBuild = build !== undefined;
  const selected = getSelectedDrafts(project, [test], { draftOf: build ?? draftOf });
  const { fileSystem } = session.options;
  const drafts = await planDrafts(compiler, { selected, tests: [test], simulatesBuild, fileSystem });
  const graph = new DraftGraph(compiler, drafts, { simulatesBuild });
  // Otherwise `not_null` selects only its column, which is all nulls.
  const body = getSqlOrThrow(test, (await graph.compileBody(test, { storeFailures: true })).compiled);
  const { sql, sourceMap } = await graph.prependCtes(graph.walker.getParents(test), body.sql, body.sourceMap);
  return runQuery(
    session,
    compiler,
    { sql: applyLimit(sql, test.config), locate: sourceMap.toSource.bind(sourceMap), notes: [] },
    options,
  );
}
