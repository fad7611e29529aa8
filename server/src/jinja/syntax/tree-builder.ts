import type { Span } from "../../base/span.ts";
import type { Expression, If, JinjaSyntaxError, Statement } from "./ast.ts";
import { type ExpressionParser, MAX_NESTING } from "./expressions.ts";
import type { ParsedTag } from "./tags.ts";

type Writable<T> = { -readonly [Key in keyof T]: T[Key] };
type SpecialNameCounts = ExpressionParser["specialNameCounts"];

interface OpenBlock {
  readonly tagName: string;
  readonly node: Writable<Statement>;
  readonly tag: Span;
  readonly outerBody: Statement[];
  readonly countsAtOpen: SpecialNameCounts | undefined;
  inElse: boolean;
}

/** Builds the AST from a flat sequence of tags, and reports unmatched tags. */
export class TreeBuilder {
  private readonly errors: JinjaSyntaxError[];
  private readonly specialNameCounts: SpecialNameCounts;
  readonly root: Statement[] = [];
  /** True once nesting exceeds `MAX_NESTING`. Tags can no longer be matched, so parsing stops. */
  isTooDeep = false;
  private body: Statement[] = this.root;
  private readonly openBlocks: OpenBlock[] = [];

  constructor(errors: JinjaSyntaxError[], specialNameCounts: SpecialNameCounts) {
    this.errors = errors;
    this.specialNameCounts = specialNameCounts;
  }

  append(node: Statement): void {
    this.body.push(node);
  }

  add(parsed: ParsedTag, tag: Span): void {
    switch (parsed.role) {
      case "statement":
        (parsed.node as Writable<Statement>).end = tag.end;
        if (parsed.node.kind === "break" || parsed.node.kind === "continue") this.checkInLoop(parsed.node.kind, tag);
        this.append(parsed.node);
        break;
      case "open":
        this.beginBlock(parsed.tagName, parsed.node, parsed.body, tag);
        break;
      case "branch":
        this.addBranch(parsed.condition, tag);
        break;
      case "end":
        this.endBlock(parsed.tagName, tag);
    }
  }

  /** Reports and closes the open blocks, except the outermost `keepCount`. */
  closeUnclosedBlocks(keepCount: number, end: number): void {
    for (
      let block = this.openBlocks.at(-1);
      block && this.openBlocks.length > keepCount;
      block = this.openBlocks.at(-1)
    ) {
      if (!this.isTooDeep)
        this.reportError(`This '${block.tagName}' is never closed. Add {% end${block.tagName} %}.`, block.tag);
      this.close(block, end);
    }
  }

  private reportError(message: string, { start, end }: Span): void {
    this.errors.push({ message, start, end });
  }

  private checkInLoop(tagName: string, tag: Span): void {
    const owner = this.openBlocks.findLast((block) => block.countsAtOpen || (block.tagName === "for" && !block.inElse));
    if (owner?.tagName !== "for") this.reportError(`Cannot use '${tagName}' outside a loop.`, tag);
  }

  private beginBlock(tagName: string, node: Statement, body: Statement[], tag: Span): void {
    if (this.openBlocks.length >= MAX_NESTING) {
      this.reportError(`Blocks are nested more than ${MAX_NESTING} deep. Move some into a macro.`, tag);
      this.isTooDeep = true;
      return;
    }
    const countsAtOpen =
      node.kind === "definition" || node.kind === "callBlock" ? { ...this.specialNameCounts } : undefined;
    this.append(node);
    this.openBlocks.push({ tagName, node, tag, outerBody: this.body, countsAtOpen, inElse: false });
    this.body = body;
  }

  private addBranch(condition: Expression | undefined, tag: Span): void {
    const block = this.openBlocks.at(-1);
    const node = block?.inElse ? undefined : block?.node;
    const body: Statement[] = [];
    if (condition && node?.kind === "if") {
      (node.branches as If["branches"][number][]).push({ condition, body });
    } else if (block && !condition && (node?.kind === "if" || node?.kind === "for")) {
      node.elseBody = body;
      block.inElse = true;
    } else {
      this.reportError(`This '${condition ? "elif" : "else"}' has no matching 'if'.`, tag);
      return;
    }
    this.body = body;
  }

  private endBlock(tagName: string, tag: Span): void {
    let index = this.openBlocks.length - 1;
    while (index >= 0 && this.openBlocks[index]?.tagName !== tagName) index--;
    const block = this.openBlocks[index];
    if (!block) {
      this.reportError(`This 'end${tagName}' has no matching '${tagName}'.`, tag);
      return;
    }
    this.closeUnclosedBlocks(index + 1, tag.start);
    this.close(block, tag.end);
  }

  private close({ node, outerBody, countsAtOpen }: OpenBlock, end: number): void {
    this.openBlocks.pop();
    this.body = outerBody;
    node.end = end;
    if (countsAtOpen && (node.kind === "definition" || node.kind === "callBlock")) {
      const usesName = (name: keyof SpecialNameCounts): boolean =>
        this.specialNameCounts[name] > countsAtOpen[name] &&
        !node.parameters.some((parameter) => parameter.name === name);
      node.usesVarargs = usesName("varargs");
      node.usesKwargs = usesName("kwargs");
      node.usesCaller = usesName("caller");
    }
  }
}
