import type { Span } from "../../base/span.ts";

/** An identifier. `name` and the span are empty if it is missing from the source. */
export interface Identifier extends Span {
  readonly name: string;
}

interface BaseNode<Kind extends string> extends Span {
  readonly kind: Kind;
}

export interface Name extends BaseNode<"name">, Identifier {}

/** The span includes the quotes; `content` excludes them. An unterminated string has only the opening quote. */
export interface StringLiteral extends BaseNode<"string"> {
  readonly value: string;
  readonly content: Span;
}

export interface NumberLiteral extends BaseNode<"number"> {
  readonly value: number | bigint;
  readonly isFloat: boolean;
}

interface Constant extends BaseNode<"constant"> {
  readonly value: boolean | null;
}

interface Sequence extends BaseNode<"list" | "tuple"> {
  readonly items: readonly Expression[];
}

export interface DictLiteral extends BaseNode<"dict"> {
  readonly entries: readonly { readonly key: Expression; readonly value: Expression }[];
}

interface Attribute extends BaseNode<"attribute"> {
  readonly object: Expression;
  readonly attribute: Identifier;
}

interface Subscript extends BaseNode<"subscript"> {
  readonly object: Expression;
  readonly index: Expression;
}

interface Slice extends BaseNode<"slice"> {
  readonly object: Expression;
  readonly from: Expression | undefined;
  readonly to: Expression | undefined;
  readonly step: Expression | undefined;
}

export interface KeywordArgument {
  readonly key: Identifier;
  readonly value: Expression;
}

export interface Arguments {
  readonly args: readonly Expression[];
  readonly kwargs: readonly KeywordArgument[];
  /** `*args` */
  readonly spreadArgs: Expression | undefined;
  /** `**kwargs` */
  readonly spreadKwargs: Expression | undefined;
}

/** The arguments lie between `callee.end` and `end`. */
export interface Call extends BaseNode<"call">, Arguments {
  readonly callee: Expression;
  /** False while the closing parenthesis is missing. */
  readonly closed: boolean;
}

/** `operand | name(...)` or `operand is name(...)`; `is not` is a `not` around the test. */
export interface Application extends BaseNode<"filter" | "test">, Arguments {
  readonly operand: Expression;
  readonly name: Identifier;
}

interface Unary extends BaseNode<"unary"> {
  readonly operator: "not" | "-" | "+";
  readonly operand: Expression;
}

export type ArithmeticOperator = "+" | "-" | "*" | "/" | "//" | "%" | "**";

export interface Binary extends BaseNode<"binary"> {
  readonly operator: ArithmeticOperator | "~" | "and" | "or";
  readonly left: Expression;
  readonly right: Expression;
}

export type ComparisonOperator = "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "not in";

export interface Comparison extends BaseNode<"comparison"> {
  readonly left: Expression;
  readonly links: readonly { readonly operator: ComparisonOperator; readonly right: Expression }[];
}

interface Conditional extends BaseNode<"conditional"> {
  readonly consequent: Expression;
  readonly condition: Expression;
  readonly alternative: Expression | undefined;
}

/** `missing` replaces an expression absent from the source; `captured` is the output of a set or filter block. */
type Placeholder = BaseNode<"missing" | "captured">;

export type Expression =
  | Name
  | StringLiteral
  | NumberLiteral
  | Constant
  | Sequence
  | DictLiteral
  | Attribute
  | Subscript
  | Slice
  | Call
  | Application
  | Unary
  | Binary
  | Comparison
  | Conditional
  | Placeholder;

/** The span excludes whitespace removed by whitespace control; `value` has line endings normalized to `\n`. */
export interface Text extends BaseNode<"text"> {
  readonly value: string;
}

/** `{{ expression }}` or `{% do expression %}`. As with every statement, the span includes the delimiters. */
export interface ExpressionStatement extends BaseNode<"output" | "do"> {
  readonly expression: Expression;
}

export interface If extends BaseNode<"if"> {
  readonly branches: readonly { readonly condition: Expression; readonly body: Body }[];
  readonly elseBody: Body;
}

export interface For extends BaseNode<"for"> {
  /** A name, or a tuple of targets. */
  readonly target: Expression;
  readonly iterable: Expression;
  readonly condition: Expression | undefined;
  readonly recursive: boolean;
  readonly body: Body;
  readonly elseBody: Body;
}

export interface Assignment extends BaseNode<"set"> {
  /** A name, a namespace's attribute, or a tuple of targets. */
  readonly target: Expression;
  readonly value: Expression;
}

/** `{% set target %}`, or `{% filter %}`, which has no target. `value` is a `captured` node wrapped in any filters. */
export interface Capture extends BaseNode<"capture"> {
  readonly target: Expression | undefined;
  readonly value: Expression;
  readonly body: Body;
}

interface With extends BaseNode<"with"> {
  readonly assignments: readonly Assignment[];
  readonly body: Body;
}

export interface Parameter extends Identifier {
  readonly default: Expression | undefined;
}

export interface Routine {
  readonly parameters: readonly Parameter[];
  readonly body: Body;
  /** Whether the body reads `varargs`, `kwargs` or `caller`; a call may pass them only if it does. */
  readonly usesVarargs: boolean;
  readonly usesKwargs: boolean;
  readonly usesCaller: boolean;
}

export type DefinitionTag = "macro" | "test" | "snapshot" | "docs" | "materialization";

export interface Definition extends BaseNode<"definition">, Routine {
  readonly tag: DefinitionTag;
  readonly name: Identifier;
}

interface CallBlock extends BaseNode<"callBlock">, Routine {
  readonly call: Expression;
}

type LoopControl = BaseNode<"break" | "continue">;

export type Statement =
  Text | ExpressionStatement | If | For | Assignment | Capture | With | Definition | CallBlock | LoopControl;

export type Body = readonly Statement[];

export type Node = Statement | Expression;

export interface JinjaSyntaxError extends Span {
  readonly message: string;
}

/** A tag or comment, including delimiters. An unclosed tag ends where the parser recovered. */
export interface Tag extends Span {
  readonly kind: "output" | "statement" | "comment";
  readonly closed: boolean;
}

export interface Template {
  readonly file: string;
  /** The whole file, even if only a range of it was parsed. */
  readonly source: string;
  readonly body: Body;
  readonly errors: readonly JinjaSyntaxError[];
}
