import { Dict, Tuple } from "../python/collections.ts";
import { throwTemplateError } from "../python/errors.ts";
import { literalEval } from "../python/literal.ts";
import { str } from "../python/repr.ts";
import { IntegralFloat, isFloat, isInt, PyObject, type Value } from "../python/values.ts";
import type { Application, Expression, Statement, Template, Text } from "../syntax/ast.ts";
import { walkTemplate } from "../syntax/walk.ts";
import { type EvaluationOptions, Evaluator } from "./evaluator.ts";
import { Output } from "./output.ts";
import type { Scope } from "./scope.ts";

const CONVERSION_FILTERS = new Set(["as_bool", "as_number", "as_native", "as_text"]);
/** Filters that Jinja excludes from constant folding. */
const NEVER_FOLDED = new Set([...CONVERSION_FILTERS, "map", "select", "reject", "selectattr", "rejectattr", "random"]);

/** The result of an `as_` filter. */
interface Conversion {
  readonly filter: string;
  readonly text: string;
}

class NativeEvaluator extends Evaluator {
  conversion: Conversion | undefined;

  protected override applyFilterOrTest(node: Application, operand: Value, scope: Scope): Value {
    const { name } = node.name;
    if (node.kind === "filter" && CONVERSION_FILTERS.has(name)) {
      this.conversion = { filter: name, text: str(operand) };
      return this.conversion.text;
    }
    if (node.kind === "filter" && name !== "default" && name !== "string") this.conversion = undefined;
    return super.applyFilterOrTest(node, operand, scope);
  }
}

class NativeOutput extends Output {
  /** The output value, if exactly one has been written. */
  singleOutput: { readonly value: Value; readonly node: Statement } | undefined;
  private hasOutput = false;

  override writeLiteral(node: Text): void {
    this.writeValue(node.value, node);
  }

  override writeValue(value: Value, node: Statement): void {
    if (this.singleOutput) super.writeValue(this.singleOutput.value, node);
    if (this.hasOutput) super.writeValue(value, node);
    this.singleOutput = this.hasOutput ? undefined : { value, node };
    this.hasOutput = true;
  }
}

/** Jinja constant-folds an expression of only literals at compile time, and stores the result as a string. */
function isFolded(expression: Expression, value: Value): boolean {
  let constant =
    !(value instanceof PyObject) || value instanceof Dict || value instanceof Tuple || value instanceof IntegralFloat;
  walkTemplate(expression, (node) => {
    if (node.kind === "name" || node.kind === "call" || (node.kind === "filter" && NEVER_FOLDED.has(node.name.name))) {
      constant = false;
    }
  });
  return constant;
}

function applyConversion({ filter, text }: Conversion): Value {
  const parsed = filter === "as_text" ? undefined : literalEval(text);
  if (filter === "as_bool" && typeof parsed !== "boolean")
    throwTemplateError(`Could not convert value '${text}' into type 'bool'`);
  if (filter === "as_number" && !isInt(parsed) && !isFloat(parsed)) {
    throwTemplateError(`Could not convert value '${text}' into type 'number'`);
  }
  return parsed === undefined ? text : parsed;
}

/** Renders as dbt renders YAML values: a single output keeps its type, and anything else is a string. */
export function renderNative(template: Template, options: EvaluationOptions): Value {
  const evaluator = new NativeEvaluator(template.file, options);
  const output = new NativeOutput();
  evaluator.renderTo(template, output);
  const { singleOutput } = output;
  if (!singleOutput) return output.text;
  const { value, node } = singleOutput;
  const { conversion } = evaluator;
  if (conversion?.text === value) return evaluator.runGuarded(() => applyConversion(conversion));
  const isBareExpression = !template.source.startsWith("{{", node.start);
  return node.kind === "output" && !isBareExpression && isFolded(node.expression, value) ? str(value) : value;
}
