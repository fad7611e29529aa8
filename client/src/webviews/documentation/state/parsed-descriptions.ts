import type { DocCall } from "../../../../../server/src/protocol/documentation.ts";

export interface ParsedDescription {
  readonly text: string;
  readonly calls: readonly DocCall[];
}

/** Caches the server's parse of each displayed description, by slot key. */
export class ParsedDescriptions {
  private readonly requestParse: (slot: string, text: string) => void;
  private readonly requestedTexts = new Map<string, string>();
  private readonly results = new Map<string, ParsedDescription>();

  constructor(requestParse: (slot: string, text: string) => void) {
    this.requestParse = requestParse;
  }

  /** Returns the slot's previous result until `text` is parsed, so that the preview does not flicker while typing. */
  getLatest(slot: string, text: string): ParsedDescription {
    if (!text.includes("{{")) this.results.delete(slot);
    else if (this.requestedTexts.get(slot) !== text) this.requestParse(slot, text);
    this.requestedTexts.set(slot, text);
    return this.results.get(slot) ?? { text, calls: [] };
  }

  /** Ignores a response for a text that has since been edited. */
  storeResponse(slot: string, parsed: ParsedDescription): void {
    if (this.requestedTexts.get(slot) === parsed.text) this.results.set(slot, parsed);
  }

  /** Makes the next render repeat the requests that have no response, such as those lost in a server restart. */
  retryPendingRequests(): void {
    for (const [slot, text] of this.requestedTexts) {
      if (this.results.get(slot)?.text !== text) this.requestedTexts.delete(slot);
    }
  }
}
