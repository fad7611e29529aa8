import type { ProjectDiagnostic, ProjectNode, Uncertainty } from "../../project/api.ts";
import { describeUnsetVariable } from "../../project/uncertainty.ts";

type Cause = Pick<Uncertainty, "message" | "unsetVariable" | "namingMacro">;

/** True for an error in a `generate_*_name` macro, which affects every node. */
export function isNamingError({ namingMacro }: ProjectDiagnostic): boolean {
  return namingMacro !== undefined;
}

export function findNamingErrors(nodes: readonly ProjectNode[]): ProjectDiagnostic[] {
  return nodes.flatMap((node) => (node.uncertainty ? node.diagnostics.filter(isNamingError) : []));
}

/** Counts the nodes affected by each unset variable or naming macro error, so that each cause is reported once. */
export class SharedCauseCounter {
  hasUnsetVariable = false;
  private readonly causesByMessage = new Map<string, { readonly cause: Cause; readonly nodeCount: number }>();

  /** Counts the uncertainty of one node. Returns false if `cause` is not a shared cause. */
  addCause(cause: Cause | undefined): boolean {
    if (!cause || (cause.unsetVariable === undefined && !cause.namingMacro)) return false;
    const message = cause.unsetVariable === undefined ? cause.message : describeUnsetVariable(cause.unsetVariable);
    this.hasUnsetVariable ||= cause.unsetVariable !== undefined;
    this.causesByMessage.set(message, { cause, nodeCount: (this.causesByMessage.get(message)?.nodeCount ?? 0) + 1 });
    return true;
  }

  /** Returns one message for each cause that is not already in `reportedErrors`. */
  formatMessages(reportedErrors: readonly ProjectDiagnostic[]): string[] {
    return [...this.causesByMessage]
      .filter(([, { cause }]) => !reportedErrors.some((error) => reportsCause(error, cause)))
      .map(([message, { nodeCount }]) => `${message} (${nodeCount} ${nodeCount === 1 ? "node" : "nodes"} affected)`);
  }
}

function reportsCause(error: ProjectDiagnostic, { unsetVariable, namingMacro }: Cause): boolean {
  return unsetVariable === undefined
    ? error.message === namingMacro?.errorMessage
    : error.unsetVariable === unsetVariable;
}
