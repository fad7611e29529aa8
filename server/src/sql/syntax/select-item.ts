import type { Name, SelectItem, Star } from "./ast.ts";
import { parseExpression } from "./expression.ts";
import type { TokenStream } from "./token-stream.ts";

export function parseSelectItem(stream: TokenStream): SelectItem {
  if (stream.dialect.family === "duckdb" && stream.peek().value === ":") return parsePrefixAlias(stream);
  if (stream.dialect.family === "tsql" && stream.peek().value === "=") return parsePrefixAlias(stream);
  const expression = parseExpression(stream);
  if (stream.accept("as")) return { expression, alias: stream.parseAliasName() };
  // A name followed by `.` or `(` is not an alias: it starts the next item, after a missing comma.
  const hasAlias = stream.isAtName() && !stream.isAt("for") && ![".", "("].includes(stream.peek().value);
  return { expression, alias: hasAlias ? stream.consumeName() : undefined };
}

function parsePrefixAlias(stream: TokenStream): SelectItem {
  const alias = stream.consumeName();
  stream.next();
  return { alias, expression: parseExpression(stream) };
}

/** The current token must be the `*`. */
export function parseStar(stream: TokenStream, qualifier: readonly Name[]): Star {
  const { start, end } = stream.next();
  const star = { kind: "star", qualifier, start, end } as const;
  let except: Star["except"] = [];
  let replace: Star["replace"] = [];
  let rename: Star["rename"] = [];
  let opaque = false;
  for (;;) {
    if (isAtExcept(stream)) except = parseModifier(stream, () => parsePath(stream));
    else if (stream.isAt("replace")) replace = parseModifier(stream, () => parseSelectItem(stream));
    else if (stream.isAt("rename")) rename = parseModifier(stream, () => parseSelectItem(stream));
    else if (
      stream.accept("ilike") ||
      stream.accept("like") ||
      stream.accept("glob") ||
      stream.accept("similar", "to")
    ) {
      stream.next();
      opaque = true;
    } else return { ...star, except, replace, rename, opaque };
  }
}

function isAtExcept(stream: TokenStream): boolean {
  return (
    stream.isAt("exclude") || (stream.isAt("except", "(") && !["select", "with", "("].includes(stream.peek(2).value))
  );
}

function parseModifier<T>(stream: TokenStream, parseItem: () => T): T[] {
  stream.next();
  if (!stream.accept("(")) return [parseItem()];
  const items = stream.parseList(parseItem);
  stream.close(")");
  return items;
}

function parsePath(stream: TokenStream): Name[] {
  const parts = [stream.parseAliasName()];
  while (stream.accept(".")) parts.push(stream.parseNameAfterDot());
  return parts;
}
