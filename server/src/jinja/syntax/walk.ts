import { containsOffset } from "../../base/span.ts";
import type { Arguments, Body, Expression, Node, Routine } from "./ast.ts";

function getArguments({ args, kwargs, spreadArgs, spreadKwargs }: Arguments): (Expression | undefined)[] {
  return [...args, ...kwargs.map(({ value }) => value), spreadArgs, spreadKwargs];
}

function getDefaults({ parameters }: Routine): (Expression | undefined)[] {
  return parameters.map((parameter) => parameter.default);
}

function getOptionalChildren(node: Node): readonly (Node | undefined)[] {
  switch (node.kind) {
    case "output":
    case "do":
      return [node.expression];
    case "if":
      return [...node.branches.flatMap(({ condition, body }) => [condition, ...body]), ...node.elseBody];
    case "for":
      return [node.target, node.iterable, node.condition, ...node.body, ...node.elseBody];
    case "set":
      return [node.target, node.value];
    case "capture":
      return [node.target, node.value, ...node.body];
    case "with":
      return [...node.assignments, ...node.body];
    case "definition":
      return [...getDefaults(node), ...node.body];
    case "callBlock":
      return [...getDefaults(node), node.call, ...node.body];
    case "list":
    case "tuple":
      return node.items;
    case "dict":
      return node.entries.flatMap(({ key, value }) => [key, value]);
    case "attribute":
      return [node.object];
    case "subscript":
      return [node.object, node.index];
    case "slice":
      return [node.object, node.from, node.to, node.step];
    case "call":
      return [node.callee, ...getArguments(node)];
    case "filter":
    case "test":
      return [node.operand, ...getArguments(node)];
    case "unary":
      return [node.operand];
    case "binary":
      return [node.left, node.right];
    case "comparison":
      return [node.left, ...node.links.map(({ right }) => right)];
    case "conditional":
      return [node.consequent, node.condition, node.alternative];
    default:
      return [];
  }
}

function getChildren(node: Node): Node[] {
  return getOptionalChildren(node).filter((child) => child !== undefined);
}

/** Pre-order traversal in source order. If `visit` returns `false`, the node's children are skipped. */
export function walkTemplate(root: Body | Node, visit: (node: Node, parent: Node | undefined) => unknown): void {
  // Iterative, because a long chain of `~` or filters is deep enough to overflow the stack.
  const nodes: Node[] = "kind" in root ? [root] : root.toReversed();
  const parents: (Node | undefined)[] = nodes.map(() => undefined);
  for (let node = nodes.pop(); node; node = nodes.pop()) {
    if (visit(node, parents.pop()) === false) continue;
    for (const child of getChildren(node).reverse()) {
      nodes.push(child);
      parents.push(node);
    }
  }
}

/** Returns the nodes that contain `offset`, outermost first. At a boundary, prefers a tag to text, then the later node. */
export function findNodePath(body: Body, offset: number): Node[] {
  const path: Node[] = [];
  for (let level: readonly Node[] = body; ;) {
    const touching = level.filter((node) => containsOffset(node, offset));
    const node = touching.findLast(({ kind }) => kind !== "text") ?? touching.at(-1);
    if (!node) return path;
    path.push(node);
    level = getChildren(node);
  }
}
