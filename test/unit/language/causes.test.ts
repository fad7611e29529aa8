import { describe, expect, it } from "vitest";
import { findUncheckedModels } from "../../../server/src/ide/diagnostics/coverage.ts";
import { findNamingErrors, SharedCauseCounter } from "../../../server/src/semantic/validation/shared-causes.ts";
import { openProject } from "../../support/project.ts";

/** Raises an error whose text imitates the message for an unset variable. */
const MISLEADING_ERROR = "{{ exceptions.raise_compiler_error('The environment variable FAKE is not set.') }}";

function openModels(models, otherFiles = "") {
  const files = Object.entries(models).map(([name, sql]) => `//- /models/${name}.sql\n${sql}\n`);
  const { project } = openProject(files.join("") + otherFiles);
  return { project, nodes: Object.keys(models).map((name) => project.resolveRef(name)) };
}

describe("findUncheckedModels", () => {
  async function listGroups(models) {
    const { project, nodes } = openModels(models);
    const groups = await findUncheckedModels(project, nodes);
    return groups.map(({ reason, models, unsetVariable }) => [reason, models.length, unsetVariable]);
  }

  it("groups reasons that differ only in a file or table name", async () => {
    expect(
      await listGroups({
        a: "select (",
        b: "\nselect 1 +",
        c: "select * from {{ ref('a') }}",
        d: "select * from {{ ref('b') }}",
        e: "select * from external_table",
        complete: "select 1 as id",
      }),
    ).toEqual([
      ["The query selects all columns of a table, whose column list is incomplete.", 3, undefined],
      ["Cannot parse the model: incomplete or unsupported SQL syntax.", 2, undefined],
    ]);
  });

  it("reports an unset variable", async () => {
    expect(await listGroups({ a: "select {{ env_var('REGION') }} as id" })).toEqual([
      ["The environment variable REGION is not set.", 1, "REGION"],
    ]);
  });

  it("does not infer an unset variable from the text of a user's error", async () => {
    expect(await listGroups({ a: `{% if execute %}${MISLEADING_ERROR}{% endif %} select 1 as id` })).toEqual([
      ["The SQL does not compile.", 1, undefined],
    ]);
  });
});

describe("SharedCauseCounter", () => {
  it("counts the nodes that an unset variable affects", () => {
    const sql = "{{ config(schema=env_var('REGION')) }} select 1";
    const { nodes } = openModels({ a: sql, b: sql, c: "select 1" });
    const counter = new SharedCauseCounter();
    expect(nodes.map((node) => counter.addCause(node.uncertainty))).toEqual([true, true, false]);
    expect(counter.hasUnsetVariable).toBe(true);
    expect(counter.formatMessages([])).toEqual(["The environment variable REGION is not set. (2 nodes affected)"]);
  });

  it("omits the error of a naming macro that is already reported", () => {
    const macro = `{% macro generate_schema_name(name, node) %}${MISLEADING_ERROR}{% endmacro %}`;
    const { nodes } = openModels({ a: "select 1" }, `//- /macros/naming.sql\n${macro}\n`);
    const counter = new SharedCauseCounter();
    expect(counter.addCause(nodes[0].uncertainty)).toBe(true);
    expect(counter.hasUnsetVariable).toBe(false);
    expect(counter.formatMessages([])).toEqual([
      expect.stringMatching(/^generate_schema_name failed.*\(1 node affected\)$/),
    ]);
    expect(counter.formatMessages(findNamingErrors(nodes))).toEqual([]);
  });
});
