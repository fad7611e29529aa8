import { toWordSet } from "../../base/collections.ts";
import { applyEdits, type TextEdit } from "../../base/edits.ts";
import type { Span } from "../../base/span.ts";
import { type Expression, type For, type Node, parseTemplate, walkTemplate } from "../../jinja/index.ts";
import { SQL_PLACEHOLDER } from "../../sql/tokenizer.ts";
import { type EnvironmentReads, getCalleeName } from "./environment-reads.ts";

/** Each distinct condition doubles the number of variants. */
const MAX_CONDITIONS = 8;
const MUTATING_METHODS = toWordSet("append extend insert update add remove pop discard setdefault");
const SILENT_CALLS = toWordSet("config log print raise_compiler_error warn statement");

/**
 * Rewrites a template into variants that do not read the environment and together cover every environment: each
 * condition that reads it is forced to true and to false, and each other value that reads it becomes a placeholder.
 * Returns undefined for more than `MAX_CONDITIONS` distinct conditions.
 */
export function createTemplateVariants(
  template: string,
  packageName: string,
  reads: EnvironmentReads,
): string[] | undefined {
  const macros = reads.getInlinableMacros(template, packageName);
  // dbt prefixes the name of a macro that is defined in a model.
  const source = [...macros].map(([name, text]) => `${text}{% set ${name} = dbt_macro__${name} %}`).join("") + template;
  const nodes: Node[] = [];
  const { body } = parseTemplate(source);
  walkTemplate(body, (node) => void nodes.push(node));
  const isTainted = createTaintTest(nodes, new Set(macros.keys()), reads);

  const edits: TextEdit[] = [];
  const conditions: Expression[] = [];
  const replaced = new Set<Span>();
  const replaceSpan = (span: Span, text: string): void => {
    replaced.add(span);
    edits.push({ span, text });
  };
  const visitCondition = (condition: Expression | undefined): void => {
    if (!condition || !isTainted(condition, { includesConditions: true })) return;
    const operand = condition.kind === "unary" && condition.operator === "not" ? condition.operand : condition;
    replaced.add(operand);
    conditions.push(operand);
  };
  walkTemplate(body, (node) => {
    if (replaced.has(node)) return false;
    if (node.kind === "if") for (const { condition } of node.branches) visitCondition(condition);
    else if (node.kind === "conditional") visitCondition(node.condition);
    else if (node.kind === "for") {
      visitCondition(node.condition);
      if (isTainted(node.iterable)) replaceSpan(node.iterable, `[${createPlaceholder(node.target)}]`);
    } else if (node.kind === "set") {
      if (isTainted(node.value)) replaceSpan(node.value, createPlaceholder(node.target));
    } else if (node.kind === "definition") {
      for (const { default: value } of node.parameters) if (value && isTainted(value)) replaceSpan(value, "none");
    } else if (node.kind === "output" || node.kind === "do" || node.kind === "callBlock") {
      const expression = node.kind === "callBlock" ? node.call : node.expression;
      if (SILENT_CALLS.has(getCalleeName(expression) ?? "")) replaceSpan(node, "");
      else if (isTainted(expression)) replaceSpan(node, node.kind === "do" ? "" : SQL_PLACEHOLDER);
    }
    return !replaced.has(node);
  });

  const groups = [...Map.groupBy(conditions, ({ start, end }) => source.slice(start, end)).values()];
  if (groups.length > MAX_CONDITIONS) return undefined;
  return Array.from({ length: 2 ** groups.length }, (_, mask) => {
    const forced = groups.flatMap((group, bit) =>
      group.map((span) => ({ span, text: (mask >> bit) & 1 ? " true " : " false " })),
    );
    return applyEdits(source, [...edits, ...forced]);
  });
}

/** Returns a Jinja literal that unpacks into `target`. It is never printed, since the names in `target` are tainted. */
function createPlaceholder(target: Expression): string {
  return target.kind === "tuple" ? `[${target.items.map(createPlaceholder).join()}]` : "none";
}

type TaintTest = (expression: Expression, options?: { readonly includesConditions?: boolean }) => boolean;

/** Flow-insensitive taint analysis over `nodes`: a variable is tainted if any value assigned to it is. */
function createTaintTest(
  nodes: readonly Node[],
  inlinedMacros: ReadonlySet<string>,
  reads: EnvironmentReads,
): TaintTest {
  const variables = new Set<string>();
  /** Reads of the loop index in loops whose length depends on the environment. */
  const loopCounters = new Set<Node>();
  const isTainted: TaintTest = (expression, { includesConditions = false } = {}) => {
    let hasTaint = false;
    walkTemplate(expression, (node, parent) => {
      if (!includesConditions && parent?.kind === "conditional" && parent.condition === node) return false;
      const isInlined = node.kind === "call" && node.callee.kind === "name" && inlinedMacros.has(node.callee.name);
      hasTaint ||= loopCounters.has(node);
      hasTaint ||= (node.kind === "name" && variables.has(node.name)) || (!isInlined && reads.isRead(node));
      return !hasTaint;
    });
    return hasTaint;
  };
  const markTainted = (target: Node): void =>
    walkTemplate(target, (node) => void (node.kind === "name" && variables.add(node.name)));
  const taintLoop = ({ target, body }: For): void => {
    markTainted(target);
    walkTemplate(body, (node) => {
      // A namespace attribute can count iterations too.
      if (node.kind === "set" && node.target.kind === "attribute") markTainted(node.target);
      if (node.kind !== "attribute" || node.object.kind !== "name" || node.object.name !== "loop") return;
      if (!["first", "last"].includes(node.attribute.name)) loopCounters.add(node);
    });
  };
  for (let previousSize = -1; previousSize < variables.size + loopCounters.size;) {
    previousSize = variables.size + loopCounters.size;
    for (const node of nodes) {
      if (node.kind === "set" && isTainted(node.value)) markTainted(node.target);
      else if (node.kind === "for" && isTainted(node.iterable)) taintLoop(node);
      else if (node.kind === "definition") {
        for (const { name, default: value } of node.parameters) if (value && isTainted(value)) variables.add(name);
      } else if (node.kind === "call" && node.callee.kind === "attribute") {
        if (MUTATING_METHODS.has(node.callee.attribute.name) && isTainted(node)) markTainted(node.callee.object);
      }
    }
  }
  return isTainted;
}
