import { readFileSync } from "node:fs";
import { validateHeaderName, validateHeaderValue } from "node:http";
import { isIPv6 } from "node:net";
import { resolvePath } from "../../base/paths.ts";
import type { DbtEnvironment } from "../../dbt/api.ts";
import type { Data, DataMap } from "../../project/api.ts";
import { unquoteName } from "../../sql/dialect.ts";
import { isList, isMap } from "../../yaml/index.ts";
import { readCaBundle } from "../certificates.ts";
import type { HttpAgentOptions } from "../http-agents.ts";
import { WarehouseError } from "../warehouse.ts";
import { getClientHeaders } from "./client-identity.ts";
import { getLocalTimeZone } from "./time-zone.ts";

/** The request settings derived from a dbt-trino profile. */
export interface TrinoSession {
  readonly server: string;
  /** Names are lowercase. */
  readonly headers: Readonly<Record<string, string>>;
  readonly agentOptions: HttpAgentOptions;
  /** The profile's `retries`, which dbt-trino treats as the total number of attempts. */
  readonly maxAttempts: number | undefined;
  readonly redact: (text: string) => string;
}

export function createTrinoSession(fields: DataMap, dbt: DbtEnvironment): TrinoSession {
  const server = getServerUrl(fields);
  const maxAttempts = getField(fields, "retries");
  if (maxAttempts !== undefined && !/^\d+$/.test(maxAttempts)) {
    throw createProfileError(`has "retries: ${maxAttempts}"; expected a non-negative integer`);
  }
  return {
    server,
    headers: createHeaders(fields, dbt),
    agentOptions: {
      variables: dbt.variables,
      root: dbt.root,
      // Lazy, so that a plain HTTP connection does not depend on the CA bundle.
      get tls() {
        return createTlsOptions(fields, dbt);
      },
      fallbackProxyVariable: "all_proxy",
    },
    maxAttempts: maxAttempts === undefined ? undefined : Math.max(1, Number(maxAttempts)),
    redact: (text) => dbt.redact(text),
  };
}

/** As in the Trino Python client, a scheme or port in `host` overrides `http_scheme` and `port`. */
function getServerUrl(fields: DataMap): string {
  const host = requireField(fields, "host").trim();
  const [, hostScheme, hostname = "", hostPort] =
    /^(?:(https?):\/\/)?(?:[^/]*@)?(\[.+\]|[^:/]+)(?::(\d+))?\/?$/i.exec(isIPv6(host) ? `[${host}]` : host) ?? [];
  const isAuthenticated = fields.method !== "none";
  const scheme = hostScheme?.toLowerCase() ?? (isAuthenticated ? "https" : (getField(fields, "http_scheme") ?? "http"));
  if (isAuthenticated && scheme !== "https") {
    throw createProfileError(`has an http:// host, but "method: ${fields.method}" requires https://`);
  }
  const server = `${scheme}://${hostname}:${hostPort ?? requireField(fields, "port")}`;
  if (/^https?$/.test(scheme) && URL.canParse(server)) return server;
  throw createProfileError(`has an invalid host, port or http_scheme; expected [http[s]://]hostname[:port] as "host"`);
}

