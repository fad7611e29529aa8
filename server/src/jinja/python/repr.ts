import { checkTextLength, consumeSteps, consumeTextSteps } from "./limits.ts";
import { IntegralFloat, type Value } from "./values.ts";

export function str(value: Value): string {
  if (typeof value === "string") return value;
  if (typeof value !== "object" || value === null || Array.isArray(value) || value instanceof IntegralFloat) {
    return repr(value);
  }
  return value.str();
}

export function repr(value: Value): string {
  switch (typeof value) {
    case "string":
      return reprString(value);
    case "number":
      return Number.isSafeInteger(value) ? String(value) : reprFloat(value);
    case "bigint":
      consumeSteps(100);
      return String(value);
    case "boolean":
      return value ? "True" : "False";
    case "function":
      return "<function>";
  }
  if (value === null) return "None";
  if (Array.isArray(value)) return reprWithCycleGuard(value, "[...]", () => `[${reprItems(value)}]`);
  return value instanceof IntegralFloat ? reprFloat(value.value) : value.repr();
}

/** Joins the formatted `items`, and throws as soon as the result exceeds the length limit. */
export function joinTexts<Item>(items: readonly Item[], separator: string, formatItem: (item: Item) => string): string {
  consumeSteps(items.length);
  let text = "";
  for (let index = 0; index < items.length; index++) {
    text += (index ? separator : "") + formatItem(items[index] as Item);
    checkTextLength(text.length);
  }
  return text;
}

export function reprItems<Item extends Value>(
  items: readonly Item[],
  formatItem: (item: Item) => string = repr,
): string {
  return joinTexts(items, ", ", formatItem);
}

const activeCollections = new Set<object>();

/** Returns `placeholder` for a circular reference to `collection`. */
export function reprWithCycleGuard(collection: object, placeholder: string, print: () => string): string {
  if (activeCollections.has(collection)) return placeholder;
  activeCollections.add(collection);
  try {
    return print();
  } finally {
    activeCollections.delete(collection);
  }
}

export function reprFloat(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const magnitude = Math.abs(value);
  if (magnitude >= 1e16 || magnitude < 1e-4) return padExponent(value.toExponential());
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

export function padExponent(text: string): string {
  return text.replace(/e([+-])(\d)$/, "e$10$2");
}

const NEEDS_ESCAPE = /[\\'\p{C}\p{Zl}\p{Zp}]|(?! )\p{Zs}/gu;
const PLAIN = /^[ !#-[\]-~]*$/;
const SHORT_ESCAPES = new Map([
  ["\\", "\\\\"],
  ["\n", "\\n"],
  ["\r", "\\r"],
  ["\t", "\\t"],
]);

export function escapeCodePoint(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, width] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
  return `\\${letter}${code.toString(16).padStart(width, "0")}`;
}

function reprString(text: string): string {
  consumeTextSteps(text.length);
  if (PLAIN.test(text)) return text.includes("'") ? `"${text}"` : `'${text}'`;
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  return quote + escapeString(quote, text) + quote;
}

function escapeString(quote: string, text: string): string {
  return text.replace(NEEDS_ESCAPE, (character) => {
    consumeSteps(1);
    if (character === "'") return quote === "'" ? "\\'" : "'";
    return SHORT_ESCAPES.get(character) ?? escapeCodePoint(character);
  });
}
