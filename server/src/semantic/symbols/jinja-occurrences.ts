import type { Span } from "../../base/span.ts";
import {
  type Call,
  type Expression,
  hasJinja,
  type Identifier,
  parseExpression,
  parseTemplate,
  type StringLiteral,
  type Template,
  walkTemplate,
} from "../../jinja/index.ts";
import { getLiteralVersion } from "../../project/nodes/literal-call.ts";
import { Bindings } from "./bindings.ts";
import type { Occurrence, SymbolReference } from "./occurrence.ts";

const NODE_CALLS = new Set(["ref", "source", "function"]);

/** Returns `name` or `namespace.name`, such as `dbt_utils.star`. Returns undefined for any other expression. */
export function getDottedName(expression: Expression): string | undefined {
  if (expression.kind === "name") return expression.name;
  if (expression.kind !== "attribute" || expression.object.kind !== "name") return undefined;
  return `${expression.object.name}.${expression.attribute.name}`;
}

/** Lists the symbol occurrences in a template that starts at offset `base` of its file. */
export function findTemplateOccurrences({ body, source }: Template, base = 0): Occurrence[] {
  const occurrences: Occurrence[] = [];
  const bindings = new Bindings(body);
  const toFileSpan = ({ start, end }: Span): Span => ({ start: start + base, end: end + base });
  const addOccurrence = (
    name: Identifier,
    symbol: SymbolReference,
    enclosingSpan: Span = name,
    isDeclaration = false,
  ): void => {
    if (name.name)
      occurrences.push({
        name: name.name,
        span: toFileSpan(name),
        enclosingSpan: toFileSpan(enclosingSpan),
        symbol,
        isDeclaration,
      });
  };
  const addLocal = (name: Identifier): boolean => {
    const localBinding = bindings.find(name.name, name.start);
    if (!localBinding) return false;
    const binding = { ...localBinding, ...toFileSpan(localBinding), statement: toFileSpan(localBinding.statement) };
    addOccurrence(name, { kind: "local", binding }, name, localBinding.start === name.start);
    return true;
  };

  const addCall = (call: Call): void => {
    const callee = getDottedName(call.callee)?.replace(/^builtins\./, "");
    const [first, second] = call.args.map((argument) =>
      argument.kind === "string" ? toIdentifier(argument) : undefined,
    );
    const nameArgument = call.args.length === 1 ? first : call.args.length === 2 && first ? second : undefined;
    const packageName = second && first?.name;
    const version = getLiteralVersion(call);
    if (callee === "ref" && nameArgument && version !== null)
      addOccurrence(nameArgument, { kind: "ref", packageName, version }, call);
    else if (callee === "source" && first && second)
      addOccurrence(second, { kind: "source", sourceName: first.name, sourceSpan: toFileSpan(first) }, call);
    else if (callee && NODE_CALLS.has(callee))
      addOccurrence({ name: callee, start: call.start, end: call.end }, { kind: "computed" });
    else if (callee === "doc" && nameArgument) addOccurrence(nameArgument, { kind: "doc", packageName }, call);
    else if ((callee === "var" || callee === "var.has_var") && first) addOccurrence(first, { kind: "var" }, call);
    else if (callee === "adapter.dispatch" && first) addOccurrence(first, { kind: "dispatch" }, call);
    else if (call.callee.kind === "name") addOccurrence(call.callee, { kind: "macro", namespace: undefined });
    else if (call.callee.kind === "attribute" && call.callee.object.kind === "name")
      addOccurrence(call.callee.attribute, { kind: "macro", namespace: call.callee.object.name }, call.callee);
    if (callee === "config") for (const { key } of call.kwargs) addOccurrence(key, { kind: "key" });
  };

  walkTemplate(body, (node) => {
    if (node.kind === "name") {
      if (!addLocal(node) && node.name === "this") addOccurrence(node, { kind: "this" });
    } else if (node.kind === "call") {
      const head = node.callee.kind === "attribute" ? node.callee.object : node.callee;
      // In `{% set source = source('a', 'b') %}`, the call still resolves to dbt's built-in.
      const shadowingBinding = head.kind === "name" && bindings.find(head.name, head.start);
      if (!shadowingBinding || (head === node.callee && node.end <= shadowingBinding.statement.end)) addCall(node);
    } else if (node.kind === "string" && hasJinja(node.value)) {
      const { start, end } = node.content;
      occurrences.push(...findEmbeddedOccurrences(source.slice(start, end), base + start, /\\["']/g));
    } else if (node.kind === "definition" || node.kind === "callBlock") {
      node.parameters.forEach(addLocal);
      if (node.kind === "definition" && node.tag !== "materialization")
        addOccurrence(node.name, { kind: "block", tag: node.tag }, node.name, true);
    }
  });
  return occurrences;
}

/** Lists the occurrences in a string that contains Jinja or a bare call. `escapedQuote` matches its quote escapes. */
export function findEmbeddedOccurrences(rawText: string, base: number, escapedQuote: RegExp | undefined): Occurrence[] {
  const text = escapedQuote ? maskQuoteEscapes(rawText, escapedQuote) : rawText;
  return findTemplateOccurrences(hasJinja(text) ? parseTemplate(text) : parseExpression(text), base);
}

/** Replaces each escaped quote with the quote and a space outside the quoted text, which preserves offsets. */
export function maskQuoteEscapes(text: string, escapedQuote: RegExp): string {
  let count = 0;
  return text.replace(escapedQuote, ([, quote]) => (count++ % 2 === 0 ? ` ${quote}` : `${quote} `));
}

function toIdentifier({ value, content }: StringLiteral): Identifier {
  return { name: value, ...content };
}
