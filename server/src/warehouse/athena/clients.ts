import type { DataMap } from "../../project/api.ts";
import { WarehouseError } from "../warehouse.ts";
import { AthenaClient, fromTemporaryCredentials, GlueClient, STSClient } from "./aws-sdk.ts";
import { findStaticKeys, selectCredentials } from "./credentials.ts";
import { getRetryCounts } from "./retry.ts";
import { AwsSession } from "./session.ts";
import { type AwsEnvironment, SharedConfig } from "./shared-config.ts";

// Suppresses a warning about future SDK releases, which users cannot act on because the SDK is bundled.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

export interface AwsClients {
  readonly athena: AthenaClient;
  readonly glue: GlueClient;
  readonly sts: STSClient;
  /** The session that configured the three clients. */
  readonly session: AwsSession;
  destroy(): void;
}

/** Configures the clients as dbt-athena configures boto3's for the target `fields`. Sends no request. */
export function createClients(fields: DataMap, environment: AwsEnvironment, timeout: number): AwsClients {
  const getField = (key: string): string | undefined => fields[key]?.toString() || undefined;
  const region = getField("region_name");
  if (!region) throw new WarehouseError("connection", "The Athena target in profiles.yml has no region_name.");

  const config = new SharedConfig(environment);
  const options = { region, timeout, maxAttempts: getRetryCounts(fields).requestRetries + 1 };
  const profileName = getField("aws_profile_name");
  const baseSession = new AwsSession(config, profileName, options);
  const accessKeyId = getField("aws_access_key_id");
  const secretAccessKey = getField("aws_secret_access_key");
  const sessionToken = getField("aws_session_token");
  if (!accessKeyId && (secretAccessKey || sessionToken)) {
    throw new WarehouseError("credentials", "The Athena target has an AWS secret or token and no aws_access_key_id.");
  }
  const baseCredentials =
    findStaticKeys("The Athena target", accessKeyId, secretAccessKey, sessionToken) ??
    selectCredentials(baseSession, profileName !== undefined);

  const roleArn = getField("assume_role_arn");
  // dbt-athena gives the assumed role a new session, to which `aws_profile_name` does not apply.
  const session = roleArn ? new AwsSession(config, undefined, options) : baseSession;
  const credentials = roleArn
    ? fromTemporaryCredentials({
        masterCredentials: baseCredentials,
        clientConfig: baseSession.getClientConfig("sts"),
        params: {
          RoleArn: roleArn,
          RoleSessionName: getField("assume_role_session_name"),
          ExternalId: getField("assume_role_external_id"),
          DurationSeconds: Number(fields.assume_role_duration_seconds),
        },
      })
    : baseCredentials;

  return {
    athena: new AthenaClient({ ...session.getClientConfig("athena", getField("endpoint_url")), credentials }),
    glue: new GlueClient({ ...session.getClientConfig("glue"), credentials }),
    sts: new STSClient({ ...session.getClientConfig("sts"), credentials }),
    session,
    destroy() {
      baseSession.destroy();
      session.destroy();
    },
  };
}
