import type { CheckedContract } from "../operations/documentation/contract.ts";
import type { SaveOptions, SaveResult } from "../operations/documentation/save.ts";
import type { Documentation } from "../operations/documentation/view.ts";
import type {
  DocCall,
  DocumentationCatalog,
  DocumentationChange,
  DownstreamColumn,
  SyncProposal,
} from "../protocol/documentation.ts";
import { getNodeOrThrow } from "../semantic/nodes.ts";
import type { SyncRequest, SyncSummary } from "./commands/sync-nodes.ts";
import { OperationGroup } from "./operation-runner.ts";
import type { NodeReference } from "./types.ts";

const importFeature = (): Promise<typeof import("../operations/documentation/index.ts")> =>
  import("../operations/documentation/index.ts");

export class DocumentationOperations extends OperationGroup {
  /** Returns the documentation of the node `nodeId`, or else of the node at `offset` in `file`. */
  getDocumentation(
    { file, offset, nodeId }: { readonly file: string; readonly offset?: number; readonly nodeId?: string },
    signal?: AbortSignal,
  ): Promise<(Documentation & { readonly root: string }) | undefined> {
    return this.runner.runIfInProject({ file, signal, stableText: true }, async ({ project }) => {
      const { getDocumentation, isDocumentable, findDocumentableNode } = await importFeature();
      const node = nodeId ? project.findNode(nodeId) : findDocumentableNode(project, file, offset);
      return node && isDocumentable(node) ? { ...getDocumentation(project, node), root: project.root } : undefined;
    });
  }

  getCatalog(file: string, signal?: AbortSignal): Promise<DocumentationCatalog> {
    return this.runner.run({ file, signal }, async ({ project }) =>
      (await importFeature()).getDocumentationCatalog(project),
    );
  }

  async findDocCalls(text: string): Promise<readonly DocCall[]> {
    return (await importFeature()).findDocCalls(text);
  }

  /**
   * Computes the file changes that save `changes`. It writes nothing and does not rescan: if a file has changed on disk
   * since the user saw it, its edit is rejected, because `before` differs.
   */
  planSave(
    file: string,
    changes: readonly DocumentationChange[],
    options: Pick<SaveOptions, "files" | "confirmed">,
    signal?: AbortSignal,
  ): Promise<SaveResult> {
    return this.runner.run({ file, signal }, async ({ project }) =>
      (await importFeature()).saveDocumentation(project, changes, options),
    );
  }

  proposeSync({ file, nodeId }: NodeReference, signal?: AbortSignal): Promise<SyncProposal> {
    return this.runner.run({ file, signal }, async ({ session, project, signal }) =>
      (await importFeature()).proposeSync(session, project, getNodeOrThrow(project, nodeId), signal),
    );
  }

  /** Syncs the selected nodes with the warehouse, and writes the changes unless `request.check` is set. */
  syncNodes(request: SyncRequest, signal?: AbortSignal): Promise<SyncSummary> {
    return this.runner.run({ file: request.file, signal, rescan: true, index: true }, async (context) =>
      (await import("./commands/sync-nodes.ts")).syncSelectedNodes(context, request, (changes) =>
        this.workspace.applyChanges(changes, context.signal),
      ),
    );
  }

  listDownstreamColumns(
    { file, nodeId }: NodeReference,
    column: string,
    signal?: AbortSignal,
  ): Promise<DownstreamColumn[]> {
    return this.runner.run({ file, signal, index: true }, async ({ project, signal }) =>
      (await importFeature()).getDownstreamColumns(project, getNodeOrThrow(project, nodeId), column, signal),
    );
  }

  checkContract({ file, nodeId }: NodeReference, signal?: AbortSignal): Promise<CheckedContract> {
    return this.runner.run({ file, signal }, async ({ session, project, signal }) =>
      (await importFeature()).checkContract(session, project, getNodeOrThrow(project, nodeId), signal),
    );
  }
}
