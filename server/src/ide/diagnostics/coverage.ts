import type { Project, ProjectNode } from "../../project/api.ts";
import { describeUnsetVariable } from "../../project/uncertainty.ts";
import { loadColumns } from "../../semantic/columns/index.ts";
import { analyzeOutput, findAnalysisUncertainty, hasContract } from "../../semantic/columns/infer.ts";
import { ColumnStore } from "../../semantic/columns/store.ts";
import { hasSql } from "../../semantic/nodes.ts";

/** The models whose columns could not all be checked for one reason. */
export interface UncheckedModels {
  readonly reason: string;
  /** The unset environment variable that `reason` reports, if any. */
  readonly unsetVariable?: string | undefined;
  readonly models: readonly ProjectNode[];
}

type UncheckedCause = Omit<UncheckedModels, "models">;

/** Groups `models` by why their columns could not all be checked, the largest group first. */
export async function findUncheckedModels(
  project: Project,
  models: readonly ProjectNode[],
  signal?: AbortSignal,
): Promise<UncheckedModels[]> {
  const groups = new Map<string, UncheckedCause & { readonly models: ProjectNode[] }>();
  for (const model of models) {
    const cause = await findUncheckedCause(project, model, signal);
    if (!cause) continue;
    const group = groups.get(cause.reason) ?? { ...cause, models: [] };
    group.models.push(model);
    groups.set(cause.reason, group);
  }
  return [...groups.values()].sort((a, b) => b.models.length - a.models.length);
}

async function findUncheckedCause(
  project: Project,
  model: ProjectNode,
  signal: AbortSignal | undefined,
): Promise<UncheckedCause | undefined> {
  if (!hasSql(model)) return { reason: "Columns are not inferred for Python models." };
  let { uncertainty } = await loadColumns(project, model, signal);
  if (!uncertainty && hasContract(model)) {
    // A contract makes the column list complete even if the SQL could not be analyzed.
    const parents = ColumnStore.forProject(project).get;
    uncertainty = findAnalysisUncertainty(project, model, analyzeOutput(project, model, parents), parents);
  }
  if (!uncertainty) return undefined;
  const { unsetVariable } = uncertainty;
  if (unsetVariable !== undefined) return { reason: describeUnsetVariable(unsetVariable), unsetVariable };
  if (model.diagnostics.some(({ severity }) => severity === "error")) return { reason: "The model has a parse error." };
  return { reason: uncertainty.summary ?? uncertainty.message };
}
