export interface IdentityCase {
  readonly title: string;
  /** Fields of the dbt target. */
  readonly fields?: Record<string, string | number>;
  readonly variables?: Record<string, string>;
  /** `~/.aws/config`. `$EMULATOR` is replaced by the emulator's URL, here and in `variables`. */
  readonly config?: string;
  /** `~/.aws/credentials`. */
  readonly credentials?: string;
  /** Other files, by path relative to the project root. */
  readonly files?: Record<string, string>;
  /** For a case that boto3 rejects: part of Plumbline's error message. */
  readonly expectedError?: string;
}

const formatKeys = (id: string): string => `aws_access_key_id = ${id}\naws_secret_access_key = dummy\n`;
const getRoleArn = (name: string): string => `arn:aws:iam::123456789012:role/${name}`;
const formatRole = (name: string, source: string): string =>
  `[profile ${name}]\nrole_arn = ${getRoleArn(name)}\n${source}\n`;

export const SSO_START_URL = "https://portal.invalid/start";
const SSO_ROLE = "sso_account_id = 1\nsso_role_name = dbt\n";
const SSO_PORTAL = `sso_start_url = ${SSO_START_URL}\nsso_region = us-east-1\n`;
const PROFILES = ["default", "a", "b"].map((name) => `[${name}]\n${formatKeys(`key-${name}`)}`).join("");
const ENVIRONMENT_KEYS = { AWS_ACCESS_KEY_ID: "key-env", AWS_SECRET_ACCESS_KEY: "dummy" };
const TARGET_KEYS = { aws_access_key_id: "key-target", aws_secret_access_key: "dummy" };
const PROFILE_A = { aws_profile_name: "a" };
const ROLE = { aws_profile_name: "role" };
const STS = { AWS_ENDPOINT_URL_STS: "$EMULATOR" };
const WEB_IDENTITY = { AWS_WEB_IDENTITY_TOKEN_FILE: "token", AWS_ROLE_ARN: getRoleArn("web"), ...STS };
const PROCESS = `credential_process = "${process.execPath}" print-keys.cjs\n`;
const PROCESS_FILES = {
  "print-keys.cjs": `console.log(JSON.stringify({ Version: 1, AccessKeyId: "key-" + process.env.TEAM, SecretAccessKey: "dummy" }))`,
};
const SERVICES = `[profile a]
endpoint_url = http://127.0.0.1:1001
services = local
[services local]
glue =
  endpoint_url = http://127.0.0.1:1002
sts =
  endpoint_url = http://127.0.0.1:1003
`;

