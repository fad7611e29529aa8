import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { createProtocolConnection, type Diagnostic } from "vscode-languageserver-protocol/node";
import { LineIndex } from "../../server/src/base/line-index.ts";
import { createEnvironmentWithDbt, plumblineCommand } from "./cli.ts";

interface Options {
  initializationOptions?: object;
  env?: Record<string, string | undefined>;
  /** The command line of another language server, for benchmarks. */
  command?: readonly string[];
  cwd?: string;
  /** Collects the server's standard error in `stderrChunks` instead of printing it. */
  quiet?: boolean;
  /** Replaces parts of the `initialize` request. */
  initialize?: object;
  /** The responses to `workspace/configuration`, by section. */
  configuration?: Record<string, object>;
}

/** Starts the built language server as a process and initializes it. Paths are relative to `directory`. */
export async function startServer(directory: string, options: Options = {}) {
  const { initializationOptions, env, command, cwd, quiet, initialize } = options;
  const [program = "", ...args] = command ?? [process.execPath, plumblineCommand, "lsp", "--stdio"];
  const child = spawn(program, args, { cwd, env: createEnvironmentWithDbt(env) });
  const stderrChunks: string[] = [];
  child.stderr.on("data", (data) => (quiet ? stderrChunks.push(String(data)) : process.stderr.write(data)));
  const exited = once(child, "exit");
  const connection = createProtocolConnection(child.stdout, child.stdin);
  const toUri = (path: string) => pathToFileURL(resolve(directory, path)).toString();
  const versions = new Map<string, number>();
  const published = new Map<string, Diagnostic[]>();
  const logged: string[] = [];
  const diagnosticsListeners = new Set<(params: { uri: string; version?: number }) => void>();
  const events = new EventEmitter().setMaxListeners(0);
  const registrations: { method: string; registerOptions: object }[] = [];
  connection.onNotification("plumbline/changed", ({ isIndexing }) => {
    events.emit("changed");
    if (!isIndexing) events.emit("indexed");
  });
  connection.onNotification("textDocument/publishDiagnostics", (params) => {
    events.emit(decodeURIComponent(params.uri), params.diagnostics);
    published.set(decodeURIComponent(params.uri), params.diagnostics);
    for (const listener of diagnosticsListeners) listener(params);
  });
  connection.onNotification("window/logMessage", ({ message }) => void logged.push(message));
  connection.onRequest("client/registerCapability", (params) => {
    registrations.push(...params.registrations);
    return null;
  });
  connection.onRequest("workspace/configuration", ({ items }) =>
    items.map(({ section }: { section: string }) => options.configuration?.[section] ?? null),
  );
  connection.onClose(() => connection.dispose());
  connection.listen();

  const request = (method: string, params?: object): Promise<ReturnType<typeof JSON.parse>> =>
    connection.sendRequest(method, params);
  const notify = (method: string, params: object) => connection.sendNotification(method, params);
  const workspaceFolders = [{ uri: toUri("."), name: "workspace" }];
  const capabilities = { workspace: { workspaceEdit: { documentChanges: true, changeAnnotationSupport: {} } } };
  const { pid: processId } = process;
  const clientInfo = { name: "test", version: "1" };
  const rootUri = toUri(".");
  await request("initialize", {
    processId,
    clientInfo,
    rootUri,
    rootPath: directory,
    workspaceFolders,
    capabilities,
    initializationOptions,
    ...initialize,
  });
  await notify("initialized", {});

  /** Opens the file or replaces its text. Returns request parameters for the position of `$0`. */
  function edit(path: string, markedText = readFileSync(resolve(directory, path), "utf8")) {
    const text = markedText.replace("$0", "");
    const version = (versions.get(path) ?? 0) + 1;
    versions.set(path, version);
    const textDocument = { uri: toUri(path), version };
    const languageId = /\.ya?ml$/.test(path) ? "yaml" : "sql";
    if (version === 1) void notify("textDocument/didOpen", { textDocument: { ...textDocument, languageId, text } });
    else void notify("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
    return { textDocument, position: new LineIndex(text).toPosition(markedText.indexOf("$0")) };
  }

  return {
    child,
    exited,
    connection,
    logged,
    stderrChunks,
    registrations,
    diagnosticsListeners,
    uri: toUri,
    request,
    notify,
    edit,
    /** Returns the latest published diagnostics, or undefined if there are none yet. */
    getDiagnostics: (path: string) => published.get(decodeURIComponent(toUri(path))),
    /** Resolves with the next published diagnostics that satisfy `predicate`. Call it in the same tick as the edit. */
    waitForDiagnostics: (path: string, predicate: (diagnostics: Diagnostic[]) => boolean = () => true) =>
      new Promise<Diagnostic[]>((done) => {
        const key = decodeURIComponent(toUri(path));
        events.on(key, function check(diagnostics) {
          if (!predicate(diagnostics)) return;
          events.off(key, check);
          done(diagnostics);
        });
      }),
    waitForChange: () => once(events, "changed"),
    /** Resolves when indexing next completes. Call it in the same tick as the edit. */
    waitForIndex: () => once(events, "indexed"),
    /** Closes the document, and resolves when the server announces the change. */
    async close(path: string) {
      versions.delete(path);
      const changed = once(events, "changed");
      await notify("textDocument/didClose", { textDocument: { uri: toUri(path) } });
      await changed;
    },
    notifyFilesChanged: (...paths: string[]) =>
      notify("workspace/didChangeWatchedFiles", { changes: paths.map((path) => ({ uri: toUri(path), type: 2 })) }),
    async stop() {
      await connection.sendRequest("shutdown");
      await connection.sendNotification("exit");
      await exited;
    },
  };
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;
