import { UserError } from "../base/user-error.ts";
import type { DataMap } from "../project/api.ts";
import { isMap, loadYaml } from "../yaml/index.ts";

export { INDIRECT_SELECTIONS } from "../project/selection/syntax.ts";

/** Parses the value of dbt's `--vars` flag. */
export function parseVars(text: string): DataMap {
  const { value, errors } = loadYaml(text);
  if (errors.length === 0 && isMap(value)) return value;
  throw new UserError("--vars must be a YAML mapping, such as '{start: 2024-01-01}'.");
}
