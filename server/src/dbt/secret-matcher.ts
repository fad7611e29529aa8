const MASK = "*****";
/** Masking a shorter secret would replace parts of ordinary words, and so reveal it. */
const MIN_SECRET_LENGTH = 4;
/** A run of this many characters of a secret is masked on its own. A shorter run could be an unrelated name. */
const FRAGMENT_LENGTH = 16;
/** The minimum length of a secret's prefix that is masked at an ellipsis or at the end of the text. */
const MIN_PREFIX_LENGTH = 6;
const BASE64_RUN = /[\w+/-]{6,}={0,2}/g;
const ELLIPSIS = /\.\.\.|…/g;

/** Finds secrets in text that another program has re-encoded, truncated or wrapped. */
export class SecretMatcher {
  private readonly encodings: readonly string[];
  private readonly base64Encodings: readonly string[];
  private readonly fragments = new Set<string>();

  constructor(secrets: readonly string[]) {
    const unique = [...new Set(secrets)].filter((secret) => secret.length >= MIN_SECRET_LENGTH);
    this.encodings = [...new Set(unique.flatMap(getTextEncodings))].sort((a, b) => b.length - a.length);
    this.base64Encodings = [...new Set(unique.flatMap(getBase64Encodings))];
    for (const encoding of [...this.encodings, ...this.base64Encodings]) {
      const compact = encoding.replace(/\s/g, "");
      for (let end = FRAGMENT_LENGTH; end <= compact.length; end++) {
        this.fragments.add(compact.slice(end - FRAGMENT_LENGTH, end));
      }
    }
  }

  maskComplete(text: string): string {
    return this.encodings.reduce((masked, encoding) => masked.replaceAll(encoding, MASK), text);
  }

  maskAll(text: string): string {
    if (this.encodings.length === 0) return text;
    // Matches are collected before any is replaced, because a short secret can occur inside a long one.
    const isMasked = new Uint8Array(text.length);
    for (const [start, end] of this.findMatches(text)) isMasked.fill(1, start, end);
    const parts: string[] = [];
    let end = 0;
    for (let start = isMasked.indexOf(1); start >= 0; start = isMasked.indexOf(1, end)) {
      parts.push(text.slice(end, start), MASK);
      end = isMasked.indexOf(0, start);
      if (end < 0) end = text.length;
    }
    return parts.join("") + text.slice(end);
  }

  private *findMatches(text: string): Generator<readonly [number, number]> {
    const truncationPoints = [...Array.from(text.matchAll(ELLIPSIS), ({ index }) => index), text.trimEnd().length];
    for (const encoding of this.encodings) {
      for (let index = text.indexOf(encoding); index >= 0; index = text.indexOf(encoding, index + encoding.length)) {
        yield [index, index + encoding.length];
      }
      for (const end of truncationPoints) {
        for (let length = MIN_PREFIX_LENGTH; length < FRAGMENT_LENGTH; length++) {
          if (text.endsWith(encoding.slice(0, length), end)) yield [end - Math.min(length, encoding.length), end];
        }
      }
    }
    for (const { 0: run, index } of text.matchAll(BASE64_RUN)) {
      if (this.base64Encodings.some((encoding) => run.includes(encoding))) yield [index, index + run.length];
    }
    if (this.fragments.size === 0) return;
    // Whitespace is skipped, so that a secret is found across line breaks and indentation.
    const offsets = Array.from(text.matchAll(/\S/g), ({ index }) => index);
    const compact = text.replace(/\s/g, "");
    for (let end = FRAGMENT_LENGTH; end <= compact.length; end++) {
      const start = end - FRAGMENT_LENGTH;
      if (this.fragments.has(compact.slice(start, end))) yield [offsets[start] ?? 0, (offsets[end - 1] ?? 0) + 1];
    }
  }
}

/** The secret as it appears in plain text, URLs, form data, JSON, Python's `repr`, SQL literals and HTML. */
function getTextEncodings(secret: string): string[] {
  const toHex = (char: string, width: number): string => char.charCodeAt(0).toString(16).padStart(width, "0");
  const uri = encodeURIComponent(Buffer.from(secret).toString());
  const strictUri = uri.replace(/[!'()*]/g, (char) => `%${toHex(char, 2).toUpperCase()}`);
  const json = JSON.stringify(secret).slice(1, -1);
  const html = secret
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replaceAll('"', "&quot;");
  return [
    ...secret.split(/[\r\n]+/).map((line) => line.trim()),
    secret,
    uri,
    strictUri,
    strictUri.replaceAll("%2F", "/"),
    strictUri.replaceAll("%20", "+"),
    json,
    json.replaceAll("/", "\\/"),
    json.replace(/[\u0080-\uffff]/g, (char) => `\\u${toHex(char, 4)}`),
    secret.replace(/['\\]/g, "\\$&"),
    secret.replaceAll("'", "''"),
    ...["'", "&#39;", "&#x27;"].map((apostrophe) => html.replaceAll("'", apostrophe)),
  ].filter((encoding) => encoding.length >= MIN_SECRET_LENGTH);
}

/** For each byte alignment, the base64 characters that depend on the secret alone, as in `user:password`. */
function getBase64Encodings(secret: string): string[] {
  return [Buffer.from(secret), Buffer.from(secret, "latin1")].flatMap((bytes) =>
    [0, 1, 2].flatMap((offset) => {
      const padded = Buffer.concat([Buffer.alloc(offset), bytes]);
      const [start, end] = [Math.ceil((offset * 4) / 3), Math.floor((padded.length * 4) / 3)];
      return [padded.toString("base64").slice(start, end), padded.toString("base64url").slice(start, end)];
    }),
  );
}
