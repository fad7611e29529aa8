import type { Lexer } from "./lexer.ts";

export const COMPARISON_PRECEDENCE = 4;

/** Returns the precedence of the current token; 0 if it is not an infix operator. */
export function getPrecedence(lexer: Lexer): number {
  switch (lexer.type) {
    case "name":
      if (lexer.text === "or") return 1;
      if (lexer.text === "and") return 2;
      return lexer.text === "in" || lexer.text === "not" ? COMPARISON_PRECEDENCE : 0;
    case "==":
    case "!=":
    case "<":
    case "<=":
    case ">":
    case ">=":
      return COMPARISON_PRECEDENCE;
    case "+":
    case "-":
      return 5;
    case "~":
      return 6;
    case "*":
    case "/":
    case "//":
    case "%":
      return 7;
    case "**":
      return 8;
    default:
      return 0;
  }
}
