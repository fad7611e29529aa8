import type { CompiledSql, CompileResult } from "../api.ts";
import type { BaseNode } from "../nodes/base-node.ts";
import { type EvaluationFailure, getFailureOrigin, toFailureDiagnostic } from "../nodes/failure.ts";
import type { ReferenceCall } from "../nodes/reference-call.ts";
import type { Body, RenderedBody } from "./body.ts";
import { findCteInsertion, getFirstStatement } from "./ctes.ts";
import { applyInsertion, createBodySourceMap, type InsertedSegment } from "./source-map.ts";

type BodyProvider = (node: BaseNode) => Body;

/** Compiles `node` and prepends the CTEs of its inlined ancestors in topological order. */
export function compileNode(node: BaseNode, getBody: BodyProvider, bodyOnly = false): CompileResult {
  const body = getBody(node);
  if ("failure" in body) return toCompileResult(node, body.failure);
  const ancestors = new Map<BaseNode, RenderedBody>();
  for (const [parent, call] of bodyOnly ? [] : body.inlined) {
    const failure = collectAncestors(parent, getBody, ancestors, new Set([node]));
    if (failure) return toCompileResult(node, relocateToCall(failure, call));
  }
  return assembleSql(node, body, ancestors);
}

function toCompileResult(node: BaseNode, failure: EvaluationFailure): CompileResult {
  const { uncertainty } = failure;
  if (!uncertainty) return { status: "error", diagnostic: toFailureDiagnostic(node, failure) };
  return {
    status: "unknown",
    reason: uncertainty.message,
    uncertainty,
    requiredLookup: failure.requiredLookup,
    span: getFailureOrigin(node, failure).span,
  };
}

function relocateToCall(failure: EvaluationFailure, { origin, yamlLocation }: ReferenceCall): EvaluationFailure {
  return { ...failure, location: origin, yamlLocation, chain: [] };
}

/** Converts the `failure` of the inlined model `parent` to a failure of the node that references it. */
function toParentFailure(parent: BaseNode, failure: EvaluationFailure): EvaluationFailure {
  const { uncertainty, message: rootCause } = failure;
  const message = `The model '${parent.name}' is inlined here and does not compile. ${rootCause}`;
  if (!uncertainty) return { ...failure, code: "broken-parent", message, details: { rootCause } };
  const { code, unsetVariable } = uncertainty;
  return { ...failure, message, uncertainty: { code, message, unsetVariable, rootCause } };
}

function collectAncestors(
  node: BaseNode,
  getBody: BodyProvider,
  collected: Map<BaseNode, RenderedBody>,
  path: Set<BaseNode>,
): EvaluationFailure | undefined {
  if (collected.has(node)) return undefined;
  if (path.has(node)) {
    const message = `These models form a dependency cycle: ${[...path, node].map(({ name }) => name).join(" → ")}.`;
    return { code: "cycle", message, location: undefined, chain: [] };
  }
  const body = getBody(node);
  if ("failure" in body) return toParentFailure(node, body.failure);
  path.add(node);
  for (const parent of body.inlined.keys()) {
    const failure = collectAncestors(parent, getBody, collected, path);
    if (failure) return failure;
  }
  path.delete(node);
  collected.set(node, body);
  return undefined;
}

function assembleSql(node: BaseNode, body: RenderedBody, ancestors: ReadonlyMap<BaseNode, RenderedBody>): CompiledSql {
  const compiledBody = { sql: body.sql, sourceMap: createBodySourceMap(node, body) };
  const sqlByParent = new Map([body, ...ancestors.values()].flatMap(({ relations }) => [...relations]));
  const relations = [...sqlByParent].map(([parent, sql]) => ({ sql, nodeId: parent.id }));
  if (ancestors.size === 0) return { status: "compiled", ...compiledBody, body: compiledBody, relations };

  const { offset, prefix, suffix } = findCteInsertion(body.sql);
  const segments: InsertedSegment[] = [];
  let inserted = prefix;
  for (const [ancestor, ancestorBody] of ancestors) {
    inserted += `${segments.length > 0 ? ", " : ""} ${ancestor.cteName} as (\n`;
    const start = offset + inserted.length;
    segments.push({ start, end: start + ancestorBody.sql.length, map: createBodySourceMap(ancestor, ancestorBody) });
    inserted += `${ancestorBody.sql}\n)`;
  }
  inserted += suffix;
  const sql = body.sql.slice(0, offset) + inserted + getFirstStatement(body.sql).slice(offset);
  return {
    status: "compiled",
    sql,
    body: compiledBody,
    sourceMap: applyInsertion(compiledBody.sourceMap, offset, inserted.length, segments),
    relations,
  };
}
