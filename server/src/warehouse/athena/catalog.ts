import type { Table } from "@aws-sdk/client-glue";
import type { StoredNames } from "../sql-text.ts";
import {
  GetCallerIdentityCommand,
  GetDataCatalogCommand,
  GetTableCommand,
  GetTableMetadataCommand,
  paginateGetTables,
  paginateListTableMetadata,
} from "./aws-sdk.ts";
import type { AwsClients } from "./clients.ts";
import { convertAwsError, isAmbiguousDenial } from "./errors.ts";
import { convertTableMetadata } from "./glue-table.ts";

/** Undefined for a non-Glue catalog, such as a federated one. */
type GlueCatalog = { readonly CatalogId?: string } | undefined;

/** Reads table definitions through metadata APIs. It runs no query, so nothing is scanned or billed. */
export class AthenaCatalog {
  private readonly clients: AwsClients;
  private readonly workGroup: string | undefined;
  private readonly glueCatalogs = new Map<string, GlueCatalog>();

  constructor(clients: AwsClients, workGroup: string | undefined) {
    this.clients = clients;
    this.workGroup = workGroup;
  }

  /** Returns the table `names.identifier`, or every table of `names.schema` if `identifier` is undefined. */
  async getTables(catalog: string, names: StoredNames, signal: AbortSignal | undefined): Promise<Table[]> {
    const { schema, identifier } = names;
    if (identifier === undefined) return this.listTables(catalog, schema, undefined, signal);
    // Resolved first, so that denied access to the catalog is not attributed to the table.
    await this.resolveGlueCatalog(catalog, signal);
    try {
      return await this.getTable(catalog, schema, identifier, signal);
    } catch (error) {
      if (isAmbiguousDenial(error) && (await this.isUnlisted(catalog, schema, identifier, signal))) return [];
      throw error;
    }
  }

  /** Checks existence by listing `schema`, as dbt does. Returns false if the listing is denied too. */
  private async isUnlisted(
    catalog: string,
    schema: string,
    identifier: string,
    signal: AbortSignal | undefined,
  ): Promise<boolean> {
    const name = identifier.toLowerCase();
    try {
      // The filter is a pattern, so only a name without metacharacters is sent as one.
      const tables = await this.listTables(catalog, schema, /^\w+$/.test(name) ? name : undefined, signal);
      return !tables.some(({ Name }) => Name?.toLowerCase() === name);
    } catch (error) {
      if (convertAwsError(error).kind === "permission") return false;
      throw error;
    }
  }

  private async getTable(
    catalog: string,
    DatabaseName: string,
    name: string,
    abortSignal: AbortSignal | undefined,
  ): Promise<Table[]> {
    const { athena, glue } = this.clients;
    // Calls Glue directly, because only its response marks the dropped columns of an Iceberg table.
    const glueCatalog = await this.resolveGlueCatalog(catalog, abortSignal);
    if (glueCatalog) {
      const response = await glue.send(new GetTableCommand({ ...glueCatalog, DatabaseName, Name: name }), {
        abortSignal,
      });
      return response.Table ? [response.Table] : [];
    }
    const input = { CatalogName: catalog, DatabaseName, TableName: name, WorkGroup: this.workGroup };
    const { TableMetadata } = await athena.send(new GetTableMetadataCommand(input), { abortSignal });
    return TableMetadata ? [convertTableMetadata(TableMetadata)] : [];
  }

  private async listTables(
    catalog: string,
    DatabaseName: string,
    Expression: string | undefined,
    abortSignal: AbortSignal | undefined,
  ): Promise<Table[]> {
    const { athena, glue } = this.clients;
    const tables: Table[] = [];
    const glueCatalog = await this.resolveGlueCatalog(catalog, abortSignal);
    if (glueCatalog) {
      const input = { ...glueCatalog, DatabaseName, Expression };
      for await (const page of paginateGetTables({ client: glue, pageSize: 100 }, input, { abortSignal })) {
        tables.push(...(page.TableList ?? []));
      }
      return tables;
    }
    // Unfiltered, since a federated source's names may differ in case from the pattern.
    const input = { CatalogName: catalog, DatabaseName, WorkGroup: this.workGroup };
    for await (const page of paginateListTableMetadata({ client: athena, pageSize: 50 }, input, { abortSignal })) {
      tables.push(...(page.TableMetadataList ?? []).map(convertTableMetadata));
    }
    return tables;
  }

  private async resolveGlueCatalog(name: string, abortSignal: AbortSignal | undefined): Promise<GlueCatalog> {
    if (name.toLowerCase() === "awsdatacatalog") return {};
    if (this.glueCatalogs.has(name)) return this.glueCatalogs.get(name);
    let glueCatalog: GlueCatalog;
    if (name.toLowerCase().startsWith("s3tablescatalog/")) {
      const { Account } = await this.clients.sts.send(new GetCallerIdentityCommand({}), { abortSignal });
      glueCatalog = { CatalogId: `${Account}:${name}` };
    } else {
      const request = new GetDataCatalogCommand({ Name: name, WorkGroup: this.workGroup });
      const { DataCatalog } = await this.clients.athena.send(request, { abortSignal });
      glueCatalog = DataCatalog?.Type === "GLUE" ? { CatalogId: DataCatalog.Parameters?.["catalog-id"] } : undefined;
    }
    this.glueCatalogs.set(name, glueCatalog);
    return glueCatalog;
  }
}
