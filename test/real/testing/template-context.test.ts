import { expect, it } from "vitest";
import { describeWithTools } from "../../harness/tools.ts";
import { runDbt, runPlumbline } from "../../support/cli.ts";
import { createTempDirectory, writeFiles } from "../../support/temp.ts";

const QUERY = `select 1 as n, 0.10 as a, 0.20 as b, 2.675 as c, 1e20::double as big, 1.0::double as one, 1 as n,
  12345678901234567890::hugeint as huge, date '2020-01-31' as day, timestamp '2020-01-01 10:00:00.5' as moment,
  timestamptz '2020-01-01 00:00:00+00' as zoned, [1, 2] as list, true as flag, '007' as code, null::date as absent`;

/** Each expression over the row `r`, with the text that it renders as. */
const EXPECTED = {
  "r.a + r.b": "0.30",
  "r.a * 3 == r.a + r.b": "True",
  "r.a == 0.1": "False",
  "r.a / 3": "0.03333333333333333333333333333",
  "r.b / r.a": "2",
  "-r.c // 1 ~ ' ' ~ -r.c % 1": "-2 -0.675",
  "r.a ** 2": "0.0100",
  "r.c | round(2) ~ ' ' ~ r.c | int ~ ' ' ~ r.c | float ~ ' ' ~ (-r.c) | abs": "2.68 2 2.675 2.675",
  "'{:,.2f}'.format(r.c * 1000) ~ ' ' ~ '%.1f' % r.c": "2,675.00 2.7",
  "[r.a, r.b] | sum ~ ' ' ~ [r.b, r.a] | min": "0.30 0.10",
  "r.a is number ~ ' ' ~ r.a is float ~ ' ' ~ (r.one in {1: 0})": "True False True",
  "r.big ~ ' ' ~ r.one ~ ' ' ~ (r.huge + 1) ~ ' ' ~ r.n_2": "1E+20 1.0 12345678901234567891 1",
  "r.day + modules.datetime.timedelta(days=1)": "2020-02-01",
  "r.moment ~ ' ' ~ r.moment.strftime('%H')": "2020-01-01 10:00:00.500000 10",
  "r.zoned.astimezone(modules.pytz.utc).isoformat()": "2020-01-01T00:00:00+00:00",
  "r.list ~ ' ' ~ r.flag ~ ' ' ~ r.code ~ ' ' ~ r.absent": "[1, 2] True 007 None",
  "flags.WHICH ~ ' ' ~ invocation_args_dict.which ~ ' ' ~ invocation_args_dict.select[0]": "test test values",
  "flags.FULL_REFRESH ~ ' ' ~ invocation_args_dict.get('full_refresh')": "False None",
};

describeWithTools(["dbt"], "a test's template", () => {
  it("receives dbt's invocation flags and agate's value types", async () => {
    const assertions = Object.entries(EXPECTED).map(
      ([expression, text]) => `{% set actual = (${expression}) | string %}
        {% if actual != "${text}" %}{{ exceptions.raise_compiler_error(actual ~ " is not ${text}") }}{% endif %}`,
    );
    const sql = `{% if execute %}{% set r = run_query("${QUERY}").rows[0] %}${assertions.join("\n")}{% endif %}`;
    const directory = createTempDirectory();
    writeFiles(directory, [
      ["dbt_project.yml", "name: shop\nprofile: shop\n"],
      ["profiles.yml", "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}\n"],
      ["tests/values.sql", `${sql} select 1 where false`],
    ]);
    await runDbt(directory, "test", "-s", "values");
    const { records } = await runPlumbline(directory, "test", "-s", "values", "--json");
    expect(records).toMatchObject([{ status: "pass", via: "native" }]);
  });
});
