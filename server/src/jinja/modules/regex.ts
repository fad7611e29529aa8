import { createContext, Script } from "node:vm";
import { throwTemplateError } from "../python/errors.ts";
import { consumeSteps, consumeTextSteps, throwLimitError } from "../python/limits.ts";

export const FLAGS = { IGNORECASE: 2, MULTILINE: 8, DOTALL: 16, UNICODE: 32, VERBOSE: 64, ASCII: 256 } as const;

export const FLAG_BY_LETTER: Readonly<Record<string, number>> = {
  i: FLAGS.IGNORECASE,
  m: FLAGS.MULTILINE,
  s: FLAGS.DOTALL,
  u: FLAGS.UNICODE,
  x: FLAGS.VERBOSE,
  a: FLAGS.ASCII,
};

const TIME_LIMIT_MS = 1000;
const STEPS_PER_MS = 5000;
const ESCAPE = String.raw`\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|0[0-7]{0,2}|[^])`;
const CLASS_TOKEN = new RegExp(`${ESCAPE}|[^]`, "gu");
const TOKEN = new RegExp(
  String.raw`${ESCAPE}|\[\^?\]?(?:\\[^]|[^\]\\])*\]|\(\?P=\w+\)|\(\?P<|\(\?#[^)]*\)|\{\d*,\d*\}|\{\d+\}|[^]`,
  "gu",
);

function escapeCodePoint(code: number): string {
  return `\\u{${code.toString(16)}}`;
}

