const PATTERN_TOKEN = /\*+|\?|\[(!|(?!!))(.[^\]]*)\]|./gsu;

export function hasWildcard(pattern: string): boolean {
  return /[*?[\]]/.test(pattern);
}

/** Converts the `members` of `[...]` to RegExp syntax. Python ignores a reversed range, for which RegExp throws. */
function convertCharacterClass(members: string): string {
  const escapeCharacter = (character: string): string => character.replace(/[\\\]^-]/, "\\$&");
  return members.replace(/(.)-(.)|./gsu, (single, from?: string, to?: string) => {
    if (from === undefined || to === undefined) return escapeCharacter(single);
    return from <= to ? `${escapeCharacter(from)}-${escapeCharacter(to)}` : "";
  });
}

/** Python's `fnmatch`. Unlike in a file glob, `*` matches dots and slashes, and braces are literal. */
export function compileWildcard(pattern: string): (text: string) => boolean {
  if (!hasWildcard(pattern)) return (text) => text === pattern;
  const source = pattern.replace(PATTERN_TOKEN, (token, negation?: string, members?: string) => {
    if (members !== undefined) return `[${negation ? "^" : ""}${convertCharacterClass(members)}]`;
    if (token.startsWith("*")) return ".*";
    return token === "?" ? "." : token.replace(/[$()+.[\\\]^{|}]/, "\\$&");
  });
  const expression = new RegExp(`^${source}$`, "su");
  return (text) => expression.test(text);
}
