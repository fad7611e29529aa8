import { containsOffset, type Span } from "../../base/span.ts";
import { type Body, type Expression, type Identifier, type Node, walkTemplate } from "../../jinja/index.ts";

/** A variable that a template defines with `set`, `for` or a parameter. */
export interface Binding extends Identifier {
  /** The range in which the variable is visible. */
  readonly scope: Span;
  /** The range of the defining statement. */
  readonly statement: Span;
}

const WHOLE_FILE: Span = { start: 0, end: Number.POSITIVE_INFINITY };

/** Indexes a template's local variables for lookup by name and offset. */
export class Bindings {
  private readonly byName = new Map<string, Binding[]>();

  constructor(body: Body) {
    const scopes = new Map<Node | undefined, Span>([[undefined, WHOLE_FILE]]);
    walkTemplate(body, (node, parent) => {
      const enclosingScope = scopes.get(parent) ?? WHOLE_FILE;
      switch (node.kind) {
        case "set":
          this.addBindings(getTargetNames(node.target), enclosingScope, node);
          return false;
        case "capture":
          this.addBindings(getTargetNames(node.target), enclosingScope, node);
          return scopes.set(node, enclosingScope);
        case "if":
          return scopes.set(node, enclosingScope);
        case "for":
          this.addBindings(getTargetNames(node.target), node, {
            start: node.start,
            end: node.body[0]?.start ?? node.end,
          });
          return scopes.set(node, node);
        case "definition":
        case "callBlock":
          this.addBindings(node.parameters, node, { start: node.start, end: node.body[0]?.start ?? node.end });
          return scopes.set(node, node);
        case "with":
          return scopes.set(node, node);
        default:
          return false;
      }
    });
  }

  /** Returns the first definition of `name` in the innermost scope, so that all its references resolve to one binding. */
  find(name: string, offset: number): Binding | undefined {
    let innermost: Binding | undefined;
    for (const binding of this.byName.get(name) ?? []) {
      const isInnerScope =
        !innermost || binding.scope.start > innermost.scope.start || innermost.scope.end > binding.scope.end;
      if (isInnerScope && binding.start <= offset && containsOffset(binding.scope, offset)) innermost = binding;
    }
    return innermost;
  }

  getVisibleBindings(offset: number): Binding[] {
    return [...this.byName.keys()].flatMap((name) => this.find(name, offset) ?? []);
  }

  private addBindings(names: readonly Identifier[], scope: Span, statement: Span): void {
    for (const { name, start, end } of names) {
      const bindings = this.byName.get(name) ?? [];
      if (bindings.at(-1)?.scope !== scope) bindings.push({ name, start, end, scope, statement });
      if (name) this.byName.set(name, bindings);
    }
  }
}

function getTargetNames(target: Expression | undefined): Identifier[] {
  if (target?.kind === "name") return [target];
  return target?.kind === "tuple" ? target.items.flatMap(getTargetNames) : [];
}
