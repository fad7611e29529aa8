import type { Expression, NumberLiteral } from "../syntax/ast.ts";
import { parseExpression } from "../syntax/parser.ts";
import { applySign } from "./arithmetic.ts";
import { Dict, Tuple } from "./collections.ts";
import { float, type Value } from "./values.ts";

export function evaluateNumberLiteral({ value, isFloat }: NumberLiteral): Value {
  return isFloat ? float(Number(value)) : value;
}

/** Python's `ast.literal_eval`, without sets and bytes; `undefined` if `text` is not a literal. */
export function literalEval(text: string): Value | undefined {
  // Python accepts the float forms `1.` and `.5`; Jinja's parser does not.
  if (/^\s*[+-]?(?:\d+\.|\.\d+)(?:e[+-]?\d+)?\s*$/i.test(text)) return float(Number(text));
  const { body, errors } = parseExpression(text);
  let valid = errors.length === 0;
  const evaluateNode = (node: Expression): Value => {
    if (node.kind === "string") return node.value;
    if (node.kind === "number") return evaluateNumberLiteral(node);
    if (node.kind === "constant" && /[A-Z]/.test(text.charAt(node.start))) return node.value;
    if (node.kind === "list") return node.items.map(evaluateNode);
    if (node.kind === "tuple") return new Tuple(node.items.map(evaluateNode));
    if (node.kind === "dict")
      return new Dict(node.entries.map(({ key, value }) => [evaluateNode(key), evaluateNode(value)]));
    if (node.kind === "unary" && node.operator !== "not" && node.operand.kind === "number") {
      return applySign(node.operator, evaluateNode(node.operand));
    }
    valid = false;
    return null;
  };
  const value = valid && body[0]?.kind === "output" ? evaluateNode(body[0].expression) : undefined;
  return valid ? value : undefined;
}
