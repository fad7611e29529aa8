import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listenOnLoopback } from "./ports.ts";

const PROJECT = "shop";
/** Outside the US and EU multi-regions, a request for a job must name its location. */
const LOCATION = "asia-northeast1";

const FIELDS = [
  { name: "id", type: "INTEGER", description: "主キー" },
  { name: "tags", type: "STRING", mode: "REPEATED" },
  { name: "address", type: "RECORD", fields: [{ name: "city", type: "STRING" }] },
  { name: "items", type: "RECORD", mode: "REPEATED", fields: [{ name: "price", type: "NUMERIC" }] },
];
const createRecord = (...values: unknown[]) => ({ f: values.map((v) => ({ v })) });
const ROW = createRecord("9007199254740993", [{ v: "a" }], createRecord("東京"), [{ v: createRecord("1.50") }]);
const ROW_COUNT = 5000;
const PAGE_SIZE = 100;

interface JobConfiguration {
  readonly query: { readonly query: string; readonly maximumBytesBilled?: string };
  readonly labels?: Record<string, string>;
  readonly dryRun?: boolean;
}

interface BigQueryJob {
  readonly configuration: JobConfiguration;
  state: "RUNNING" | "DONE";
  isCancelled: boolean;
  fetchedRowCount: number;
}

export interface BigQueryMock {
  readonly jobs: ReadonlyMap<string, BigQueryJob>;
  /** A target for profiles.yml, with no `location`. */
  readonly output: Record<string, unknown>;
  readonly stop: () => void;
}

type Response = readonly [status: number, body: object];

/**
 * A mock of BigQuery's REST API with one table, `shop.sales.orders`. It runs no SQL: a query returns that table's rows,
 * unless it contains `endless`, which runs until it is cancelled, or `nothing_here`, which is an unknown column.
 */
export async function startBigQueryMock(): Promise<BigQueryMock> {
  const jobs = new Map<string, BigQueryJob>();
  const server = createServer(async (request, response) => {
    const url = new URL(request.url ?? "", "http://127.0.0.1");
    const [collection, ...path] = url.pathname.replace(`/bigquery/v2/projects/${PROJECT}/`, "").split("/");
    const [status, body] =
      collection === "datasets"
        ? getMetadata(path)
        : path.length === 0
          ? insertJob(jobs, await json(request))
          : await serveJob(jobs, collection, path, url.searchParams);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  const endpoint = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  const credentials = { method: "oauth-secrets", token: "canary-9f3a-bigquery", api_endpoint: endpoint };
  return {
    jobs,
    output: { type: "bigquery", project: PROJECT, dataset: "sales", ...credentials },
    stop: () => void server.close(),
  };
}

function createError(code: number, reason: string, message: string): Response {
  return [code, { error: { code, message, errors: [{ reason, message }] } }];
}

function getMetadata([datasetId, collection, tableId]: string[]): Response {
  const table = { tableReference: { projectId: PROJECT, datasetId, tableId: "orders" }, type: "TABLE" };
  if (datasetId === undefined) return [200, { datasets: [] }];
  if (datasetId !== "sales") return createError(404, "notFound", `Not found: Dataset ${PROJECT}:${datasetId}`);
  if (tableId === undefined) return [200, collection === "tables" ? { tables: [table] } : {}];
  if (tableId !== "orders") return createError(404, "notFound", `Not found: Table ${PROJECT}:sales.${tableId}`);
  return [200, { ...table, description: "One row an order", numRows: `${ROW_COUNT}`, schema: { fields: FIELDS } }];
}

function insertJob(jobs: Map<string, BigQueryJob>, body: unknown): Response {
  const { jobReference, configuration } = body as { jobReference: { jobId: string }; configuration: JobConfiguration };
  const lines = configuration.query.query.split("\n");
  const lineIndex = lines.findIndex((line) => line.includes("nothing_here"));
  if (lineIndex >= 0) {
    const position = `${lineIndex + 1}:${lines[lineIndex].indexOf("nothing_here") + 1}`;
    return createError(400, "invalidQuery", `Unrecognized name: nothing_here at [${position}]`);
  }
  const isEndless = !configuration.dryRun && configuration.query.query.includes("endless");
  const job: BigQueryJob = {
    configuration,
    state: isEndless ? "RUNNING" : "DONE",
    isCancelled: false,
    fetchedRowCount: 0,
  };
  jobs.set(jobReference.jobId, job);
  return [200, formatJob(jobReference.jobId, job)];
}

function formatJob(jobId: string, { configuration, state, isCancelled }: BigQueryJob): object {
  const error = { reason: "stopped", message: "Job execution was cancelled: User requested cancellation" };
  const destinationTable = { projectId: PROJECT, datasetId: "sales", tableId: "orders" };
  return {
    jobReference: { projectId: PROJECT, jobId, location: LOCATION },
    configuration: { ...configuration, query: { ...configuration.query, destinationTable } },
    status: { state, ...(isCancelled && { errorResult: error, errors: [error] }) },
    statistics: { query: { statementType: "SELECT", ...(configuration.dryRun && { schema: { fields: FIELDS } }) } },
  };
}

async function serveJob(
  jobs: Map<string, BigQueryJob>,
  collection: string,
  [jobId, action]: string[],
  parameters: URLSearchParams,
): Promise<Response> {
  const job = jobs.get(jobId);
  if (!job || parameters.get("location") !== LOCATION) return createError(404, "notFound", `Not found: Job ${jobId}`);
  if (action === "cancel") {
    job.isCancelled ||= job.state === "RUNNING";
    job.state = "DONE";
    return [200, { job: formatJob(jobId, job) }];
  }
  if (collection === "jobs") return [200, formatJob(jobId, job)];
  const jobReference = { projectId: PROJECT, jobId, location: LOCATION };
  if (job.isCancelled) return createError(499, "stopped", "Job execution was cancelled: User requested cancellation");
  if (job.state === "RUNNING") return sleep(100, [200, { jobReference, jobComplete: false }]);
  const start = Number(parameters.get("pageToken") ?? 0);
  const rowCount = Math.min(Number(parameters.get("maxResults") ?? PAGE_SIZE), PAGE_SIZE, ROW_COUNT - start);
  job.fetchedRowCount += rowCount;
  const page = {
    rows: Array(rowCount).fill(ROW),
    ...(start + rowCount < ROW_COUNT && { pageToken: `${start + rowCount}` }),
  };
  return [200, { jobReference, jobComplete: true, schema: { fields: FIELDS }, totalRows: `${ROW_COUNT}`, ...page }];
}
