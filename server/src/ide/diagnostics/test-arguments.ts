import { containsOffset, type Span } from "../../base/span.ts";
import { findSimilarNames, formatSuggestion } from "../../base/suggestions.ts";
import { type Expression, parseTemplate, walkTemplate } from "../../jinja/index.ts";
import type { ProjectDiagnostic, ProjectNode } from "../../project/api.ts";
import { getTestMacroName } from "../../project/nodes/test-spec.ts";
import { loadColumns } from "../../semantic/columns/index.ts";
import { isAbsenceProvable } from "../../semantic/columns/tested-columns.ts";
import { findColumn } from "../../semantic/columns/trace.ts";
import { TEST_CONFIG } from "../../semantic/dbt-reference/config.ts";
import { TEST_BODY } from "../../semantic/dbt-reference/properties.ts";
import { getDisplayName } from "../../semantic/nodes.ts";
import type { Document } from "../../semantic/symbols/document.ts";
import { resolveNodes } from "../../semantic/symbols/targets.ts";
import { findEnclosingTest } from "../../semantic/symbols/yaml-paths.ts";
import { startsWithPath } from "../../yaml/index.ts";
import { isConditional } from "./columns.ts";
import { createReplacementFix, type Diagnostic } from "./diagnostic.ts";

export interface TestArgumentResult {
  readonly diagnostics: readonly Diagnostic[];
  /** Whether one of these diagnostics gives the cause of a test's evaluation error. */
  supersedes(diagnostic: ProjectDiagnostic): boolean;
}

/** Reports generic tests whose arguments do not match their macro's parameters. */
export function checkTestArguments(document: Document, nodes: readonly ProjectNode[]): TestArgumentResult {
  const diagnostics: Diagnostic[] = [];
  const supersededSpans: Span[] = [];
  for (const node of nodes) {
    const nodeDiagnostics = checkTestNode(document, node);
    const item =
      nodeDiagnostics.some(({ severity }) => severity === "error") &&
      document.tree.getEntry(node.yamlLocation?.path ?? []);
    diagnostics.push(...nodeDiagnostics);
    if (item) supersededSpans.push(item);
  }
  return {
    diagnostics,
    supersedes: ({ code, location }) =>
      code === "evaluation" && supersededSpans.some((item) => containsOffset(item, location.span.start)),
  };
}

function checkTestNode(document: Document, node: ProjectNode): Diagnostic[] {
  const { project, file } = document;
  const { genericTest: test, yamlLocation, packageName } = node;
  if (!test || !yamlLocation) return [];
  const prefix = test.namespace ? `${test.namespace}.` : "";
  const macro = project.resolveMacro(getTestMacroName(test), packageName);
  if (!macro) return [];
  const names = macro.parameters.map(({ name }) => name);
  const passedNames = Object.keys(test.arguments);
  const unknown = macro.takesKwargs ? [] : passedNames.filter((name) => !names.includes(name));
  const missing = macro.parameters
    .filter(({ name, default: fallback }) => fallback === undefined && name !== "model" && !passedNames.includes(name))
    .map(({ name }) => name);
  if (unknown.length + missing.length === 0) return [];

  const { tree } = document;
  const title = `The test ${prefix}${test.testName}`;
  const nameLocation = { file, span: tree.getLabelSpan(yamlLocation.path) };
  const bodies = [yamlLocation.path, [...yamlLocation.path, prefix + test.testName]];
  const suggestedNames = new Set<string>();
  const unknownArgumentDiagnostics = unknown.map((name): Diagnostic => {
    const baseDiagnostic = { code: "test-arguments", severity: "error" } as const;
    const paths = bodies.flatMap((body) => [
      [...body, "arguments", name],
      [...body, name],
    ]);
    const span = paths.map((path) => tree.getKeySpan(path)).find((candidate) => candidate);
    if (!span && name === "column_name")
      return {
        ...baseDiagnostic,
        message: `${title} has no column_name parameter. Move it to the table's data_tests.`,
        location: nameLocation,
      };
    const unused = names.filter((candidate) => candidate !== "model" && !passedNames.includes(candidate));
    const suggestions = findSimilarNames(name, [...unused, ...Object.keys(TEST_BODY), ...Object.keys(TEST_CONFIG)]);
    suggestedNames.add(suggestions[0] ?? "");
    const hint = formatSuggestion(suggestions) || (unused.length > 0 ? ` Other parameters: ${unused.join(", ")}.` : "");
    return {
      ...baseDiagnostic,
      message: `${title} has no argument "${name}".${hint}`,
      location: span ? { file, span } : nameLocation,
      fixes: span ? suggestions.map((text) => createReplacementFix(document, { span, text })) : [],
    };
  });
  // Jinja allows a missing argument, so it is an error only if the test then fails to compile.
  const failsToCompile = unknownArgumentDiagnostics.length === 0 && project.compile(node).status === "error";
  const macroText = project.readText(macro.location.file) ?? "";
  const missingRequired = missing.filter((name) => !suggestedNames.has(name) && !isParameterGuarded(macroText, name));
  if (missingRequired.length === 0) return unknownArgumentDiagnostics;
  const message = `${title} requires ${missingRequired.map((name) => `"${name}"`).join(" and ")}.`;
  return [
    ...unknownArgumentDiagnostics,
    { code: "test-arguments", severity: failsToCompile ? "error" : "warning", message, location: nameLocation },
  ];
}

