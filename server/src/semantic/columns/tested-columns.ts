import type { Project, ProjectNode } from "../../project/api.ts";
import { getTestMacroName } from "../../project/nodes/test-spec.ts";
import { PSEUDO_COLUMNS } from "../../sql/resolve/names.ts";

const STRINGS_AND_COMMENTS = /'[^']*'|--.*|\/\*[\s\S]*?\*\//g;

/**
 * Whether a query on the table of `node` must fail if `columnName` is absent from its complete column list. A source's
 * list may be stale metadata, and warehouses add pseudocolumns such as `rowid` and `_PARTITIONTIME`.
 */
export function isAbsenceProvable(node: ProjectNode, columnName: string): boolean {
  const isPseudoColumn = PSEUDO_COLUMNS.has(columnName.toLowerCase()) || columnName.includes("$");
  return node.resourceType !== "source" && !isPseudoColumn;
}

/** Finds an enabled test of `node` that fails if the column is missing. `columnName` is the raw name from YAML. */
export function findColumnTest(project: Project, node: ProjectNode, columnName: string): ProjectNode | undefined {
  if (!isAbsenceProvable(node, columnName)) return undefined;
  return project
    .getTests(node)
    .find((test) => test.genericTest?.columnName === columnName && readsColumn(project, test, columnName));
}

/** dbt's built-in tests select their column. A custom test may ignore it, or use its name only in a string. */
function readsColumn(project: Project, test: ProjectNode, columnName: string): boolean {
  const macro = test.genericTest && project.resolveMacro(getTestMacroName(test.genericTest), test.packageName);
  if (macro?.packageName === "dbt") return true;
  const compiled = project.compile(test, { bodyOnly: true });
  if (compiled.status !== "compiled") return false;
  const sql = compiled.relations.reduce((text, relation) => text.replaceAll(relation.sql, " "), compiled.sql);
  const words =
    sql
      .replace(STRINGS_AND_COMMENTS, " ")
      .toLowerCase()
      .match(/[\p{L}\p{N}_]+/gu) ?? [];
  const indexes = [...words.keys()].filter((index) => words[index] === columnName.toLowerCase());
  // The test's query may define the name itself.
  return indexes.length > 0 && indexes.every((index) => words[index - 1] !== "as");
}
