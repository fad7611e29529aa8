import { beforeAll, expect, onTestFinished, test } from "vitest";
import { openBridge } from "../../../server/src/warehouse/bridge/index.ts";
import type { Warehouse } from "../../../server/src/warehouse/warehouse.ts";
import { dbtPython, describeWithTools } from "../../harness/tools.ts";
import { getTrinoHarness, TRINO_PASSWORD, type TrinoHarness } from "../../harness/trino.ts";
import { writeFiles } from "../../support/temp.ts";
import { createDbtProject, expectWarehouseError, openTestWarehouse, queryFirstCell } from "./support.ts";

const PROJECT = "name: shop\nprofile: shop\n";

describeWithTools(["dbt"], "the project's query-comment in the bridge", () => {
  test("is rendered with its macros, packages and vars, and reloaded after an edit", async () => {
    const dbt = createDbtProject({ type: "duckdb" }, { vars: { team: "finance", region: "東京😀" } });
    const settings = `\ufeff${PROJECT}macro-paths: [my macros]
packages-install-path: "{{ env_var('PLUMBLINE_UNSET', 'vendor') }}"
flags: {warn_error: true}
query-comment: {comment: "{{ shop.format_comment(node) }}", append: true}`;
    writeFiles(dbt.root, [
      ["dbt_project.yml", settings.replaceAll("\n", "\r\n")],
      [
        "my macros/a/comment.sql",
        "{% macro format_comment(node) %}{{ tags.format_tag(var('team')) }} {{ var('region') }}{% endmacro %}",
      ],
      ["vendor/tags/dbt_project.yml", "name: tags"],
      ["vendor/tags/macros/tag.sql", "{% macro format_tag(team) %}{{ team }}:{{ target.name }}{% endmacro %}"],
      ["vendor/tags/models/broken.sql", "{{ ref('absent') }}"],
      ["models/broken.sql", "{% if %}"],
    ]);
    const warehouse = await openTestWarehouse(dbt);
    const sql = "select current_query() limit 1";
    expect(await queryFirstCell(warehouse, sql)).toBe(`${sql}\n/* finance:dev 東京😀 */`);

    writeFiles(dbt.root, [["dbt_project.yml", `${PROJECT}query-comment: null`]]);
    expect(await queryFirstCell(warehouse, sql)).toBe(sql);
  });
});

describeWithTools(["dbt", "trino"], "dbt-trino through the bridge", () => {
  let harness: TrinoHarness;
  beforeAll(async () => {
    harness = await getTrinoHarness();
  });

  function openTrinoBridge(settings: string): Warehouse {
    const login = { method: "ldap", port: harness.tlsPort, user: "alice", password: TRINO_PASSWORD, retries: 1 };
    // With either variable set, requests verifies certificates whatever the flag is.
    const env = { REQUESTS_CA_BUNDLE: undefined, CURL_CA_BUNDLE: undefined };
    const dbt = createDbtProject(harness.createTarget("tpch", "tiny", login), { env });
    writeFiles(dbt.root, [["dbt_project.yml", PROJECT + settings]]);
    const bridge = openBridge(dbt, dbt.getConnection("dev"), dbtPython, { response: 0, idle: 60_000, lock: 0 });
    onTestFinished(() => bridge.close());
    return bridge;
  }

  test("rejects an untrusted certificate under require_certificate_validation", async () => {
    const bridge = openTrinoBridge("flags: {require_certificate_validation: true}");
    expect((await expectWarehouseError(queryFirstCell(bridge, "select 1"))).message).toContain(
      "CERTIFICATE_VERIFY_FAILED",
    );
  });

  test("connects without that flag, and stops a query at the row limit", async () => {
    const sql = "select orderkey as bridge_row_limit from tpch.sf1000.orders";
    const { rows, truncated } = await openTrinoBridge("").query(sql, { limit: 3 });
    expect([rows.length, truncated]).toEqual([3, true]);
    const runningQueriesSql = `select query from system.runtime.queries where state = 'RUNNING' and query like '%${sql}'`;
    await expect.poll(() => harness.runSql(runningQueriesSql), { timeout: 20_000 }).toEqual([]);
  });
});
