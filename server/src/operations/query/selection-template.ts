import type { Span } from "../../base/span.ts";
import { UserError } from "../../base/user-error.ts";
import {
  type Body,
  type For,
  hasJinja,
  type If,
  parseTemplate,
  type Statement,
  scanTags,
  type Tag,
} from "../../jinja/index.ts";

/** A template whose only output is the selection, rendered once with the variables and macros that are in scope there. */
export interface SelectionTemplate {
  readonly text: string;
  readonly isInLoop: boolean;
  readonly isInCondition: boolean;
  /** Converts an offset in `text` to an offset in the file. */
  readonly toFileOffset: (offset: number) => number;
}

const STATE = "__plumbline_selection";

/** With `ignoresConditions`, each `if` around the selection takes the branch that contains it. */
export function createSelectionTemplate(source: string, selection: Span, ignoresConditions = false): SelectionTemplate {
  return new SelectionTemplateBuilder(source, selection, ignoresConditions).build();
}

class SelectionTemplateBuilder {
  private readonly source: string;
  private readonly selection: Span;
  private readonly ignoresConditions: boolean;
  private readonly tags: readonly Tag[];
  private readonly copiedRanges: { readonly offset: number; readonly span: Span }[] = [];
  private text = "";
  private isInLoop = false;
  private isInCondition = false;

  constructor(source: string, selection: Span, ignoresConditions: boolean) {
    this.source = source;
    this.selection = selection;
    this.ignoresConditions = ignoresConditions;
    this.tags = scanTags(source).filter((tag) => tag.kind === "statement");
  }

  build(): SelectionTemplate {
    const { source, selection, copiedRanges } = this;
    // Plain SQL needs no Jinja context. A selection with a syntax error is compiled alone, to report that error.
    if (
      !hasJinja(source.slice(selection.start, selection.end)) ||
      parseTemplate(source, "", selection).errors.length > 0
    ) {
      this.copy(selection);
    } else {
      const { body, errors } = parseTemplate(source);
      const error = errors.find(({ start }) => start < selection.start);
      if (error) {
        const line = source.slice(0, error.start).split("\n").length;
        throw new UserError(`The selection may depend on line ${line}, which has a Jinja error: ${error.message}`);
      }
      this.text += `{% set ${STATE} = namespace(is_rendered=false) %}`;
      // dbt renders only the body of a snapshot block.
      const snapshot = body.find(
        (node) => node.kind === "definition" && node.tag === "snapshot" && this.encloses(node),
      );
      this.emitEnclosingBody(snapshot?.kind === "definition" ? snapshot.body : body);
    }
    const toFileOffset = (offset: number): number => {
      const range = copiedRanges.findLast((copied) => copied.offset <= offset);
      return range ? Math.min(range.span.start + offset - range.offset, range.span.end) : selection.start;
    };
    return { text: this.text, isInLoop: this.isInLoop, isInCondition: this.isInCondition, toFileOffset };
  }

  private emitEnclosingBody(body: Body): void {
    const { start, end } = this.selection;
    const isInLoop = this.isInLoop;
    this.emitWithoutOutput(body.filter((statement) => statement.end <= start));
    const statement = body.find((candidate) => candidate.start < start && start < candidate.end);
    if (!statement || (statement.kind === "text" && statement.end < end)) this.emitSelection();
    else if (statement.end >= end) this.emitEnclosingStatement(statement);
    else throw new UserError("The selection starts inside a Jinja tag or block and ends outside it. Select all of it.");
    // What follows the selection can affect the iteration in which it is first rendered.
    if (isInLoop) this.emitWithoutOutput(body.filter((following) => following.start >= end));
  }

