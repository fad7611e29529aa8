import { expect, test, vi } from "vitest";
import type { Project } from "../../../server/src/project/api.ts";
import { loadProject } from "./setup.ts";

const FIXTURE = "//- /models/a.sql\nselect 1\n//- /models/b.sql\n{{ ref('a') }}\n//- /models/c.sql\nselect 3";

test("opening and editing a second workspace neither invalidates nor reverifies the first", () => {
  const first = loadProject(FIXTURE);
  first.project.indexWithinBudget(Number.POSITIVE_INFINITY);
  const { revision } = first.project;
  const compiled = first.compile("b");

  const second = loadProject(FIXTURE);
  second.workspace.setText("/p/models/a.sql", "{{ config(alias='x') }}");
  second.workspace.reload("/p");
  expect(second.getSql("b")).toBe('"db"."main"."x"');

  expect(first.project.revision).toBe(revision);
  // With no budget, any remaining verification step would return false.
  expect(first.project.indexWithinBudget(0)).toBe(true);
  expect(first.compile("b")).toBe(compiled);
});

test("suspending dependency tracking in one workspace leaves it enabled in another", () => {
  const [first, second] = [loadProject(FIXTURE), loadProject(FIXTURE)];
  second.project.suspendDependencyTracking();
  const compiled = first.compile("b");
  first.workspace.setText("/p/models/c.sql", "select 4");
  expect(first.compile("b")).toBe(compiled);
});

test("getMemoized keeps one value for each project and recomputes it only when a dependency changes", () => {
  const [first, second] = [loadProject(FIXTURE), loadProject(FIXTURE)];
  const getAlias = vi.fn((project: Project) => project.resolveRef("a").relation.identifier);
  expect(first.project.getMemoized(getAlias)).toBe("a");
  first.workspace.setText("/p/models/c.sql", "select 4");
  expect(first.project.getMemoized(getAlias)).toBe("a");
  expect(getAlias).toHaveBeenCalledTimes(1);
  first.workspace.setText("/p/models/a.sql", "{{ config(alias='x') }}");
  expect([first, second].map(({ project }) => project.getMemoized(getAlias))).toEqual(["x", "a"]);
});

test("getRevisionCache and the memos that read it are recomputed after every change", () => {
  const { project, workspace, getSql } = loadProject(FIXTURE);
  const createCache = () => new Set<string>();
  const reader = project.createMemo(() => project.getRevisionCache(createCache));
  getSql("c");
  for (const text of ["select 4", "select 5", "select 6"]) {
    reader.get().add(text);
    expect([...project.getRevisionCache(createCache)]).toEqual([text]);
    workspace.setText("/p/models/c.sql", text);
  }
});
