import { describe, expect, test } from "vitest";
import { createTestWorkspace, parseFixtureFiles } from "./setup.ts";

const PLUGIN = "Plugin = AdapterPlugin(\n    adapter=AcmeAdapter,\n    credentials=AcmeCredentials,\n)\n";
const ADAPTER = "class AcmeAdapter(SQLAdapter, metaclass=abc.ABCMeta):\n    Relation = AcmeRelation\n";
const TWO_PART_RELATION = `
@dataclass
class AcmeIncludePolicy(Policy):
    """database: bool = True"""
    database: bool = False  # no catalogs

class AcmeRelation(BaseRelation):
    include_policy: Policy = field(
        default_factory=lambda: AcmeIncludePolicy()
    )
    quote_character: str = "\`"
`;

/** Compiles `sql` with the adapter `acme`, whose Python source is `source`. */
function compileWith(source: string | undefined, sql = "{{ ref('parent') }}", projectFlags = "{}", parent = "") {
  const files = parseFixtureFiles(`//- /dbt_project.yml\nname: shop\nflags: ${projectFlags}
//- /models/parent.sql\nselect 1
//- /models/inlined.sql\n{{ config(materialized='ephemeral') }} select 1
//- /models/child.sql\n${sql}`);
  const adapters = source === undefined ? [] : ["acme", parent].filter(Boolean);
  for (const name of adapters) files.set(`/site/dbt/include/${name}/dbt_project.yml`, `name: dbt_${name}`);
  files.set(`/site/dbt/include/${parent}/macros/m.sql`, `{% macro ${parent}__greet() %}inherited{% endmacro %}`);
  if (source !== undefined) {
    files.set("/site/dbt/adapters/acme/__init__.py", PLUGIN);
    files.set("/site/dbt/adapters/acme/nested/impl.py", source);
  }
  const { workspace } = createTestWorkspace(files, {
    target: { name: "dev", type: "acme", database: "db", schema: "main" },
    libraryDirectories: adapters.map((name) => `/site/dbt/include/${name}`),
  });
  const project = workspace.findProject("/p/dbt_project.yml");
  const compiled = project.compile(project.resolveRef("child"));
  if (compiled.status === "error") throw new Error(compiled.diagnostic.message);
  return compiled.status === "compiled" ? compiled.body.sql.trim() : `unknown: ${compiled.reason}`;
}

describe("an adapter that is not built in", () => {
  test.each(["\n", "\r\n"])("reads its include policy and quote character from its source (%j)", (lineEnd) => {
    expect(compileWith((ADAPTER + TWO_PART_RELATION).replaceAll("\n", lineEnd))).toBe("`main`.`parent`");
  });

  test("runs single-expression overrides of quoted and add_ephemeral_prefix", () => {
    const relation = `class AcmeRelation(BaseRelation):
    def quoted(self, identifier):
        return "[{}]".format(identifier.replace("]", "]]"))
    @staticmethod
    def add_ephemeral_prefix(name: str):
        return f"tmp_{name}"\n`;
    expect(compileWith(ADAPTER + relation, "{{ ref('parent') }} {{ ref('inlined') }}")).toBe(
      "[db].[main].[parent] tmp_inlined",
    );
  });

  test("dispatches to the macros of the adapter that it extends", () => {
    const sql = "{{ adapter.dispatch('greet')() }}";
    expect(compileWith(ADAPTER + TWO_PART_RELATION, sql, "{}", "postgres")).toBe("inherited");
  });

  test("reads behavior flags from the project, then from the adapter's defaults", () => {
    const source = `${ADAPTER + TWO_PART_RELATION}\nFLAG = BehaviorFlag(\n    name="fast",\n    default=True,\n)\n`;
    const sql = "{{ 'on' if adapter.behavior.fast else 'off' }}";
    expect([compileWith(source, sql), compileWith(source, sql, "{fast: false}")]).toEqual(["on", "off"]);
  });

  test.each([
    ["it is not installed", undefined, "dbt-acme is not installed"],
    ["its base class is elsewhere", ADAPTER.replace("SQLAdapter", "Vendored"), "class Vendored is not in its source"],
    ["it overrides render", `${ADAPTER + TWO_PART_RELATION}    def render(self):\n        return 'x'\n`, ".render is"],
    [
      "quoted has a branch",
      `${ADAPTER + TWO_PART_RELATION}    def quoted(self, a):\n        if a:\n            return a\n        return ''\n`,
      ".quoted is",
    ],
    ["its policy is computed", ADAPTER + TWO_PART_RELATION.replace("= False", "= detect()"), "is not a literal"],
  ])("returns status unknown when %s", (_, source, cause) => {
    expect(compileWith(source)).toMatch(/^unknown: Cannot determine how the acme adapter renders relation names/);
    expect(compileWith(source)).toContain(cause);
  });
});
