import { installTool } from "./install-tools.ts";
import { runStep } from "./run-step.ts";
import { getProgramPath } from "./tools.ts";

if (installTool("dbt")) {
  const ruff = getProgramPath("dbt", "ruff");
  runStep(ruff, "check", "--no-cache");
  runStep(ruff, "format", "--check", "--no-cache");
} else {
  console.warn("The Python files were not linted: ruff is part of the dbt tool, which is not installed.");
  if (process.env.CI) process.exit(1);
}
