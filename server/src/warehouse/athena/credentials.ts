import { WarehouseError } from "../warehouse.ts";
import {
  type CredentialProvider,
  fromHttp,
  fromInstanceMetadata,
  fromLoginCredentials,
  fromSSO,
  fromTemporaryCredentials,
  fromTokenFile,
} from "./aws-sdk.ts";
import { createProcessProvider } from "./credential-process.ts";
import type { IniSection } from "./ini.ts";
import type { AwsSession } from "./session.ts";
import { readIniFile } from "./shared-config.ts";

const DEFAULT_ROLE_SESSION_NAME = "plumbline";

/**
 * Selects the credential source that boto3 would. The SDK's own chain has another order and reads only `process.env`.
 * A source that is configured and fails is an error, never a reason to try another identity.
 * `isProfileExplicit` is true when the target sets `aws_profile_name`, which disables the environment's credentials.
 */
export function selectCredentials(session: AwsSession, isProfileExplicit: boolean): CredentialProvider {
  const { profileName, profile } = session;
  const provider =
    (isProfileExplicit ? undefined : findEnvironmentKeys(session)) ??
    (isRoleProfile(profile) ? assumeProfileRole(session, [profileName ?? "default"], profile) : undefined) ??
    findProfileCredentials(session, profileName ?? "default", profile, !isProfileExplicit) ??
    findBotoConfigKeys(session) ??
    findContainerCredentials(session) ??
    findInstanceCredentials(session);
  if (provider) return provider;
  throw createNoCredentialsError(session);
}

/** Returns undefined without `accessKeyId`. `source` names where the keys are from, for the error message. */
export function findStaticKeys(
  source: string,
  accessKeyId: string | undefined,
  secretAccessKey: string | undefined,
  sessionToken: string | undefined,
): CredentialProvider | undefined {
  if (!accessKeyId) return undefined;
  if (!secretAccessKey) throw createCredentialsError(`${source} has an AWS access key ID and no secret access key.`);
  return async () => ({ accessKeyId, secretAccessKey, sessionToken: sessionToken || undefined });
}

function findEnvironmentKeys({ config }: AwsSession): CredentialProvider | undefined {
  const { variables } = config.environment;
  const sessionToken = variables.AWS_SECURITY_TOKEN || variables.AWS_SESSION_TOKEN;
  return findStaticKeys("The environment", variables.AWS_ACCESS_KEY_ID, variables.AWS_SECRET_ACCESS_KEY, sessionToken);
}

function findSectionKeys(path: string, section: IniSection | undefined): CredentialProvider | undefined {
  const sessionToken = section?.get("aws_security_token") ?? section?.get("aws_session_token");
  return findStaticKeys(path, section?.get("aws_access_key_id"), section?.get("aws_secret_access_key"), sessionToken);
}

function isRoleProfile(profile: IniSection): boolean {
  return profile.has("role_arn") && !profile.has("web_identity_token_file");
}

/** `profileChain` lists the profiles visited through `source_profile`, and ends with the name of `profile`. */
function assumeProfileRole(
  session: AwsSession,
  profileChain: readonly string[],
  profile: IniSection,
): CredentialProvider {
  if (profile.has("mfa_serial")) {
    throw createCredentialsError(
      `The AWS profile "${profileChain.at(-1)}" sets mfa_serial, and Plumbline cannot prompt for an MFA code. ` +
        "Use temporary credentials or a credential_process.",
    );
  }
  return fromTemporaryCredentials({
    masterCredentials: selectRoleSource(session, profileChain, profile),
    clientConfig: session.getClientConfig("sts"),
    params: {
      RoleArn: profile.get("role_arn"),
      RoleSessionName: profile.get("role_session_name") ?? DEFAULT_ROLE_SESSION_NAME,
      ExternalId: profile.get("external_id"),
      DurationSeconds: Number(profile.get("duration_seconds")) || undefined,
    },
  });
}

const CREDENTIAL_SOURCES = new Map([
  ["environment", findEnvironmentKeys],
  ["ecscontainer", findContainerCredentials],
  ["ec2instancemetadata", findInstanceCredentials],
]);

function selectRoleSource(
  session: AwsSession,
  profileChain: readonly string[],
  profile: IniSection,
): CredentialProvider {
  const profileName = profileChain.at(-1);
  const throwRoleError = (reason: string): never => {
    throw createCredentialsError(`The AWS profile "${profileName}" cannot assume its role_arn: ${reason}.`);
  };
  const sourceName = profile.get("source_profile");
  const credentialSource = profile.get("credential_source");
  if (credentialSource !== undefined) {
    if (sourceName !== undefined) throwRoleError("it sets both source_profile and credential_source");
    const findCredentials = CREDENTIAL_SOURCES.get(credentialSource.toLowerCase());
    return findCredentials?.(session) ?? throwRoleError(`credential_source "${credentialSource}" has no credentials`);
  }
  if (sourceName === undefined) return throwRoleError("it sets neither source_profile nor credential_source");

  const source = session.config.getProfile(sourceName);
  const hasKeys = source.has("aws_access_key_id");
  // A profile may be its own source if it has keys.
  if (profileChain.includes(sourceName) && !(hasKeys && sourceName === profileName)) {
    throwRoleError(`source_profile forms the cycle ${[...profileChain, sourceName].join(" -> ")}`);
  }
  if (!hasKeys && isRoleProfile(source)) return assumeProfileRole(session, [...profileChain, sourceName], source);
  return (
    findProfileCredentials(session, sourceName, source, false) ??
    throwRoleError(`source_profile "${sourceName}" has no credentials`)
  );
}

