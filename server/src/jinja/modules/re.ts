import { Dict, PyIterator, Tuple } from "../python/collections.ts";
import { throwTemplateError } from "../python/errors.ts";
import { Module } from "../python/module.ts";
import { length } from "../python/protocols.ts";
import { joinTexts, repr } from "../python/repr.ts";
import { bindArguments, defineFunction, expectInt, expectString, MethodTable } from "../python/signature.ts";
import { type Callable, type CallContext, isInt, NO_KWARGS, PyObject, type Value } from "../python/values.ts";
import { decodeEscapes } from "../syntax/characters.ts";
import { type Anchoring, FLAG_BY_LETTER, FLAGS, Regex } from "./regex.ts";

const MAX_CACHED_PATTERNS = 500;

class Match extends PyObject {
  readonly execResult: RegExpExecArray;
  readonly typeName: string = "re.Match";

  constructor(execResult: RegExpExecArray) {
    super();
    this.execResult = execResult;
  }

  group(key: Value): string | null {
    const { execResult } = this;
    if (isInt(key) && key >= 0 && key < execResult.length) return execResult[Number(key)] ?? null;
    return typeof key === "string" && execResult.groups && key in execResult.groups
      ? (execResult.groups[key] ?? null)
      : throwTemplateError("no such group");
  }

  span(key: Value = 0): number[] {
    const { indices, input } = this.execResult;
    this.group(key);
    const units = typeof key === "string" ? indices?.groups?.[key] : indices?.[Number(key)];
    return units?.map((offset) => length(input.slice(0, offset))) ?? [-1, -1];
  }

  /** Substitutes the group references `\1` and `\g<name>` in `template`. */
  expand(template: string): string {
    const parts = template.split(/(\\g<\w+>|\\[1-9]\d?|\\0[0-7]{0,2}|\\.)/s);
    return joinTexts(parts, "", (part) => {
      if (!part.startsWith("\\")) return part;
      const key = /^\\(?:g<(\w+)>|([1-9]\d?))$/.exec(part)?.slice(1).join("");
      if (key) return this.group(/^\d+$/.test(key) ? Number(key) : key) ?? "";
      if (/^\\[^a-zA-Z0\\]/.test(part)) return part;
      return (
        (/^\\[0abfnrtv\\]/.test(part) ? decodeEscapes(part) : undefined) ?? throwTemplateError(`bad escape ${part}`)
      );
    });
  }

  override getAttribute(name: string): Value | undefined {
    return name === "string" ? this.execResult.input : matchMethods.getBoundMethod(this, name);
  }

  override getItem(key: Value): Value | undefined {
    const hasGroup = isInt(key)
      ? key >= 0 && key < this.execResult.length
      : typeof key === "string" && key in (this.execResult.groups ?? []);
    return hasGroup ? this.group(key) : undefined;
  }

  override repr(): string {
    return `<re.Match object; span=(${this.span().join(", ")}), match=${repr(this.execResult[0])}>`;
  }
}

function getGroups(execResult: RegExpExecArray, fallback: Value): Value[] {
  return execResult.slice(1).map((text) => text ?? fallback);
}

const matchMethods: MethodTable<Match> = new MethodTable<Match>()
  .defineVariadic("group", (match, keys) =>
    keys.length > 1 ? new Tuple(keys.map((key) => match.group(key))) : match.group(keys[0] ?? 0),
  )
  .define("groups", ["default?"], ({ execResult }, [fallback = null]) => new Tuple(getGroups(execResult, fallback)))
  .define(
    "groupdict",
    ["default?"],
    ({ execResult }, [fallback = null]) =>
      new Dict(Object.entries(execResult.groups ?? {}).map(([name, text]) => [name, text ?? fallback])),
  )
  .define("span", ["group?"], (match, [key]) => new Tuple(match.span(key)))
  .define("start", ["group?"], (match, [key]) => match.span(key)[0] ?? -1)
  .define("end", ["group?"], (match, [key]) => match.span(key)[1] ?? -1)
  .define("expand", ["template"], (match, [template]) => match.expand(expectString(template)));

class Pattern extends PyObject {
  readonly regex: Regex;
  readonly typeName: string = "re.Pattern";

  constructor(regex: Regex) {
    super();
    this.regex = regex;
  }

  override getAttribute(name: string): Value | undefined {
    return name === "pattern" ? this.regex.pattern : patternMethods.getBoundMethod(this, name);
  }

  override repr(): string {
    return `re.compile(${repr(this.regex.pattern)})`;
  }
}

function findFirstMatch({ regex }: Pattern, text: Value, anchoring: Anchoring): Value {
  const [execResult] = regex.findMatches(expectString(text), anchoring, 1);
  return execResult ? new Match(execResult) : null;
}

