/** The outline of one top-level Python class. */
export interface PythonClass {
  readonly name: string;
  readonly bases: readonly string[];
  /** The source of each class attribute's value. */
  readonly attributes: ReadonlyMap<string, string>;
  readonly methods: ReadonlyMap<string, PythonMethod>;
}

export interface PythonMethod {
  /** Without `self` or `cls`. */
  readonly parameters: readonly string[];
  /** Logical lines, without comments and the docstring. Only nested statements are indented. */
  readonly statements: readonly string[];
}

const TOKEN = /#.*|"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\\\r?\n|\r?\n|[()[\]{}]/g;

/** Returns the logical lines of `source`: a statement that continues inside brackets becomes one line. */
function splitLogicalLines(source: string): string[] {
  let depth = 0;
  const joined = source.replace(TOKEN, (token) => {
    if (/^(#|\\|"""|''')/.test(token)) return token.startsWith("\\") ? " " : "";
    if (token.endsWith("\n")) return depth > 0 ? " " : "\n";
    if ("([{".includes(token)) depth++;
    else if (")]}".includes(token)) depth--;
    return token;
  });
  return joined.split("\n").filter((line) => line.trim() !== "");
}

/** Groups lines under the unindented line above them, and removes one level of indentation. */
function groupBlocks(lines: readonly string[]): { header: string; body: string[] }[] {
  const blocks: { header: string; body: string[] }[] = [];
  for (const line of lines) {
    if (/^\s/.test(line)) blocks.at(-1)?.body.push(line);
    else blocks.push({ header: line.trim(), body: [] });
  }
  return blocks.map(({ header, body }) => {
    const indentWidth = body[0]?.search(/\S/) ?? 0;
    return { header, body: body.map((line) => line.slice(indentWidth).trimEnd()) };
  });
}

function listLeadingNames(list: string): string[] {
  const items = list.replace(/\[.*?\]+/g, "").split(",");
  return items.flatMap((item) => /^\s*(?:\w+\.)*(\w+)/.exec(item)?.[1] ?? []);
}

export function parseClasses(source: string): PythonClass[] {
  return groupBlocks(splitLogicalLines(source)).flatMap(({ header, body }) => {
    const [, name, bases = ""] = /^class (\w+)\s*(?:\((.*)\))?\s*:/.exec(header) ?? [];
    if (!name) return [];
    const attributes = new Map<string, string>();
    const methods = new Map<string, PythonMethod>();
    for (const member of groupBlocks(body)) {
      const [, method, parameters = ""] = /^def (\w+)\s*\((.*)\)/.exec(member.header) ?? [];
      const [, attribute, value = ""] = /^(\w+)\s*(?::[^=]+)?=\s*(.*)/.exec(member.header) ?? [];
      if (attribute) attributes.set(attribute, value);
      if (!method) continue;
      const declared = listLeadingNames(parameters).filter((parameter) => !["self", "cls"].includes(parameter));
      methods.set(method, { parameters: declared, statements: member.body });
    }
    return { name, bases: listLeadingNames(bases.replace(/\w+=[^,]*/g, "")), attributes, methods };
  });
}
