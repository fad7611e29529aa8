import type {
  Application,
  Arguments,
  Binary,
  Comparison,
  ComparisonOperator,
  DictLiteral,
  Expression,
  Identifier,
  KeywordArgument,
} from "./ast.ts";
import type { Lexer, TokenType } from "./lexer.ts";
import { COMPARISON_PRECEDENCE, getPrecedence } from "./precedence.ts";

export const MAX_NESTING = 100;

const NONE: readonly never[] = [];
const NO_ARGUMENTS: Arguments = { args: NONE, kwargs: NONE, spreadArgs: undefined, spreadKwargs: undefined };

/** `push` reserves capacity for 16 more items, which would double the AST's memory; a copy has no spare capacity. */
function compactArray<Item>(items: readonly Item[]): readonly Item[] {
  return items.length === 0 ? NONE : items.slice();
}

/** Parses Jinja expressions. Missing syntax is reported and replaced by a placeholder, so parsing always returns a node. */
export class ExpressionParser {
  private readonly lexer: Lexer;
  /** Running counts of the names that change a macro's signature. */
  readonly specialNameCounts = { varargs: 0, kwargs: 0, caller: 0 };
  private depth = 0;

  constructor(lexer: Lexer) {
    this.lexer = lexer;
  }

  /** Parses one expression, or several comma-separated expressions as a tuple. */
  parseTuple(withConditional = true): Expression {
    const { lexer } = this;
    const { start } = lexer;
    const first = withConditional ? this.parseExpression() : this.parseInfix(1);
    if (!lexer.isAt(",")) return first;
    const items = [first];
    while (lexer.skip(",") && !lexer.isAt(")") && !this.isAtTagEnd()) {
      items.push(withConditional ? this.parseExpression() : this.parseInfix(1));
    }
    return { kind: "tuple", start, end: lexer.previousEnd, items };
  }

  parseExpression(): Expression {
    const { lexer } = this;
    const { start } = lexer;
    if (!this.enterNesting()) return this.createMissingNode();
    let node = this.parseInfix(1);
    while (lexer.skipWord("if")) {
      const condition = this.parseInfix(1);
      const alternative = lexer.skipWord("else") ? this.parseExpression() : undefined;
      node = { kind: "conditional", start, end: lexer.previousEnd, consequent: node, condition, alternative };
    }
    this.depth--;
    return node;
  }

  parseIdentifier(description: string): Identifier {
    const { lexer } = this;
    const { start, end, text, previousEnd } = lexer;
    if (lexer.skip("name")) return { name: text, start, end };
    lexer.reportExpected(description);
    return { name: "", start: previousEnd, end: previousEnd };
  }

  /** Parses the filter whose name is the current token. */
  parseFilter(operand: Expression, start: number): Application {
    const name = this.parseDottedName("a filter's name");
    return this.createApplication(
      "filter",
      start,
      operand,
      name,
      this.lexer.isAt("(") ? this.parseArguments() : NO_ARGUMENTS,
    );
  }

  /** Calls `parseItem` for each entry before `closingToken`. Returns whether `closingToken` was found. */
  parseCommaSeparated(closingToken: TokenType, parseItem: () => void): boolean {
    const { lexer } = this;
    while (!lexer.isAt(closingToken) && !this.isAtTagEnd()) {
      parseItem();
      if (!lexer.skip(",")) break;
    }
    return lexer.expect(closingToken);
  }

  private isAtTagEnd(): boolean {
    return this.lexer.isAt("close") || this.lexer.isAt("stop");
  }

  private enterNesting(): boolean {
    if (this.depth < MAX_NESTING) return ++this.depth > 0;
    this.lexer.reportError(`This expression is nested more than ${MAX_NESTING} deep. Split it with {% set %}.`);
    return false;
  }

  private createMissingNode(): Expression {
    const { lexer } = this;
    lexer.reportExpected("an expression");
    // Extend the parent node over the preceding whitespace, where the cursor is.
    lexer.previousEnd = lexer.start;
    return { kind: "missing", start: lexer.start, end: lexer.start };
  }

  private parseInfix(minPrecedence: number): Expression {
    const { lexer } = this;
    const { start } = lexer;
    let left =
      minPrecedence < COMPARISON_PRECEDENCE && lexer.isAtWord("not") ? this.parsePrefix("not") : this.parseUnary(true);
    for (let precedence = getPrecedence(lexer); precedence >= minPrecedence; precedence = getPrecedence(lexer)) {
      if (precedence === COMPARISON_PRECEDENCE) {
        left = this.parseComparison(left, start);
        continue;
      }
      const operator = (precedence === 1 ? "or" : precedence === 2 ? "and" : lexer.type) as Binary["operator"];
      lexer.next();
      const right = this.parseInfix(precedence + 1);
      left = { kind: "binary", start, end: lexer.previousEnd, operator, left, right };
    }
    return left;
  }

