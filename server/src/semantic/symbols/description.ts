/** Matches the `<` of a tag or autolink, and the `(` or `:` that makes `[text]` a link, image or link definition. */
const ACTIVE_MARKUP = /<(?!\s)|(?<=\])[(:]/g;
const ESCAPE_CODE_OR_MARKUP = new RegExp(`\\\\.|(\`+[^\`]+\`+)|(${ACTIVE_MARKUP.source})`, "g");
const FENCE = /^ *(?:`{3,}(?!.*`)|~{3,})/;
/**
 * Zero-width escape for code spans, where a backslash would be visible. It also works if the span is not parsed as
 * code.
 */
const WORD_JOINER = "\u2060";

/** Sanitizes `description` for a hover: keeps emphasis, code, lists and tables, and escapes links, images and HTML. */
export function sanitizeDescription(description: string): string {
  const lines = description
    .trim()
    .replace(ESCAPE_CODE_OR_MARKUP, (text, code?: string, markup?: string) => {
      if (code) return code.replace(ACTIVE_MARKUP, (match) => WORD_JOINER + match + WORD_JOINER);
      return markup ? `\\${markup}` : text;
    })
    .split(/\r\n|\r|\n/);
  // An unclosed code fence would extend to the end of the hover.
  const fences = [...lines.keys()].filter((index) => FENCE.test(lines[index] ?? ""));
  const unclosedFenceIndex = fences.length % 2 === 1 ? fences.at(-1) : undefined;
  return lines.map((line, index) => (index === unclosedFenceIndex ? `\\${line.trimStart()}` : line)).join("  \n");
}
