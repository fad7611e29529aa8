import { expect, test } from "vitest";
import { findTests } from "../../../server/src/operations/testing/catalog.ts";
import { openProject } from "../../support/project.ts";

const PROJECT = `
//- /selectors.yml
selectors:
  - name: ci
    default: true
    definition: {method: fqn, value: "*", exclude: ["tag:prod_only"]}
//- /tests/everywhere.sql
select 1
//- /tests/in_prod.sql
{{ config(tags=['prod_only']) }} select 1
`;

test.each([
  [{ all: true }, ["everywhere"]],
  [{ selector: "tag:prod_only" }, ["in_prod"]],
  [{ tests: ["test.shop.in_prod"] }, ["in_prod"]],
])("the default selector applies only to a run of all tests: %j", async (query, expectedNames) => {
  const { tests } = await findTests(openProject(PROJECT).project, query);
  expect(tests.map(({ name }) => name)).toEqual(expectedNames);
});
