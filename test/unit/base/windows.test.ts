import { describe, expect, test } from "vitest";
import { getRelativePath, isInside, normalizePath, resolvePath } from "../../../server/src/base/paths.ts";
import { Converter } from "../../../server/src/lsp/convert.ts";
import { Settings } from "../../../server/src/semantic/settings.ts";
import { WorkspaceSession } from "../../../server/src/service/workspace-session.ts";
import { parseFixture } from "../../support/fixture.ts";
import { createMemoryFileSystem } from "../../support/project.ts";

const convert = new Converter({
  readText: () => "",
  readUncachedText: () => "",
  getOpenDocument: () => undefined,
  listSourceDirectories: () => [],
});

test.each([
  [String.raw`C:\git\analytics\new`, "c:/git/analytics/new"],
  ["C:\\Users\\a b\\.dbt\\", "c:/Users/a b/.dbt"],
  [String.raw`c:\repo/models\..\macros\\a.sql`, "c:/repo/macros/a.sql"],
  ["D:\\", "d:"],
  [String.raw`\\wsl.localhost\Ubuntu\home\shop`, "//wsl.localhost/Ubuntu/home/shop"],
  [String.raw`\\?\C:\very\long`, "c:/very/long"],
  [String.raw`\\?\UNC\server\share\shop`, "//server/share/shop"],
  ["/", "/"],
])("normalizes %s idempotently", (path, expected) => {
  expect(normalizePath(path)).toBe(expected);
  expect(normalizePath(expected)).toBe(expected);
});

test("computes absolute and relative paths on drives and UNC shares", () => {
  expect(resolvePath("c:/repo/shop", String.raw`..\shared\macros`)).toBe("c:/repo/shared/macros");
  expect(resolvePath("c:/repo", String.raw`D:\profiles`)).toBe("d:/profiles");
  expect(resolvePath("c:/repo", "../..")).toBe("c:");
  expect(resolvePath("//server/share/shop", "models")).toBe("//server/share/shop/models");
  expect(resolvePath("/", "models")).toBe("/models");
  expect(getRelativePath("c:/repo/shop", "c:/repo/shared/a.sql")).toBe("../shared/a.sql");
  expect(getRelativePath("x:", "x:/models/a.sql")).toBe("models/a.sql");
  expect([isInside("c:/dw", "c:/dw/a.sql"), isInside("c:/dw", "c:/dw_eu/a.sql")]).toEqual([true, false]);
});

test.each([
  ["file:///c%3A/My%20Repo/a%23.sql", "c:/My Repo/a#.sql"],
  ["file:///C:/My%20Repo/%E6%B3%A8%E6%96%87.sql", "c:/My Repo/注文.sql"],
  ["file://server/share/a.sql", "//server/share/a.sql"],
])("round-trips the URI %s through a file path", (uri, file) => {
  expect(convert.toPath(uri)).toBe(file);
  expect(convert.toPath(convert.toUri(file))).toBe(file);
});

describe.each([
  ["a drive", "file:///C:/My%20Repo/shop"],
  ["a share", "file://server/share/shop"],
  ["the root of a drive", "file:///X:/"],
])("a project on %s, with backslashes and CRLF in its files", (_, uri) => {
  const root = convert.toPath(uri);
  const toAbsolutePath = (path: string) => resolvePath(root, path);
  const openProject = () => {
    const { files } = parseFixture(
      String.raw`
//- /dbt_project.yml
name: shop
profile: shop
model-paths: ['sql\new']
models: { shop: { marts: { +schema: marts } } }
//- /sql/new/marts/orders.sql
select 1 as id
//- /sql/new/daily.sql
{{ ref('orders') }}
`.replaceAll("\n", "\r\n"),
    );
    const disk = new Map([...files].map(([path, text]) => [toAbsolutePath(path), text]));
    const session = new WorkspaceSession({ fileSystem: createMemoryFileSystem(disk), trusted: true, env: {} });
    session.setFolders([{ path: root, settings: new Settings() }]);
    const project = session.getProject(toAbsolutePath("sql/new/daily.sql"));
    return { disk, session, project, sql: () => project.compile(project.resolveRef("daily")).sql };
  };

  test("compiles", () => {
    const { session, sql } = openProject();
    expect(session.workspace.listProjects().map((project) => project.root)).toEqual([root]);
    expect(sql()).toBe('"shop"."main_marts"."orders"');
  });

  test("reloads files that change on disk", () => {
    const { disk, session, project, sql } = openProject();
    sql();
    disk.set(toAbsolutePath("dbt_project.yml"), "name: shop\nprofile: other\nmodel-paths: ['sql\\new', extra]\n");
    disk.set(
      toAbsolutePath("profiles.yml"),
      disk.get(toAbsolutePath("profiles.yml")).replace("shop", "other").replace("main", "moved"),
    );
    disk.set(toAbsolutePath("extra/late.sql"), "select 2");
    session.onFilesChanged(["dbt_project.yml", "profiles.yml", "extra/late.sql"].map(toAbsolutePath));
    expect(sql()).toBe('"shop"."moved"."orders"');
    expect(project.resolveRef("late")?.file).toBe(toAbsolutePath("extra/late.sql"));
  });
});
