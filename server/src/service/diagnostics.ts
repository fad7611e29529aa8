import type { FileChange } from "../base/edits.ts";
import type { Location } from "../base/span.ts";
import type { Diagnostic } from "../ide/diagnostics/index.ts";
import type { CheckRequest, CheckSummary } from "./commands/check-nodes.ts";
import { DiagnosticPublisher, type DiagnosticsListener } from "./diagnostic-publisher.ts";
import { OperationGroup } from "./operation-runner.ts";

export interface QuickFix {
  readonly title: string;
  readonly diagnostic: Diagnostic;
  readonly isPreferred: boolean;
  readonly changes: readonly FileChange[];
}

export class DiagnosticOperations extends OperationGroup {
  private publisher: DiagnosticPublisher | undefined;

  /** Checks the open files after each change, and passes the results to `listener`. */
  watchOpenFiles(listener: DiagnosticsListener): void {
    const publisher = new DiagnosticPublisher(this.workspace, listener);
    this.publisher = publisher;
    this.workspace.onChanged(() => publisher.refresh());
  }

  /** Returns the applicable fixes of the diagnostics that overlap `span`. */
  listQuickFixes({ file, span }: Location, signal?: AbortSignal): Promise<QuickFix[] | undefined> {
    return this.runner.runIfInProject({ file, signal, stableText: true }, async ({ project, signal }) => {
      const diagnostics =
        this.publisher?.getCurrentDiagnostics(file) ??
        (await (await import("../ide/diagnostics/index.ts")).getFileDiagnostics(project, file, signal));
      return diagnostics
        .filter(({ location }) => location.span.start <= span.end && span.start <= location.span.end)
        .flatMap(computeQuickFixes);
    });
  }

  checkProject(request: CheckRequest, signal?: AbortSignal): Promise<CheckSummary> {
    return this.runner.run(
      { file: request.file, signal, rescan: true, index: true, singlePass: true },
      async (context) => (await import("./commands/check-nodes.ts")).checkNodes(context, request),
    );
  }
}

function computeQuickFixes(diagnostic: Diagnostic): QuickFix[] {
  return (diagnostic.fixes ?? []).flatMap(({ title, computeChanges, isPreferred = false }, index) => {
    const changes = computeChanges();
    return changes.length > 0 ? [{ title, diagnostic, changes, isPreferred: isPreferred && index === 0 }] : [];
  });
}
