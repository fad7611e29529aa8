import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createTestWorkspace } from "./setup.ts";

const TEST = { relationships: { arguments: { to: "ref('a')", field: "id" }, config: { where: "1" }, name: "n" } };
const COLUMN = {
  name: "id",
  quote: true,
  config: { tags: ["t"] },
  data_tests: ["unique", TEST],
  constraints: [{ type: "foreign_key", to: "ref('b')" }],
};
const DOCUMENTS = {
  "/p/dbt_project.yml": {
    name: "shop",
    "model-paths": ["models"],
    "packages-install-path": "dbt_packages",
    "on-run-start": ["x"],
    quoting: { schema: false },
    flags: { a: true },
    vars: { v: 1, shop: { v: 2 } },
    dispatch: [{ macro_namespace: "dbt", search_order: ["shop", "dbt"] }],
    models: {
      shop: { "+schema": "s", "+post-hook": [{ sql: "{{ this }}" }], "+grants": { select: ["x"] }, "+tags": ["t"] },
    },
  },
  "/p/packages.yml": { packages: [{ local: "kit" }] },
  "/p/models/all.yml": {
    models: [
      { name: "a", description: "d", config: { alias: "z", meta: { m: 1 }, enabled: true }, columns: [COLUMN] },
      {
        name: "b",
        latest_version: 1,
        versions: [{ v: 1, defined_in: "b", columns: [{ include: "all" }] }],
        tests: [TEST],
      },
    ],
    sources: [
      {
        name: "s",
        schema: "x",
        quoting: { column: true },
        freshness: { warn_after: {} },
        tags: ["t"],
        tables: [{ name: "t", meta: { external_location: "{name}" }, columns: [COLUMN] }],
      },
    ],
    snapshots: [{ name: "c", relation: "ref('a')", config: { target_schema: "x" } }],
    unit_tests: [{ name: "u", model: "b", versions: { include: [1] } }],
    exposures: [{ name: "e", depends_on: ["metric('m')"] }],
    metrics: [{ name: "m", type_params: { measure: { name: "n" } } }],
    semantic_models: [{ name: "sm", model: "ref('a')", measures: [{ name: "n", create_metric: true }] }],
  },
};
const INVALID_VALUES = [
  null,
  0,
  1.5,
  true,
  "",
  "(",
  "a.b",
  "__proto__",
  "constructor",
  "{{ 1 +",
  "{{ nope.x }}",
  "{{ [] | as_native }}",
  [],
  [null],
  [[1]],
  {},
  { a: {} },
];
const READS_ALL =
  "{{ var('v') }}{{ source('s', 't') }}{{ model.columns }}{% for n in (graph.sources.values() if execute else []) %}{{ n.freshness }}{% endfor %}";

function listPaths(value: unknown, path: string[] = []): string[][] {
  if (typeof value !== "object" || value === null) return [path];
  return [path, ...Object.entries(value).flatMap(([key, item]) => listPaths(item, [...path, key]))];
}

test("does not throw for a value of the wrong type at any YAML path", async () => {
  const change = fc.tuple(fc.constantFrom(...listPaths(DOCUMENTS).slice(1)), fc.constantFrom(...INVALID_VALUES));
  await fc.assert(
    fc.property(change, ([path, invalidValue]) => {
      const documents = structuredClone(DOCUMENTS);
      path.slice(0, -1).reduce((owner, key) => owner[key], documents)[path.at(-1)] = invalidValue;
      const files = new Map(Object.entries(documents).map(([file, value]) => [file, JSON.stringify(value)]));
      files.set("/p/models/a.sql", READS_ALL).set("/p/models/b.sql", "{{ ref('a') }}");
      const [project] = createTestWorkspace(files).workspace.listProjects();
      for (const node of project.listNodes()) {
        const { id, config, relation, columns, references, description, tags, genericTest } = node;
        expect(JSON.stringify([config, relation, columns, references, description, tags, genericTest])).not.toContain(
          "[object Object]",
        );
        expect(project.findNode(id)?.id).toBe(id);
        project.compile(node);
        project.getTests(node);
      }
      for (const file of files.keys()) project.getDiagnostics(file);
    }),
    { seed: 11, numRuns: Number(process.env.PROPERTY_RUNS ?? 120) },
  );
}, 600_000);