function findProfileCredentials(
  session: AwsSession,
  profileName: string,
  profile: IniSection,
  usesEnvironment: boolean,
): CredentialProvider | undefined {
  const { config } = session;
  const getOption = (name: string): string | undefined =>
    (usesEnvironment ? config.environment.variables[`AWS_${name.toUpperCase()}`] : undefined) ?? profile.get(name);
  const tokenFile = getOption("web_identity_token_file");
  if (tokenFile) {
    const roleArn = getOption("role_arn");
    if (!roleArn) throw createCredentialsError("web_identity_token_file is set without role_arn or AWS_ROLE_ARN.");
    return fromTokenFile({
      webIdentityTokenFile: config.resolvePath(tokenFile),
      roleArn,
      roleSessionName: getOption("role_session_name") ?? DEFAULT_ROLE_SESSION_NAME,
      clientConfig: session.getClientConfig("sts"),
    });
  }

  const createTokenOptions = (service: "sso" | "signin"): Parameters<typeof fromSSO>[0] & object => {
    // The token's issuer has a region of its own.
    const { region: _, ...clientConfig } = session.getClientConfig(service);
    const files = { filepath: config.credentialsPath, configFilepath: config.configPath, ignoreCache: true };
    return { ...files, profile: profileName, clientConfig };
  };
  if (profile.has("sso_role_name") || profile.has("sso_account_id")) return fromSSO(createTokenOptions("sso"));

  const command = profile.get("credential_process");
  return (
    findSectionKeys(config.credentialsPath, config.getCredentialsSection(profileName)) ??
    (profile.has("login_session") ? fromLoginCredentials(createTokenOptions("signin")) : undefined) ??
    (command ? createProcessProvider(command, config.environment) : undefined) ??
    findSectionKeys(config.configPath, config.getConfigSection("profile", profileName))
  );
}

function findBotoConfigKeys({ config }: AwsSession): CredentialProvider | undefined {
  const { BOTO_CONFIG } = config.environment.variables;
  return (BOTO_CONFIG === undefined ? ["/etc/boto.cfg", "~/.boto"] : [BOTO_CONFIG])
    .map((path) => findSectionKeys(path, readIniFile(config.resolvePath(path)).get("Credentials")))
    .find((provider) => provider !== undefined);
}

function findContainerCredentials({ config }: AwsSession): CredentialProvider | undefined {
  const { variables } = config.environment;
  const relativeUri = variables.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI;
  const fullUri = variables.AWS_CONTAINER_CREDENTIALS_FULL_URI;
  if (!relativeUri && !fullUri) return undefined;
  const tokenFile = variables.AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE;
  // An empty string keeps the SDK from reading `process.env`, and from warning that both alternatives are set.
  return fromHttp({
    awsContainerCredentialsRelativeUri: relativeUri ?? "",
    awsContainerCredentialsFullUri: relativeUri ? "" : fullUri,
    awsContainerAuthorizationTokenFile: tokenFile ? config.resolvePath(tokenFile) : "",
    awsContainerAuthorizationToken: tokenFile ? "" : (variables.AWS_CONTAINER_AUTHORIZATION_TOKEN ?? ""),
  });
}

function findInstanceCredentials(session: AwsSession): CredentialProvider | undefined {
  if (session.config.environment.variables.AWS_EC2_METADATA_DISABLED?.toLowerCase() === "true") return undefined;
  // The SDK has no option for the address, and the default address would give another identity than dbt's.
  const endpoint = session.getSetting("ec2_metadata_service_endpoint");
  if (endpoint && endpoint !== process.env.AWS_EC2_METADATA_SERVICE_ENDPOINT) {
    throw createCredentialsError(
      `Set AWS_EC2_METADATA_SERVICE_ENDPOINT=${endpoint} in the environment that starts Plumbline. ` +
        "It cannot be taken from .env, terminal settings or an AWS profile.",
    );
  }
  const provider = fromInstanceMetadata({ ec2MetadataV1Disabled: session.isEnabled("ec2_metadata_v1_disabled") });
  // Outside EC2 the request times out, which must not be reported or retried as a timeout of Athena.
  return () => provider().catch(() => Promise.reject(createNoCredentialsError(session)));
}

function createNoCredentialsError({ profileName = "default" }: AwsSession): WarehouseError {
  return createCredentialsError(
    `No AWS credentials were found in the target, the environment or the AWS profile "${profileName}". ` +
      "Set aws_profile_name in profiles.yml, or AWS_PROFILE.",
  );
}

function createCredentialsError(message: string): WarehouseError {
  return new WarehouseError("credentials", message);
}