/** Whether `macroText` uses `parameter` in a condition or fallback. Many tests do that instead of declaring a default. */
function isParameterGuarded(macroText: string, parameter: string): boolean {
  let isChecked = false;
  const scanExpression = (expression: Expression): void =>
    walkTemplate(expression, (node) => {
      isChecked ||= node.kind === "name" && node.name === parameter;
    });
  walkTemplate(parseTemplate(macroText).body, (node) => {
    if (node.kind === "if") for (const { condition } of node.branches) scanExpression(condition);
    else if (node.kind === "conditional") scanExpression(node.condition);
    else if (node.kind === "binary" && node.operator === "or") scanExpression(node.left);
    else if (node.kind === "filter" && ["default", "d"].includes(node.name.name)) scanExpression(node.operand);
  });
  return isChecked;
}

/** Reports a test's `field` or `column_name` that is absent from the table's complete column list. */
export async function findUnknownTestColumns(document: Document, signal?: AbortSignal): Promise<Diagnostic[]> {
  const { project, file, kind, text } = document;
  if (kind !== "yaml" || !/\b(field|column_name)["']? *:/.test(text)) return [];
  const diagnostics: Diagnostic[] = [];
  for (const { name, span, symbol, valuePath = [] } of document.occurrences) {
    if (symbol.kind !== "column" || !/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name)) continue;
    // Only dbt's built-in tests are guaranteed to treat these arguments as columns of that table.
    const test = findEnclosingTest(document.tree.value, valuePath);
    if (!test || project.resolveMacro(`test_${test.name}`)?.packageName !== "dbt") continue;
    const [table] = resolveNodes(document, symbol.owner);
    const tableColumns = table?.enabled && !table.version ? await loadColumns(project, table, signal) : undefined;
    if (!table || !tableColumns?.complete || findColumn(tableColumns, name)) continue;
    const suggestions = findSimilarNames(
      name,
      tableColumns.columns.map((column) => column.name),
    );
    const isEnabled = project
      .getNodesInFile(file)
      .some(
        (node) =>
          node.genericTest && node.yamlLocation && startsWithPath(valuePath, node.yamlLocation.path) && node.enabled,
      );
    const mustFail = isEnabled && isAbsenceProvable(table, name) && !isConditional(project, table, name);
    diagnostics.push({
      code: "unknown-column",
      severity: mustFail ? "error" : "warning",
      message: `${getDisplayName(table)} has no column "${name}".${formatSuggestion(suggestions)}`,
      location: { file, span },
      fixes: suggestions.map((candidate) => createReplacementFix(document, { span, text: candidate })),
    });
  }
  return diagnostics;
}
