import {
  type Callable,
  fromJs,
  parseTemplate,
  renderTemplate,
  str,
  TemplateError,
  type Value,
} from "../../jinja/index.ts";
import { UnknownValueError } from "../context/errors.ts";
import type { PythonMethod } from "./python-classes.ts";

export type CompiledMethod = (...args: Value[]) => string;

const STRING = /(f?)("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')/g;
const toText: Callable = ([value = null]) => str(value);

/** Rewrites each f-string as a call of `format`, which Jinja has. */
function convertExpression(expression: string): string {
  return expression.replace(STRING, (_, prefix: string, literal: string) => {
    if (!prefix) return literal;
    const fields: string[] = [];
    const pattern = literal.replace(/\{\{|\}\}|\{([^{}]+)\}/g, (match, field?: string) => {
      if (field === undefined) return match;
      fields.push(field);
      return "{}";
    });
    return `${pattern}.format(${fields.join(", ")})`;
  });
}

/**
 * Compiles a method that consists of assignments and one `return` to a function that runs in the Jinja sandbox, whose
 * expressions follow Python's. For any other method, the function throws `UnknownValueError`.
 */
export function compileMethod(
  qualifiedName: string,
  { parameters, statements }: PythonMethod,
  attributes: Readonly<Record<string, string>> = {},
): CompiledMethod {
  const tags = statements.map((statement, index) => {
    const isLast = index === statements.length - 1;
    if (isLast && statement.startsWith("return ")) return `{{ ${convertExpression(statement.slice(7))} }}`;
    return !isLast && /^\w+ = /.test(statement) ? `{% set ${convertExpression(statement)} %}` : undefined;
  });
  const template = parseTemplate(tags.join("").replace(/\b(self|cls)\./g, "instance."), "");
  const unsupported = `The template depends on ${qualifiedName} in the adapter's Python code, which only dbt can run.`;
  const instance = fromJs(attributes);
  const isSupported =
    tags.length > 0 &&
    !tags.includes(undefined) &&
    [...statements.join("\n").matchAll(/\b(?:self|cls)\.(\w+)/g)].every(([, name = ""]) => name in attributes);

  return (...args) => {
    if (!isSupported) throw new UnknownValueError(unsupported);
    const resolve = (name: string): Value => {
      const value = name === "instance" ? instance : name === "str" ? toText : args[parameters.indexOf(name)];
      if (value === undefined) throw new UnknownValueError(unsupported);
      return value;
    };
    try {
      return renderTemplate(template, { resolve }).text;
    } catch (error) {
      throw error instanceof TemplateError ? new UnknownValueError(unsupported) : error;
    }
  };
}
