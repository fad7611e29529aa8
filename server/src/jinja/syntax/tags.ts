import type { Assignment, DefinitionTag, Expression, Parameter, Statement } from "./ast.ts";
import { type ExpressionParser, MAX_NESTING } from "./expressions.ts";
import type { Lexer } from "./lexer.ts";

/** One parsed `{% %}` tag, before insertion into the tree. `TreeBuilder` sets the node's `end` later. */
export type ParsedTag =
  | { readonly role: "statement"; readonly node: Statement }
  | { readonly role: "open"; readonly tagName: string; readonly node: Statement; readonly body: Statement[] }
  | { readonly role: "branch"; readonly condition: Expression | undefined }
  | { readonly role: "end"; readonly tagName: string }
  | { readonly role: "invalid" };

const INVALID_TAG: ParsedTag = { role: "invalid" };
const NO_SPECIAL_NAMES = { usesVarargs: false, usesKwargs: false, usesCaller: false };
const NEEDS_LOADER = new Set(["include", "import", "from", "extends"]);

/** Parses the statement between `{%` and `%}`. */
export class TagParser {
  private readonly lexer: Lexer;
  private readonly expressions: ExpressionParser;

  constructor(lexer: Lexer, expressions: ExpressionParser) {
    this.lexer = lexer;
    this.expressions = expressions;
  }

  parse(start: number): ParsedTag {
    const { lexer, expressions } = this;
    const { name: tagName, start: nameStart, end } = expressions.parseIdentifier("a tag's name");
    switch (tagName) {
      case "if": {
        const body: Statement[] = [];
        const branches = [{ condition: expressions.parseTuple(false), body }];
        return this.openBlock(tagName, { kind: "if", start, end, branches, elseBody: [] }, body);
      }
      case "elif":
      case "else": {
        const condition = tagName === "elif" ? expressions.parseTuple(false) : undefined;
        lexer.skip(":");
        return { role: "branch", condition };
      }
      case "for":
        return this.parseFor(start);
      case "set":
        return this.parseSet(start);
      case "do":
      case "print": {
        const kind = tagName === "do" ? "do" : "output";
        return { role: "statement", node: { kind, start, end, expression: expressions.parseTuple() } };
      }
      case "break":
      case "continue":
        return { role: "statement", node: { kind: tagName, start, end } };
      case "macro":
      case "test":
      case "snapshot":
      case "docs":
      case "materialization":
        return this.parseDefinition(tagName, start);
      case "call":
        return this.parseCallBlock(start);
      case "filter":
        return this.parseCapture(
          tagName,
          start,
          undefined,
          expressions.parseFilter({ kind: "captured", start: end, end }, end),
        );
      case "with":
      case "block":
        return this.parseScopeBlock(tagName, start);
    }
    if (tagName.startsWith("end")) {
      if (tagName === "endblock") lexer.skip("name");
      return { role: "end", tagName: tagName.slice(3) };
    }
    const hint = NEEDS_LOADER.has(tagName) ? " dbt templates cannot load other files: call a macro instead." : "";
    lexer.reportError(`Unknown tag '${tagName}'.${hint}`, nameStart, end);
    return INVALID_TAG;
  }

  private openBlock(tagName: string, node: Statement, body: Statement[]): ParsedTag {
    this.lexer.skip(":");
    return { role: "open", tagName, node, body };
  }

  private parseFor(start: number): ParsedTag {
    const { lexer, expressions } = this;
    const target = this.parseTarget(false, 0);
    if (!lexer.skipWord("in")) lexer.reportExpected("'in'");
    const iterable = expressions.parseTuple(false);
    const condition = lexer.skipWord("if") ? expressions.parseExpression() : undefined;
    const recursive = lexer.skipWord("recursive");
    const body: Statement[] = [];
    return this.openBlock(
      "for",
      { kind: "for", start, end: start, target, iterable, condition, recursive, body, elseBody: [] },
      body,
    );
  }

  private parseSet(start: number): ParsedTag {
    const { lexer } = this;
    const target = this.parseTarget(true, 0);
    if (!lexer.failed && (lexer.isAt("close") || lexer.isAt("|") || lexer.isAt(":"))) {
      return this.parseCapture("set", start, target, { kind: "captured", start: target.end, end: target.end });
    }
    lexer.expect("=");
    return {
      role: "statement",
      node: { kind: "set", start, end: start, target, value: this.expressions.parseTuple() },
    };
  }

  private parseCapture(tagName: string, start: number, target: Expression | undefined, first: Expression): ParsedTag {
    let value = first;
    while (this.lexer.skip("|")) value = this.expressions.parseFilter(value, first.start);
    const body: Statement[] = [];
    return this.openBlock(tagName, { kind: "capture", start, end: start, target, value, body }, body);
  }

