import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type { TextDocumentPositionParams } from "vscode-languageserver-protocol";
import { LineIndex, type Position } from "../../server/src/base/line-index.ts";
import { startServer, type TestServer } from "../../test/support/lsp-client.ts";

const IDLE_TIMEOUT_MILLISECONDS = 120_000;
/** The VS Code client capabilities that affect performance. */
const CAPABILITIES = {
  workspace: { didChangeWatchedFiles: { dynamicRegistration: true } },
  textDocument: { completion: { completionList: { itemDefaults: ["editRange"] } } },
};

/** A language server's command line; undefined for Plumbline. */
export type ServerCommand = readonly string[] | undefined;

export function getServerName(command: readonly string[]): string {
  return basename(command[0] ?? "");
}

export async function withServer<Result>(
  root: string,
  { command, env }: { command?: ServerCommand; env?: Record<string, string> },
  callback: (server: TestServer) => Promise<Result>,
): Promise<Result> {
  const initialize = { capabilities: CAPABILITIES };
  const server = await startServer(root, { command, env, cwd: root, initialize, quiet: command !== undefined });
  // Every server message resets the timeout, so that a long benchmark is not aborted.
  const { promise: idleTimeout, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(
    () => reject(new Error(`No server message for ${IDLE_TIMEOUT_MILLISECONDS} ms.`)),
    IDLE_TIMEOUT_MILLISECONDS,
  );
  server.child.stdout.on("data", () => timer.refresh());
  try {
    return await Promise.race([callback(server), idleTimeout]);
  } finally {
    clearTimeout(timer);
    server.child.kill();
    await server.exited;
  }
}

/** A single-line range of an open document whose text is replaced repeatedly. The file on disk is not modified. */
export class EditableRange {
  private readonly server: TestServer;
  readonly file: string;
  readonly uri: string;
  private readonly start: Position;
  private readonly lines: LineIndex;
  private version = 1;
  private length: number;

  /** `offset` defaults to a new last line. `$0` marks the cursor in the initial text `initialText`. */
  constructor(
    server: TestServer,
    file: string,
    { offset, initialText = "" }: { offset?: number; initialText?: string } = {},
  ) {
    this.server = server;
    this.file = file;
    const savedText = readFileSync(file, "utf8").replace(/^\uFEFF/, "");
    const text = offset === undefined ? `${savedText}\n` : savedText;
    const startOffset = offset ?? text.length;
    const insertedText = initialText.replace("$0", "");
    this.uri = server.uri(file);
    this.lines = new LineIndex(text);
    this.start = this.lines.toPosition(startOffset);
    this.length = insertedText.length;
    server.edit(file, text.slice(0, startOffset) + insertedText + text.slice(startOffset));
  }

  /** Replaces the range's text and returns request parameters for the position of `$0`. */
  write(markedText: string): TextDocumentPositionParams {
    const text = markedText.replace("$0", "");
    const range = { start: this.start, end: this.getPositionAfter(this.length) };
    this.length = text.length;
    const textDocument = { uri: this.uri, version: ++this.version };
    void this.server.notify("textDocument/didChange", { textDocument, contentChanges: [{ range, text }] });
    return this.getCursorParams(markedText);
  }

  getCursorParams(markedText: string): TextDocumentPositionParams {
    return { textDocument: { uri: this.uri }, position: this.getPositionAfter(Math.max(0, markedText.indexOf("$0"))) };
  }

  /** Returns the position after the last match of `pattern` in the saved text. */
  findLastMatch(pattern: RegExp): TextDocumentPositionParams | undefined {
    const match = [...this.lines.text.matchAll(pattern)].at(-1);
    return match && { textDocument: { uri: this.uri }, position: this.lines.toPosition(match.index + match[0].length) };
  }

  private getPositionAfter(characters: number): Position {
    return { line: this.start.line, character: this.start.character + characters };
  }
}