function createHeaders(fields: DataMap, dbt: DbtEnvironment): Record<string, string> {
  const { method, roles, client_tags: clientTags, http_headers: customHeaders } = fields;
  const catalog = toHeaderIdentifier(getField(fields, "database"));
  const impersonatedUser = method === "ldap" ? getField(fields, "impersonation_user") : undefined;
  const headers: Record<string, string | undefined> = {
    ...getClientHeaders(dbt),
    "x-trino-user": method === "none" ? requireField(fields, "user") : (impersonatedUser ?? getField(fields, "user")),
    "x-trino-catalog": catalog,
    "x-trino-schema": catalog && toHeaderIdentifier(getField(fields, "schema")),
    "x-trino-time-zone": getField(fields, "timezone") ?? getLocalTimeZone(dbt.variables),
    "x-trino-client-capabilities": "NUMBER,PARAMETRIC_DATETIME,SESSION_AUTHORIZATION",
    "x-trino-client-tags": isList(clientTags) ? clientTags.join(",") : undefined,
    "x-trino-session": formatKeyValuePairs(fields.session_properties, formatPropertyValue),
    "x-trino-role": formatKeyValuePairs(typeof roles === "string" ? { system: roles } : roles, formatRole),
    "x-trino-transaction-id": "NONE",
    "content-type": "text/plain; charset=utf-8",
  };
  for (const [name, value] of Object.entries(isMap(customHeaders) ? customHeaders : {})) {
    headers[name.toLowerCase()] = String(value);
  }
  // The method's credentials override an Authorization in `http_headers`, as in dbt-trino.
  if (method === "ldap") headers.authorization = `Basic ${encodeBasicCredentials(fields)}`;
  if (method === "jwt") headers.authorization = `Bearer ${requireField(fields, "jwt_token").trim()}`;
  const entries = Object.entries(headers).filter((entry): entry is [string, string] => Boolean(entry[1]));
  for (const [name, value] of entries) validateHeader(name, value);
  return Object.fromEntries(entries);
}

function validateHeader(name: string, value: string): void {
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
  } catch {
    throw createProfileError(
      `gives the HTTP header "${name}" an invalid name, a line break or a non-Latin-1 character`,
    );
  }
}

/** `requests` encodes Basic credentials as Latin-1, and fails on any other character. */
function encodeBasicCredentials(fields: DataMap): string {
  const credentials = `${requireField(fields, "user")}:${requireField(fields, "password")}`;
  return Buffer.from(credentials, /[\u0100-\uffff]/.test(credentials) ? "utf8" : "latin1").toString("base64");
}

function createTlsOptions(fields: DataMap, { root, variables }: DbtEnvironment): HttpAgentOptions["tls"] {
  const readPemFile = (key: string): Buffer => {
    const path = resolvePath(root, requireField(fields, key));
    try {
      return readFileSync(path);
    } catch {
      throw new WarehouseError("credentials", `Cannot read ${path}, set by "${key}" in profiles.yml.`);
    }
  };
  const { cert, method } = fields;
  const variableName = variables.REQUESTS_CA_BUNDLE ? "REQUESTS_CA_BUNDLE" : "CURL_CA_BUNDLE";
  const bundles = Object.entries({ '"cert" in profiles.yml': cert, [variableName]: variables[variableName] })
    .filter((entry): entry is [string, string] => cert !== false && typeof entry[1] === "string" && entry[1] !== "")
    .map(([settingName, path]) => readCaBundle(resolvePath(root, path), settingName));
  return {
    rejectUnauthorized: cert !== false,
    ca: bundles.length > 0 ? bundles.flat() : undefined,
    ...(method === "certificate"
      ? { cert: readPemFile("client_certificate"), key: readPemFile("client_private_key") }
      : {}),
  };
}

function getField(fields: DataMap, key: string): string | undefined {
  return fields[key]?.toString() || undefined;
}

function requireField(fields: DataMap, key: string): string {
  const value = getField(fields, key);
  if (value === undefined) throw createProfileError(`has no ${key}`);
  return value;
}

function createProfileError(predicate: string): WarehouseError {
  return new WarehouseError("connection", `The Trino target in profiles.yml ${predicate}.`);
}

/** Omits a `name` that is not printable ASCII. dbt's SQL uses fully qualified names, so the header is optional. */
function toHeaderIdentifier(name: string | undefined): string | undefined {
  return name && /^[\x20-\x7e]+$/.test(name) ? unquoteName(name) : undefined;
}

function formatKeyValuePairs(values: Data | undefined, formatValue: (value: Data | undefined) => string): string {
  return Object.entries(isMap(values) ? values : {})
    .map(([name, value]) => `${name}=${encodeURIComponent(formatValue(value))}`)
    .join(",");
}

/** Booleans are capitalized, as by Python's `str`. */
function formatPropertyValue(value: Data | undefined): string {
  return value === true ? "True" : value === false ? "False" : String(value);
}

function formatRole(name: Data | undefined): string {
  return /^(ALL|NONE|ROLE\{.*\})$/.test(String(name)) ? String(name) : `ROLE{${name}}`;
}
