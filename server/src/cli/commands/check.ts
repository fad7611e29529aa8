import { LineIndex } from "../../base/line-index.ts";
import { getRelativePath } from "../../base/paths.ts";
import type { Location } from "../../base/span.ts";
import type { ProjectDiagnostic } from "../../project/api.ts";
import type { CheckSummary } from "../../service/commands/check-nodes.ts";
import type { ExitStatus } from "../../service/types.ts";
import type { CommandRegistry, Invocation } from "../command-registry.ts";
import type { CommonOptions } from "../invocation.ts";
import { createProgressLogger } from "../progress.ts";

const MAX_LISTED_REASONS = 10;
const MAX_NAMED_MODELS = 3;

export function registerCheck(registry: CommandRegistry): void {
  registry.addCommand("check", "print the errors and warnings that the editor reports", runCheck);
}

async function runCheck(invocation: Invocation<CommonOptions>): Promise<ExitStatus> {
  const { service, request, options, signal, logMessage } = invocation;
  const summary = await service.diagnostics.checkProject(
    {
      ...request,
      failsOnWarning: options.warnError === true,
      onDiagnostic: createDiagnosticPrinter(invocation),
      onProgress: createProgressLogger(logMessage, "Files checked"),
    },
    signal,
  );
  logMessage(formatSummary(summary).join("\n"));
  return summary.status;
}

function createDiagnosticPrinter(invocation: Invocation<unknown>): (diagnostic: ProjectDiagnostic) => void {
  const { printRecord } = invocation;
  const formatLocation = createLocationFormatter(invocation);
  return ({ location, severity, code, message, callChain = [] }) => {
    const { file, line, column } = formatLocation(location);
    const chain = callChain.map(
      ({ name, location: callLocation }) =>
        `\n    in ${name}, ${formatLocation(callLocation).file}:${formatLocation(callLocation).line}`,
    );
    printRecord(
      { file, line, column, severity, code, message },
      `${file}:${line}:${column}: ${severity}: ${message} [${code}]${chain.join("")}`,
    );
  };
}

/** Lists each cause once: a setup error that left models unchecked is printed with those models. */
function formatSummary(summary: CheckSummary): string[] {
  const { errorCount, warningCount, fileCount, modelCount, setupErrors, unchecked, targetError } = summary;
  const unreportedErrors = new Map(setupErrors.map(({ message, description }) => [message, description]));
  if (fileCount === 0)
    return [...unreportedErrors.values(), "No node of this project is selected, so nothing was checked."];
  const isTargetReported = targetError === undefined || unreportedErrors.has(targetError);
  const reasonLines = unchecked.slice(0, MAX_LISTED_REASONS).map(({ reason, modelNames }) => {
    const names = modelNames.slice(0, MAX_NAMED_MODELS);
    if (modelNames.length > names.length) names.push("…");
    const line = `  ${modelNames.length} (${names.join(", ")}): ${unreportedErrors.get(reason) ?? reason}`;
    unreportedErrors.delete(reason);
    return line;
  });
  const omittedModels = unchecked.slice(MAX_LISTED_REASONS).flatMap(({ modelNames }) => modelNames);
  const uncheckedCount = unchecked.flatMap(({ modelNames }) => modelNames).length;
  return [
    ...unreportedErrors.values(),
    ...(isTargetReported ? [] : [`Skipped the checks that depend on the target. ${targetError}`]),
    `${formatCount(errorCount, "error")}, ${formatCount(warningCount, "warning")} in ${formatCount(fileCount, "file")}`,
    `${uncheckedCount} of ${formatCount(modelCount, "model")} could not be fully checked${uncheckedCount > 0 ? ":" : "."}`,
    ...reasonLines,
    ...(omittedModels.length > 0
      ? [`  ${omittedModels.length} for other reasons, which \`plumbline columns\` lists.`]
      : []),
  ];
}

/** Returns a function that converts a location to a relative path with a 1-based line and column. */
function createLocationFormatter({
  service,
  root,
}: Invocation<unknown>): (location: Location) => { file: string; line: number; column: number } {
  const indexes = new Map<string, LineIndex>();
  return ({ file, span }) => {
    const lines = indexes.get(file) ?? new LineIndex(service.workspace.readText(file) ?? "");
    indexes.set(file, lines);
    const { line, character } = lines.toPosition(span.start);
    return { file: getRelativePath(root, file), line: line + 1, column: character + 1 };
  };
}

function formatCount(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