  private parseScopeBlock(tagName: "with" | "block", start: number): ParsedTag {
    const { lexer, expressions } = this;
    const assignments: Assignment[] = [];
    if (tagName === "block") {
      expressions.parseIdentifier("a block's name");
      lexer.skipWord("scoped");
    } else if (!lexer.isAt("close")) {
      do {
        const target = this.parseTarget(false, 0);
        lexer.expect("=");
        const value = expressions.parseExpression();
        assignments.push({ kind: "set", start: target.start, end: lexer.previousEnd, target, value });
      } while (lexer.skip(","));
    }
    const body: Statement[] = [];
    return this.openBlock(tagName, { kind: "with", start, end: start, assignments, body }, body);
  }

  private parseTarget(withNamespace: boolean, depth: number): Expression {
    const { lexer } = this;
    const first = this.parseSingleTarget(withNamespace, depth);
    if (!lexer.isAt(",")) return first;
    const items = [first];
    while (lexer.skip(",") && !lexer.isAt(")") && !lexer.isAt("close"))
      items.push(this.parseSingleTarget(withNamespace, depth));
    return { kind: "tuple", start: first.start, end: lexer.previousEnd, items };
  }

  private parseSingleTarget(withNamespace: boolean, depth: number): Expression {
    const { lexer, expressions } = this;
    if (depth < MAX_NESTING && lexer.skip("(")) {
      const inner = this.parseTarget(false, depth + 1);
      lexer.expect(")");
      return inner;
    }
    const { name, start, end } = expressions.parseIdentifier("a variable's name");
    if (/^(?:[tT]rue|[fF]alse|[nN]one)$/.test(name)) lexer.reportError(`'${name}' cannot be assigned to.`, start, end);
    const object: Expression = { kind: "name", start, end, name };
    if (!withNamespace || !lexer.skip(".")) return object;
    const attribute = expressions.parseIdentifier("an attribute's name");
    return { kind: "attribute", start, end: attribute.end, object, attribute };
  }

  private parseDefinition(tag: DefinitionTag, start: number): ParsedTag {
    const name = this.expressions.parseIdentifier(`a name for the ${tag}`);
    let parameters: Parameter[] = [];
    if (tag === "macro" || tag === "test") parameters = this.parseSignature();
    else if (tag === "materialization") parameters = this.parseMaterializationOptions();
    const body: Statement[] = [];
    return this.openBlock(
      tag,
      { kind: "definition", start, end: start, tag, name, parameters, body, ...NO_SPECIAL_NAMES },
      body,
    );
  }

  private parseCallBlock(start: number): ParsedTag {
    const { lexer } = this;
    const parameters = lexer.isAt("(") ? this.parseSignature() : [];
    const call = this.expressions.parseExpression();
    if (call.kind !== "call") lexer.reportError("Expected a call, such as statement('name').", call.start, call.end);
    const body: Statement[] = [];
    return this.openBlock(
      "call",
      { kind: "callBlock", start, end: start, call, parameters, body, ...NO_SPECIAL_NAMES },
      body,
    );
  }

  private parseSignature(): Parameter[] {
    const { lexer, expressions } = this;
    const parameters: Parameter[] = [];
    if (!lexer.expect("(") || lexer.skip(")")) return parameters;
    do {
      const { name, start, end } = expressions.parseIdentifier("a parameter's name");
      if (lexer.skip(":")) this.skipTypeAnnotation(0);
      const value = lexer.skip("=") ? expressions.parseExpression() : undefined;
      if (!value && parameters.at(-1)?.default) {
        lexer.reportError(`'${name}' needs a default, since the parameter before it has one.`, start, end);
      }
      if (name) parameters.push({ name, start, end, default: value });
    } while (lexer.skip(","));
    lexer.expect(")");
    return parameters;
  }

  /** dbt accepts `name: Dict[str, int]` and ignores it when the macro runs. */
  private skipTypeAnnotation(depth: number): void {
    this.expressions.parseIdentifier("a type");
    if (depth < MAX_NESTING && this.lexer.skip("[")) {
      this.expressions.parseCommaSeparated("]", () => this.skipTypeAnnotation(depth + 1));
    }
  }

  /** Parses `default`, `adapter=` and `supported_languages=`, and returns the options with a value as parameters. */
  private parseMaterializationOptions(): Parameter[] {
    const { lexer, expressions } = this;
    const options: Parameter[] = [];
    while (lexer.skip(",")) {
      const option = expressions.parseIdentifier("default, adapter or supported_languages");
      if (option.name === "adapter" || option.name === "supported_languages") {
        lexer.expect("=");
        options.push({ ...option, default: expressions.parseExpression() });
      } else if (option.name !== "default") {
        lexer.reportError(
          "A materialization takes only default, adapter and supported_languages.",
          option.start,
          option.end,
        );
      }
    }
    return options;
  }
}
