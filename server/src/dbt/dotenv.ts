/** The characters of Python's `\s`, apart from the line feed. JavaScript's `\s` differs. */
const BLANKS = String.raw`\t\v\f\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`;
const BLANK = `[${BLANKS}]`;

const compileToken = (source: string): RegExp => new RegExp(source, "ys");
const STATEMENT_START = compileToken(`[\\n${BLANKS}]*(?:export${BLANK}+)?`);
const KEY = compileToken(`(?:'([^']+)'|(?!')([^=#\\n${BLANKS}]+))${BLANK}*`);
const EQUALS = compileToken(`=(${BLANK}*)`);
const QUOTED_VALUE = compileToken(String.raw`(["'])((?:\\.|(?!\1)[^\\])*)\1`);
const STATEMENT_END = compileToken(`${BLANK}*(?:#[^\\n]*)?(?:\\n|$)`);
const REST_OF_LINE = compileToken("[^\\n]*");
const VALUE_END = new RegExp(`(?<!${BLANK})${BLANK}+(?:#|$)`);
const REFERENCE = /\$\{([^:}]*)(?::-([^}]*))?\}/g;

const CONTROL_ESCAPES: Readonly<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

/** `value` is undefined for a name with no `=`. */
type Assignment = readonly [name: string, value: string | undefined];

/**
 * Evaluates the text of a `.env` file as python-dotenv does for dbt. `${NAME}` reads `environment`, then the file's
 * earlier assignments, then `defaults`.
 */
export function evaluateDotenv(
  text: string,
  environment: ReadonlyMap<string, string>,
  defaults: ReadonlyMap<string, string> = new Map(),
): Map<string, string> {
  const values = new Map<string, string | undefined>();
  const resolveReference = (_: string, name: string, fallback = ""): string =>
    environment.get(name) ?? (values.has(name) ? (values.get(name) ?? "") : (defaults.get(name) ?? fallback));
  for (const [name, value] of parseAssignments(text)) values.set(name, value?.replace(REFERENCE, resolveReference));
  return new Map([...values].filter((entry): entry is [string, string] => entry[1] !== undefined));
}

/** On a syntax error, skips to the end of the line that contains the error. */
function* parseAssignments(source: string): Generator<Assignment> {
  const text = source.replace(/\r\n?/g, "\n");
  let offset = 0;

  const readToken = (token: RegExp): RegExpExecArray | null => {
    token.lastIndex = offset;
    const match = token.exec(text);
    if (match) offset = token.lastIndex;
    return match;
  };

  /** Returns undefined for an unterminated quote. */
  const readValue = (followsBlank: boolean): string | undefined => {
    const first = text[offset];
    if (first === "#" && followsBlank) return "";
    if (first !== '"' && first !== "'") return readToken(REST_OF_LINE)?.[0].split(VALUE_END, 1)[0] ?? "";
    return readToken(QUOTED_VALUE)?.[2]?.replace(
      first === '"' ? /\\([\\'"abfnrtv])/g : /\\([\\'])/g,
      (_, character: string) => CONTROL_ESCAPES[character] ?? character,
    );
  };

  const readAssignment = (): Assignment | undefined => {
    readToken(STATEMENT_START);
    const key = readToken(KEY);
    if (!key) return undefined;
    const equals = readToken(EQUALS);
    const value = equals ? readValue(equals[1] !== "") : undefined;
    if (equals && value === undefined) return undefined;
    return readToken(STATEMENT_END) ? [key[1] ?? key[2] ?? "", value] : undefined;
  };

  while (offset < text.length) {
    const assignment = readAssignment();
    if (assignment) yield assignment;
    else readToken(REST_OF_LINE);
  }
}
