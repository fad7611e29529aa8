export interface StructField {
  readonly name: string;
  readonly type: string;
}

/** The element type of `array(x)`, `array<x>` or `x[]`. */
export function getElementType(type: string | undefined): string | undefined {
  return type && (/^array\s*[(<](.*)[)>]$/is.exec(type) ?? /^(.*)\[\d*\]$/s.exec(type))?.[1]?.trim();
}

/** The named fields of `row(a int)`, `struct(a int)`, `struct<a int>` or `struct<a:int>`. */
export function getStructFields(type: string | undefined): StructField[] {
  const fieldList = type && /^(?:row|struct|object)\s*[(<](.*)[)>]$/is.exec(type)?.[1];
  return splitFields(fieldList ?? "").flatMap((field) => {
    const [, quoted, backtickQuoted, unquoted, typeText] =
      /^(?:"([^"]*)"|`([^`]*)`|([^\s:(<]+))[\s:]+(.+)$/s.exec(field.trim()) ?? [];
    const name = quoted ?? backtickQuoted ?? unquoted;
    return name && typeText ? [{ name, type: typeText }] : [];
  });
}

export function getFieldType(type: string | undefined, name: string): string | undefined {
  return getStructFields(type).find((field) => field.name.toLowerCase() === name.toLowerCase())?.type;
}

/** Splits `text` at the commas outside brackets and quotes. */
export function splitFields(text: string): string[] {
  const fields: string[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: delimiter, index } of text.matchAll(/"[^"]*"|`[^`]*`|[(<>),]/g)) {
    if (delimiter === "(" || delimiter === "<") depth++;
    else if (delimiter === ")" || delimiter === ">") depth--;
    else if (delimiter === "," && depth === 0) {
      fields.push(text.slice(start, index));
      start = index + 1;
    }
  }
  return [...fields, text.slice(start)];
}
