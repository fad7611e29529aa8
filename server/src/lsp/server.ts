import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CancellationToken,
  type Connection,
  createConnection,
  type InitializeParams,
  LSPErrorCodes,
  type RequestHandler,
  type RequestType,
  ResponseError,
  StreamMessageReader,
  StreamMessageWriter,
  TextDocuments,
} from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import manifest from "../../../package.json" with { type: "json" };
import { deferSlicedWork } from "../base/time-slicer.ts";
import { getErrorMessage, UserError } from "../base/user-error.ts";
import { changedNotification, type InitializationOptions } from "../protocol/workspace.ts";
import { CancelledError, ContentModifiedError } from "../service/errors.ts";
import { CLOSE_TIMEOUT_MS, ProjectService } from "../service/project-service.ts";
import { capabilities } from "./capabilities.ts";
import { Converter } from "./convert.ts";
import { handlers } from "./handlers/index.ts";
import type { ServerContext } from "./server-context.ts";
import { Watchers } from "./watchers.ts";
import { WorkspaceFolderTracker } from "./workspace-folders.ts";

/** Upper bound on the startup time of the client's file watcher. One rescan after it finds the changes that it missed. */
const WATCHER_START_MS = 5000;
const RESCAN_DEBOUNCE_MS = 500;

export function serveOnStdio(): void {
  let server: Server | undefined;
  const connection = createConnection(new StreamMessageReader(process.stdin), new StreamMessageWriter(process.stdout), {
    messageStrategy: {
      handleMessage(message, next) {
        deferSlicedWork();
        server?.service.workspace.recordMessage();
        return next(message);
      },
    },
  });
  connection.onInitialize((params) => {
    server = new Server(connection, params);
    return { capabilities, serverInfo: { name: "Plumbline", version: manifest.version } };
  });
  connection.listen();
  const exitProcess = (): void => {
    // The client has disconnected, so writes to it fail and errors cannot be reported.
    process.removeAllListeners("unhandledRejection").on("uncaughtException", () => {});
    void Promise.race([server?.service.close(), sleep(2 * CLOSE_TIMEOUT_MS)]).finally(() => process.exit());
  };
  process.stdin.on("data", deferSlicedWork).once("close", exitProcess);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.once(signal, exitProcess);
}

/** Forwards the editor's notifications to the service, and implements `ServerContext` for the handlers. */
class Server implements ServerContext {
  readonly connection: Connection;
  readonly client: InitializeParams;
  readonly service: ProjectService;
  readonly converter: Converter;
  private readonly watchers: Watchers;
  private readonly openDocuments = new Map<string, TextDocument>();
  private folderPaths: readonly string[] = [];
  private rescanTimer: NodeJS.Timeout | undefined;

  constructor(connection: Connection, client: InitializeParams) {
    this.connection = connection;
    this.client = client;
    const options: InitializationOptions = client.initializationOptions ?? {};
    const onError = (error: unknown): void => this.logError(error);
    this.service = new ProjectService({ trusted: options.trusted ?? true, env: process.env, onError });
    const { workspace, setup } = this.service;
    this.converter = new Converter({
      readText: (file) => workspace.readText(file),
      readUncachedText: (file) => workspace.readUncachedText(file),
      getOpenDocument: (file) => this.openDocuments.get(file),
      listSourceDirectories: (file) => workspace.listSourceDirectories(file),
    });
    for (const [uri, target] of Object.entries(options.targets ?? {})) {
      setup.restoreTarget(posix.dirname(this.converter.toPath(uri)), target);
    }
    this.watchers = new Watchers(connection, this.converter, client.capabilities);
    const folders = new WorkspaceFolderTracker(client, this.converter, (current) => {
      this.folderPaths = current.map(({ path }) => path);
      workspace.setFolders(current);
    });
    connection.onInitialized(() => {
      folders.registerListeners(connection);
      this.watchers.watchWorkspace();
      setTimeout(() => workspace.rescanActiveProjects(), WATCHER_START_MS);
    });
    connection.onShutdown(() => this.service.close());
    process.on("unhandledRejection", onError);
    this.registerFileListeners(folders);
    for (const register of handlers) register(this);
    workspace.onChanged(() => {
      void connection.sendNotification(changedNotification, { isIndexing: workspace.isIndexing });
      for (const inputs of workspace.listActiveInputs()) this.watchers.watchExternalPaths(inputs, this.folderPaths);
    });
  }

