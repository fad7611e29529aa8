import { toWordSet } from "../../base/collections.ts";
import { getFileStart } from "../../base/span.ts";
import { TimeSlicer } from "../../base/time-slicer.ts";
import type { Project, ProjectDiagnostic } from "../../project/api.ts";
import { type ParseDiagnostic, UNSET_VARIABLE } from "../../project/parse-diagnostic.ts";
import { iterateParseWarnings } from "../../project/parse-warnings.ts";
import { iterateParseDiagnostics } from "../../project/project-diagnostics.ts";
import { findSelectorDiagnostics } from "../../project/selection/named-selectors.ts";
import { createDiagnostic } from "../../project/yaml-file.ts";
import { loadYaml } from "../../yaml/index.ts";
import { formatDiagnostic } from "../compilation/compile-node.ts";
import { indexProject } from "../index-project.ts";
import type { Session } from "../session.ts";
import { findProjectCycles } from "./cycles.ts";
import { DbtFlags, readProfilesText } from "./dbt-flags.ts";
import { describePromotion, WarnErrorPolicy } from "./warn-error.ts";

/** One cause of a dbt parse failure, independent of the selection. Its severity is always `error`. */
export interface ParseBlocker extends ProjectDiagnostic {
  /** A `setup` error prevents verification (exit status 2). A `finding` is an error in the project (exit status 1). */
  readonly kind: "setup" | "finding";
  /** Every diagnostic with this cause. `location` is that of the first. */
  readonly occurrences: readonly ProjectDiagnostic[];
  /** The dbt warning event that `warn_error` promoted to an error. */
  readonly promotedEvent?: string | undefined;
}

const SETUP_CODES = toWordSet(`${UNSET_VARIABLE} packages-not-installed invalid-flags invalid-profile`);
/** Diagnostic codes whose message identifies the cause across files. */
const SHARED_CAUSE_CODES =
  toWordSet(`${UNSET_VARIABLE} unknown-ref unknown-source unknown-function unknown-doc disabled-ref
  disabled-source ambiguous-ref undefined-macro invalid-config deprecated template-warning`);

/** Finds the errors that make dbt fail to parse the project or its packages: one for each cause, setup errors first. */
export async function findParseBlockers(
  session: Session,
  project: Project,
  signal?: AbortSignal,
): Promise<ParseBlocker[]> {
  await indexProject(project, signal);
  const policy = new WarnErrorPolicy(new DbtFlags(session, project));
  const errors = [...findSetupErrors(session, project, policy), ...findSelectorDiagnostics(project)];
  const timeSlicer = new TimeSlicer();
  for (const batches of [iterateParseDiagnostics(project), policy.isActive ? iterateParseWarnings(project) : []]) {
    for (const diagnostics of batches) {
      for (const diagnostic of diagnostics) errors.push(...promoteToErrors(diagnostic, policy));
      if (timeSlicer.isSliceExpired) await timeSlicer.pause();
      signal?.throwIfAborted();
    }
  }
  return groupByCause([...errors, ...findProjectCycles(project)]);
}

/** Groups `errors` into one blocker for each cause, setup errors first. */
export function groupByCause(errors: readonly ProjectDiagnostic[]): ParseBlocker[] {
  const blockers = [...Map.groupBy(errors, getCauseKey).values()].flatMap((occurrences): ParseBlocker[] =>
    occurrences.slice(0, 1).map((first) => ({
      ...first,
      kind: SETUP_CODES.has(first.code) ? "setup" : "finding",
      occurrences,
    })),
  );
  return blockers.sort((a, b) => Number(b.kind === "setup") - Number(a.kind === "setup"));
}

/** Finds errors in dbt's flags and in profiles.yml. A missing profile or missing credentials are not errors. */
function findSetupErrors(session: Session, project: Project, policy: WarnErrorPolicy): ProjectDiagnostic[] {
  const { target, targetError } = project.setup;
  const location = getFileStart(`${project.root}/dbt_project.yml`);
  const targetNames = session.getDbtEnvironment(project).getTargetNames();
  const isUnknownTarget = targetNames.length > 0 && !targetNames.includes(target.name);
  const isInvalidYaml = loadYaml(readProfilesText(session, project)).errors.length > 0;
  const errors = policy
    .findFlagErrors(project.setup.dbtVersion)
    .map((message) => createDiagnostic("invalid-flags", message, location));
  if (targetError && (isUnknownTarget || isInvalidYaml))
    errors.push(createDiagnostic("invalid-profile", targetError, location));
  return errors;
}

/** Returns the exit status: 2 for a setup error, 1 for any other blocker, else 0. */
export function getBlockerStatus(blockers: readonly ParseBlocker[]): 0 | 1 | 2 {
  if (blockers.some(({ kind }) => kind === "setup")) return 2;
  return blockers.length > 0 ? 1 : 0;
}

/** Formats `blocker` as `file:line: message`, followed by its macro call stack. */
export function formatParseBlocker(project: Project, blocker: ParseBlocker): string {
  // These codes have no meaningful source location.
  if (blocker.code === "invalid-flags" || blocker.code === "invalid-profile") return blocker.message;
  return formatDiagnostic(project, { ...blocker, message: describeParseBlocker(blocker) });
}

/** Returns `message`, followed by the number of other locations that have the same cause. */
export function describeParseBlocker({ code, message, occurrences }: ParseBlocker): string {
  const otherCount = new Set(occurrences.map(({ location }) => `${location.file}:${location.span.start}`)).size - 1;
  if (otherCount === 0 || code === "duplicate-name" || code === "yaml-syntax") return message;
  return `${message} (and ${otherCount} more ${otherCount === 1 ? "location" : "locations"})`;
}

function promoteToErrors(
  diagnostic: ParseDiagnostic,
  policy: WarnErrorPolicy,
): (ProjectDiagnostic & Partial<ParseBlocker>)[] {
  if (diagnostic.severity === "error") return [diagnostic];
  const promotedEvent = diagnostic.events?.find((event) => policy.isPromoted(event));
  if (!promotedEvent) return [];
  return [
    { ...diagnostic, severity: "error", message: diagnostic.message + describePromotion(promotedEvent), promotedEvent },
  ];
}

/** Returns a key that is equal for diagnostics that one change fixes. */
export function getCauseKey({ code, message, location, callChain, duplicateKey }: ProjectDiagnostic): string {
  if (SHARED_CAUSE_CODES.has(code)) return `${code} ${message}`;
  // Later syntax errors in a file usually cascade from the first.
  if (code === "yaml-syntax") return `${code} ${location.file}`;
  if (duplicateKey !== undefined) return `${code} ${duplicateKey}`;
  const { file, span } = callChain?.at(-1)?.location ?? location;
  return `${code} ${file}:${span.start} ${message}`;
}
