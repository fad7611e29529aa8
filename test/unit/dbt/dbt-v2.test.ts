import { describe, expect, test } from "vitest";
import { selectRoute } from "../../../server/src/warehouse/route.ts";
import { createTestHost, PROFILE } from "./disk.ts";

const SITE = "repo/shop/.venv/lib/python3.13/site-packages";
const ENVIRONMENT = {
  "repo/shop/profiles.yml": PROFILE,
  "repo/shop/.venv/pyvenv.cfg": "include-system-site-packages = false",
  "repo/shop/.venv/bin/python": "",
  "repo/shop/.venv/bin/dbt": "#!@/repo/shop/.venv/bin/python\nfrom dbt.cli.main import cli\n",
};
const ADAPTER = ["dbt/include/duckdb/dbt_project.yml", "dbt/adapters/duckdb/__init__.py"];

describe.each([{}, { command: [".venv/bin/dbt"] }, { python: ".venv" }])("with the options %j", (options) => {
  test.each([
    ["dbt v2", "command", ["dbt-2.0.9.dist-info/METADATA", "dbt/cli/main.py"]],
    ["dbt-core 2 and an adapter left from v1", "command", ["dbt_core-2.0.0rc15.dist-info/METADATA", ...ADAPTER]],
    ["both versions", "bridge", ["dbt-2.0.9.dist-info/METADATA", "dbt_core-1.12.8.dist-info/METADATA", ...ADAPTER]],
    ["an editable dbt-core 1", "bridge", ["dbt_core-1.12.8.dist-info/METADATA", "dbt_utils-2.0.dist-info/METADATA"]],
  ])("an environment with %s uses the %s route", (_, expected, paths) => {
    const packages = Object.fromEntries(paths.map((path) => [`${SITE}/${path}`, ""]));
    expect(selectRoute(createTestHost({ ...ENVIRONMENT, ...packages }, options).openEnvironment(), "dev").kind).toBe(
      expected,
    );
  });
});