function findAllMatches({ regex }: Pattern, text: Value, maxCount: Value = 0): RegExpExecArray[] {
  return regex.findMatches(expectString(text), "search", expectInt(maxCount) || Infinity);
}

/** Splits `text` at `matches`, and inserts the result of `mapMatch` for each match. */
function interleaveItems(
  text: Value,
  matches: readonly RegExpExecArray[],
  mapMatch: (execResult: RegExpExecArray) => Value[],
): Value[] {
  let from = 0;
  const pieces = matches.flatMap((execResult) => {
    const before = execResult.input.slice(from, execResult.index);
    from = execResult.index + execResult[0].length;
    return [before, ...mapMatch(execResult)];
  });
  return [...pieces, expectString(text).slice(from)];
}

function substituteMatches(
  pattern: Pattern,
  [replacement, text, maxCount]: readonly [Value, Value, Value?],
  context: CallContext,
): [string, number] {
  const matches = findAllMatches(pattern, text, maxCount);
  const pieces = interleaveItems(text, matches, (execResult) => {
    const match = new Match(execResult);
    return [typeof replacement === "string" ? match.expand(replacement) : context.call(replacement, [match])];
  });
  return [joinTexts(pieces, "", expectString), matches.length];
}

const TEXT = ["string"] as const;
const SPLIT = ["string", "maxsplit?"] as const;
const SUBSTITUTE = ["repl", "string", "count?"] as const;

const patternMethods: MethodTable<Pattern> = new MethodTable<Pattern>()
  .define("search", TEXT, (pattern, [text]) => findFirstMatch(pattern, text, "search"))
  .define("match", TEXT, (pattern, [text]) => findFirstMatch(pattern, text, "match"))
  .define("fullmatch", TEXT, (pattern, [text]) => findFirstMatch(pattern, text, "fullmatch"))
  .define("findall", TEXT, (pattern, [text]) =>
    findAllMatches(pattern, text).map((execResult) =>
      execResult.length > 2 ? new Tuple(getGroups(execResult, "")) : (execResult.at(-1) ?? ""),
    ),
  )
  .define(
    "finditer",
    TEXT,
    (pattern, [text]) => new PyIterator(() => findAllMatches(pattern, text).map((execResult) => new Match(execResult))),
  )
  .define("split", SPLIT, (pattern, [text, maxCount]) =>
    interleaveItems(text, findAllMatches(pattern, text, maxCount), (execResult) => getGroups(execResult, null)),
  )
  .define("sub", SUBSTITUTE, (pattern, args, context) => substituteMatches(pattern, args, context)[0])
  .define("subn", SUBSTITUTE, (pattern, args, context) => new Tuple(substituteMatches(pattern, args, context)));

export function createReModule(): Module {
  const cache = new Map<string, Pattern>();
  const compile = (pattern: Value, flags: Value = 0): Pattern => {
    if (pattern instanceof Pattern) return pattern;
    const key = `${expectInt(flags)} ${expectString(pattern)}`;
    const compiled = cache.get(key) ?? new Pattern(new Regex(expectString(pattern), expectInt(flags)));
    if (cache.size >= MAX_CACHED_PATTERNS) cache.clear();
    cache.set(key, compiled);
    return compiled;
  };
  /** Wraps a pattern method as a module-level function, which takes `pattern` first and `flags` last. */
  const createModuleFunction = (name: string): Callable => {
    const methodParameters = name === "split" ? SPLIT : name.startsWith("sub") ? SUBSTITUTE : TEXT;
    return (args, kwargs, context) => {
      const [pattern, ...rest]: readonly (Value | undefined)[] = bindArguments(
        name,
        ["pattern", ...methodParameters, "flags?"],
        args,
        kwargs,
      );
      const methodArgs = rest.slice(0, methodParameters.length).filter((value) => value !== undefined);
      return (
        patternMethods.get(name)?.(
          compile(pattern ?? null, rest[methodParameters.length]),
          methodArgs,
          NO_KWARGS,
          context,
        ) ?? null
      );
    };
  };
  return new Module("re", {
    ...FLAGS,
    ...Object.fromEntries(Object.entries(FLAG_BY_LETTER).map(([letter, flag]) => [letter.toUpperCase(), flag])),
    ...Object.fromEntries(patternMethods.getNames().map((name) => [name, createModuleFunction(name)])),
    NOFLAG: 0,
    compile: defineFunction("compile", ["pattern", "flags?"], ([pattern, flags]) => compile(pattern, flags)),
    escape: defineFunction("escape", ["pattern"], ([text]) =>
      expectString(text).replace(/[()[\]{}?*+\-|^$\\.&~# \t-\r]/g, "\\$&"),
    ),
  });
}
