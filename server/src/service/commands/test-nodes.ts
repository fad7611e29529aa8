import { UserError } from "../../base/user-error.ts";
import {
  createTestSelection,
  getExitStatus,
  isBuildable,
  runTests,
  type TestRunResult,
} from "../../operations/testing/index.ts";
import { formatFileAndLine } from "../../semantic/locations.ts";
import type { OperationContext } from "../operation-runner.ts";
import type { ExitStatus, SelectionRequest } from "../types.ts";
import { getSelectedNodes, reportParseBlockers } from "./selection.ts";

export interface NamedTestResult extends TestRunResult {
  readonly name: string;
  /** `errorAt` as a relative path and a line number. */
  readonly errorFileAndLine: string | undefined;
}

export interface TestRequest extends SelectionRequest {
  readonly draft?: boolean;
  readonly fullRefresh?: boolean;
  readonly ignoresHooks?: boolean;
  readonly onResult: (result: NamedTestResult) => void;
}

export interface TestSummary {
  readonly status: ExitStatus;
  /** Undefined if parse blockers prevented the run. */
  readonly results?: readonly TestRunResult[];
  /** With `draft`: the number of nodes that would build. They have no entry in `results`. */
  readonly verifiedCount?: number;
}

export async function testNodes(context: OperationContext, request: TestRequest): Promise<TestSummary> {
  const { session, project, signal } = context;
  const { draft, ignoresHooks } = request;
  const blockerStatus = await reportParseBlockers(context, request.onMessage);
  if (blockerStatus !== 0) return { status: blockerStatus };

  const selected = getSelectedNodes(context, request);
  const ids = createTestSelection(selected).tests.map(({ id }) => id);
  const build = draft ? selected.filter(isBuildable) : undefined;
  if (ids.length === 0 && !build?.length) throw new UserError("No enabled test is selected, so nothing was tested.");

  const testIds = new Set(ids);
  const results: TestRunResult[] = [];
  let verifiedCount = 0;
  const onResult = (result: TestRunResult): void => {
    const { id, status, errorAt } = result;
    if (status === "pass" && !testIds.has(id)) return void verifiedCount++;
    results.push(result);
    const name = project.findNode(id)?.name ?? id;
    request.onResult({ ...result, name, errorFileAndLine: errorAt && formatFileAndLine(project, errorAt) });
  };
  const mode = { draft, build, checksHooks: true, ignoresHooks };
  await runTests(session, project, ids, { ...mode, blockers: [], signal, onResult });
  return { status: getExitStatus(results), results, verifiedCount: build && verifiedCount };
}
