import { expect, test } from "vitest";
import { checkSetup } from "../../../server/src/operations/setup/check.ts";
import { getProjectStatus, switchTarget } from "../../../server/src/operations/setup/status.ts";
import { WarehouseError } from "../../../server/src/warehouse/warehouse.ts";
import { openProject } from "../../support/project.ts";

const PROJECT = `
//- /profiles.yml
shop:
  target: dev
  outputs:
    dev: {type: trino, host: h, port: 1, user: u, catalog: lake, schema: mine, method: ldap, password: "{{ env_var('PW') }}"}
    prod: {type: trino, catalog: lake, schema: live}
//- /models/a.sql
select 1
`;

const createFailingCall = (kind) => () => Promise.reject(new WarehouseError(kind, `It failed: ${kind}`));
const workingWarehouse = {
  query: async () => ({ columns: [], rows: [], truncated: false }),
  getTable: createFailingCall("missing-relation"),
};

async function runChecks(options, text = PROJECT) {
  const { session, project } = openProject(text, { env: { PW: "canary" }, warehouse: workingWarehouse, ...options });
  const results: Record<string, string> = {};
  for await (const { check, status, detail } of checkSetup(session, project)) results[check] = `${status}: ${detail}`;
  return results;
}

test("Trino works without dbt, which is only a warning", async () => {
  expect(await runChecks({ settings: { "plumbline.metadataTarget": "prod" } })).toEqual({
    Project: "ok: shop, in /project",
    dbt: expect.stringMatching(/^warning: dbt was not found/),
    Profile: "ok: shop, in /project/profiles.yml\nTarget dev: trino, schema lake.mine",
    Connection: expect.stringMatching(/^ok: Responded in .* directly$/),
    Metadata: "ok: Can be read from target prod",
  });
});

test("reports an unset variable by name, and skips the connection check", async () => {
  const results = await runChecks({ env: {} });
  expect(results.Profile).toMatch(/^error: .*variable PW/);
  expect(results).not.toHaveProperty("Connection");
});

test.each([
  ["Connection", { query: createFailingCall("credentials") }, "error: It failed: credentials"],
  ["Metadata", { getTable: createFailingCall("permission") }, "error: It failed: permission"],
])("the %s check fails independently", async (name, overrides, expected) => {
  expect((await runChecks({ warehouse: { ...workingWarehouse, ...overrides } }))[name]).toBe(expected);
});

test("a metadata target that the profile lacks is an error", async () => {
  expect((await runChecks({ settings: { "plumbline.metadataTarget": "gone" } })).Metadata).toMatch(
    /^error: .*no target gone/,
  );
});

test("does not connect in an untrusted workspace", async () => {
  const { session, project } = openProject(PROJECT.replace(/, method.*\}"/, ""), {
    trusted: false,
    warehouse: workingWarehouse,
  });
  const checks = [];
  for await (const results of checkSetup(session, project)) checks.push(results);
  expect(checks.at(-1)).toMatchObject({
    check: "Connection",
    status: "error",
    detail: expect.stringContaining("not trusted"),
  });
});

test("switching the target renames relations, and an unknown target is rejected", () => {
  const { session, project, path } = openProject(PROJECT);
  expect(() => switchTarget(session, project, "qa")).toThrow("Available targets: dev, prod");
  switchTarget(session, project, "prod");
  const switched = session.getProject(path("models/a.sql"));
  expect(getProjectStatus(session, switched)).toMatchObject({ name: "shop", target: "prod", targets: ["dev", "prod"] });
  expect(switched.findNode("model.shop.a")?.relation?.schema).toBe("live");
});

test.each([
  ["dbt_project.yml", "name: shop\nprofile: shop\nmodels: [\n", /^error: .*\ndbt_project\.yml, line \d: /],
  ["dbt_project.yml", "name: shop\nprofile: shop\nvars: 3\n", /^error: .*\ndbt_project\.yml, line 3: .*vars/],
  ["models/a.yml", "models:\n  - name: a\n   oops: 1\n", /^error: .*\nmodels\/a\.yml, line 3: /],
  ["packages.yml", "packages:\n  - {package: a/b, version: 1.0.0}\n", /^warning: .*\npackages\.yml, .*dbt deps/],
])("reports a diagnostic in %s with its line, and runs the remaining checks", async (file, text, expected) => {
  const results = await runChecks({}, `${PROJECT}//- /${file}\n${text}`);
  expect(results.Project).toMatch(expected);
  expect(results.Connection).toMatch(/^ok/);
});

test("the status reports a syntax error in dbt_project.yml until it is fixed", () => {
  const { session, project, path } = openProject(PROJECT, { env: { PW: "canary" } });
  session.workspace.setText(path("dbt_project.yml"), "name: shop\nprofile: shop\n  models: 1\n");
  expect(getProjectStatus(session, project).errorMessage).toMatch(/^dbt_project\.yml, line 3: /);
  session.workspace.setText(path("dbt_project.yml"), undefined);
  expect(getProjectStatus(session, project).errorMessage).toBeUndefined();
});
