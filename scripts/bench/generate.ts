import { readFileSync } from "node:fs";
import { dumpYaml } from "../../server/src/yaml/index.ts";
import { writeFiles } from "../../test/support/temp.ts";
import { Domain, MODELS_PER_DOMAIN, type Model, STATUSES } from "./generate-domain.ts";

/** Writes a DuckDB project that `dbt build` can build. The output is deterministic for a given model count. */
export function generateProject(root: string, modelCount: number, name = "bench"): void {
  if (!Number.isInteger(modelCount / MODELS_PER_DOMAIN) || modelCount <= 0) {
    throw new Error(`The model count must be a positive multiple of ${MODELS_PER_DOMAIN}, but is ${modelCount}.`);
  }
  const definition = {
    name,
    version: "1.0.0",
    profile: name,
    "on-run-start": ["{{ load_raw_tables() }}"],
    vars: { release: "2024.1", start_date: "2024-01-01", lookback_days: 3, statuses: STATUSES },
    models: { [name]: { "+materialized": "view" } },
  };
  const profile = { target: "dev", outputs: { dev: { type: "duckdb", path: `${name}.duckdb`, threads: 4 } } };
  writeFiles(root, [
    ["dbt_project.yml", dumpYaml(definition)],
    ["profiles.yml", dumpYaml({ [name]: profile })],
    ["macros/shared.sql", readFileSync("scripts/bench/generated-macros.sql", "utf8")],
    ["models/docs.md", "{% docs status %}\nWhere the record stands: open, paid, refunded or void.\n{% enddocs %}\n"],
    ["seeds/rates.csv", "status,rate\nopen,1\npaid,1\nrefunded,-1\nvoid,0\n"],
  ]);
  const marts: Model[] = [];
  for (let index = 0; index < modelCount / MODELS_PER_DOMAIN; index++) {
    const domain = new Domain(index, marts);
    writeFiles(root, domain.files);
    marts.push(...domain.marts);
  }
}
