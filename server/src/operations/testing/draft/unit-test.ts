import { parse } from "csv-parse/sync";
import { fromJs, str } from "../../../jinja/index.ts";
import type { CompileOptions, Data, DataMap, Project, ProjectNode } from "../../../project/api.ts";
import { assertUniqueCteNames } from "../../../semantic/compilation/warehouse-compiler.ts";
import { getNodeLocation, parseEntryFile } from "../../../semantic/locations.ts";
import { getDisplayName, isEphemeral } from "../../../semantic/nodes.ts";
import { quoteName, type SqlDialect } from "../../../sql/dialect.ts";
import { getStatementSpan, isReadOnlyQuery } from "../../../sql/statement.ts";
import { quoteLiteral } from "../../../warehouse/sql-text.ts";
import type { WarehouseColumn } from "../../../warehouse/warehouse.ts";
import { getYamlValue, isList, isMap } from "../../../yaml/index.ts";
import { getInliningUnsupportedReason } from "../drafts.ts";
import type { TestOutcome } from "../execution.ts";
import { removeTextLength } from "./column-types.ts";
import { resolveRelationCall } from "./contract.ts";
import { DraftError } from "./definition.ts";
import { type DraftGraph, getCompiledOrThrow } from "./graph.ts";
import { findColumn } from "./merge.ts";
import { insertCtes, locateError } from "./query.ts";

const MAX_ROWS = 10_000;
const MAX_DIFF_ROWS = 10;
const THIS_CTE = "__dbt__cte__this";

/** A query, or rows by column name. */
type Fixture = string | readonly DataMap[];

const asMap = (value: Data | undefined): DataMap => (isMap(value) ? value : {});

