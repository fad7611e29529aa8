import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { AwsServiceError, EmulatedExecution } from "./athena-queries.ts";
import { toHiveType } from "./athena-values.ts";
import { listenOnLoopback } from "./ports.ts";
import type { TrinoHarness } from "./trino.ts";

export { AwsServiceError };

const ACCOUNT = "123456789012";

export interface AwsCall {
  /** Such as `StartQueryExecution`, `GetTable` or `AssumeRole`. */
  readonly action: string;
  // biome-ignore lint/suspicious/noExplicitAny: the request type differs for each action
  readonly input: any;
  readonly accessKey: string | undefined;
}

/** Replaces a response: an error, no response, a truncated body, or a function that may call the default handler. */
export type ResponseOverride =
  AwsServiceError | "hang" | "truncate" | ((answer: () => Promise<object>) => Promise<object>);

interface GlueTable {
  Name: string;
  StorageDescriptor: { Columns: object[] };
  [field: string]: unknown;
}

/**
 * Emulates Athena on loopback, with the parts of Glue, STS and SSO that a client needs. A real Trino runs the SQL,
 * and its Hive catalog `awsdatacatalog` backs the Glue API. Signatures are not checked, and there is no S3.
 * It runs in this process, so a dbt that calls it must not be started synchronously.
 */
export class AthenaEmulator {
  private readonly trino: TrinoHarness;
  readonly calls: AwsCall[] = [];
  readonly executions: EmulatedExecution[] = [];
  /** Glue table definitions by database. Each overrides the Trino table of the same name. */
  readonly glueTables = new Map<string, GlueTable[]>();
  /** The Trino user who runs the queries. */
  user = "athena";
  /** Lake Formation denies access to a table that does not exist. */
  usesLakeFormation = false;
  url = "";
  private readonly server = createServer((request, response) => void this.handleRequest(request, response));
  private readonly responseOverrides: { action: string; what: ResponseOverride }[] = [];
  private readonly executionsByToken = new Map<string, Promise<EmulatedExecution>>();

  private constructor(trino: TrinoHarness) {
    this.trino = trino;
  }

  static async start(trino: TrinoHarness): Promise<AthenaEmulator> {
    const emulator = new AthenaEmulator(trino);
    emulator.url = `http://127.0.0.1:${await listenOnLoopback(emulator.server)}`;
    return emulator;
  }

  /** Variables that every client must set: a profile's `endpoint_url` does not apply to Glue and STS. */
  get env(): Record<string, string> {
    return { AWS_ENDPOINT_URL: this.url };
  }

  /** Returns a target for profiles.yml. */
  createTarget(schema: string, overrides: object = {}): Record<string, unknown> {
    const connectionFields = { region_name: "eu-west-1", endpoint_url: this.url, s3_staging_dir: "s3://results/" };
    return {
      type: "athena",
      database: "awsdatacatalog",
      schema,
      poll_interval: 0.05,
      ...connectionFields,
      ...overrides,
    };
  }

  overrideResponse(action: string, responseOverride: ResponseOverride, repeatCount = 1): void {
    for (let count = 0; count < repeatCount; count++) this.responseOverrides.push({ action, what: responseOverride });
  }

  reset(): void {
    this.calls.length = 0;
    this.responseOverrides.length = 0;
    this.user = "athena";
    this.usesLakeFormation = false;
  }

  async stop(): Promise<void> {
    await Promise.all(this.executions.map((execution) => execution.stop()));
    this.server.closeAllConnections();
    this.server.close();
  }

  private async handleRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const call = await readCall(request);
    this.calls.push(call);

