import {
  dbtOutputNotification,
  failingRowsRequest,
  fileSelectorsRequest,
  missingSelectorsRequest,
  previewableCtesRequest,
  previewRequest,
  type QueryResponse,
  queryProgressNotification,
  runDbtRequest,
} from "../../protocol/query.ts";
import { testsOutdatedNotification } from "../../protocol/testing.ts";
import type { QueryOutcome } from "../../semantic/compilation/run-query.ts";
import type { DbtListeners, QueryOptions } from "../../service/query.ts";
import type { ServerContext } from "../server-context.ts";

export function registerQuery(context: ServerContext): void {
  registerQueryRequests(context);
  registerDbtRequests(context);
}

function registerQueryRequests(context: ServerContext): void {
  const { service, converter, connection } = context;
  const createQueryOptions = ({ queryId, limit }: { queryId: number; limit?: number }): QueryOptions => ({
    limit,
    onProgress: (progress) => void connection.sendNotification(queryProgressNotification, { ...progress, queryId }),
  });
  const toQueryResponse = (outcome: QueryOutcome): QueryResponse =>
    outcome.kind === "rows" ? outcome : { ...outcome, at: outcome.at && converter.toLocation(outcome.at) };

  context.handleRequest(previewRequest, async (params, signal) => {
    const { range, cte } = params;
    const file = converter.toPath(params.uri);
    const span = range && converter.toSpan(file, range);
    return toQueryResponse(await service.query.runPreview({ file, span, cte }, createQueryOptions(params), signal));
  });

  context.handleRequest(failingRowsRequest, async (params, signal) => {
    const file = converter.toPath(params.uri);
    return toQueryResponse(await service.query.queryFailingRows(file, params, createQueryOptions(params), signal));
  });

  context.handleRequest(previewableCtesRequest, async ({ uri }, signal) => {
    const file = converter.toPath(uri);
    const ctes = await service.query.listPreviewableCtes(file, signal);
    return ctes?.map(({ name, nameSpan }) => ({ name, range: converter.toRange({ file, span: nameSpan }) })) ?? null;
  });
}

function registerDbtRequests(context: ServerContext): void {
  const { service, converter, connection } = context;
  context.handleRequest(fileSelectorsRequest, async ({ uri, line }, signal) => {
    const file = converter.toPath(uri);
    const lineEnd = line === undefined ? undefined : converter.toOffset(file, { line: line + 1, character: 0 }) - 1;
    const { root, nodes } = await service.query.listFileSelectors(file, lineEnd, signal);
    return { project: converter.toUri(root), nodes };
  });

  context.handleRequest(missingSelectorsRequest, ({ uri, nodes }, signal) =>
    service.query.listMissingSelectors(converter.toPath(uri), nodes, signal),
  );

  context.handleRequest(runDbtRequest, ({ uri, taskId, ...invocation }, signal) => {
    const listeners: DbtListeners = {
      onOutput: (output) => void connection.sendNotification(dbtOutputNotification, { ...output, taskId }),
      onTestsOutdated: (root, tests) =>
        connection.sendNotification(testsOutdatedNotification, { project: converter.toUri(root), tests }),
    };
    return service.query.runDbt(converter.toPath(uri), invocation, listeners, signal);
  });
}
