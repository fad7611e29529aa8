import { describe, expect, test } from "vitest";
import type { Workspace } from "../../../server/src/project/api.ts";
import { createTestWorkspace, loadProject, parseFixtureFiles } from "./setup.ts";

function createFileMap(entries: Record<string, string>) {
  return new Map(Object.entries(entries));
}

const listRoots = (workspace: Workspace) => workspace.listProjects().map((project) => project.root);

describe("project discovery", () => {
  test("lists 100 projects and their names without loading any", () => {
    const files = createFileMap(
      Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`/p/g/p${n}/dbt_project.yml`, `name: p${n}`])),
    );
    files.set("/p/g/p7/models/a.sql", "select 1");
    const { workspace, setups } = createTestWorkspace(files);
    expect(new Set(workspace.listProjects().map((project) => project.name)).size).toBe(100);
    expect(setups).toEqual([]);
    expect(workspace.findProject("/p/g/p7/models/a.sql").listNodes()).toHaveLength(1);
    expect(setups).toEqual(["/p/g/p7"]);
  });

  test.each([
    "dbt_packages/x",
    "vendor/x",
    "target/x",
    ".venv/lib/x",
    "env/lib/python3.11/site-packages/dbt/include/x",
    "tools/share/x",
    "node_modules/x",
  ])("excludes %s from discovery", (directory) => {
    const files = createFileMap({
      "/p/dbt_project.yml": "name: shop\npackages-install-path: vendor",
      "/p/tools/pyvenv.cfg": "",
    });
    const { workspace } = createTestWorkspace(files);
    expect(listRoots(workspace)).toEqual(["/p"]);
    files.set(`/p/${directory}/dbt_project.yml`, "name: x");
    workspace.invalidatePaths([`/p/${directory}/dbt_project.yml`]);
    expect(listRoots(workspace)).toEqual(["/p"]);
    expect(workspace.findProject(`/p/${directory}/models/a.sql`).root).toBe("/p");
  });

  test("tracks created and deleted projects, and filters them by the allow list", () => {
    const files = createFileMap({ "/p/a/dbt_project.yml": "name: a" });
    const { workspace } = createTestWorkspace(files);
    expect(listRoots(workspace)).toEqual(["/p/a"]);
    files.set("/p/b/c/dbt_project.yml", "name: c");
    workspace.invalidatePaths(["/p/b"]);
    expect(listRoots(workspace)).toEqual(["/p/a", "/p/b/c"]);
    workspace.setDirectories(["/p"], ["/p/b"]);
    expect(listRoots(workspace)).toEqual(["/p/b/c"]);
    expect(workspace.findProject("/p/a/models/x.sql")).toBeUndefined();
    files.clear();
    workspace.invalidatePaths(["/p/b"]);
    expect(listRoots(workspace)).toEqual([]);
  });

  test.each([
    ["/p/dw", "/p/dw_eu"],
    ["/p/dw_eu", "/p/dw"],
  ])("roots whose names share a prefix resolve refs independently (%s first)", (...directories) => {
    const files = createFileMap(
      Object.fromEntries(
        directories.flatMap((root) => [
          [`${root}/dbt_project.yml`, `name: ${root.slice(3)}`],
          [`${root}/models/orders.sql`, ""],
        ]),
      ),
    );
    const { workspace } = createTestWorkspace(files, {}, directories);
    for (const root of directories) {
      expect(workspace.findProject(`${root}/models/orders.sql`).resolveRef("orders").id).toBe(
        `model.${root.slice(3)}.orders`,
      );
    }
  });

  test("a file outside the root belongs to the project whose model-paths include it", () => {
    const files = createFileMap({
      "/p/a/dbt_project.yml": "name: a\nmodel-paths: [models, ../shared]",
      "/p/shared/x.sql": "",
    });
    const { workspace } = createTestWorkspace(files);
    expect(workspace.findProject("/p/shared/x.sql").getNodesInFile("/p/shared/x.sql")[0].id).toBe("model.a.x");
    expect(workspace.findProject("/p/other/x.sql")).toBeUndefined();
  });

  test("finds the enclosing project when only the models directory is open", () => {
    const { workspace } = createTestWorkspace(parseFixtureFiles("//- /models/a.sql\n"), {}, ["/p/models"]);
    expect(listRoots(workspace)).toEqual(["/p"]);
    expect(workspace.findProject("/p/models/a.sql").name).toBe("shop");
  });

  test("supports drive letters, spaces, dots and Japanese characters in paths", () => {
    const root = "c:/git/my dbt";
    const files = createFileMap({
      [`${root}/dbt_project.yml`]: "\uFEFFname: shop\r\n",
      [`${root}/models/売上 層/注文.v1.sql`]: "select 1",
      [`${root}/models/b.sql`]: "select *\r\nfrom {{ ref('注文.v1') }}\r\n",
    });
    const project = createTestWorkspace(files, {}, ["c:/git"]).workspace.findProject(`${root}/models/b.sql`);
    expect(project.compile(project.resolveRef("b"))).toMatchObject({ sql: 'select *\nfrom "db"."main"."注文.v1"' });
    expect(project.findNode("model.shop.注文.v1").fqn).toEqual(["shop", "売上 層", "注文.v1"]);
  });
});