const IDENTITY: IdentityCase[] = [
  { title: "the default profile" },
  { title: "AWS_PROFILE", variables: { AWS_PROFILE: "a" } },
  { title: "AWS_DEFAULT_PROFILE", variables: { AWS_DEFAULT_PROFILE: "b" } },
  { title: "both profile variables", variables: { AWS_PROFILE: "a", AWS_DEFAULT_PROFILE: "b" } },
  { title: "environment keys and AWS_PROFILE", variables: { ...ENVIRONMENT_KEYS, AWS_PROFILE: "a" } },
  {
    title: "environment keys and aws_profile_name",
    fields: PROFILE_A,
    variables: { ...ENVIRONMENT_KEYS, AWS_DEFAULT_PROFILE: "b" },
  },
  { title: "target keys and aws_profile_name", fields: { ...TARGET_KEYS, ...PROFILE_A, aws_session_token: "t" } },
  {
    title: "both token variables",
    variables: { ...ENVIRONMENT_KEYS, AWS_SECURITY_TOKEN: "old", AWS_SESSION_TOKEN: "new" },
  },
  { title: "keys in both files", fields: PROFILE_A, config: `[profile a]\n${formatKeys("key-config")}` },
  {
    title: "relative file paths and variables in them",
    variables: { AWS_CONFIG_FILE: "aws.ini", AWS_SHARED_CREDENTIALS_FILE: "$TEAM.ini", TEAM: "data" },
    files: { "aws.ini": "[default]\nuse_fips_endpoint = true", "data.ini": `[default]\n${formatKeys("key-relative")}` },
  },
  {
    title: "CRLF, upper-case options, colons and a quoted name",
    fields: { aws_profile_name: "データ team" },
    config:
      '; note\r\n[profile "データ team"] # note\r\n  AWS_ACCESS_KEY_ID: key-odd\r\n  aws_secret_access_key=a\r\n  aws_session_token=a #b\r\n',
  },
  { title: "a DEFAULT section", fields: PROFILE_A, config: "[DEFAULT]\nuse_fips_endpoint = true\n[profile a]\n" },
  {
    title: "BOTO_CONFIG",
    credentials: "",
    variables: { BOTO_CONFIG: "boto.cfg" },
    files: { "boto.cfg": `[Credentials]\n${formatKeys("key-boto")}` },
  },
  {
    title: "credential_process before the config file's keys",
    credentials: "",
    config: `[default]\n${PROCESS}${formatKeys("key-config")}`,
    variables: { TEAM: "data" },
    files: PROCESS_FILES,
  },
  { title: "credential_process after the credentials file", config: `[default]\n${PROCESS}`, files: PROCESS_FILES },
  {
    title: "container credentials",
    credentials: "",
    variables: { AWS_CONTAINER_CREDENTIALS_FULL_URI: "$EMULATOR/container" },
  },
  { title: "web identity before the default profile", variables: WEB_IDENTITY, files: { token: "dummy-jwt" } },
  {
    title: "web identity and aws_profile_name",
    fields: PROFILE_A,
    variables: WEB_IDENTITY,
    files: { token: "dummy-jwt" },
  },
  {
    title: "web identity in a profile",
    fields: ROLE,
    variables: STS,
    config: formatRole("role", "web_identity_token_file = token"),
    files: { token: "dummy-jwt" },
  },
  {
    title: "SSO before the credentials file",
    fields: PROFILE_A,
    variables: { AWS_ENDPOINT_URL_SSO: "$EMULATOR" },
    config: `[profile a]\n${SSO_ROLE}${SSO_PORTAL}`,
  },
  {
    title: "an sso-session in a config file that only the project names",
    variables: { AWS_ENDPOINT_URL_SSO: "$EMULATOR", AWS_CONFIG_FILE: "aws.ini", AWS_DEFAULT_PROFILE: "sso" },
    files: { "aws.ini": `[profile sso]\nsso_session = company\n${SSO_ROLE}[sso-session company]\n${SSO_PORTAL}` },
  },
  {
    title: "source_profile",
    fields: ROLE,
    variables: STS,
    config: formatRole("role", "source_profile = b\nexternal_id = outer\nduration_seconds = 1800"),
  },
  {
    title: "a role chain",
    fields: ROLE,
    variables: STS,
    config: formatRole("role", "source_profile = middle") + formatRole("middle", "source_profile = a"),
  },
  {
    title: "a profile that is its own source",
    fields: PROFILE_A,
    variables: STS,
    config: formatRole("a", "source_profile = a"),
  },
  {
    title: "credential_source",
    fields: ROLE,
    variables: { ...STS, ...ENVIRONMENT_KEYS },
    config: formatRole("role", "credential_source = Environment"),
  },
  {
    title: "assume_role_arn, after which aws_profile_name no longer applies",
    fields: { ...PROFILE_A, assume_role_arn: getRoleArn("top"), assume_role_external_id: "outer" },
    config: "[default]\nuse_fips_endpoint = true\n[profile a]\nendpoint_url = $EMULATOR",
  },
];