  private emitEnclosingStatement(statement: Statement): void {
    switch (statement.kind) {
      case "if":
        this.isInCondition = true;
        this.emitIf(statement);
        break;
      case "for":
        this.emitEnclosingFor(statement);
        break;
      case "with":
        this.copyTagAt(statement.start);
        this.emitEnclosingBody(statement.body);
        this.text += "{% endwith %}";
        break;
      case "capture":
        // A filter block transforms its output, so it is retained. A set block would only capture it.
        if (!statement.target) this.copyTagAt(statement.start);
        this.emitEnclosingBody(statement.body);
        if (!statement.target) this.text += "{% endfilter %}";
        break;
      case "callBlock":
      case "definition": {
        const selectedText = this.source.slice(statement.start, this.selection.end);
        const names = statement.parameters.map(({ name }) => name);
        if (names.length > 0 || /\b(varargs|kwargs)\b/.test(selectedText)) {
          throw new UserError(
            `The selection is inside a macro, so its arguments (${names.join(", ") || "varargs, kwargs"}) have no values. Select a call of the macro.`,
          );
        }
        this.emitEnclosingBody(statement.body);
        break;
      }
      case "text":
        // Text that contains Jinja's delimiters is the body of a raw block.
        this.text += "{% raw %}";
        this.copy(this.selection);
        this.text += "{% endraw %}";
        break;
      default:
        this.emitSelection();
    }
  }

  private emitEnclosingFor(loop: For): void {
    const isInElse = loop.elseBody.length > 0 && this.startsAfter(this.getElseTag(loop.elseBody));
    this.isInCondition ||= isInElse;
    this.isInLoop ||= !isInElse;
    if (isInElse && this.ignoresConditions) {
      this.emitEnclosingBody(loop.elseBody);
      return;
    }
    this.copyTagAt(loop.start);
    if (isInElse) {
      this.emitWithoutOutput(loop.body);
      this.text += "{% else %}";
    }
    this.emitEnclosingBody(isInElse ? loop.elseBody : loop.body);
    this.text += "{% endfor %}";
  }

  private emitIf(statement: If): void {
    const branches = [
      ...statement.branches.map(({ condition, body }) => ({ tag: this.getTagAt(condition.start), body })),
      ...(statement.elseBody.length > 0
        ? [{ tag: this.getElseTag(statement.elseBody), body: statement.elseBody }]
        : []),
    ];
    const selectedBranch = this.encloses(statement)
      ? (branches.findLast(({ tag }) => this.startsAfter(tag)) ?? branches[0])
      : undefined;
    if (selectedBranch && this.ignoresConditions) {
      this.emitEnclosingBody(selectedBranch.body);
      return;
    }
    for (const branch of branches) {
      this.copy(branch.tag);
      if (branch === selectedBranch) this.emitEnclosingBody(branch.body);
      else if (!selectedBranch || this.isInLoop) this.emitWithoutOutput(branch.body);
    }
    this.text += "{% endif %}";
  }

  /** Emits `body` with its output discarded, preserving its assignments, macros and side effects. */
  private emitWithoutOutput(body: Body): void {
    for (const statement of body) {
      if (statement.kind === "text") continue;
      // An `if` creates no scope, so wrapping it in a set block would hide its assignments.
      if (statement.kind === "if") this.emitIf(statement);
      else if (hasOutput(statement)) {
        this.text += `{% set ${STATE}_output %}`;
        this.copy(statement);
        this.text += "{% endset %}";
      } else this.copy(statement);
    }
  }

  private emitSelection(): void {
    this.text += `{% if not ${STATE}.is_rendered %}{% set ${STATE}.is_rendered = true %}`;
    this.copy(this.selection);
    // The newline prevents a trailing `{` in the selection from opening a tag.
    this.text += "\n{% endif %}";
  }

  private copy(span: Span): void {
    this.copiedRanges.push({ offset: this.text.length, span });
    this.text += this.source.slice(span.start, span.end);
  }

  private copyTagAt(offset: number): void {
    this.copy(this.getTagAt(offset));
  }

  private getTagAt(offset: number): Span {
    return this.tags.findLast((tag) => tag.start <= offset) ?? { start: offset, end: offset };
  }

  private getElseTag(elseBody: Body): Span {
    const start = elseBody[0]?.start ?? 0;
    const isElseTag = (tag: Tag): boolean => /^\{%[-+]?\s*else\b/.test(this.source.slice(tag.start, tag.end));
    return this.tags.findLast((tag) => tag.end <= start && isElseTag(tag)) ?? { start, end: start };
  }

  private encloses({ start, end }: Span): boolean {
    return start < this.selection.start && this.selection.end <= end;
  }

  private startsAfter(tag: Span): boolean {
    return tag.end <= this.selection.start;
  }
}

function hasOutput(statement: Statement): boolean {
  if (statement.kind === "capture") return statement.target === undefined;
  return ["output", "for", "with", "callBlock"].includes(statement.kind);
}
