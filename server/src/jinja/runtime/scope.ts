import type { Value } from "../python/values.ts";
import type { Body, Expression, Node } from "../syntax/ast.ts";
import { walkTemplate } from "../syntax/walk.ts";

interface Binding {
  readonly name: string;
  value: Value;
  readonly next: Binding | undefined;
}

/** A linked list is faster than a `Map` up to this many variables, which covers most blocks. */
const MAX_LINKED_BINDINGS = 12;

/** The variables of one block. */
export class Scope {
  private readonly parent: Scope | undefined;
  private readonly body: Body;
  private bindings: Binding | undefined = undefined;
  private overflowBindings: Map<string, Value> | undefined = undefined;

  constructor(parent: Scope | undefined, body: Body) {
    this.parent = parent;
    this.body = body;
  }

  get(name: string): Value | undefined {
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) {
      for (let binding = scope.bindings; binding; binding = binding.next)
        if (binding.name === name) return binding.value;
      const value = scope.overflowBindings?.get(name);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  set(name: string, value: Value): void {
    let count = 0;
    for (let binding = this.bindings; binding; binding = binding.next, count++) {
      if (binding.name !== name) continue;
      binding.value = value;
      return;
    }
    if (count < MAX_LINKED_BINDINGS) this.bindings = { name, value, next: this.bindings };
    else this.overflowBindings = (this.overflowBindings ?? new Map()).set(name, value);
  }

  /**
   * Jinja resolves scopes at compile time: a block that assigns `name` before reading it shadows the context variable
   * in all nested blocks, including those that precede the assignment.
   */
  isShadowed(name: string): boolean {
    let assigned = false;
    for (let scope = this.parent; scope && !assigned; scope = scope.parent)
      assigned = getAssignedNames(scope.body).has(name);
    if (!assigned) return false;
    let outermost: AccessKind | undefined;
    for (let scope = this.parent; scope; scope = scope.parent)
      outermost = getFirstAccesses(scope.body).get(name) ?? outermost;
    return outermost === "set";
  }
}

type AccessKind = "set" | "read";

function memoizeByBody<Result>(compute: (body: Body) => Result): (body: Body) => Result {
  const results = new WeakMap<Body, Result>();
  return (body) => {
    let result = results.get(body);
    if (result === undefined) {
      result = compute(body);
      results.set(body, result);
    }
    return result;
  };
}

function getTargetNames(target: Expression | undefined): string[] {
  return target?.kind === "name" ? [target.name] : target?.kind === "tuple" ? target.items.flatMap(getTargetNames) : [];
}

const getAssignedNames = memoizeByBody((body) => {
  const names = new Set<string>();
  for (const node of body) {
    if (node.kind === "set" || node.kind === "capture") for (const name of getTargetNames(node.target)) names.add(name);
  }
  return names;
});

/** Returns the children of `node` that are evaluated in the enclosing scope; `undefined` if all of them are. */
function getOuterScopeChildren(node: Node): readonly Node[] | undefined {
  if (node.kind === "for") return [node.iterable];
  if (node.kind === "capture") return [node.target ?? node.value];
  if (node.kind === "with") return node.assignments.map(({ value }) => value);
  return node.kind === "callBlock" ? [node.call] : node.kind === "definition" ? [] : undefined;
}

/** Maps each name to its first access in `body`, excluding nested scopes. An assignment in an `if` counts as a read. */
const getFirstAccesses = memoizeByBody((body) => {
  const accesses = new Map<string, AccessKind>();
  const recordAccess = (name: string, access: AccessKind): unknown => accesses.has(name) || accesses.set(name, access);
  const recordReads = (root: Node): void =>
    walkTemplate(root, (node) => {
      if (node.kind === "name") recordAccess(node.name, "read");
      const parts = getOuterScopeChildren(node);
      parts?.forEach(recordReads);
      return parts === undefined;
    });
  for (const node of body) {
    if (node.kind === "set") recordReads(node.value);
    if (node.kind === "set" || node.kind === "capture")
      for (const name of getTargetNames(node.target)) recordAccess(name, "set");
    recordReads(node);
  }
  return accesses;
});