/** Rewrites a Python pattern for JavaScript's engine, whose classes are ASCII and whose escapes are stricter. */
function translatePattern(pattern: string, flags: number): string {
  const classes: Readonly<Record<string, string>> =
    flags & FLAGS.ASCII ? { w: "\\w", d: "\\d", s: " \\t-\\r" } : { w: "\\p{L}\\p{N}_", d: "\\p{Nd}", s: "\\s" };
  const word = `[${classes.w}]`;
  const boundary = `(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
  const anchors = new Map([
    ["\\b", boundary],
    ["\\B", `(?!${boundary})`],
    ["\\A", "(?<![^])"],
    ["\\Z", "(?![^])"],
    ["^", flags & FLAGS.MULTILINE ? "(?<![^\\n])" : "^"],
    ["$", flags & FLAGS.MULTILINE ? "(?![^\\n])" : "(?=\\n?$)"],
    [".", flags & FLAGS.DOTALL ? "[^]" : "[^\\n]"],
    ["(?P<", "(?<"],
  ]);

  const translateEscape = (token: string): string => {
    const rest = token.slice(1);
    if (/^[xuU]./.test(rest)) return escapeCodePoint(Number.parseInt(rest.slice(1), 16));
    if (rest.startsWith("0")) return escapeCodePoint(Number.parseInt(rest, 8));
    if (rest === "a") return escapeCodePoint(7);
    return /^[a-zA-Z\d]/.test(rest) ? token : escapeCodePoint(rest.codePointAt(0) ?? 0);
  };
  // JavaScript cannot nest a negated class in a class, so negated classes become alternatives.
  const translateClass = (classBody: string): string => {
    const negated = classBody.startsWith("^");
    const alternatives: string[] = [];
    const members = classBody.slice(negated ? 1 : 0).replace(CLASS_TOKEN, (token) => {
      if (!token.startsWith("\\")) return "[]^".includes(token) ? `\\${token}` : token;
      const excluded = /^\\[WDS]$/.test(token) && classes[token.charAt(1).toLowerCase()];
      if (excluded) alternatives.push(`[^${excluded}]`);
      return excluded ? "" : (classes[token.slice(1)] ?? translateEscape(token));
    });
    if (alternatives.length === 0) return `[${negated ? "^" : ""}${members}]`;
    const alternation = [`[${members}]`, ...alternatives].join("|");
    return negated ? `(?:(?!${alternation})[^])` : `(?:${alternation})`;
  };

  let inComment = false;
  return pattern.replace(TOKEN, (token) => {
    if (flags & FLAGS.VERBOSE) {
      inComment = inComment ? !token.includes("\n") : token === "#";
      if (inComment || !token.trim()) return "";
    }
    const anchor = anchors.get(token);
    if (anchor) return anchor;
    if (/^\\[wdsWDS]$/.test(token)) return translateClass(token);
    if (token.startsWith("\\")) return translateEscape(token);
    if (token.length === 1) return "{}]".includes(token) ? `\\${token}` : token;
    if (token.startsWith("[")) return translateClass(token.slice(1, -1));
    if (token.startsWith("(?P=")) return `\\k<${token.slice(4, -1)}>`;
    return token.startsWith("(?#") ? "" : token.replace("{,", "{0,");
  });
}

let watchdog: { readonly script: Script; readonly context: { work?: () => unknown } } | undefined;

/** Runs `callback` in a `vm` script with a timeout: regex matching cannot be counted in steps or interrupted otherwise. */
function withTimeLimit<Result>(callback: () => Result): Result {
  watchdog ??= { script: new Script("work()"), context: createContext({}) };
  watchdog.context.work = callback;
  const started = performance.now();
  try {
    return watchdog.script.runInContext(watchdog.context, { timeout: TIME_LIMIT_MS });
  } catch (error) {
    if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    return throwLimitError(`Regular expression timed out after ${TIME_LIMIT_MS} ms. Check it for nested quantifiers.`);
  } finally {
    watchdog.context.work = undefined;
    consumeSteps(Math.floor((performance.now() - started) * STEPS_PER_MS));
  }
}

export type Anchoring = "search" | "match" | "fullmatch";

/** A Python regular expression. */
export class Regex {
  readonly pattern: string;
  readonly flags: number;
  private readonly source: string;
  private readonly compiled = new Map<Anchoring, RegExp>();
  /** Worst-case matching time is O(text length ** `degree`). */
  private readonly degree: number;

  constructor(pattern: string, flags: number) {
    this.pattern = pattern;
    consumeSteps(50 + pattern.length);
    const inline = /^(?:\(\?[aimsux]+\))*/.exec(pattern)?.[0] ?? "";
    this.flags = [...inline].reduce((combined, letter) => combined | (FLAG_BY_LETTER[letter] ?? 0), flags);
    this.source = translatePattern(pattern.slice(inline.length), this.flags);
    this.degree = /\)[*+{]/.test(pattern) ? Infinity : pattern.split(/[*+{?|]/).length;
    this.getRegExp("search");
  }

  /** Returns up to `maxCount` non-overlapping matches. */
  findMatches(text: string, anchoring: Anchoring, maxCount: number): RegExpExecArray[] {
    consumeTextSteps(text.length);
    const expression = this.getRegExp(anchoring);
    const collectMatches = (): RegExpExecArray[] => {
      const matches: RegExpExecArray[] = [];
      for (const match of text.matchAll(expression)) {
        consumeSteps(5);
        if (matches.push(match) >= maxCount) break;
      }
      return matches;
    };
    return (text.length + 2) ** this.degree > 1e7 ? withTimeLimit(collectMatches) : collectMatches();
  }

  private getRegExp(anchoring: Anchoring): RegExp {
    let expression = this.compiled.get(anchoring);
    try {
      expression ??= new RegExp(
        anchoring === "fullmatch" ? `(?:${this.source})$` : this.source,
        `dgu${this.flags & FLAGS.IGNORECASE ? "i" : ""}${anchoring === "search" ? "" : "y"}`,
      );
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      throwTemplateError(
        `The regular expression '${this.pattern}' is invalid or not supported: ${error.message.split(": ").at(-1)}`,
      );
    }
    this.compiled.set(anchoring, expression);
    return expression;
  }
}