  handleRequest<Params, Result>(
    type: RequestType<Params, Result, unknown>,
    handler: (params: Params, signal: AbortSignal) => Result | Promise<Result>,
  ): void {
    // LSP clients handle ContentModified only for standard requests, so a custom request runs again on the new text.
    const retriesOnModification = type.method.startsWith("plumbline/");
    const callHandler = async (params: Params, signal: AbortSignal): Promise<Result> => {
      try {
        return await handler(params, signal);
      } catch (error) {
        if (retriesOnModification && error instanceof ContentModifiedError) return callHandler(params, signal);
        throw this.toResponseError(error);
      }
    };
    const dispatchRequest = async (params: Params, token: CancellationToken): Promise<Result> => {
      const controller = new AbortController();
      if (token.isCancellationRequested) controller.abort();
      const subscription = token.onCancellationRequested(() => controller.abort());
      try {
        return await callHandler(params, controller.signal);
      } finally {
        subscription.dispose();
        deferSlicedWork();
      }
    };
    this.connection.onRequest(type, dispatchRequest as RequestHandler<Params, Result, unknown>);
  }

  private toResponseError(error: unknown): ResponseError {
    const message = getErrorMessage(error);
    if (error instanceof CancelledError) return new ResponseError(LSPErrorCodes.RequestCancelled, message);
    if (error instanceof ContentModifiedError) return new ResponseError(LSPErrorCodes.ContentModified, message);
    if (!(error instanceof UserError)) this.logError(error);
    return new ResponseError(LSPErrorCodes.RequestFailed, message);
  }

  private registerFileListeners(folders: WorkspaceFolderTracker): void {
    const { converter } = this;
    const { workspace } = this.service;
    const documents = new TextDocuments(TextDocument);
    documents.onDidOpen(({ document }) => {
      folders.addImplicitFolder(converter.toPath(document.uri), workspace);
      this.scheduleRescanIfUnwatched();
    });
    documents.onDidChangeContent(({ document }) => {
      // A URI with another scheme, such as the old side of a diff, has the file's path but different text.
      if (!document.uri.startsWith("file:")) return;
      const file = converter.toPath(document.uri);
      this.openDocuments.set(file, document);
      workspace.setDocumentText(file, document.getText());
    });
    documents.onDidClose(({ document }) => {
      const file = converter.toPath(document.uri);
      if (this.openDocuments.get(file) !== document) return;
      this.openDocuments.delete(file);
      workspace.setDocumentText(file, undefined);
    });
    const onUrisChanged = (uris: readonly string[]): void =>
      workspace.reportChangedFiles(uris.filter((uri) => uri.startsWith("file:")).map((uri) => converter.toPath(uri)));
    documents.onDidSave(({ document }) => {
      onUrisChanged([document.uri]);
      this.scheduleRescanIfUnwatched();
    });
    this.connection.onDidChangeWatchedFiles(({ changes }) => onUrisChanged(changes.map(({ uri }) => uri)));
    documents.listen(this.connection);
  }

  private scheduleRescanIfUnwatched(): void {
    if (!this.watchers.isSupported)
      this.rescanTimer =
        this.rescanTimer?.refresh() ??
        setTimeout(() => this.service.workspace.rescanActiveProjects(), RESCAN_DEBOUNCE_MS);
  }

  /** Logs only the stack or message: a library's error object may contain a request with a password. */
  private logError(error: unknown): void {
    const isBug = error instanceof Error && !(error instanceof UserError);
    this.connection.console.error(isBug ? (error.stack ?? error.message) : getErrorMessage(error));
  }
}