    const index = this.responseOverrides.findIndex(({ action }) => action === call.action);
    const responseOverride = index < 0 ? undefined : this.responseOverrides.splice(index, 1)[0]?.what;
    if (responseOverride === "hang") return;
    try {
      if (responseOverride instanceof AwsServiceError) throw responseOverride;
      const result = await (typeof responseOverride === "function"
        ? responseOverride(() => this.createResponse(call))
        : this.createResponse(call));
      const body = call.input.Action
        ? toXml({ [`${call.action}Response`]: { [`${call.action}Result`]: result } })
        : JSON.stringify(result);
      response.writeHead(200, { "Content-Length": Buffer.byteLength(body) });
      if (responseOverride === "truncate") response.write(body.slice(0, body.length / 2), () => response.destroy());
      else response.end(body);
    } catch (error) {
      const serviceError =
        error instanceof AwsServiceError ? error : new AwsServiceError("InternalServerException", String(error), 500);
      response
        .writeHead(serviceError.status)
        .end(JSON.stringify({ __type: serviceError.type, Message: serviceError.message }));
    }
  }

  private async createResponse({ action, input, accessKey }: AwsCall): Promise<object> {
    const execution = this.executions.find(({ id }) => id === input.QueryExecutionId);
    const expiration = new Date(Date.now() + 3_600_000);
    switch (action) {
      case "StartQueryExecution":
        if (!input.ResultConfiguration && !input.WorkGroup) {
          throw new AwsServiceError("InvalidRequestException", "No output location provided.");
        }
        return { QueryExecutionId: (await this.startOnce(input)).id };
      case "GetQueryExecution":
        return { QueryExecution: execution?.getStatus() };
      case "GetQueryResults":
        return execution?.getResults(input.NextToken, Number(input.MaxResults ?? 1000)) ?? {};
      case "StopQueryExecution":
        await execution?.stop();
        return {};
      case "GetDataCatalog":
        return { DataCatalog: { Name: input.Name, Type: "LAMBDA", Parameters: {} } };
      case "GetTable": {
        const tables = await this.getTables("awsdatacatalog", input.DatabaseName, input.Name).catch((error) => {
          if (!this.usesLakeFormation) throw error;
          throw new AwsServiceError(
            "AccessDeniedException",
            `Insufficient Lake Formation permission(s) on ${input.Name}`,
          );
        });
        return { Table: tables[0] };
      }
      case "GetTables": {
        const filter = new RegExp(`^(?:${input.Expression ?? ".*"})$`, "s");
        const tables = await this.getTables("awsdatacatalog", input.DatabaseName);
        return getPage(
          "TableList",
          tables.filter(({ Name }) => filter.test(Name)),
          input,
          100,
        );
      }
      case "GetTableMetadata":
        return { TableMetadata: (await this.getTableMetadata(input))[0] };
      case "ListTableMetadata":
        return getPage("TableMetadataList", await this.getTableMetadata(input), input, 50);
      case "GetDatabases":
        return {
          DatabaseList: (await this.trino.runSql("show schemas from awsdatacatalog")).map(([Name]) => ({ Name })),
        };
      case "GetCallerIdentity":
        return { Account: ACCOUNT, UserId: "rig", Arn: `arn:aws:iam::${ACCOUNT}:user/rig` };
      case "AssumeRole":
      case "AssumeRoleWithWebIdentity": {
        // The session token records the caller and the request, so that a test can compare whole role chains.
        const trace = [accessKey, input.RoleArn, input.ExternalId, input.DurationSeconds, input.WebIdentityToken];
        const secrets = { SecretAccessKey: "dummy", SessionToken: trace.join("|") };
        const AccessKeyId = `assumed-${input.RoleArn.split("/").at(-1)}`;
        return { Credentials: { AccessKeyId, ...secrets, Expiration: expiration.toISOString() } };
      }
      case "GetContainerCredentials":
        return { AccessKeyId: "from-container", SecretAccessKey: "dummy", Token: "dummy", Expiration: expiration };
      case "GetRoleCredentials": {
        const secrets = { secretAccessKey: "dummy", sessionToken: "dummy" };
        return { roleCredentials: { accessKeyId: "from-sso", ...secrets, expiration: expiration.getTime() } };
      }
      default:
        throw new AwsServiceError("UnknownOperationException", `The Athena emulator does not implement ${action}.`);
    }
  }

  private startOnce(input: AwsCall["input"]): Promise<EmulatedExecution> {
    const execution = new EmulatedExecution(input.QueryString, input.QueryExecutionContext ?? {}, this.user);
    const token = input.ClientRequestToken ?? execution.id;
    const started =
      this.executionsByToken.get(token) ??
      execution.start(this.trino.port).then(() => {
        this.executions.push(execution);
        return execution;
      });
    this.executionsByToken.set(token, started);
    return started;
  }

  private async getTableMetadata(input: AwsCall["input"]): Promise<object[]> {
    const tables = await this.getTables(input.CatalogName, input.DatabaseName, input.TableName).catch((error) => {
      throw new AwsServiceError("MetadataException", `${error.message} (Error Code: ${error.type})`);
    });
    return tables.map(({ StorageDescriptor, ...rest }) => ({ ...rest, Columns: StorageDescriptor.Columns }));
  }

  private async getTables(catalog: string, database: string, name?: string): Promise<GlueTable[]> {
    const definitions = [...(await this.readTrinoTables(catalog, database)), ...(this.glueTables.get(database) ?? [])];
    const uniqueTables = [...new Map(definitions.map((table) => [table.Name, table])).values()];
    const matchingTables = uniqueTables.filter((table) => name === undefined || table.Name === name);
    if (matchingTables.length > 0) return matchingTables;
    const schemas = await this.trino.runSql(`show schemas from "${catalog}"`);
    if (name === undefined && schemas.some(([schema]) => schema === database)) return [];
    throw new AwsServiceError("EntityNotFoundException", "Entity Not Found");
  }

  private async readTrinoTables(catalog: string, database: string): Promise<GlueTable[]> {
    const schema = `'${database.replaceAll("'", "''")}'`;
    const informationSchema = `"${catalog}".information_schema`;
    const [tables, comments, columns] = await Promise.all([
      this.trino.runSql(
        `select table_name, table_type from ${informationSchema}.tables where table_schema = ${schema}`,
      ),
      this.trino.runSql(
        `select table_name, comment from system.metadata.table_comments where catalog_name = '${catalog}' and schema_name = ${schema}`,
      ),
      this.trino.runSql(
        `select table_name, column_name, data_type, comment, extra_info from ${informationSchema}.columns
         where table_schema = ${schema} order by ordinal_position`,
      ),
    ]);
    return tables.map(([name, type]) => {
      const getColumns = (arePartitionKeys: boolean) =>
        columns
          .filter((row) => row[0] === name && (row[4] === "partition key") === arePartitionKeys)
          .map(([, Name, type, comment]) => ({ Name, Type: toHiveType(String(type)), Comment: comment ?? undefined }));
      return {
        Name: String(name),
        DatabaseName: database,
        TableType: type === "VIEW" ? "VIRTUAL_VIEW" : "EXTERNAL_TABLE",
        Parameters: {
          comment: comments.find((row) => row[0] === name)?.[1] ?? (type === "VIEW" ? "Presto View" : undefined),
        },
        StorageDescriptor: { Columns: getColumns(false) },
        PartitionKeys: getColumns(true),
      };
    });
  }
}

