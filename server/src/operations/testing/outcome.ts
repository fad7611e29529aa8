import type { ProjectNode } from "../../project/api.ts";
import type { TestRunResult } from "./execution.ts";

/** Whether `dbt build` creates something for `node`, or compiles it as it does an ephemeral model. */
export function isBuildable({ resourceType }: ProjectNode): boolean {
  return ["model", "seed", "snapshot", "function"].includes(resourceType);
}

/** Returns 1 if any result is a failure or an error, else 2 if any was skipped, else 0. */
export function getExitStatus(results: readonly TestRunResult[]): 0 | 1 | 2 {
  if (results.some(({ status }) => status === "fail" || status === "error")) return 1;
  return results.some(({ status }) => status === "skipped") ? 2 : 0;
}
