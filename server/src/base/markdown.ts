const MAX_CODE_LENGTH = 2000;

/** Escapes `text` so that links, images, commands and other markup render literally. Preserves line breaks. */
export function escapeMarkdown(text: string): string {
  return text
    .trim()
    .replace(/[\\`*[\]<>|~&$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&")
    .split(/\r\n|\r|\n/)
    .map((line) => line.trim().replace(/^#|^[-=]+$/, "\\$&"))
    .join("  \n");
}

/** Escapes `text` and joins its lines, so that it cannot terminate a table cell or row. */
export function formatTableCell(text: string): string {
  return escapeMarkdown(text.replace(/\s+/g, " "));
}

export function formatCodeSpan(text: string): string {
  const longestRun = getLongestBacktickRun(text);
  const fence = "`".repeat(longestRun + 1);
  const padding = longestRun > 0 ? " " : "";
  return fence + padding + text.replace(/\s+/g, " ") + padding + fence;
}

export function joinParagraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter((part) => part).join("\n\n");
}

export function formatCodeBlock(code: string, language: string): string {
  const truncated = truncateText(code, MAX_CODE_LENGTH);
  const fence = "`".repeat(Math.max(2, getLongestBacktickRun(truncated)) + 1);
  return `${fence}${language}\n${truncated}\n${fence}`;
}

/** Truncates `text` to `maxLength` and appends an ellipsis. Never splits a surrogate pair. */
export function truncateText(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

function getLongestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((maxLength, run) => Math.max(maxLength, run.length), 0);
}
