import { expect, test } from "vitest";
import { detectConventions } from "../../../server/src/semantic/properties/conventions.ts";
import { loadYaml } from "../../../server/src/yaml/index.ts";

const FLAT = "models: [{tests: [{above: {least: 1}}]}]";

test.each([
  ["1.7.9", undefined, "", { testsKey: "tests", nestsArguments: false, nestsTags: false }],
  ["1.9.0", undefined, "", { testsKey: "data_tests", nestsArguments: false, nestsTags: false }],
  ["1.10.4", true, "", { nestsArguments: false, nestsTags: true }],
  ["1.10.5", undefined, "", { nestsArguments: false }],
  ["1.10.5", true, "", { nestsArguments: true }],
  ["1.10.8", undefined, FLAT, { testsKey: "tests", nestsArguments: true }],
  ["1.11.0", false, "", { nestsArguments: false }],
  [undefined, undefined, "", { nestsArguments: true }],
  [undefined, undefined, FLAT, { nestsArguments: false }],
])("dbt %s with the flag %s and %j", (dbtVersion, flag, yaml, expected) => {
  const project = { setup: { dbtVersion }, definition: { flags: { require_generic_test_arguments_property: flag } } };
  expect(detectConventions(project, loadYaml(yaml).value)).toMatchObject(expected);
});
