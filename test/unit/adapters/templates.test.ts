import { expect, test } from "vitest";
import { loadProject, TARGET } from "../project/setup.ts";

test.each([
  ["athena", "decimal(28,6)"],
  ["trino", "decimal(28,6)"],
  ["postgres", "numeric(28,6)"],
  ["bigquery", "numeric"],
])("the fallback type_numeric macro on %s returns %s", (type, expected) => {
  const fixture = "//- /dbt_project.yml\nname: shop\n//- /models/m.sql\n{{ dbt.type_numeric() }}";
  expect(loadProject(fixture, { target: { ...TARGET, type } }).getSql("m")).toBe(expected);
});

test("the CTE names of drafts with a long common prefix are distinct and fit in 63 bytes", () => {
  const names = ["注文明細".repeat(3), "a".repeat(60)].flatMap((prefix) => [`${prefix}_a`, `${prefix}_b`]);
  const models = names.map((name) => `//- /models/${name}.sql\nselect 1\n`).join("");
  const { findNode } = loadProject(`//- /dbt_project.yml\nname: shop\n${models}`);
  const cteNames = names.map((name) => findNode(name).cteName);
  expect(new Set(cteNames).size).toBe(names.length);
  for (const cteName of cteNames) expect(cteName).toMatch(/^\w{1,63}$/);
});