  private parseComparison(left: Expression, start: number): Comparison {
    const { lexer } = this;
    const links: Comparison["links"][number][] = [];
    while (getPrecedence(lexer) === COMPARISON_PRECEDENCE) {
      const operator = (
        lexer.isAtWord("not") ? "not in" : lexer.isAtWord("in") ? "in" : lexer.type
      ) as ComparisonOperator;
      lexer.next();
      if (operator === "not in" && !lexer.skipWord("in")) lexer.reportExpected("'in'");
      links.push({ operator, right: this.parseInfix(COMPARISON_PRECEDENCE + 1) });
    }
    return { kind: "comparison", start, end: lexer.previousEnd, left, links: compactArray(links) };
  }

  private parsePrefix(operator: "not" | "-" | "+"): Expression {
    const { lexer } = this;
    const { start } = lexer;
    if (!this.enterNesting()) return this.createMissingNode();
    lexer.next();
    const operand = operator === "not" ? this.parseInfix(COMPARISON_PRECEDENCE - 1) : this.parseUnary(false);
    this.depth--;
    return { kind: "unary", start, end: lexer.previousEnd, operator, operand };
  }

  private parseUnary(withFilters: boolean): Expression {
    const { lexer } = this;
    const { start, type } = lexer;
    let node = this.parsePostfix(type === "-" || type === "+" ? this.parsePrefix(type) : this.parsePrimary(), start);
    while (withFilters) {
      if (lexer.skip("|")) node = this.parseFilter(node, start);
      else if (lexer.skipWord("is")) node = this.parseTest(node, start);
      else if (lexer.isAt("(")) node = this.parseCall(node, start);
      else break;
    }
    return node;
  }

  private parsePrimary(): Expression {
    const { lexer } = this;
    const { start, end, text, isFloat } = lexer;
    switch (lexer.type) {
      case "name":
        lexer.next();
        return this.createNameOrConstant(text, start, end);
      case "string":
        return this.parseStrings();
      case "number": {
        lexer.next();
        const value = Number(text);
        return { kind: "number", start, end, value: isFloat || value < 2 ** 53 ? value : BigInt(text), isFloat };
      }
      case "(": {
        lexer.next();
        if (lexer.skip(")")) return { kind: "tuple", start, end: lexer.previousEnd, items: NONE };
        const inner = this.parseTuple();
        lexer.expect(")");
        return inner.kind === "tuple" ? { kind: "tuple", start, end: lexer.previousEnd, items: inner.items } : inner;
      }
      case "[": {
        lexer.next();
        const items: Expression[] = [];
        this.parseCommaSeparated("]", () => items.push(this.parseExpression()));
        return { kind: "list", start, end: lexer.previousEnd, items: compactArray(items) };
      }
      case "{":
        return this.parseDict();
      default:
        return this.createMissingNode();
    }
  }

  private createNameOrConstant(name: string, start: number, end: number): Expression {
    switch (name) {
      case "true":
      case "True":
        return { kind: "constant", start, end, value: true };
      case "false":
      case "False":
        return { kind: "constant", start, end, value: false };
      case "none":
      case "None":
        return { kind: "constant", start, end, value: null };
      case "varargs":
      case "kwargs":
      case "caller":
        this.specialNameCounts[name]++;
    }
    return { kind: "name", start, end, name };
  }

  /** Concatenates adjacent string literals. */
  private parseStrings(): Expression {
    const { lexer } = this;
    const { start } = lexer;
    const content = { start: start + 1, end: start + 1 };
    let value = "";
    while (lexer.isAt("string")) {
      value += lexer.text;
      content.end = lexer.contentEnd;
      lexer.next();
    }
    return { kind: "string", start, end: lexer.previousEnd, value, content };
  }

  private parseDict(): DictLiteral {
    const { lexer } = this;
    const { start } = lexer;
    lexer.next();
    const entries: DictLiteral["entries"][number][] = [];
    this.parseCommaSeparated("}", () => {
      const key = this.parseExpression();
      entries.push({ key, value: lexer.expect(":") ? this.parseExpression() : this.createMissingNode() });
    });
    return { kind: "dict", start, end: lexer.previousEnd, entries: compactArray(entries) };
  }

  private parsePostfix(primary: Expression, start: number): Expression {
    const { lexer } = this;
    for (let object = primary; ;) {
      if (lexer.isAt("(")) {
        object = this.parseCall(object, start);
      } else if (lexer.skip("[")) {
        object = this.parseSubscript(object, start);
      } else if (!lexer.skip(".")) {
        return object;
      } else if (lexer.isAt("number") && !lexer.isFloat) {
        const index = this.parsePrimary();
        object = { kind: "subscript", start, end: index.end, object, index };
      } else {
        const attribute = this.parseIdentifier("an attribute's name");
        object = { kind: "attribute", start, end: attribute.end, object, attribute };
      }
    }
  }

