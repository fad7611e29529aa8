import type { Span } from "../../base/span.ts";
import { parseTemplate, scanTags, type Tag } from "../../jinja/index.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { getLiteralVersion } from "../../project/nodes/literal-call.ts";
import { SQL_PLACEHOLDER } from "../../sql/tokenizer.ts";

/** Block tags whose body is not part of the file's main query. */
const NON_QUERY_BLOCKS = new Set(["set", "call", "macro", "test", "snapshot"]);

/**
 * Masks the Jinja in `text` without evaluating it, preserving offsets: each `{{ }}` becomes a placeholder, and other
 * tags become spaces. Of each `if`, keeps the branch that contains the offset `focus`, else the first.
 */
export function maskJinja(text: string, focus = -1): string {
  const masks: (Span & { readonly fill: string })[] = [];
  const maskRange = (start: number, end: number, fill = " "): void => void masks.push({ start, end, fill });
  const containsFocus = ({ start, end }: Span): boolean => start <= focus && focus <= end;
  const openBlocks: { keyword: string; tags: Tag[] }[] = [];
  let isIsolated = false;
  for (const tag of scanTags(text)) {
    const tagText = text.slice(tag.start + 2, tag.end);
    const keyword = /^[-+]?\s*(\w*)/.exec(tagText)?.[1] ?? "";
    maskRange(tag.start, tag.end, tag.kind === "output" && keyword !== "config" ? SQL_PLACEHOLDER : " ");
    if (tag.kind !== "statement") continue;
    const block = openBlocks.at(-1);
    const isAssignment = keyword === "set" && tagText.includes("=");
    if (keyword === "if" || keyword === "for" || (NON_QUERY_BLOCKS.has(keyword) && !isAssignment))
      openBlocks.push({ keyword, tags: [tag] });
    else if (keyword === "elif" || keyword === "else") block?.tags.push(tag);
    else if (block && keyword === `end${block.keyword}`) {
      openBlocks.pop();
      const bodies = block.tags.map((branchTag, index) => ({
        start: branchTag.end,
        end: (block.tags[index + 1] ?? tag).start,
      }));
      const focused = bodies.find(containsFocus);
      const retainedBody = focused ?? (NON_QUERY_BLOCKS.has(block.keyword) ? undefined : bodies[0]);
      for (const body of bodies) if (body !== retainedBody) maskRange(body.start, body.end);
      if (
        focused &&
        NON_QUERY_BLOCKS.has(block.keyword) &&
        !isIsolated &&
        /\bselect\b/i.test(text.slice(focused.start, focused.end))
      ) {
        isIsolated = true;
        maskRange(0, focused.start);
        maskRange(focused.end, text.length);
      }
    }
  }
  const pieces: string[] = [];
  let outputOffset = 0;
  for (const { start, end, fill } of masks.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (end <= outputOffset) continue;
    pieces.push(
      text.slice(outputOffset, Math.max(outputOffset, start)),
      fill.repeat(end - Math.max(outputOffset, start)),
    );
    outputOffset = end;
  }
  return pieces.join("") + text.slice(outputOffset);
}

/** Resolves the Jinja at a placeholder to a node, if it is `this`, or a `ref` or `source` with literal arguments. */
export function resolvePlaceholderNode(
  project: Project,
  node: ProjectNode,
  text: string,
  placeholder: Span,
): ProjectNode | undefined {
  const [output] = parseTemplate(text, node.file, placeholder).body;
  const expression = output?.kind === "output" ? output.expression : undefined;
  if (expression?.kind === "name" && expression.name === "this") return node;
  if (expression?.kind !== "call" || expression.callee.kind !== "name") return undefined;
  const [first, second] = expression.args.map((arg) => (arg.kind === "string" ? arg.value : undefined));
  if (typeof first !== "string" || (expression.args.length > 1 && typeof second !== "string")) return undefined;
  if (expression.callee.name === "source") return project.resolveSource(first, String(second));
  if (expression.callee.name !== "ref") return undefined;

  return project.resolveRef(second ?? first, {
    packageName: second === undefined ? undefined : first,
    version: getLiteralVersion(expression) ?? undefined,
    from: node.packageName,
  });
}
