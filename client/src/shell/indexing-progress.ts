import * as vscode from "vscode";

/** Delay before showing progress. Most edits are indexed sooner, and would make the status bar flicker. */
const SHOW_AFTER_MS = 400;

export class IndexingProgress {
  private finish: (() => void) | undefined;

  setIndexing(isIndexing: boolean): void {
    if (!isIndexing) {
      this.finish?.();
      this.finish = undefined;
    } else if (!this.finish) {
      const { promise: finished, resolve } = Promise.withResolvers<void>();
      const options = { location: vscode.ProgressLocation.Window, title: vscode.l10n.t("Indexing the dbt project") };
      const timer = setTimeout(() => vscode.window.withProgress(options, () => finished), SHOW_AFTER_MS);
      this.finish = () => {
        clearTimeout(timer);
        resolve();
      };
    }
  }
}
