import type { CompiledSourceMap } from "../api.ts";
import type { BaseNode } from "../nodes/base-node.ts";
import type { RenderedBody } from "./body.ts";

export function createBodySourceMap(node: BaseNode, { map }: RenderedBody): CompiledSourceMap {
  return {
    toSource(offset) {
      if (!map) return { ...node.defaultLocation, exact: false };
      const span = map.toSource(offset);
      return span && { file: node.file, span, exact: span.start === span.end };
    },
    toCompiled: (offset) => map?.toOutput(offset)[0],
  };
}

/** The range of a parent's SQL within the inserted text. */
export interface InsertedSegment {
  readonly start: number;
  readonly end: number;
  readonly map: CompiledSourceMap;
}

/** Returns the body's source map after inserting `length` characters, containing `segments`, at `insertionOffset`. */
export function applyInsertion(
  bodySourceMap: CompiledSourceMap,
  insertionOffset: number,
  length: number,
  segments: readonly InsertedSegment[],
): CompiledSourceMap {
  return {
    toSource(offset) {
      if (offset < insertionOffset) return bodySourceMap.toSource(offset);
      if (offset >= insertionOffset + length) return bodySourceMap.toSource(offset - length);
      const segment = segments.find(({ start, end }) => start <= offset && offset <= end);
      return segment?.map.toSource(offset - segment.start);
    },
    toCompiled(offset) {
      const bodyOffset = bodySourceMap.toCompiled(offset);
      return bodyOffset !== undefined && bodyOffset >= insertionOffset ? bodyOffset + length : bodyOffset;
    },
  };
}
