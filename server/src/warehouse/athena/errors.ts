import type { QueryExecutionStatus } from "@aws-sdk/client-athena";
import { getErrorMessage } from "../../base/user-error.ts";
import { classifyErrorName, createQueryError } from "../trino/errors.ts";
import { WarehouseError } from "../warehouse.ts";

const AUTHENTICATION_ERROR_PATTERN =
  /CredentialsProviderError|TokenProviderError|Expired|UnrecognizedClient|InvalidClientTokenId|InvalidSignature|SignatureDoesNotMatch/;
const ACCESS_DENIED_PATTERN = /AccessDenied|Access Denied|not authorized|Insufficient (Lake Formation )?permission/i;
const THROTTLING_PATTERN = /Throttl|TooManyRequests|Rate exceeded/i;
const UNTRUSTED_CERTIFICATE = /CERT|UNABLE_TO_VERIFY/;
const TABLE_OR_SCHEMA_NOT_FOUND = 1301;

interface SdkError {
  readonly name?: string;
  readonly code?: string;
  readonly $metadata?: { readonly httpStatusCode?: number };
}

/** Whether `error` is throttling or an internal server error, so that a retry may succeed. */
export function isTransientError(error: unknown): boolean {
  const { name = "", $metadata } = error as SdkError;
  // The message is not searched, since that of an invalid request may quote the SQL.
  return THROTTLING_PATTERN.test(name) || name === "InternalServerException" || $metadata?.httpStatusCode === 429;
}

/**
 * Whether `error` may mean that the table does not exist: Lake Formation denies access to a missing table. IAM's own
 * denial names the action that the caller lacks.
 */
export function isAmbiguousDenial(error: unknown): boolean {
  const text = `${(error as SdkError).name} ${getErrorMessage(error)}`;
  return ACCESS_DENIED_PATTERN.test(text) && !/not authorized to perform/i.test(text);
}

/** Never truncates the message, since a secret is masked later and only if it is complete. */
function getMessage(error: unknown): string {
  const { name = "", code, $metadata } = error as SdkError;
  // The JSON parser's message quotes a truncated part of the body.
  if (name === "SyntaxError") return `the HTTP ${$metadata?.httpStatusCode ?? "error"} response is not JSON`;
  // A signature error repeats the request's headers, with a token that may come from a file or from STS.
  return getErrorMessage(error).replace(/(x-amz-security-token:)[^\s'"\\]+/gi, "$1*****") || (code ?? name);
}

/** Converts an SDK error. Athena's metadata calls wrap Glue's errors, so both name and message are matched. */
export function convertAwsError(error: unknown, sql = ""): WarehouseError {
  if (error instanceof WarehouseError) return error;
  const { name = "", code } = error as SdkError;
  const message = getMessage(error);
  const nameAndMessage = `${name} ${message}`;
  if (AUTHENTICATION_ERROR_PATTERN.test(name)) {
    return new WarehouseError(
      "credentials",
      `AWS authentication failed: ${message}\nRenew your credentials (for SSO: aws sso login), or check aws_profile_name in profiles.yml.`,
    );
  }
  if (ACCESS_DENIED_PATTERN.test(nameAndMessage))
    return new WarehouseError("permission", `AWS denied access: ${message}`);
  if (/EntityNotFound/.test(nameAndMessage)) return new WarehouseError("missing-relation", message);
  if (THROTTLING_PATTERN.test(nameAndMessage)) {
    return new WarehouseError("connection", `AWS is throttling this account (${message}). Try again shortly.`);
  }
  if (name === "InvalidRequestException") {
    if (!/output location/i.test(message)) return createQueryError("sql", message, sql);
    return new WarehouseError("connection", `${message}\nSet s3_staging_dir or work_group in profiles.yml.`);
  }
  if (UNTRUSTED_CERTIFICATE.test(code ?? "")) {
    return new WarehouseError(
      "connection",
      `The certificate of the AWS endpoint is not trusted (${message}). Set AWS_CA_BUNDLE, or ca_bundle in the AWS profile, to the PEM file of your CA.`,
    );
  }
  const summary =
    name === "TimeoutError" && !code ? "The request to AWS timed out" : `The request to AWS failed (${message})`;
  return new WarehouseError("connection", `${summary}. Check region_name in profiles.yml, and your network.`);
}

export function createFailedQueryError(status: QueryExecutionStatus, sql: string): WarehouseError {
  const message = status.StateChangeReason ?? status.AthenaError?.ErrorMessage ?? `The query was ${status.State}.`;
  if (status.AthenaError?.ErrorType === TABLE_OR_SCHEMA_NOT_FOUND)
    return createQueryError("missing-relation", message, sql);
  const errorName = /^[A-Z_]+/.exec(message)?.[0] ?? "";
  const kind = classifyErrorName(errorName);
  // Athena appends "or requester is not authorized" to the message for every unknown column.
  const isDenied = kind === "sql" && errorName !== "COLUMN_NOT_FOUND" && ACCESS_DENIED_PATTERN.test(message);
  return createQueryError(isDenied ? "permission" : kind, message, sql);
}
