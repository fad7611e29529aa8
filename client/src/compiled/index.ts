import { dequal } from "dequal/lite";
import * as vscode from "vscode";
import { type CompiledPreview, compiledRequest } from "../../../server/src/protocol/compiled.ts";
import type { App } from "../app.ts";

const SCHEME = "plumbline-compiled";
const PREVIEW_URI = vscode.Uri.from({ scheme: SCHEME, path: "/Compiled SQL.sql" });

interface PreviewState {
  readonly uri: string;
  readonly preview: CompiledPreview;
  readonly fullRefresh: boolean;
}

export function registerCompiled(app: App): void {
  const preview = new CompiledPreviewProvider(app);
  app.context.subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, preview),
    vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, preview),
    app.onChanged(() => preview.refreshIfVisible()),
    vscode.window.onDidChangeActiveTextEditor(() => preview.refreshIfVisible()),
  );
  app.registerCommand("plumbline.showCompiled", () => preview.show());
  app.registerCommand("plumbline.toggleFullRefresh", () => preview.toggleFullRefresh());
  app.registerCommand("plumbline.compileWithWarehouse", () => preview.compileWithWarehouse());
}

/** Provides one read-only document with the compiled SQL of the active model. */
class CompiledPreviewProvider implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  private readonly app: App;
  private readonly textChanges = new vscode.EventEmitter<vscode.Uri>();
  private readonly lensChanges = new vscode.EventEmitter<void>();
  readonly onDidChange: vscode.Event<vscode.Uri> = this.textChanges.event;
  readonly onDidChangeCodeLenses: vscode.Event<void> = this.lensChanges.event;
  private displayed: PreviewState | undefined;
  /** The last result compiled with warehouse queries. Valid while `key` (URI, version, mode) is unchanged. */
  private warehouseResult: { readonly key: string; readonly preview: CompiledPreview } | undefined;
  private fullRefresh = false;
  private latestRequest = 0;

  constructor(app: App) {
    this.app = app;
  }

  async show(): Promise<void> {
    await this.refresh();
    const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: false };
    await vscode.window.showTextDocument(PREVIEW_URI, options);
  }

  refreshIfVisible(): void {
    const isVisible = vscode.window.visibleTextEditors.some(({ document }) => document.uri.scheme === SCHEME);
    if (isVisible) this.refresh().catch((error: Error) => this.app.log.error(error.message));
  }

  toggleFullRefresh(): Promise<void> {
    this.fullRefresh = !this.fullRefresh;
    return this.refresh();
  }

  async compileWithWarehouse(): Promise<void> {
    if (!this.displayed) return;
    const { uri } = this.displayed;
    const key = this.getCacheKey(uri);
    const preview = await this.app.withProgress(vscode.l10n.t("Querying the warehouse"), (token) =>
      this.app.request(compiledRequest, { uri, fullRefresh: this.fullRefresh, queriesWarehouse: true }, token),
    );
    this.warehouseResult = preview ? { key, preview } : undefined;
    await this.refresh();
  }

  provideTextDocumentContent(): string {
    const preview = this.displayed?.preview;
    if (preview?.status === "compiled") return preview.sql;
    return (preview?.message ?? vscode.l10n.t("Open a model, test, snapshot or analysis.")).replace(/^/gm, "-- ");
  }

  provideCodeLenses(): vscode.CodeLens[] {
    if (!this.displayed) return [];
    const { uri, preview } = this.displayed;
    const openCommand = { title: preview.name, command: "vscode.open", arguments: [vscode.Uri.parse(uri)] };
    const commands: vscode.Command[] = [openCommand];
    if (preview.isIncremental) {
      const title = this.fullRefresh
        ? vscode.l10n.t("Full refresh (switch to incremental)")
        : vscode.l10n.t("Incremental (switch to full refresh)");
      commands.push({ title, command: "plumbline.toggleFullRefresh" });
    }
    if (preview.status === "unknown" && preview.needsWarehouse) {
      commands.push({ title: vscode.l10n.t("Query the warehouse"), command: "plumbline.compileWithWarehouse" });
    }
    if (preview.status === "error") {
      const { uri: file, range } = this.app.client.protocol2CodeConverter.asLocation(preview.location);
      const openArguments = [file, { selection: range, viewColumn: vscode.ViewColumn.One }];
      commands.push({ title: vscode.l10n.t("Go to the error"), command: "vscode.open", arguments: openArguments });
    }
    return commands.map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
  }

  private async refresh(): Promise<void> {
    const request = ++this.latestRequest;
    // Falls back to the displayed model when the active file is a macro or YAML file.
    for (const uri of new Set([await this.app.getCurrentUri(), this.displayed?.uri])) {
      const latestPreview = uri && (await this.app.request(compiledRequest, { uri, fullRefresh: this.fullRefresh }));
      if (request !== this.latestRequest) return;
      if (!uri || !latestPreview) continue;
      const cachedResult =
        latestPreview.status === "unknown" && this.warehouseResult?.key === this.getCacheKey(uri)
          ? this.warehouseResult
          : undefined;
      return this.displayPreview({
        uri,
        preview: cachedResult?.preview ?? latestPreview,
        fullRefresh: this.fullRefresh,
      });
    }
  }

  private displayPreview(state: PreviewState): void {
    // Skips redundant updates: re-rendering a code lens drops a click in progress.
    if (dequal(state, this.displayed)) return;
    this.displayed = state;
    this.textChanges.fire(PREVIEW_URI);
    this.lensChanges.fire();
  }

  private getCacheKey(uri: string): string {
    const document = vscode.workspace.textDocuments.find((candidate) => candidate.uri.toString() === uri);
    return JSON.stringify([uri, document?.version, this.fullRefresh]);
  }
}