describe("cross-project refs", () => {
  const mart = { "/p/mart/dbt_project.yml": "name: mart", "/p/mart/models/m.sql": "{{ ref('core', 'orders') }}" };
  const createCoreFiles = (access: string) => ({
    "/p/core/dbt_project.yml": "name: core",
    "/p/core/models/orders.sql": `{{ config(access='${access}', schema='sales') }}`,
  });
  const openMartProject = (entries) =>
    createTestWorkspace(createFileMap(entries)).workspace.findProject("/p/mart/models/m.sql");

  test("resolve when the other project is open", () => {
    const project = openMartProject({ ...mart, ...createCoreFiles("public") });
    expect(project.resolveRef("m").dependsOn).toEqual(["model.core.orders"]);
    expect(project.findNode("model.core.orders").file).toBe("/p/core/models/orders.sql");
    expect(project.compile(project.resolveRef("m"))).toMatchObject({ sql: '"db"."main_sales"."orders"' });
  });

  test("require a public model", () => {
    expect(
      openMartProject({ ...mart, ...createCoreFiles("protected") }).getDiagnostics("/p/mart/models/m.sql"),
    ).toMatchObject([{ code: "forbidden-ref" }]);
  });

  test("report no error when the other project is not open", () => {
    const project = openMartProject(mart);
    expect(project.getDiagnostics("/p/mart/models/m.sql")).toEqual([]);
    expect(project.compile(project.resolveRef("m")).status).toBe("unknown");
  });
});

describe("YAML that dbt accepts", () => {
  test("an anchor merged 200 times", () => {
    const directories = Array.from({ length: 200 }, (_, n) => `    f${n}: {<<: *shared}`).join("\n");
    const { findNode, listDiagnostics } = loadProject(`//- /dbt_project.yml
name: shop
vars: {shared: &shared {+meta: &inner {a: [1, 2]}, +materialized: table}}
models:
  shop:
${directories}
//- /models/f199/a.sql
`);
    expect(listDiagnostics("dbt_project.yml")).toEqual([]);
    expect(findNode("a").config).toMatchObject({ materialized: "table", meta: { a: [1, 2] } });
  });

  test("under-indented flow lists and duplicate keys", () => {
    const { getSql, listDiagnostics } = loadProject(`//- /dbt_project.yml
name: shop
model-paths: [gone]
model-paths: [here]
vars:
  kinds: [
'a',
'b'
]
//- /here/a.sql
{{ var('kinds') }}`);
    expect(listDiagnostics("dbt_project.yml")).toEqual([]);
    expect(getSql("a")).toBe("['a', 'b']");
  });

  test("a column's explicit key overrides a merged key", () => {
    const { project, findNode, listDiagnostics } = loadProject(`//- /models/a.sql
//- /models/a.yml
anchors: [&col {name: id, data_tests: [unique]}]
models:
  - name: a
    columns:
      - <<: *col
        data_tests: [not_null]
`);
    expect(project.getTests(findNode("a")).map((testNode) => testNode.name)).toEqual(["not_null_a_id"]);
    expect(listDiagnostics("models/a.yml")).toEqual([]);
  });

  test("Jinja in a path", () => {
    const { project } = loadProject(`//- /dbt_project.yml
name: shop
target-path: "{{ env_var('T', 'target') }}"
model-paths: ["{{ env_var('M', 'sql') }}"]
`);
    expect(project.definition["target-path"]).toBe("target");
    expect(project.paths.model).toEqual(["/p/sql"]);
  });
});
