import { parseTemplate, walkTemplate } from "../../jinja/index.ts";
import type { DocCall } from "../../protocol/documentation.ts";

/** Returns the tags of `description` that consist of one `doc()` call with literal arguments, in source order. */
export function findDocCalls(description: string): DocCall[] {
  const { body, errors } = parseTemplate(description);
  const calls: DocCall[] = [];
  walkTemplate(body, (node) => {
    if (node.kind !== "output" || node.expression.kind !== "call") return;
    const { start, end } = node;
    const { callee, args, kwargs } = node.expression;
    if (callee.kind !== "name" || callee.name !== "doc" || kwargs.length > 0 || args.length > 2) return;
    // The parser recovers from errors, so an incomplete tag also has a node.
    if (errors.some((error) => start <= error.start && error.start < end) || !description.endsWith("}}", end)) return;
    if (!args.every((argument) => argument.kind === "string")) return;
    const [name, packageName] = args.map(({ value }) => value).reverse();
    if (name !== undefined) calls.push({ start, end, name, packageName });
  });
  return calls;
}
