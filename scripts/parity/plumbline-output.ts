import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { UserError } from "../../server/src/base/user-error.ts";
import type { DataMap } from "../../server/src/project/api.ts";
import { type Selection, selectNodes } from "../../server/src/project/selection/select.ts";
import { loadYaml } from "../../server/src/yaml/index.ts";
import { loadProjectSession } from "../open-project.ts";
import type { CompileLine, PlumblineOutput } from "./compare.ts";
import { getCommonFlags, getPlumblineEnvironment, getProfilesDir, type ParityProject } from "./project.ts";
import type { NodeRecord, SelectorResult } from "./reference.ts";

const COMMAND = fileURLToPath(new URL("../../dist/plumbline.cjs", import.meta.url));
const GIGABYTE = 2 ** 30;

function runPlumbline<Line>(parityProject: ParityProject, args: readonly string[]): Line[] {
  const command = [COMMAND, ...args, "--json", ...getCommonFlags(parityProject)];
  const { status, stdout, stderr, error } = spawnSync(process.execPath, command, {
    cwd: parityProject.root,
    env: getPlumblineEnvironment(parityProject),
    encoding: "utf8",
    maxBuffer: GIGABYTE,
  });
  // Exit status 1 with output means that a node has an error, which that node's JSON line reports.
  if (status !== 0 && !(status === 1 && stdout)) {
    throw new Error(`plumbline ${args.join(" ")} failed: ${error?.message ?? stderr}`);
  }
  return stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** Runs in the current process, so that all `queries` share one evaluation of the project. */
function evaluateSelectors(parityProject: ParityProject, queries: readonly Selection[]): SelectorResult[] {
  const { project } = loadProjectSession(parityProject.root, {
    env: getPlumblineEnvironment(parityProject),
    profilesDir: getProfilesDir(parityProject),
    target: parityProject.target,
    vars: parityProject.vars ? (loadYaml(parityProject.vars).value as DataMap) : undefined,
  });

  return queries.map((query) => {
    try {
      return { query, picked: selectNodes(project, query).map((node) => node.id) };
    } catch (error) {
      if (error instanceof UserError) return { query, error: error.message };
      throw error;
    }
  });
}

export function collectPlumblineOutput(parityProject: ParityProject, queries: readonly Selection[]): PlumblineOutput {
  return {
    nodes: runPlumbline<NodeRecord>(parityProject, ["ls"]),
    compiled: {
      incremental: runPlumbline<CompileLine>(parityProject, ["compile"]),
      fullRefresh: runPlumbline<CompileLine>(parityProject, [
        "compile",
        "--full-refresh",
        "--select",
        "config.materialized:incremental",
      ]),
    },
    selectors: evaluateSelectors(parityProject, queries),
  };
}
