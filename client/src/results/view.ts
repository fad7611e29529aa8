import { posix } from "node:path";
import * as vscode from "vscode";
import {
  failingRowsRequest,
  previewRequest,
  type QueryResponse,
  queryProgressNotification,
} from "../../../server/src/protocol/query.ts";
import type { TestResult } from "../../../server/src/protocol/testing.ts";
import { type App, createLazySingleton } from "../app.ts";
import { loadWebview } from "../webview-host.ts";
import { toClipboard, toCsv } from "./csv.ts";
import type { FromResults, GridSelection, ResultsState } from "./messages.ts";

export const RESULTS_VIEW = "plumbline.results";
const SQL_SCHEME = "plumbline-query";
const MORE_ROWS_FACTOR = 10;

interface Query {
  readonly title: string;
  readonly fileName: string;
  send(ids: { queryId: number; limit?: number }, token: vscode.CancellationToken): Promise<QueryResponse>;
}

export const getResultsView: (app: App) => ResultsView = createLazySingleton((app) => new ResultsView(app));

/** The Query Results view, for previews and failing rows. A new query cancels the previous one. */
class ResultsView implements vscode.WebviewViewProvider {
  private readonly app: App;
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("plumbline-preview");
  private readonly sqlTexts: string[] = [];
  private view: vscode.WebviewView | undefined;
  private state: ResultsState = { kind: "empty", title: "" };
  private query: Query | undefined;
  private response: QueryResponse | undefined;
  private queryId = 0;
  private cancellation: vscode.CancellationTokenSource | undefined;

  constructor(app: App) {
    this.app = app;
    app.context.subscriptions.push(
      this.diagnostics,
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0) this.diagnostics.delete(document.uri);
      }),
      vscode.workspace.registerTextDocumentContentProvider(SQL_SCHEME, {
        provideTextDocumentContent: (uri) => this.sqlTexts[Number(uri.query)],
      }),
      app.client.onNotification(queryProgressNotification, ({ queryId, ...progress }) => {
        if (queryId === this.queryId && this.state.kind === "running") this.show({ ...this.state, progress });
      }),
    );
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    view.onDidDispose(() => {
      this.view = undefined;
    });
    view.webview.onDidReceiveMessage((message: FromResults) =>
      this.handleMessage(message).catch((error) => this.app.showError(error)),
    );
    loadWebview(view.webview, this.app.context, "results");
  }

  preview(uri: vscode.Uri, part: { readonly range?: vscode.Range; readonly cte?: string }): Promise<void> {
    const name = posix.parse(uri.path).name;
    const { cte } = part;
    const range = part.range && this.app.client.code2ProtocolConverter.asRange(part.range);
    return this.run({
      title: cte ? `${name} › ${cte}` : range ? vscode.l10n.t("{0} › selection", name) : name,
      fileName: name,
      send: (ids, token) => this.app.request(previewRequest, { ...ids, uri: uri.toString(), range, cte }, token),
    });
  }

  showFailingRows(uri: string, { id, drafts, judged }: TestResult): Promise<void> {
    const name = id.split(".")[2] ?? id;
    return this.run({
      title:
        judged === "draft"
          ? vscode.l10n.t("Failing rows of {0} (draft)", name)
          : vscode.l10n.t("Failing rows of {0} (table)", name),
      fileName: name,
      send: (ids, token) => this.app.request(failingRowsRequest, { ...ids, uri, id, draftOf: drafts }, token),
    });
  }

  async openSql(sql: string): Promise<void> {
    const query = String(this.sqlTexts.push(sql) - 1);
    const uri = vscode.Uri.from({ scheme: SQL_SCHEME, path: "/query.sql", query });
    await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside, preview: true });
  }

  private async run(query: Query, limit?: number): Promise<void> {
    const { title } = query;
    const queryId = ++this.queryId;
    this.cancellation?.cancel();
    const cancellation = new vscode.CancellationTokenSource();
    this.cancellation = cancellation;
    this.query = query;
    this.response = undefined;
    this.diagnostics.clear();
    this.show({ kind: "running", title });
    if (this.view) this.view.show(true);
    else void vscode.commands.executeCommand(`${RESULTS_VIEW}.focus`, { preserveFocus: true });

    const response = await query
      .send({ queryId, limit }, cancellation.token)
      .catch((error: Error): QueryResponse => ({ kind: "error", message: error.message }));
    if (queryId !== this.queryId) return;
    if (cancellation.token.isCancellationRequested) return this.show({ kind: "cancelled", title });
    this.response = response;
    if (response.kind === "rows") return this.show({ ...response, title });
    const errorLocation = response.at && this.app.client.protocol2CodeConverter.asLocation(response.at);
    if (errorLocation) this.addDiagnostic(errorLocation, response.message);
    const locationText =
      errorLocation && `${vscode.workspace.asRelativePath(errorLocation.uri)}:${errorLocation.range.start.line + 1}`;
    this.show({
      kind: "error",
      title,
      message: response.message,
      location: locationText,
      hasSql: response.sql !== undefined,
    });
  }

  /** Publishes `message` as a diagnostic, unless the file already has a diagnostic that starts with it. */
  private addDiagnostic({ uri, range }: vscode.Location, message: string): void {
    const isDuplicate = vscode.languages.getDiagnostics(uri).some((existing) => existing.message.startsWith(message));
    if (!isDuplicate)
      this.diagnostics.set(uri, [Object.assign(new vscode.Diagnostic(range, message), { source: "Preview" })]);
  }

  private show(state: ResultsState): void {
    this.state = state;
    void this.view?.webview.postMessage(state);
  }

  private async handleMessage(message: FromResults): Promise<void> {
    const { response, query } = this;
    if (message.kind === "ready") this.show(this.state);
    else if (message.kind === "cancel") this.cancellation?.cancel();
    else if (message.kind === "showSql" && response?.sql) await this.openSql(response.sql);
    else if (message.kind === "goToError" && response?.kind === "error" && response.at) {
      const { uri, range } = this.app.client.protocol2CodeConverter.asLocation(response.at);
      await vscode.window.showTextDocument(uri, { selection: range });
    } else if (response?.kind === "rows" && query) {
      if (message.kind === "fetchMore") await this.run(query, response.limit * MORE_ROWS_FACTOR);
      if (message.kind === "copy")
        await vscode.env.clipboard.writeText(toClipboard(response, message.selection, message.withHeader));
      if (message.kind === "export") await exportCsv(query.fileName, response, message.selection);
    }
  }
}

async function exportCsv(name: string, table: Parameters<typeof toCsv>[0], selection: GridSelection): Promise<void> {
  const directory = vscode.workspace.workspaceFolders?.[0]?.uri;
  const uri = await vscode.window.showSaveDialog({
    defaultUri: directory && vscode.Uri.joinPath(directory, `${posix.basename(name)}.csv`),
    filters: { CSV: ["csv"] },
  });
  if (uri) await vscode.workspace.fs.writeFile(uri, Buffer.from(toCsv(table, selection)));
}
