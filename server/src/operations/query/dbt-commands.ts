import { isYamlFile } from "../../base/paths.ts";
import { UserError } from "../../base/user-error.ts";
import type { DbtEvent } from "../../dbt/api.ts";
import { isCloudCli } from "../../dbt/cloud-cli.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import {
  type DbtInvocation,
  type DbtOutput,
  DEFER_COMMANDS,
  FULL_REFRESH_COMMANDS,
  PROJECT_COMMANDS,
  SELECTING_COMMANDS,
} from "../../protocol/query.ts";
import { WarehouseCompiler } from "../../semantic/compilation/warehouse-compiler.ts";
import { findNodesAtOffset } from "../../semantic/node-at-offset.ts";
import type { Session } from "../../semantic/session.ts";
import type { Settings } from "../../semantic/settings.ts";
import { getYamlString } from "../../yaml/index.ts";

export function buildDbtArguments(invocation: DbtInvocation, settings: Settings, supportsState = true): string[] {
  const { command, select = [], exclude = [], fullRefresh, defer, args = [] } = invocation;
  const supportedCommands: readonly string[] = [...SELECTING_COMMANDS, ...PROJECT_COMMANDS];
  if (!supportedCommands.includes(command))
    throw new UserError(`A task's command must be one of: ${supportedCommands.join(", ")}.`);
  const formatFlag = (flag: string, values: readonly string[]): string[] =>
    values.length > 0 ? [flag, ...values] : [];
  const state = supportsState ? settings.get("plumbline.deferState") : undefined;
  return [
    ...command.split(" "),
    ...formatFlag("--select", select),
    ...formatFlag("--exclude", exclude),
    ...(fullRefresh && FULL_REFRESH_COMMANDS.includes(command) ? ["--full-refresh"] : []),
    // Without `--state`, dbt uses DBT_STATE, and dbt Cloud its deferral environment.
    ...(defer && DEFER_COMMANDS.includes(command) ? ["--defer", ...formatFlag("--state", state ? [state] : [])] : []),
    ...(command === "run" || command === "build" || command === "test"
      ? settings.get(`dbt.${command}ModelCommandAdditionalParams`)
      : []),
    ...args,
  ];
}

export interface DbtCommandOptions {
  readonly signal: AbortSignal;
  readonly onOutput: (output: Omit<DbtOutput, "taskId">) => void;
  /** Called when dbt starts to build or test the node `id`. */
  readonly onNode: (id: string) => void;
}

/** Returns the exit code. An empty selection returns 1, although dbt exits with 0. */
export async function runDbtCommand(
  session: Session,
  project: Project,
  invocation: DbtInvocation,
  { signal, onOutput, onNode }: DbtCommandOptions,
): Promise<number> {
  const dbt = session.getDbtEnvironment(project);
  const settings = session.getSettings(project);
  const ignoresState =
    invocation.defer && settings.get("plumbline.deferState") && isCloudCli(dbt.getInstallation().command);
  const args = buildDbtArguments(invocation, settings, !ignoresState);
  if (ignoresState) {
    onOutput({
      level: "warn",
      text: "The dbt Cloud CLI does not support --state. It ignores plumbline.deferState and uses its deferral environment.",
    });
  }
  onOutput({ level: "command", text: dbt.redact(["dbt", ...args].join(" ")) });
  let completedCount = 0;
  const showsDebug = args.some((arg) => /^(-d|--debug|--log-level)\b/.test(arg));
  const onEvent = ({ info, data }: DbtEvent): void => {
    // dbt 2 emits debug events regardless of the log level.
    if (info.level === "debug" && !showsDebug) return;
    const id = getYamlString(data, "node_info", "unique_id");
    if (id && info.name === "LogStartLine") onNode(id);
    const total = Number(data.total ?? data.num_models);
    const isDone =
      total > 0 && /^Log(Model|Test|Seed|Snapshot|Function|Node\w*)Result$|^SkippingDetails$/.test(info.name);
    onOutput({ level: info.level, text: info.msg, progress: isDone ? { done: ++completedCount, total } : undefined });
  };
  const { exitCode, events } = await dbt.run(args, { signal, onEvent, inProject: true });
  if (exitCode !== 0 && invocation.defer && events.some(isMissingStateEvent)) {
    onOutput({
      level: "warn",
      text: "Set plumbline.deferState to the directory that contains the other environment's manifest.json.",
    });
  }
  const isEmptySelection = invocation.select?.length && events.some(isEmptySelectionEvent);
  return exitCode === 0 && isEmptySelection ? 1 : exitCode;
}

function isMissingStateEvent({ info }: DbtEvent): boolean {
  return info.level === "error" && /--state\b|--defer-state\b/.test(info.msg);
}

/** Matches the event of dbt 1 and the message of dbt 2. */
function isEmptySelectionEvent({ info }: DbtEvent): boolean {
  return info.name === "NothingToDo" || info.msg.includes("[NoNodesSelected ");
}

/** Returns the nodes that `file` defines. In YAML, prefers those whose entry contains `offset`. */
export function findSelectableNodes(project: Project, file: string, offset: number | undefined): ProjectNode[] {
  const { candidates, enclosing } = findNodesAtOffset(
    project,
    file,
    offset,
    (node) => node.enabled && !node.genericTest,
  );
  return isYamlFile(file) && enclosing.length > 0 ? [...enclosing] : [...candidates];
}

/** Returns the nodes `ids` and, transitively, their unbuilt parents. */
export async function addMissingParents(
  session: Session,
  project: Project,
  ids: readonly string[],
  signal: AbortSignal,
): Promise<ProjectNode[]> {
  const compiler = new WarehouseCompiler(project, await session.getWarehouse(project), signal);
  const requiredNodes = new Map(ids.flatMap((id) => project.findNode(id) ?? []).map((node) => [node.id, node]));
  for (const node of requiredNodes.values()) {
    for (const parent of await compiler.findMissingParents(node)) {
      if (parent.resourceType !== "source") requiredNodes.set(parent.id, parent);
    }
  }
  return [...requiredNodes.values()];
}
