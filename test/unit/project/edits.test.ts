import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Project } from "../../../server/src/project/api.ts";
import { createTestWorkspace, loadProject } from "./setup.ts";

describe("lazy evaluation", () => {
  const text = `//- /macros/m.sql
{% macro used() %}1{% endmacro %}
//- /macros/n.sql
{% macro unused() %}1{% endmacro %}
//- /models/a.sql
{{ used() }} {{ ref('b') }}
//- /models/b.sql
select 1
//- /models/c.sql
select 2
//- /models/c.yml
models: [{name: c}]
`;
  const filterContentReads = (reads: string[]) => reads.filter((file) => /\/(models|macros)\//.test(file));

  test("lists ref names without reading files, and compiles a model without reading unrelated ones", () => {
    const { project, reads, getSql } = loadProject(text);
    expect(project.listRefNames()).toHaveLength(3);
    expect(filterContentReads(reads)).toEqual([]);
    getSql("a");
    expect(reads).not.toContain("/p/models/c.sql");
  });

  test.each([
    ["models/b.sql", "select 3", true],
    ["models/c.sql", "{{ config(alias='x') }}", true],
    ["models/c.yml", "models: [{name: c, description: new}]", true],
    ["models/new.sql", "", true],
    ["macros/n.sql", "{% macro renamed() %}{% endmacro %}", true],
    ["macros/m.sql", "{% macro used() %}2{% endmacro %}", false],
    ["models/b.sql", "{{ config(alias='x') }}", false],
  ])("after %s becomes %j, the compiled model is the same object: %s", (path, edited, isCached) => {
    const { project, workspace, compile, reads } = loadProject(text);
    project.indexWithinBudget(Number.POSITIVE_INFINITY);
    const before = compile("a");
    reads.length = 0;
    workspace.setText(`/p/${path}`, edited);
    expect(compile("a") === before).toBe(isCached);
    expect(reads).toEqual([]);
  });

  test.each([
    "- name: 'a'",
    '- {"name":"a"}',
    "- name:\n    a",
    "- name: >-\n    a",
    '- name: "\\x61"',
    "- name: &anchor a",
    "- name: \"{{ 'A' | lower }}\"",
    "- {name: other, versions: [{v: 1, defined_in: a}]}",
  ])("a model finds its entry %j before all YAML is read", (entry) => {
    const { project } = loadProject(`//- /models/a.sql\n//- /models/all.yml\nmodels:\n${entry}\n`);
    expect(project.getNodesInFile("/p/models/a.sql")[0].yamlLocation?.file).toBe("/p/models/all.yml");
  });

  test("indexes in time slices and reindexes after an edit", () => {
    const { project, workspace } = loadProject(text);
    let slices = 1;
    while (!project.indexWithinBudget(0)) slices++;
    expect(slices).toBeGreaterThan(5);
    expect(project.indexWithinBudget(0)).toBe(true);
    workspace.setText("/p/models/b.sql", "select 4");
    expect(project.indexWithinBudget(0)).toBe(false);
  });

  test("compiles a stale node reference against the current project state", () => {
    const { project, workspace, findNode } = loadProject(text);
    const staleNode = findNode("a");
    workspace.setText("/p/dbt_project.yml", "name: shop\nmodels: {+schema: x}");
    expect(project.compile(staleNode)).toMatchObject({ sql: '1 "db"."main_x"."b"' });
  });
});

const MODELS = [
  "select 1",
  "{{ ref('b') }}",
  "{{ ref('a', v=1) }} {{ m() }}",
  "{{ config(enabled=false) }}",
  "{{ ref('s') }}",
  "{{ config(materialized='ephemeral') }}{{ source('x', 't') }}",
  "{{ ref('k') }}{{ var('v') }}{{ kit.k() }}",
  "{{ ref('a') }} {% if",
  "{{ graph.nodes | length if execute }}",
];
const YAML = [
  "models: [{name: a, description: \"{{ doc('d') }}\", columns: [{name: id, tests: [unique, {g: {to: ref('b')}}]}]}]",
  "models: [{name: a, versions: [{v: 1}, {v: 2, defined_in: b}], tests: [g]}]\nunit_tests: [{name: u, model: a}]",
  "models: [{name: b, config: {alias: z, post_hook: \"{{ ref('a') }}\"}}, {name: k, config: {enabled: false}}]",
  "sources: [{name: x, tables: [{name: t, columns: [{name: id, tests: [not_null]}]}]}]",
  "sources: [{name: x, overrides: kit, schema: moved}]\nexposures: [{name: e, depends_on: [ref('a')]}]",
  "snapshots: [{name: s, relation: ref('b')}]",
  "models: [{name: a",
];
const TEXTS: Record<string, string[]> = {
  "dbt_project.yml": [
    "name: shop",
    "name: shop\nvars: {v: \"{{ ref('b') }}\"}\nmodels: {shop: {sub: {+enabled: false}}}",
    "name: shop\nmodel-paths: [models/sub]",
  ],
  ".dbtignore": ["b.sql", "sub/"],
  "packages.yml": ["packages: [{package: x/kit}]"],
  "models/a.sql": MODELS,
  "models/a_v1.sql": MODELS,
  "models/b.sql": MODELS,
  "models/sub/b.sql": MODELS,
  "tests/t.sql": MODELS,
  "seeds/a.csv": ["id"],
  "snapshots/s.sql": ["{% snapshot s %}{{ ref('a') }}{% endsnapshot %}", "\n{% snapshot b %}1{% endsnapshot %}"],
  "models/one.yml": YAML,
  "models/sub/two.yml": YAML,
  "models/d.md": ["{% docs d %}First{% enddocs %}", "{% docs d %}Second{% enddocs %}"],
  "macros/m.sql": [
    "{% macro m() %}{{ ref('b') }}{% endmacro %}{% test g(model, column_name, to) %}{{ config(severity='warn') }}{{ to }}{% endtest %}",
    "{% macro generate_schema_name(c, node) %}{{ node.name }}{% endmacro %}",
    "{% macro ref(n, v, version) %}{{ builtins.ref(n).include(database=false) }}{% endmacro %}{% test unique(model, column_name) %}{{ ref('b') }}{% endtest %}",
  ],
  "dbt_packages/kit/dbt_project.yml": ["name: kit"],
  "dbt_packages/kit/models/k.sql": MODELS,
  "dbt_packages/kit/models/k.yml": YAML,
  "dbt_packages/kit/macros/k.sql": ["{% macro k() %}k{% endmacro %}"],
};
const PATHS = Object.keys(TEXTS);

function captureResults(project: Project) {
  const nodes = project.listNodes().map((node) => {
    const { id, config, relation, dependsOn, references, description, columns, tags } = node;
    const compiled = project.compile(node);
    const related = [project.getChildren(node), project.getTests(node)].map((list) => list.map((item) => item.id));
    return {
      id,
      config,
      relation,
      dependsOn,
      references,
      description,
      columns,
      tags,
      related,
      sql: compiled.status === "compiled" ? compiled.sql : compiled,
    };
  });
  return {
    nodes,
    names: project.listRefNames(),
    macros: project.listMacros().length,
    diagnostics: PATHS.map((path) => project.getDiagnostics(`/p/${path}`)),
  };
}

test("any sequence of edits, creations and deletions yields the same results as a fresh load", async () => {
  const step = fc.record({
    path: fc.constantFrom(...PATHS),
    choice: fc.nat(),
    action: fc.constantFrom("write", "write", "write", "type", "type", "close", "delete", "deleteDirectory"),
    query: fc.constantFrom("nothing", "file", "slice", "everything"),
  });
  await fc.assert(
    fc.property(fc.array(step, { minLength: 10, maxLength: 40, size: "max" }), (steps) => {
      const disk = new Map([["/p/dbt_project.yml", "name: shop"]]);
      const unsaved = new Map<string, string>();
      const { workspace } = createTestWorkspace(disk);
      const project = workspace.listProjects()[0];
      const expectFreshLoadResults = () => {
        const fresh = createTestWorkspace(new Map([...disk, ...unsaved])).workspace.listProjects()[0];
        expect(captureResults(project)).toEqual(captureResults(fresh));
      };
      for (const { path, choice, action, query } of steps) {
        const file = `/p/${path}`;
        const text = TEXTS[path][choice % TEXTS[path].length];
        if (action === "type" || action === "close") {
          if (action === "type") unsaved.set(file, text);
          else unsaved.delete(file);
          workspace.setText(file, unsaved.get(file));
        } else if (action === "write" || path === "dbt_project.yml") {
          disk.set(file, text);
          workspace.invalidatePaths([file]);
        } else {
          const removedPath = action === "delete" || !path.includes("/") ? file : file.slice(0, file.lastIndexOf("/"));
          for (const item of [...disk.keys()])
            if (item === removedPath || item.startsWith(`${removedPath}/`)) disk.delete(item);
          workspace.invalidatePaths([removedPath]);
        }
        if (query === "file") project.getDiagnostics(file);
        if (query === "slice") project.indexWithinBudget(0);
        if (query === "everything") expectFreshLoadResults();
      }
      expectFreshLoadResults();
    }),
    { seed: 7, numRuns: Number(process.env.PROPERTY_RUNS ?? 25) },
  );
}, 600_000);
