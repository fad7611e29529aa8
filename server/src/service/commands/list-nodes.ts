import type { Project, ProjectNode } from "../../project/api.ts";
import { SharedCauseCounter } from "../../semantic/validation/shared-causes.ts";
import type { OperationContext } from "../operation-runner.ts";
import type { ExitStatus, SelectionRequest } from "../types.ts";
import { getSelectedNodes, reportErrors } from "./selection.ts";

/** A subset of a node's fields in dbt's manifest.json. */
interface ManifestFields {
  readonly unique_id: string;
  readonly [field: string]: unknown;
}

export interface ListRequest extends SelectionRequest {
  readonly onNode: (node: ManifestFields) => void;
}

export async function listNodes(context: OperationContext, request: ListRequest): Promise<ExitStatus> {
  const { project } = context;
  const nodes = getSelectedNodes(context, request);
  for (const node of nodes) {
    await context.checkCancellation();
    request.onNode(getManifestFields(project, node));
  }

  const sharedCauses = new SharedCauseCounter();
  const uncertainties = nodes
    .filter((node) => !sharedCauses.addCause(node.uncertainty))
    .map((node) => node.uncertaintyReason);
  for (const reason of new Set([project.setup.targetError, ...uncertainties]))
    if (reason) request.onMessage(`Relation names and dependencies may differ from dbt's: ${reason}`);
  const projectDiagnostics = project.getDiagnostics(`${project.root}/dbt_project.yml`);
  const nodeDiagnostics = nodes.flatMap((node) => node.diagnostics);
  return reportErrors(context, request, sharedCauses, [...projectDiagnostics, ...nodeDiagnostics]);
}

function getManifestFields(project: Project, node: ProjectNode): ManifestFields {
  const relation = node.relationName;
  const isSource = node.resourceType === "source";
  const testedModel = node.resourceType === "unit_test" ? project.findNode(node.dependsOn[0] ?? "") : undefined;
  return {
    unique_id: node.id,
    resource_type: node.resourceType,
    name: node.name,
    database: relation?.database ?? null,
    schema: (relation ?? testedModel?.relationName)?.schema ?? null,
    alias: isSource ? undefined : (relation?.identifier ?? null),
    identifier: isSource ? relation?.identifier : undefined,
    config: { materialized: node.materialized },
    depends_on: { nodes: node.dependsOn },
  };
}
