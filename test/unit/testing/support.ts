import { runTests, type TestRunResult } from "../../../server/src/operations/testing/index.ts";
import { WarehouseError } from "../../../server/src/warehouse/warehouse.ts";
import { openProject } from "../../support/project.ts";

export const createTestQueryResult = (failures, shouldWarn = failures !== 0, shouldError = failures !== 0) => ({
  columns: ["failures", "should_warn", "should_error"].map((name) => ({ name, type: "" })),
  rows: [[failures, shouldWarn, shouldError].map((cell) => (cell === null ? null : String(cell)))],
  truncated: false,
});

/** Records its queries. Every table exists except those in `unbuilt`, and every test passes unless `onQuery` returns a result. */
function createFakeWarehouse({
  tableColumns = {},
  unbuilt = [] as string[],
  onQuery = (_sql, _options): unknown => undefined,
} = {}) {
  const queries: string[] = [];
  const described: string[] = [];
  const createMissingTableError = (name) => new WarehouseError("missing-relation", `No table ${name}`);
  return {
    queries,
    described,
    async getTable({ identifier }) {
      if (unbuilt.includes(identifier)) throw createMissingTableError(identifier);
      return { name: identifier, columns: tableColumns[identifier] ?? [] };
    },
    async listTables() {
      return [];
    },
    async describe(sql) {
      described.push(sql);
      return [{ name: "draft_column", type: "integer" }];
    },
    async query(sql, options) {
      queries.push(sql);
      const missingTable = unbuilt.find((name) => sql.includes(`."${name}"`));
      if (missingTable) throw createMissingTableError(missingTable);
      return (await onQuery(sql, options)) ?? createTestQueryResult(0);
    },
    async close() {},
  };
}

/** Opens a project with a `run` function for all or some of its tests. `dbt` returns the events of the stubbed dbt process. */
export function createTestProject(
  fixture,
  { settings = {}, dbt = (_args): object[] => [], exitCode = 0, trusted = true, ...warehouseOptions } = {},
) {
  const warehouse = createFakeWarehouse(warehouseOptions);
  const context = openProject(fixture, { settings, warehouse, trusted });
  const { session, project } = context;
  const dbtCalls: string[][] = [];
  session.getDbtEnvironment(project).run = async (args, options) => {
    dbtCalls.push([...args]);
    const events = dbt(args);
    for (const event of events) options.onEvent(event);
    return { exitCode, events };
  };
  const getTestIds = () =>
    project
      .listNodes()
      .filter((node) => node.resourceType.endsWith("test"))
      .map((node) => node.id);
  const results: TestRunResult[] = [];
  const run = async (options = {}, selectedIds = getTestIds()) => {
    results.length = 0;
    const onResult = (result) => results.push(result);
    await runTests(session, project, selectedIds, { signal: new AbortController().signal, onResult, ...options });
    return results.toSorted((a, b) => selectedIds.indexOf(a.id) - selectedIds.indexOf(b.id));
  };
  const edit = (path, change) =>
    session.workspace.setText(context.path(path), change(project.readText(context.path(path))));
  return { ...context, warehouse, dbtCalls, getTestIds, run, results, edit };
}

export const createDbtResultEvent = (id, status, failures = 0) => ({
  info: { name: "LogTestResult", level: "info", msg: "" },
  data: { status, num_failures: failures, node_info: { unique_id: id } },
});

/** Returns a fixture with the model `orders` and one test on its `id` column. */
export const createOrdersFixture = (test = "not_null", sql = "select 1 as id", extraYaml = "") => `
//- /models/orders.sql
${sql}
//- /models/schema.yml
models:
  - name: orders
    columns:
      - name: id
        data_tests:
          - ${test}
${extraYaml}`;

export const createProjectFile = (extraYaml) => `//- /dbt_project.yml\nname: shop\nprofile: shop\n${extraYaml}\n`;
export const createGenericTest = (body) =>
  `//- /macros/check.sql\n{% test check(model, column_name) %}${body}{% endtest %}\n`;
