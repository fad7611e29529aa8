import * as fc from "fast-check";

type Fields = Record<string, unknown>;

export interface Model {
  name: string;
  parent: string;
  /** Expressions by column name. */
  columns: Record<string, string>;
  suffix: string;
  config: Fields;
  idColumn: Fields;
  amountColumn: Fields;
}

/** A valid DuckDB project: a seed, a tree of models with `id` and `amount`, and perhaps a snapshot and a unit test. */
export interface ProjectSpec {
  seedLines: string[];
  models: Model[];
  hasSnapshot: boolean;
  hasUnitTest: boolean;
  settings: Fields;
  extraFiles: Record<string, string>;
}

const modelArbitrary = fc.record({
  kind: fc.constantFrom("table", "view", "ephemeral", "incremental", "contract"),
  parentOffset: fc.nat(1),
  isTested: fc.boolean(),
});

export const projectArbitrary: fc.Arbitrary<ProjectSpec> = fc
  .record({
    models: fc.array(modelArbitrary, { minLength: 3, maxLength: 4 }),
    hasSnapshot: fc.boolean(),
    hasUnitTest: fc.boolean(),
  })
  .map(({ models, ...rest }) => ({
    ...rest,
    seedLines: ["id,amount,day", "1,10,2024-01-01", "2,20,2024-01-02", "3,30,"],
    settings: {},
    extraFiles: {},
    models: models.map(({ kind, parentOffset, isTested }, index) => {
      const isLast = index === models.length - 1;
      const model: Model = {
        name: `m${index}`,
        parent: index === 0 ? "raw" : `m${Math.max(0, index - 1 - parentOffset)}`,
        columns: { id: "id", amount: "amount" },
        suffix: "",
        config: { materialized: kind, ...(kind === "incremental" && { unique_key: "id" }) },
        idColumn: { data_type: "integer", data_tests: isTested || isLast ? ["unique", "not_null"] : [] },
        amountColumn: { data_type: "integer" },
      };
      if (kind === "contract") enforceContract(model, { type: "not_null" });
      return model;
    }),
  }));

export function enforceContract(model: Model, idConstraint: Fields): void {
  model.config = { materialized: "table", contract: { enforced: true } };
  model.idColumn.constraints = [idConstraint];
}

/** Returns the project's files by path. YAML files are written as JSON, which is valid YAML. */
export function renderProject(spec: ProjectSpec): Record<string, string> {
  const { models, seedLines, settings, extraFiles } = spec;
  const unitTest = {
    name: "copies_rows",
    model: "m0",
    overrides: { macros: { is_incremental: false } },
    given: [{ input: "ref('raw')", rows: [{ id: 7, amount: 70 }] }],
    expect: { format: "csv", rows: "id,amount\n7,70\n" },
  };
  const snapshot = {
    name: "history",
    relation: "ref('m0')",
    config: { strategy: "check", unique_key: "id", check_cols: "all" },
    columns: [{ name: "id", data_tests: ["unique"] }],
  };
  const schema = {
    models: models.map(({ name, config, idColumn, amountColumn }) => ({
      name,
      config,
      columns: [
        { name: "id", ...idColumn },
        { name: "amount", ...amountColumn },
      ],
    })),
    seeds: [{ name: "raw", columns: [{ name: "id", data_tests: ["not_null"] }] }],
    ...(spec.hasUnitTest && { unit_tests: [unitTest] }),
  };
  const renderSql = ({ columns, parent, suffix }: Model): string =>
    `select ${Object.entries(columns).map(([name, sql]) => `${sql} as ${name}`)}\nfrom {{ ref('${parent}') }}\n${suffix}\n`;
  return {
    "dbt_project.yml": JSON.stringify({ name: "shop", profile: "shop", ...settings }),
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb, threads: 1}}}\n",
    "seeds/raw.csv": `${seedLines.join("\n")}\n`,
    "models/schema.yml": JSON.stringify(schema, null, 1),
    ...(spec.hasSnapshot && { "snapshots/history.yml": JSON.stringify({ snapshots: [snapshot] }) }),
    ...Object.fromEntries(models.map((model) => [`models/${model.name}.sql`, renderSql(model)])),
    ...extraFiles,
  };
}
