// The AWS SDK exports in use. The build emits them as a separate bundle, loaded only for an Athena connection.
import type { fromHttp } from "@aws-sdk/credential-providers";

export {
  AthenaClient,
  GetDataCatalogCommand,
  GetQueryExecutionCommand,
  GetQueryResultsCommand,
  GetTableMetadataCommand,
  paginateListTableMetadata,
  StartQueryExecutionCommand,
  StopQueryExecutionCommand,
} from "@aws-sdk/client-athena";
export { GetTableCommand, GlueClient, paginateGetTables } from "@aws-sdk/client-glue";
export { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
export {
  fromHttp,
  fromInstanceMetadata,
  fromLoginCredentials,
  fromSSO,
  fromTemporaryCredentials,
  fromTokenFile,
} from "@aws-sdk/credential-providers";

export type CredentialProvider = ReturnType<typeof fromHttp>;
export type Credentials = Awaited<ReturnType<CredentialProvider>>;