const ENDPOINTS: IdentityCase[] = [
  {
    title: "region_name over the environment and the profile",
    variables: { AWS_REGION: "us-west-1", AWS_DEFAULT_REGION: "us-west-2" },
    config: "[default]\nregion = ap-south-1",
  },
  { title: "China", fields: { region_name: "cn-north-1" } },
  {
    title: "GovCloud with FIPS",
    fields: { region_name: "us-gov-west-1" },
    variables: { AWS_USE_FIPS_ENDPOINT: "true" },
  },
  { title: "a FIPS pseudo-region", fields: { region_name: "fips-us-east-1" } },
  {
    title: "a named profile does not inherit [default]",
    fields: PROFILE_A,
    config: "[default]\nendpoint_url = http://127.0.0.1:1001\nuse_fips_endpoint = true\nca_bundle = a.pem",
  },
  { title: "FIPS in a named profile", fields: PROFILE_A, config: "[profile a]\nuse_fips_endpoint = True" },
  {
    title: "FIPS disabled by the environment",
    variables: { AWS_USE_FIPS_ENDPOINT: "false" },
    config: "[default]\nuse_fips_endpoint = true",
  },
  { title: "dual-stack", variables: { AWS_USE_DUALSTACK_ENDPOINT: "TRUE" } },
  { title: "dual-stack and FIPS", config: "[default]\nuse_dualstack_endpoint = true\nuse_fips_endpoint = true" },
  {
    title: "FIPS and endpoint_url",
    fields: { endpoint_url: "http://127.0.0.1:1000" },
    variables: { AWS_USE_FIPS_ENDPOINT: "true", AWS_USE_DUALSTACK_ENDPOINT: "true" },
  },
  { title: "the global STS endpoint", config: "[default]\nsts_regional_endpoints = legacy" },
  { title: "a services section", fields: PROFILE_A, config: SERVICES },
  { title: "a profile's endpoints with target keys", fields: { ...TARGET_KEYS, ...PROFILE_A }, config: SERVICES },
  {
    title: "a profile's endpoints with environment keys",
    variables: { ...ENVIRONMENT_KEYS, AWS_DEFAULT_PROFILE: "a" },
    config: SERVICES,
  },
  {
    title: "endpoint variables over a services section",
    fields: PROFILE_A,
    variables: {
      AWS_ENDPOINT_URL: "http://127.0.0.1:1004",
      AWS_ENDPOINT_URL_STS: "http://127.0.0.1:1005",
      AWS_ENDPOINT_URL_GLUE: "",
    },
    config: SERVICES,
  },
  {
    title: "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
    fields: { ...PROFILE_A, endpoint_url: "http://127.0.0.1:1000" },
    variables: { AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: "true" },
    config: SERVICES,
  },
  {
    title: "ignore_configured_endpoint_urls",
    variables: { AWS_ENDPOINT_URL: "http://127.0.0.1:1004" },
    config: "[default]\nignore_configured_endpoint_urls = true",
  },
  {
    title: "an endpoint in the credentials file",
    credentials: `[default]\n${formatKeys("key")}endpoint_url = http://127.0.0.1:1006`,
    config: "[default]\nendpoint_url = http://127.0.0.1:1007",
  },
  { title: "REQUESTS_CA_BUNDLE", variables: { REQUESTS_CA_BUNDLE: "a.pem" } },
  {
    title: "ca_bundle over REQUESTS_CA_BUNDLE",
    variables: { REQUESTS_CA_BUNDLE: "a.pem" },
    config: "[default]\nca_bundle = b.pem",
  },
  {
    title: "AWS_CA_BUNDLE over ca_bundle",
    variables: { AWS_CA_BUNDLE: "a.pem" },
    config: "[default]\nca_bundle = b.pem",
  },
  { title: "num_retries over AWS_MAX_ATTEMPTS", fields: { num_retries: 0 }, variables: { AWS_MAX_ATTEMPTS: "9" } },
  { title: "num_boto3_retries", fields: { num_retries: 1, num_boto3_retries: 8 } },
  { title: "num_boto3_retries of 0", fields: { num_retries: 2, num_boto3_retries: 0 } },
];

const ERRORS: IdentityCase[] = [
  { title: "no credentials", credentials: "", expectedError: "No AWS credentials" },
  {
    title: "an unknown aws_profile_name",
    fields: { ...TARGET_KEYS, aws_profile_name: "typo" },
    expectedError: '"typo"',
  },
  {
    title: "an unknown AWS_DEFAULT_PROFILE",
    variables: { ...ENVIRONMENT_KEYS, AWS_DEFAULT_PROFILE: "typo" },
    expectedError: '"typo"',
  },
  {
    title: "a key ID without its secret",
    variables: { AWS_ACCESS_KEY_ID: "key-env" },
    expectedError: "no secret access key",
  },
  { title: "an unknown services section", config: "[default]\nservices = typo", expectedError: "[services typo]" },
  { title: "a malformed file", config: "[default]\nno delimiter", expectedError: "line 2" },
  { title: "a role without a source", fields: ROLE, config: formatRole("role", ""), expectedError: "neither" },
  {
    title: "a source_profile cycle",
    fields: ROLE,
    config: formatRole("role", "source_profile = other") + formatRole("other", "source_profile = role"),
    expectedError: "role -> other -> role",
  },
  {
    title: "a failing credential_process",
    credentials: "",
    config: `[default]\n${PROCESS}${formatKeys("key-config")}`,
    expectedError: "credential_process failed",
  },
  { title: "negative num_retries", fields: { num_retries: -1 }, expectedError: "num_retries" },
];

export const IDENTITY_CASES: IdentityCase[] = [...IDENTITY, ...ENDPOINTS, ...ERRORS].map((testCase) => ({
  credentials: PROFILES,
  ...testCase,
}));
