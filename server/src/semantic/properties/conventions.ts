import { isVersionAtLeast } from "../../base/version.ts";
import type { Project } from "../../project/api.ts";
import { getYamlValue, isList, isMap, type YamlValue } from "../../yaml/index.ts";
import { OTHER_KEYS } from "./draft-keys.ts";
import { getArgumentNames, TEST_KEYS, type TestsKey } from "./test-items.ts";

/**
 * The syntax for new properties in one file: its existing style, restricted to what the installed dbt version accepts.
 */
export interface Conventions {
  readonly testsKey: TestsKey;
  /** Whether test arguments are nested under `arguments:`. */
  readonly nestsArguments: boolean;
  /** Whether the tags of a column or a source table are nested under `config:`. */
  readonly nestsTags: boolean;
  readonly keyOrder: readonly string[];
}

const TRAILING_KEYS = [OTHER_KEYS, "config", "tags", "meta", "constraints", ...TEST_KEYS, "columns", "versions"];
const LEADING_KEYS = ["version", "name", "v", "defined_in", "database", "schema", "identifier", "quoting", "quote"];

export function detectConventions(project: Project, file: YamlValue): Conventions {
  const counts = { tests: 0, data_tests: 0, flat: 0, nested: 0, typeFirst: 0, typeLast: 0 };
  const countStyles = (value: YamlValue | undefined): void => {
    if (isList(value)) value.forEach(countStyles);
    if (!isMap(value)) return;
    const keys = Object.keys(value);
    if (keys.includes("data_type") && keys.includes("description")) {
      counts[keys.indexOf("data_type") < keys.indexOf("description") ? "typeFirst" : "typeLast"]++;
    }
    for (const key of TEST_KEYS) {
      const tests = value[key];
      if (!isList(tests) || value === file) continue;
      counts[key]++;
      for (const { flat, nested } of tests.map(getArgumentNames)) {
        if (nested.length > 0) counts.nested++;
        else if (flat.length > 0) counts.flat++;
      }
    }
    for (const key of keys) countStyles(value[key]);
  };
  countStyles(file);

  const { dbtVersion } = project.setup;
  const isBefore = (version: string): boolean => dbtVersion !== undefined && !isVersionAtLeast(dbtVersion, version);
  const flag = getYamlValue(project.definition, ["flags", "require_generic_test_arguments_property"]);
  const nestsByDefault = dbtVersion === undefined ? counts.nested >= counts.flat : !isBefore("1.10.8");
  const middleKeys = counts.typeFirst > counts.typeLast ? ["data_type", "description"] : ["description", "data_type"];
  return {
    testsKey: isBefore("1.8") || counts.tests > counts.data_tests ? "tests" : "data_tests",
    nestsArguments: !isBefore("1.10.5") && (typeof flag === "boolean" ? flag : nestsByDefault),
    nestsTags: !isBefore("1.10"),
    keyOrder: [...LEADING_KEYS, ...middleKeys, ...TRAILING_KEYS],
  };
}
