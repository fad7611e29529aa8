import { installTool } from "./install-tools.ts";
import { runStep } from "./run-step.ts";

// If a tool cannot be installed, its suites are reported as skipped, or fail when CI is set.
for (const tool of ["dbt", "fakesnow", "trino", "postgres", "code-server", "windows"] as const) installTool(tool);

runStep("npm", "run", "lint");
runStep("tsc");
runStep("node", "scripts/build.ts", "--release");
runStep("vitest", "run", ...process.argv.slice(3));