  private parseSubscript(object: Expression, start: number): Expression {
    const { lexer } = this;
    const parseBound = (): Expression | undefined =>
      lexer.isAt(":") || lexer.isAt("]") ? undefined : this.parseExpression();
    const inner = lexer.previousEnd;
    const from = parseBound();
    if (lexer.skip(":")) {
      const to = parseBound();
      const step = lexer.skip(":") ? parseBound() : undefined;
      lexer.expect("]");
      return { kind: "slice", start, end: lexer.previousEnd, object, from, to, step };
    }
    const items = from ? [from] : [];
    while (lexer.skip(",")) items.push(this.parseExpression());
    const index: Expression =
      from && items.length === 1 ? from : { kind: "tuple", start: inner, end: lexer.previousEnd, items };
    lexer.expect("]");
    return { kind: "subscript", start, end: lexer.previousEnd, object, index };
  }

  private parseCall(callee: Expression, start: number): Expression {
    const { lexer } = this;
    const { args, kwargs, spreadArgs, spreadKwargs, closed } = this.parseArguments();
    // An unclosed call includes the trailing whitespace, where the cursor is.
    const end = closed ? lexer.previousEnd : lexer.start;
    lexer.previousEnd = end;
    return { kind: "call", start, end, callee, args, kwargs, spreadArgs, spreadKwargs, closed };
  }

  private parseArguments(): Arguments & { closed: boolean } {
    const { lexer } = this;
    const args: Expression[] = [];
    const kwargs: KeywordArgument[] = [];
    let spreadArgs: Expression | undefined;
    let spreadKwargs: Expression | undefined;
    lexer.next();
    const closed = this.parseCommaSeparated(")", () => {
      if (spreadKwargs) lexer.reportError("No argument may follow a ** argument.");
      if (lexer.isAtKeywordArgument()) {
        const key = this.parseIdentifier("a name");
        if (kwargs.some((other) => other.key.name === key.name)) {
          lexer.reportError(`Duplicate keyword argument '${key.name}'.`, key.start, key.end);
        }
        lexer.next();
        kwargs.push({ key, value: this.parseExpression() });
      } else if (lexer.skip("**")) {
        spreadKwargs = this.parseExpression();
      } else if (!spreadArgs && lexer.skip("*")) {
        spreadArgs = this.parseExpression();
      } else {
        if (spreadArgs || kwargs.length > 0)
          lexer.reportError("A positional argument cannot follow a keyword or * argument.");
        args.push(this.parseExpression());
      }
    });
    return { args: compactArray(args), kwargs: compactArray(kwargs), spreadArgs, spreadKwargs, closed };
  }

  private parseTest(operand: Expression, start: number): Expression {
    const { lexer } = this;
    const negated = lexer.skipWord("not");
    const name = this.parseDottedName("a test's name");
    let testArguments = NO_ARGUMENTS;
    if (lexer.isAt("(")) {
      testArguments = this.parseArguments();
    } else if (this.isAtBareArgument()) {
      if (lexer.isAtWord("is")) lexer.reportError("Tests cannot be chained with 'is'. Join them with 'and'.");
      const argumentStart = lexer.start;
      testArguments = { ...NO_ARGUMENTS, args: [this.parsePostfix(this.parsePrimary(), argumentStart)] };
    }
    const test = this.createApplication("test", start, operand, name, testArguments);
    return negated ? { kind: "unary", start, end: test.end, operator: "not", operand: test } : test;
  }

  private isAtBareArgument(): boolean {
    const { type, text } = this.lexer;
    if (type === "name") return text !== "else" && text !== "or" && text !== "and";
    return type === "string" || type === "number" || type === "[" || type === "{";
  }

  private parseDottedName(description: string): Identifier {
    let qualifiedName = this.parseIdentifier(description);
    if (!qualifiedName.name) this.lexer.previousEnd = this.lexer.start;
    while (this.lexer.skip(".")) {
      const part = this.parseIdentifier(description);
      qualifiedName = { name: `${qualifiedName.name}.${part.name}`, start: qualifiedName.start, end: part.end };
    }
    return qualifiedName;
  }

  private createApplication(
    kind: Application["kind"],
    start: number,
    operand: Expression,
    name: Identifier,
    { args, kwargs, spreadArgs, spreadKwargs }: Arguments,
  ): Application {
    return { kind, start, end: this.lexer.previousEnd, operand, name, args, kwargs, spreadArgs, spreadKwargs };
  }
}
