import { Dict } from "../python/collections.ts";
import { createDatetimeModule, createPytzModule } from "./datetime/modules.ts";
import { createItertoolsModule } from "./itertools.ts";
import { createReModule } from "./re.ts";

/** Creates dbt's `modules` variable. */
export function createModules(now: () => Date): Dict {
  return new Dict([
    ["pytz", createPytzModule()],
    ["datetime", createDatetimeModule(now)],
    ["re", createReModule()],
    ["itertools", createItertoolsModule()],
  ]);
}