/** Glue clients name the action in a header, Athena and SSO clients in the path, and STS clients in a form. */
async function readCall(request: IncomingMessage): Promise<AwsCall> {
  const body = await text(request);
  const { pathname, searchParams } = new URL(request.url ?? "", "http://emulator");
  const accessKey = /Credential=([^/]+)/.exec(request.headers.authorization ?? "")?.[1];
  const segments = pathname.split("/").map(decodeURIComponent);
  const [, resource, QueryExecutionId, verb] = segments;
  const input = body.startsWith("{")
    ? JSON.parse(body)
    : Object.fromEntries(body ? new URLSearchParams(body) : searchParams);
  if (resource === "federation") return { action: "GetRoleCredentials", input, accessKey };
  if (resource === "container") return { action: "GetContainerCredentials", input, accessKey };
  if (resource === "data-catalogs") {
    const [, , CatalogName, , DatabaseName, , TableName] = segments;
    if (!DatabaseName) return { action: "GetDataCatalog", input: { Name: CatalogName, ...input }, accessKey };
    const action = TableName ? "GetTableMetadata" : "ListTableMetadata";
    return { action, input: { CatalogName, DatabaseName, TableName, ...input }, accessKey };
  }
  if (resource === "query-executions") {
    const executionAction =
      { results: "GetQueryResults", stop: "StopQueryExecution" }[verb ?? ""] ?? "GetQueryExecution";
    return {
      action: QueryExecutionId ? executionAction : "StartQueryExecution",
      input: { QueryExecutionId, ...input },
      accessKey,
    };
  }
  return { action: request.headers["x-amz-target"]?.toString().split(".")[1] ?? input.Action, input, accessKey };
}

function getPage(
  key: string,
  items: object[],
  input: { NextToken?: string; MaxResults?: number },
  maxPageSize: number,
): object {
  const end = Number(input.NextToken ?? 0) + Math.min(input.MaxResults ?? maxPageSize, maxPageSize);
  return {
    [key]: items.slice(Number(input.NextToken ?? 0), end),
    NextToken: end < items.length ? String(end) : undefined,
  };
}

function toXml(value: object): string {
  return Object.entries(value)
    .map(([name, item]) => `<${name}>${typeof item === "object" ? toXml(item) : item}</${name}>`)
    .join("");
}
