import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Project, ProjectNode } from "../../server/src/project/api.ts";
import { getWarehouseName } from "../../server/src/semantic/columns/declared.ts";
import { analyzeOutput } from "../../server/src/semantic/columns/infer.ts";
import { analyzeModel } from "../../server/src/semantic/columns/model-sql.ts";
import { ColumnStore } from "../../server/src/semantic/columns/store.ts";
import { getParents, getProjectDialect, isEphemeral } from "../../server/src/semantic/nodes.ts";
import { dbtPython } from "../tools.ts";

/** Origins by column name; null if sqlglot cannot resolve one of the column's origins. */
type SqlglotResponse = { columns: Record<string, string[] | null> } | { error: string };

export interface SqlglotComparison {
  readonly models: number;
  /** Models that have no compiled SQL, or that sqlglot cannot parse. */
  readonly skipped: number;
  readonly columns: number;
  readonly agreeing: number;
  /** Columns that are excluded because sqlglot cannot resolve their origins. */
  readonly unresolved: number;
  readonly differences: string[];
}

/** Both analyzers receive the same SQL, and the same columns for each parent whose column list is complete. */
export function compareWithSqlglot(project: Project, models: readonly ProjectNode[]): SqlglotComparison {
  const dialect = getProjectDialect(project);
  const store = ColumnStore.forProject(project);
  const getCompleteColumns = (id: string): ReturnType<typeof store.get> =>
    store.get(id)?.complete ? store.get(id) : undefined;
  const cases = models.flatMap((node) => {
    const { model } = analyzeOutput(project, node, store.get);
    if (model.uncertainty !== undefined) return [];
    const tables = getParents(project, node).map((parent) => ({
      id: parent.id,
      sql: isEphemeral(parent) ? parent.cteName : parent.relation?.sql,
      columns: getCompleteColumns(parent.id)?.columns.map((column) => getWarehouseName(column, dialect)),
    }));
    return [
      {
        node,
        actual: analyzeModel(project, node, model, getCompleteColumns).output,
        input: { sql: model.sql, tables },
      },
    ];
  });
  const input = cases.map((item) => JSON.stringify(item.input)).join("\n");
  const script = fileURLToPath(new URL("./origins.py", import.meta.url));
  const options = { input, encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY } as const;
  const responses = execFileSync(dbtPython, [script, project.setup.target.type], options).split("\n");

  const result = {
    models: 0,
    skipped: models.length,
    columns: 0,
    agreeing: 0,
    unresolved: 0,
    differences: [] as string[],
  };
  for (const [index, { node, actual }] of cases.entries()) {
    const response: SqlglotResponse = JSON.parse(responses[index] ?? "");
    if ("error" in response) {
      console.error(`sqlglot cannot analyze ${node.id}: ${response.error.split("\n")[0]}`);
      continue;
    }
    result.models++;
    result.skipped--;
    const columnsByName = new Map(
      actual.columns.filter(({ name }) => name).map((column) => [column.name.toLowerCase(), column]),
    );
    for (const name of new Set([...columnsByName.keys(), ...Object.keys(response.columns)])) {
      const expectedOrigins = response.columns[name];
      // sqlglot returns no columns for a `*` that it cannot expand.
      if (expectedOrigins === null || (expectedOrigins === undefined && "*" in response.columns))
        result.unresolved += name === "*" ? 0 : 1;
      else {
        const origins = columnsByName.get(name)?.origins.keys();
        const actualOrigins =
          origins && [...new Set([...origins].map((item) => `${item.tableId}.${item.name.toLowerCase()}`))].sort();
        result.columns++;
        if (actualOrigins?.join() === expectedOrigins?.sort().join()) result.agreeing++;
        else
          result.differences.push(
            `${node.id} ${name}\n  ours:    ${actualOrigins?.join(" ")}\n  sqlglot: ${expectedOrigins?.join(" ")}`,
          );
      }
    }
  }
  return result;
}
