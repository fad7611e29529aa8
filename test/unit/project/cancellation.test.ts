import { expect, test } from "vitest";
import { loadProject } from "./setup.ts";

const LOOP = "{% for i in range(50000) %}{% endfor %}";

/** Returns a cancellation check that throws on call number `callLimit`. */
function createCheck(callLimit: number) {
  let callCount = 0;
  return () => {
    if (++callCount >= callLimit) throw new Error("cancelled");
  };
}

test.each([
  ["a model", `${LOOP}select 1`],
  ["try_or_compiler_error", "{{ try_or_compiler_error('failed', run_loop) }}select 1"],
])("cancels a loop in %s, and the next compilation succeeds", (_, sql) => {
  const { compile, getSql, findNode } = loadProject(
    `//- /models/a.sql\n${sql}\n//- /macros/m.sql\n{% macro run_loop() %}${LOOP}{% endmacro %}`,
  );
  // Parse first, so that only checks inside the one remaining render can reach the limit.
  expect(findNode("a").diagnostics).toEqual([]);
  expect(() => compile("a", { checkCancellation: createCheck(4) })).toThrow("cancelled");
  expect(getSql("a")).toBe("select 1");
});

test.each([1, 2, 3, 5, 8])("a compilation cancelled at check %i after an edit keeps no stale result", (callLimit) => {
  const { workspace, project, findNode, getSql } = loadProject("//- /models/a.sql\n//- /models/b.sql\n{{ ref('a') }}");
  const node = findNode("b");
  expect(getSql("b")).toBe('"db"."main"."a"');
  for (const alias of ["x", "y"]) {
    workspace.setText("/p/models/a.sql", `${LOOP}${LOOP}{{ config(alias='${alias}') }}`);
    expect(() => project.compile(node, { checkCancellation: createCheck(callLimit) })).toThrow("cancelled");
    expect(getSql("b")).toBe(`"db"."main"."${alias}"`);
  }
});

test("cancelled indexing is not reported as complete", () => {
  const { project, findNode } = loadProject(`//- /models/a.sql\n${LOOP}{{ ref('b') }}\n//- /models/b.sql\nselect 1`);
  expect(() => project.indexWithinBudget(Number.POSITIVE_INFINITY, createCheck(3))).toThrow("cancelled");
  expect(project.indexWithinBudget(0)).toBe(false);
  expect(project.indexWithinBudget(Number.POSITIVE_INFINITY)).toBe(true);
  expect(findNode("a").dependsOn).toEqual(["model.shop.b"]);
});