/** Runs a unit test with read-only queries: the model's SQL over its fixtures, compared with the expected rows. */
export async function runUnitTest(graph: DraftGraph, test: ProjectNode): Promise<TestOutcome> {
  const { compiler } = graph;
  const { project, dialect, warehouse, signal } = compiler;
  const entry = asMap(getYamlValue(parseEntryFile(project, test)?.value, test.yamlLocation?.path ?? []));
  const [model] = graph.walker.getParents(test);
  const throwTestError = (message: string): never => {
    throw new DraftError("error", message, getNodeLocation(project, test));
  };
  if (!model) return throwTestError("The unit test has no model.");
  const overrides = getOverrides(entry);
  const unsupportedReason =
    getInliningUnsupportedReason(project, model) ??
    (/\{[{%]/.test(JSON.stringify([entry.given, entry.expect, entry.overrides]))
      ? "The test's YAML has Jinja."
      : undefined) ??
    (Object.keys(overrides.macros).some((name) => name.includes("."))
      ? "The test overrides a package's macro."
      : undefined);
  if (unsupportedReason) throw new DraftError("skipped", `Only dbt can run this unit test. ${unsupportedReason}`);
  if (model.materialized === "incremental" && overrides.macros.is_incremental === undefined) {
    throwTestError(`A unit test of the incremental model ${getDisplayName(model)} must override is_incremental.`);
  }

  const given = (isList(entry.given) ? entry.given : []).map(asMap);
  const inputs = given.map(({ input }) =>
    input === "this"
      ? model
      : (resolveRelationCall(project, model, input) ?? throwTestError(`Cannot resolve the input ${input}.`)),
  );
  assertUniqueCteNames(inputs);
  const getInputColumns = async (input: ProjectNode): Promise<readonly WarehouseColumn[]> => {
    if (isEphemeral(input))
      throwTestError(`The input ${getDisplayName(input)} is ephemeral, so it needs \`format: sql\`.`);
    if (graph.drafts.has(input.id)) return graph.describeNode(input);
    const table = input.relation && (await compiler.getTable(input.relation));
    return (
      table?.columns ??
      throwTestError(`The input ${getDisplayName(input)} has not been built, so its columns are unknown.`)
    );
  };
  const fixtures = await Promise.all(
    inputs.map(async (input, index) => {
      const fixture = readFixture(project, given[index] ?? {});
      return {
        sql: typeof fixture === "string" ? fixture : formatRows(fixture, await getInputColumns(input), dialect),
      };
    }),
  );

  const inline = new Set(inputs.map(({ id }) => id));
  const thisName = inline.has(model.id) ? THIS_CTE : undefined;
  const { compiled: outcome, lookups } = await graph.compileBody(model, {
    inline,
    overrides: { ...overrides, thisName },
  });
  if (lookups.length > 0)
    throw new DraftError("skipped", "Only dbt can run a unit test of a model that queries the warehouse.");
  const compiled = getCompiledOrThrow(model, outcome);
  const unmocked = compiled.relations.find(({ nodeId }) => !inline.has(nodeId) && !nodeId.startsWith("function."));
  if (unmocked) throwTestError(`The unit test has no input for ${unmocked.nodeId}.`);
  const names = inputs.map((input) => (input === model ? THIS_CTE : graph.getCteName(input)));
  const trimStatement = (sql: string): string => sql.slice(0, getStatementSpan(sql, dialect).end);
  const actual = insertCtes(
    dialect,
    names,
    fixtures.map(({ sql }) => ({ sql: trimStatement(sql) })),
    trimStatement(compiled.sql),
    compiled.sourceMap,
  );

  const fixture = readFixture(project, asMap(entry.expect));
  if (![actual.sql, ...(typeof fixture === "string" ? [fixture] : [])].every((sql) => isReadOnlyQuery(sql, dialect))) {
    throw new DraftError("skipped", "Only dbt can run this unit test. Its SQL is not one read-only query.");
  }
  const actualColumns = await compiler.describeQuery(actual.sql).catch((error) => {
    throw locateError(error, actual);
  });
  const expectedNames = typeof fixture === "string" ? [] : Object.keys(fixture[0] ?? {});
  const columns =
    expectedNames.length > 0
      ? actualColumns.filter(({ name }) =>
          expectedNames.some((expectedName) => expectedName.toLowerCase() === name.toLowerCase()),
        )
      : actualColumns;
  const expected = typeof fixture === "string" ? trimStatement(fixture) : formatRows(fixture, actualColumns, dialect);
  const list = columns.map(({ name }) => quoteName(name, dialect)).join(", ");
  // One query gives both sides the same column types.
  const sql = `select 'actual' as side, ${list} from (\n${actual.sql}\n) actual_rows
union all\nselect 'expected' as side, ${list} from (\n${expected}\n) expected_rows`;
  const { rows, truncated } = await warehouse.query(sql, { limit: MAX_ROWS, signal });
  if (truncated) throw new DraftError("skipped", `The unit test has more than ${MAX_ROWS} rows.`);
  return compareRows(columns, rows);
}

function getOverrides(entry: DataMap): NonNullable<CompileOptions["overrides"]> {
  const { macros, vars, env_vars: env } = asMap(entry.overrides);
  return { macros: asMap(macros), vars: asMap(vars), env: asMap(env) };
}

function readFixture(project: Project, { format = "dict", rows, fixture }: DataMap): Fixture {
  if (format !== "csv" && format !== "sql") return isList(rows) ? rows.map(asMap) : [];
  const file =
    fixture &&
    project.listFiles().find((path) => path.includes("/fixtures/") && path.endsWith(`/${fixture}.${format}`));
  const text = file ? project.readText(file) : rows;
  if (typeof text !== "string") throw new DraftError("skipped", `Cannot find the ${format} fixture ${fixture ?? ""}.`);
  if (format === "sql") return text;
  return parse<DataMap>(text, {
    columns: true,
    skip_empty_lines: true,
    relax_column_count: true,
    relax_quotes: true,
    cast: (cell) => cell || null,
  });
}

/** Formats `rows` as a query, with null in each of `columns` that a row omits. */
function formatRows(rows: readonly DataMap[], columns: readonly WarehouseColumn[], dialect: SqlDialect): string {
  const formatRow = (row: DataMap): string => {
    const unknown = Object.keys(row).find((name) => !findColumn(columns, name));
    if (unknown !== undefined) {
      const accepted = columns.map(({ name }) => name).join(", ");
      throw new DraftError("error", `Invalid column name ${unknown} in a fixture. The columns are ${accepted}.`);
    }
    const values = new Map(Object.entries(row).map(([name, value]) => [name.toLowerCase(), value]));
    const items = columns.map(({ name, type }) => {
      const value = values.get(name.toLowerCase()) ?? null;
      const sql =
        value === null ? "null" : typeof value === "string" ? quoteLiteral(value, dialect) : str(fromJs(value));
      return `cast(${sql} as ${removeTextLength(type)}) as ${quoteName(name, dialect)}`;
    });
    return `select ${items.join(", ")}`;
  };
  return rows.length > 0 ? rows.map(formatRow).join("\nunion all\n") : `${formatRow({})} limit 0`;
}

/** Compares the rows as multisets. The first cell of each row is `actual` or `expected`. */
function compareRows(columns: readonly WarehouseColumn[], rows: readonly (readonly (string | null)[])[]): TestOutcome {
  const countDifferences = new Map<string, number>();
  for (const [side, ...cells] of rows) {
    const key = JSON.stringify(cells);
    countDifferences.set(key, (countDifferences.get(key) ?? 0) + (side === "actual" ? 1 : -1));
  }
  const lines = [...countDifferences].flatMap(([row, count]) =>
    count === 0 ? [] : `${count > 0 ? "unexpected" : "missing"}: ${row}`,
  );
  if (lines.length === 0) return { status: "pass", failures: 0, message: "" };
  const heading = `The actual rows differ from the expected rows (${columns.map(({ name }) => name).join(", ")}):`;
  return { status: "fail", failures: 1, message: [heading, ...lines.slice(0, MAX_DIFF_ROWS)].join("\n") };
}
