/** Option values by lower-case option name. A nested option is keyed `parent.child`. */
export type IniSection = ReadonlyMap<string, string>;

/**
 * Parses an AWS config file with the rules of Python's `configparser`, which boto3 uses. The JavaScript SDK's parser
 * differs: it strips inline comments, keeps the case of option names and drops profile names that contain a space.
 * Throws a SyntaxError that names the line number and omits the line, which may hold a secret.
 */
export function parseIni(text: string): Map<string, IniSection> {
  const sections = new Map<string, Map<string, string>>();
  let section: Map<string, string> | undefined;
  let parent: { readonly name: string; readonly indent: number } | undefined;

  for (const [index, rawLine] of text.split(/\r\n?|\n/).entries()) {
    const line = rawLine.trim();
    if (line === "" || /^[#;]/.test(line)) continue;
    const indent = rawLine.search(/\S/);
    const [, name, value = ""] = /^([^=:]+?)\s*[=:]\s*(.*)$/.exec(line) ?? [];
    const header = /^\[(.+)\]/.exec(line)?.[1];

    if (section && parent && indent > parent.indent) {
      const parentValue = section.get(parent.name);
      if (parentValue) section.set(parent.name, `${parentValue}\n${line}`);
      else if (name) section.set(`${parent.name}.${name}`, value);
    } else if (header) {
      section = sections.get(header) ?? new Map();
      sections.set(header, section);
      parent = undefined;
    } else if (section && name) {
      parent = { name: name.toLowerCase(), indent };
      section.set(parent.name, value);
    } else {
      throw new SyntaxError(`line ${index + 1} is neither a [section] nor an option of one`);
    }
  }

  const defaults = sections.get("DEFAULT") ?? [];
  sections.delete("DEFAULT");
  return new Map([...sections].map(([header, options]) => [header, new Map([...defaults, ...options])]));
}
