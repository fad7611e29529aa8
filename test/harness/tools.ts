import { describe } from "vitest";
import { dbtCommand, dbtPython, getToolDirectory, isInstalled, type ToolName } from "../../scripts/tools.ts";

export { dbtCommand, dbtPython, getToolDirectory };

/** Defines a suite that requires `tools`. If one is missing, the suite is skipped locally and fails in CI. */
export function describeWithTools(tools: ToolName[], title: string, body: () => void): void {
  const requiredTools: ToolName[] = tools.includes("code-server") ? [...tools, "chromium"] : tools;
  const missing = requiredTools.filter((tool) => !isInstalled(tool));
  if (missing.length === 0) describe(title, body);
  else if (process.env.CI) throw new Error(`"${title}" needs ${missing.join(" and ")}, which is not installed.`);
  else describe.skip(`${title} (needs ${missing.join(" and ")})`, body);
}
