import {
  checkContractRequest,
  docCallsRequest,
  documentationCatalogRequest,
  documentationRequest,
  downstreamColumnsRequest,
  saveDocumentationRequest,
  syncDocumentationRequest,
} from "../../protocol/documentation.ts";
import { createCheckedEdit } from "../checked-edit.ts";
import type { ServerContext } from "../server-context.ts";

export function registerDocumentation(context: ServerContext): void {
  const { converter } = context;
  const { documentation } = context.service;

  context.handleRequest(documentationRequest, async ({ uri, position, nodeId }, signal) => {
    const file = converter.toPath(uri);
    const offset = position && converter.toOffset(file, position);
    const result = await documentation.getDocumentation({ file, offset, nodeId }, signal);
    if (!result) return null;
    const { root, file: nodeFile, entry, fileChoices, ...fields } = result;
    return {
      ...fields,
      projectUri: converter.toUri(`${root}/dbt_project.yml`),
      uri: converter.toUri(nodeFile),
      entry: entry && converter.toLocation(entry),
      fileChoices: fileChoices.map((choice) => converter.toUri(choice)),
    };
  });

  context.handleRequest(documentationCatalogRequest, ({ uri }, signal) =>
    documentation.getCatalog(converter.toPath(uri), signal),
  );

  context.handleRequest(docCallsRequest, ({ text }) => documentation.findDocCalls(text));

  context.handleRequest(saveDocumentationRequest, async ({ uri, changes, files: fileUris = {}, confirmed }, signal) => {
    const files = Object.fromEntries(Object.entries(fileUris).map(([id, fileUri]) => [id, converter.toPath(fileUri)]));
    const saveResult = await documentation.planSave(converter.toPath(uri), changes, { files, confirmed }, signal);
    return saveResult.status === "edit"
      ? { status: saveResult.status, edit: createCheckedEdit(converter, saveResult.changes) }
      : saveResult;
  });

  context.handleRequest(syncDocumentationRequest, ({ uri, nodeId }, signal) =>
    documentation.proposeSync({ file: converter.toPath(uri), nodeId }, signal),
  );

  context.handleRequest(downstreamColumnsRequest, ({ uri, nodeId, column }, signal) =>
    documentation.listDownstreamColumns({ file: converter.toPath(uri), nodeId }, column, signal),
  );

  context.handleRequest(checkContractRequest, async ({ uri, nodeId }, signal) => {
    const contractCheck = await documentation.checkContract({ file: converter.toPath(uri), nodeId }, signal);
    const differences = contractCheck.differences.map((difference) => ({
      ...difference,
      location: converter.toLocation(difference.location),
    }));
    return { ...contractCheck, differences };
  });
}
