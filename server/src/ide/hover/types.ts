import type { Span } from "../../base/span.ts";

export interface Hover {
  readonly span: Span;
  readonly markdown: string;
}
