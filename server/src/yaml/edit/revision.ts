import { applyEdits, type TextEdit } from "../../base/edits.ts";
import type { Span } from "../../base/span.ts";
import { YamlTree } from "../tree.ts";
import { createEdit } from "./edit-builder.ts";

/** A span of the original text, or inserted text. */
type Piece = Span | string;

function getPieceLength(piece: Piece): number {
  return typeof piece === "string" ? piece.length : piece.end - piece.start;
}

function slicePiece(piece: Piece, from: number, to: number): Piece {
  return typeof piece === "string" ? piece.slice(from, to) : { start: piece.start + from, end: piece.start + to };
}

/** A text after successive batches of edits, which it composes into one batch against the original text. */
export class Revision {
  readonly tree: YamlTree;
  private readonly originalLength: number;
  private readonly pieces: readonly Piece[];

  constructor(
    tree: YamlTree,
    originalLength = tree.text.length,
    pieces: readonly Piece[] = [{ start: 0, end: originalLength }],
  ) {
    this.tree = tree;
    this.originalLength = originalLength;
    this.pieces = pieces;
  }

  withEdits(edits: readonly TextEdit[]): Revision {
    if (edits.length === 0) return this;
    const pieces: Piece[] = [];
    let index = 0;
    let pieceStart = 0;
    const copyRange = (from: number, to: number): void => {
      for (let piece = this.pieces[index]; piece !== undefined; piece = this.pieces[++index]) {
        const pieceEnd = pieceStart + getPieceLength(piece);
        const [start, end] = [Math.max(from, pieceStart), Math.min(to, pieceEnd)];
        if (start < end) pieces.push(slicePiece(piece, start - pieceStart, end - pieceStart));
        if (pieceEnd > to) return;
        pieceStart = pieceEnd;
      }
    };
    let copiedOffset = 0;
    for (const { span, text } of edits.toSorted((a, b) => a.span.start - b.span.start || a.span.end - b.span.end)) {
      copyRange(copiedOffset, span.start);
      pieces.push(text);
      copiedOffset = span.end;
    }
    copyRange(copiedOffset, this.tree.text.length);
    return new Revision(new YamlTree(applyEdits(this.tree.text, edits)), this.originalLength, pieces);
  }

  /** Returns the composed edits, sorted and neither overlapping nor adjacent. */
  getComposedEdits(): TextEdit[] {
    const edits: TextEdit[] = [];
    let retainedEnd = 0;
    let inserted = "";
    for (const piece of [...this.pieces, { start: this.originalLength, end: this.originalLength }]) {
      if (typeof piece === "string") inserted += piece;
      else {
        if (piece.start > retainedEnd || inserted) edits.push(createEdit(retainedEnd, piece.start, inserted));
        retainedEnd = piece.end;
        inserted = "";
      }
    }
    return edits;
  }
}
