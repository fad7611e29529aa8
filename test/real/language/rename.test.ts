import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { planRename } from "../../../server/src/ide/rename/plan.ts";
import { diskFileSystem } from "../../../server/src/project/disk.ts";
import { Settings } from "../../../server/src/semantic/settings.ts";
import { WorkspaceSession } from "../../../server/src/service/workspace-session.ts";
import { writeChanges } from "../../../server/src/service/write-changes.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { createEnvironmentWithDbt, runDbt } from "../../support/cli.ts";
import { writeProject } from "../../support/temp.ts";

const PROJECT = `
//- /dbt_project.yml
name: shop
profile: shop
vars:
  main: "{{ ref('takings') }}"
models:
  shop:
    takings:
      +materialized: table
sources:
  shop:
    raw:
      tills:
        +tags: [hourly]
//- /models/takings.sql
select id from {{ source('raw', 'tills') }}
//- /models/rates_v1.sql
select id from {{ var('main') }}
//- /models/rates_v2.sql
select id from {{ newest() }}
//- /models/report.sql
{{ config(post_hook="select * from {{ source('raw', 'tills') }}") }}
select * from {{ ref('rates', v=1) }} join {{ ref("shop", "rates") }} using (id)
//- /macros/newest.sql
{% macro newest() %}{{ return(ref('takings')) }}{% endmacro %}
//- /tests/not_empty.sql
select * from {{ ref('takings') }}
//- /models/shop.yml
sources:
  - name: raw
    tables:
      - name: tills
        columns: [{name: id, data_tests: [{unique: {name: one_each}}]}]
models:
  - name: takings
    description: Money in.
    columns:
      - name: id
        data_tests:
          - relationships: {name: known, arguments: {to: "source('raw', 'tills')", field: id}}
  - name: rates
    versions: [{v: 1}, {v: 2}]
snapshots:
  - name: history
    relation: ref('takings')
    config: {strategy: check, check_cols: all, unique_key: id}
unit_tests:
  - name: passes_on
    model: takings
    given: [{input: "source('raw', 'tills')", rows: [{id: 1}]}]
    expect: {rows: [{id: 1}]}
exposures:
  - {name: board, type: dashboard, owner: {name: Finance}, depends_on: ["ref('takings')"]}
`;

async function parseGraph(root: string) {
  await runDbt(root, "parse", "--no-partial-parse");
  const { nodes, sources, parent_map } = JSON.parse(readFileSync(`${root}/target/manifest.json`, "utf8"));
  const lines = Object.entries<string[]>(parent_map).map(([id, parents]) => {
    const { config, tags, description } = nodes[id] ?? sources[id] ?? {};
    // A test's id ends in a hash of its arguments, which the rename changes.
    return JSON.stringify([id.replace(/^(test\..*)\.\w{10}$/, "$1"), parents.toSorted(), config, tags, description]);
  });
  return { lines, tables: Object.values<{ relation_name: string }>(sources).map((source) => source.relation_name) };
}

describeWithTools(["dbt"], "rename", () => {
  test("changes only the names in dbt's graph, and preserves source relations", async () => {
    const root = writeProject(PROJECT);
    const before = await parseGraph(root);
    const names = { takings: "income", rates: "ratios", tills: "registers" };
    for (const [name, newName] of Object.entries(names)) {
      const session = new WorkspaceSession({
        fileSystem: diskFileSystem,
        trusted: true,
        env: createEnvironmentWithDbt(),
      });
      session.setFolders([{ path: root, settings: new Settings() }]);
      const project = session.getProject(`${root}/dbt_project.yml`);
      const { changes, notes } = await planRename(
        project,
        project.resolveRef(name) ?? project.resolveSource("raw", name),
        newName,
      );
      expect(notes.filter(({ requiresManualEdit }) => requiresManualEdit)).toEqual([]);
      await writeChanges(changes);
    }
    const after = await parseGraph(root);
    expect(after.lines.sort()).toEqual(
      before.lines.map((line) => line.replace(/takings|rates|tills/g, (name) => names[name])).sort(),
    );
    expect(after.tables).toEqual(before.tables);
  });
});
