import type * as lsp from "vscode-languageserver";
import { URI } from "vscode-uri";
import type { FileChange } from "../base/edits.ts";
import { LineIndex } from "../base/line-index.ts";
import { normalizePath } from "../base/paths.ts";
import type { Location, Span } from "../base/span.ts";
import { UserError } from "../base/user-error.ts";
import { UnicodePaths } from "./unicode-paths.ts";

const MAX_CACHED_FILES = 32;

interface DocumentProvider {
  /** Returns the text of `file` from the workspace cache. */
  readText(file: string): string | undefined;
  /** Returns the text that the editor will edit: the open document, or else the file on disk, bypassing the cache. */
  readUncachedText(file: string): string | undefined;
  getOpenDocument(file: string): lsp.VersionedTextDocumentIdentifier | undefined;
  /** The directories of models, macros and so on in the file's project. */
  listSourceDirectories(file: string): readonly string[];
}

/** Converts between internal paths and offsets and LSP URIs and positions. */
export class Converter {
  private readonly documents: DocumentProvider;
  private readonly indexes = new Map<string, LineIndex>();
  private readonly unicodePaths = process.platform === "darwin" ? new UnicodePaths() : undefined;

  constructor(documents: DocumentProvider) {
    this.documents = documents;
  }

  getDocumentVersion(file: string): number | undefined {
    return this.documents.getOpenDocument(file)?.version;
  }

  toPath(uri: string): string {
    const path = normalizePath(URI.parse(uri).fsPath);
    return this.unicodePaths?.resolveKey(path, (file) => this.documents.listSourceDirectories(file)) ?? path;
  }

  /** Returns the editor's URI for `file` if it is open, since editors differ in drive letter case and escaping. */
  toUri(file: string): string {
    return (
      this.documents.getOpenDocument(file)?.uri ?? URI.file(this.unicodePaths ? file.normalize("NFC") : file).toString()
    );
  }

  toOffset(file: string, position: lsp.Position): number {
    return this.getLineIndex(file).toOffset(position);
  }

  toSpan(file: string, { start, end }: lsp.Range): Span {
    return { start: this.toOffset(file, start), end: this.toOffset(file, end) };
  }

  toRange({ file, span }: Location): lsp.Range {
    return spanToRange(this.getLineIndex(file), span);
  }

  toLocation(location: Location): lsp.Location {
    return { uri: this.toUri(location.file), range: this.toRange(location) };
  }

  toWorkspaceEdit(changes: readonly FileChange[]): lsp.WorkspaceEdit {
    return { documentChanges: changes.flatMap((change) => this.toDocumentChanges(change)) };
  }

  private toDocumentChanges(change: FileChange): NonNullable<lsp.WorkspaceEdit["documentChanges"]> {
    const uri = this.toUri(change.file);
    if (change.kind === "rename") return [{ kind: "rename", oldUri: uri, newUri: this.toUri(change.to) }];
    if (change.kind === "create") {
      const start = { line: 0, character: 0 };
      const edits = [{ range: { start, end: start }, newText: change.text }];
      return [
        { kind: "create", uri },
        { textDocument: { uri, version: null }, edits },
      ];
    }
    if (this.documents.readUncachedText(change.file) !== change.before) {
      throw new UserError(`${change.file} changed while the edit was being computed. Try again.`);
    }
    const lines = this.getLineIndex(change.file);
    const edits = change.edits.map(({ span, text }) => ({ range: spanToRange(lines, span), newText: text }));
    return [{ textDocument: { uri, version: this.getDocumentVersion(change.file) ?? null }, edits }];
  }

  private getLineIndex(file: string): LineIndex {
    const text = this.documents.readText(file) ?? "";
    const cachedIndex = this.indexes.get(file);
    if (cachedIndex?.text === text) return cachedIndex;
    if (this.indexes.size >= MAX_CACHED_FILES) this.indexes.clear();
    const lines = new LineIndex(text);
    this.indexes.set(file, lines);
    return lines;
  }
}

function spanToRange(lines: LineIndex, span: Span): lsp.Range {
  return { start: lines.toPosition(span.start), end: lines.toPosition(span.end) };
}
