import type { Span } from "../../base/span.ts";
import { findSimilarNames, formatSuggestion } from "../../base/suggestions.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { findColumnEntry, getDeclaredColumns } from "../../semantic/columns/declared.ts";
import { findAnalysisUncertainty, inferQueryColumns } from "../../semantic/columns/infer.ts";
import type { ModelAnalysis } from "../../semantic/columns/model-sql.ts";
import { findColumn } from "../../semantic/columns/trace.ts";
import type { ParentColumns } from "../../semantic/columns/types.ts";
import { getProjectDialect } from "../../semantic/nodes.ts";
import { isSameType } from "../../sql/type-comparison.ts";
import type { Diagnostic } from "./diagnostic.ts";

/** Reports differences between a model's SQL and its enforced contract. */
export function checkContract(
  project: Project,
  node: ProjectNode,
  analysis: ModelAnalysis,
  parents: ParentColumns,
): Diagnostic[] {
  if (findAnalysisUncertainty(project, node, analysis, parents) !== undefined) return [];
  const outputColumns = inferQueryColumns(project, node, analysis, parents);
  const select = getFinalSelectSpan(analysis);
  const createDiagnostic = (code: string, message: string, sqlSpan: Span | undefined): Diagnostic => {
    const { start, end } = (sqlSpan && analysis.model.toSource(sqlSpan)) ??
      analysis.model.toSource(select) ?? { start: 0, end: 0 };
    // Type equivalence depends on the warehouse, so only the Check contract command can confirm a type mismatch.
    const severity = code === "contract-type" ? "warning" : "error";
    return { code, severity, message, location: { file: node.file, span: { start, end } } };
  };
  const missingNames = getDeclaredColumns(node, getProjectDialect(project))
    .map(({ name }) => name)
    .filter((name) => outputColumns.complete && !findColumn(outputColumns, name));
  const mismatches = outputColumns.columns.flatMap(({ name, key, castType }) => {
    const entry = findColumnEntry(node, name);
    const span = analysis.output.findDeclared(key)?.span;
    if (!entry) {
      const isStruct = node.columns.some((candidate) =>
        candidate.name.toLowerCase().startsWith(`${name.toLowerCase()}.`),
      );
      // A column selected by `*` may come only from a parent's YAML, which does not prove that it exists.
      if (isStruct || !(span || outputColumns.complete)) return [];
      return [
        createDiagnostic(
          "contract-mismatch",
          `The contract has no column "${name}".${formatSuggestion(findSimilarNames(name, missingNames))}`,
          span,
        ),
      ];
    }
    if (!castType || !entry.dataType || areTypesCompatible(project, castType, entry.dataType)) return [];
    return [
      createDiagnostic(
        "contract-type",
        `"${name}" is cast to ${castType}, but the contract declares ${entry.dataType}.`,
        span,
      ),
    ];
  });
  const missing = missingNames.map((name) =>
    createDiagnostic(
      "contract-mismatch",
      `The contract declares "${name}", but the query does not select it.`,
      undefined,
    ),
  );
  return [...mismatches, ...missing];
}

/** Compares types `a` and `b` without sizes, as dbt does. Nested types have too many forms, so they always match. */
function areTypesCompatible(project: Project, a: string, b: string): boolean {
  const [first = "", second = ""] = [a, b].map((type) => type.replace(/\s*\(\s*(?:\d+|max)(?:\s*,\s*\d+)?\s*\)/gi, ""));
  return /[(<[]/.test(first + second) || isSameType(project.adapter.dialect, first, second);
}

function getFinalSelectSpan({ parsed }: ModelAnalysis): Span {
  const body = parsed.query.branches[0]?.body;
  const start = body?.kind === "select" ? body.start : parsed.query.start;
  return { start, end: start + "select".length };
}
