import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { AthenaClient, ColumnInfo, QueryExecution } from "@aws-sdk/client-athena";
import type { DataMap } from "../../project/api.ts";
import { unquoteName } from "../../sql/dialect.ts";
import { normalizeAthenaType } from "../trino/types.ts";
import { type Cell, type QueryOptions, type QueryResult, WarehouseError } from "../warehouse.ts";
import {
  GetQueryExecutionCommand,
  GetQueryResultsCommand,
  StartQueryExecutionCommand,
  StopQueryExecutionCommand,
} from "./aws-sdk.ts";
import { convertAwsError, createFailedQueryError, isTransientError } from "./errors.ts";
import { getRetryCounts, retryTransientErrors } from "./retry.ts";

const MAX_QUERY_BYTES = 262_144;
const MAX_PAGE_SIZE = 1000;
const INITIAL_POLL_INTERVAL = 50;
const DEFAULT_POLL_INTERVAL = 1000;
const STOP_TIMEOUT = 5000;
const UNBOUNDED_LENGTH = 2 ** 31 - 1;

export async function runQuery(
  athena: AthenaClient,
  fields: DataMap,
  sql: string,
  options: QueryOptions,
): Promise<QueryResult> {
  if (Buffer.byteLength(sql) > MAX_QUERY_BYTES) {
    throw new WarehouseError("sql", `The query exceeds Athena's limit of ${MAX_QUERY_BYTES} bytes. Split it.`);
  }
  const { callRetries } = getRetryCounts(fields);
  try {
    let execution = await executeQuery(athena, fields, sql, options);
    let bytesScanned = 0;
    // Retries once, because each execution is billed, and only a SELECT, because other statements may have written.
    if (callRetries > 0 && execution.Status?.AthenaError?.Retryable && execution.SubstatementType === "SELECT") {
      bytesScanned = getBytesScanned(execution);
      execution = await executeQuery(athena, fields, sql, options);
    }
    if (execution.Status?.State !== "SUCCEEDED") throw createFailedQueryError(execution.Status ?? {}, sql);
    return {
      ...(await fetchRows(athena, execution, callRetries, options)),
      bytesScanned: bytesScanned + getBytesScanned(execution),
    };
  } catch (error) {
    throw convertAwsError(error, sql);
  }
}

async function executeQuery(
  athena: AthenaClient,
  fields: DataMap,
  sql: string,
  { signal, onProgress }: QueryOptions,
): Promise<QueryExecution> {
  const QueryExecutionId = await startQuery(athena, fields, sql, signal);
  const pollInterval = Math.max(INITIAL_POLL_INTERVAL, Number(fields.poll_interval) * 1000 || DEFAULT_POLL_INTERVAL);
  const request = new GetQueryExecutionCommand({ QueryExecutionId });
  try {
    for (let delay = INITIAL_POLL_INTERVAL; ; delay = Math.min(delay * 1.3, pollInterval)) {
      await sleep(delay, undefined, { signal });
      const response = await athena.send(request, { abortSignal: signal }).catch((error: unknown) => {
        if (!isTransientError(error)) throw error;
      });
      // The query is still running and billed, so a throttled poll is repeated without limit, as in dbt-athena.
      if (!response) {
        delay = pollInterval;
        continue;
      }
      const execution = response.QueryExecution ?? {};
      const state = execution.Status?.State ?? "QUEUED";
      onProgress?.({ state, bytesScanned: getBytesScanned(execution) });
      if (state !== "QUEUED" && state !== "RUNNING") return { ...execution, QueryExecutionId };
    }
  } catch (error) {
    const stopCommand = new StopQueryExecutionCommand({ QueryExecutionId });
    const abortSignal = AbortSignal.timeout(STOP_TIMEOUT);
    await retryTransientErrors(() => athena.send(stopCommand, { abortSignal }), Infinity, abortSignal).catch(() => {});
    throw error;
  }
}

/** Returns the execution ID. After an abort it waits `STOP_TIMEOUT` for the ID, which stopping the query requires. */
async function startQuery(
  athena: AthenaClient,
  fields: DataMap,
  sql: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  signal?.throwIfAborted();
  const requestController = new AbortController();
  const scheduleAbort = (): void => void setTimeout(() => requestController.abort(), STOP_TIMEOUT).unref();
  signal?.addEventListener("abort", scheduleAbort, { once: true });
  const request = new StartQueryExecutionCommand({
    QueryString: sql,
    ClientRequestToken: randomUUID(),
    WorkGroup: fields.work_group?.toString(),
    QueryExecutionContext: {
      Catalog: unquoteName(String(fields.database)),
      Database: unquoteName(String(fields.schema)),
    },
    ResultConfiguration: fields.s3_staging_dir ? { OutputLocation: String(fields.s3_staging_dir) } : undefined,
  });
  try {
    // Every attempt has the same ClientRequestToken, so Athena starts the query at most once.
    const sendRequest = () => athena.send(request, { abortSignal: requestController.signal });
    return (await retryTransientErrors(sendRequest, getRetryCounts(fields).callRetries, signal)).QueryExecutionId;
  } finally {
    signal?.removeEventListener("abort", scheduleAbort);
  }
}

async function fetchRows(
  athena: AthenaClient,
  { QueryExecutionId, StatementType }: QueryExecution,
  retryCount: number,
  { limit, signal }: QueryOptions,
): Promise<QueryResult> {
  const rows: Cell[][] = [];
  let columns: readonly ColumnInfo[] = [];
  let mayHaveHeader = StatementType === "DML";
  let NextToken: string | undefined;
  do {
    // Two extra rows: the header, and one to detect truncation.
    const MaxResults = Math.min(limit + 2 - rows.length, MAX_PAGE_SIZE);
    const request = new GetQueryResultsCommand({ QueryExecutionId, NextToken, MaxResults });
    const page = await retryTransientErrors(() => athena.send(request, { abortSignal: signal }), retryCount, signal);
    const cells = (page.ResultSet?.Rows ?? []).map((row) => (row.Data ?? []).map((cell) => cell.VarCharValue ?? null));
    if (columns.length === 0) columns = page.ResultSet?.ResultSetMetadata?.ColumnInfo ?? [];
    if (mayHaveHeader && cells.length > 0) {
      mayHaveHeader = false;
      if (columns.every(({ Name }, index) => cells[0]?.[index] === Name)) cells.shift();
    }
    rows.push(...cells);
    NextToken = page.NextToken;
  } while (NextToken && rows.length <= limit);
  return {
    columns: columns.map((info) => ({ name: info.Name ?? "", type: formatColumnType(info) })),
    rows: rows.slice(0, limit),
    truncated: rows.length > limit,
  };
}

function formatColumnType({ Type = "", Precision = 0, Scale = 0 }: ColumnInfo): string {
  if (Type === "decimal") return `decimal(${Precision},${Scale})`;
  const isSized = /^(var)?char$/.test(Type) && Precision > 0 && Precision < UNBOUNDED_LENGTH;
  return isSized ? `${Type}(${Precision})` : normalizeAthenaType(Type);
}

function getBytesScanned(execution: QueryExecution): number {
  return execution.Statistics?.DataScannedInBytes ?? 0;
}
