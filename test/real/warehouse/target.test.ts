import { execa } from "execa";
import { expect, test } from "vitest";
import { dbtPython, describeWithTools } from "../../harness/tools.ts";
import { createDbtProject } from "./support.ts";

const server = { host: "127.0.0.1", port: "{{ env_var('NO_PORT', '5439') | as_number }}", user: "me" };
const OUTPUTS = [
  { type: "duckdb" },
  { type: "duckdb", path: "data/my.shop.duckdb", schema: "s", threads: 4, settings: { memory_limit: "1GB" } },
  { type: "duckdb", path: "md:" },
  { type: "trino", ...server, catalog: "td-presto", schema: "s" },
  { type: "trino", method: "ldap", ...server, password: "{{ odd", database: "c", schema: "s", cert: false },
  { type: "athena", region_name: "eu-west-1", catalog: "awsdatacatalog", schema: "{{ 'a' ~ 'b' }}", work_group: "w" },
  { type: "postgres", ...server, pass: "canary", dbname: "d", schema: "s" },
  { type: "snowflake", account: "my_org", user: "me", password: "canary", database: "d", schema: "s", role: "r" },
];

const PRINT_TARGETS = `
import json, os, sys
from argparse import Namespace
from dbt.flags import set_from_args
from dbt_common.context import set_invocation_context
from dbt.config.profile import Profile
from dbt.config.renderer import ProfileRenderer
set_invocation_context(os.environ)
set_from_args(Namespace(), {})
profiles = [{"target": "dev", "outputs": {"dev": output}} for output in json.load(sys.stdin)]
print(json.dumps([Profile.from_raw_profile_info(p, "shop", ProfileRenderer({})).to_target_dict() for p in profiles], default=str))
`;

describeWithTools(["dbt"], "Jinja's target", () => {
  test("has dbt's keys and values for each adapter, without an AWS key's id", async () => {
    const { stdout } = await execa(dbtPython, ["-c", PRINT_TARGETS], { input: JSON.stringify(OUTPUTS) });
    const expectedTargets = JSON.parse(stdout.split("\n").at(-1) ?? "").map(
      ({ aws_access_key_id, ...target }) => target,
    );
    // dbt-duckdb adds a plugin object for MotherDuck.
    expectedTargets[2].plugins = null;
    expect(OUTPUTS.map((output) => createDbtProject(output).getSetup().target)).toEqual(expectedTargets);
  });
});
