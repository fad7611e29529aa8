import { lineColumnToOffset } from "../sql-text.ts";
import { WarehouseError, type WarehouseErrorKind } from "../warehouse.ts";

const MAX_REASON_LENGTH = 300;
const MISSING_RELATION_ERRORS = new Set(["TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND", "CATALOG_NOT_FOUND"]);

/** Also used for Athena, whose engine is Trino and has the same error names. */
export function classifyErrorName(name: string): WarehouseErrorKind {
  if (MISSING_RELATION_ERRORS.has(name)) return "missing-relation";
  return name === "PERMISSION_DENIED" ? "permission" : "sql";
}

/** Converts `line 3:8:` in `message` to an offset in `sql`, since compiling or wrapping the SQL shifts positions. */
export function createQueryError(kind: WarehouseErrorKind, message: string, sql: string): WarehouseError {
  const match = /\bline (\d+):(\d+): /.exec(message);
  if (!match) return new WarehouseError(kind, message);
  return new WarehouseError(
    kind,
    message.replace(match[0], ""),
    lineColumnToOffset(sql, Number(match[1]), Number(match[2])),
  );
}

/** `redactedBody` is truncated here, so the caller masks secrets first. */
export function createHttpError(server: string, status: number, redactedBody: string): WarehouseError {
  const reason = redactedBody.trimStart().startsWith("<") ? "" : redactedBody.trim().slice(0, MAX_REASON_LENGTH);
  const summary = `HTTP ${status}${reason ? `: ${reason}` : status < 300 ? " and an empty body" : ""}`;
  if (status === 401) {
    return new WarehouseError(
      "credentials",
      `Authentication to Trino at ${server} failed (${summary}). Check the user and the password or token in profiles.yml.`,
    );
  }
  if (status === 407) {
    return new WarehouseError(
      "credentials",
      `The proxy for ${server} requires authentication (${summary}). Check the user and password in the proxy URL.`,
    );
  }
  if (status === 403) return new WarehouseError("permission", `Trino at ${server} denied access (${summary}).`);
  const isTransient = status === 200 || status === 429 || status > 500;
  const hint = isTransient ? "The server is overloaded or starting. Try again shortly." : "Check profiles.yml.";
  return new WarehouseError("connection", `Trino at ${server} responded with ${summary}. ${hint}`);
}

type NetworkFailure = "certificate" | "reset" | "timeout" | "unreachable" | "other";

export function getNetworkFailure(error: NodeJS.ErrnoException): NetworkFailure {
  const { code = "" } = error;
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) return "certificate";
  if (/^(ECONNRESET|EPIPE|ERR_READING_RESPONSE_STREAM|ERR_HTTP_CONTENT_LENGTH_MISMATCH)$/.test(code)) return "reset";
  if (code === "ETIMEDOUT") return "timeout";
  return /^(ECONNREFUSED|EHOSTUNREACH|ENETUNREACH|ENOTFOUND|EAI_AGAIN)$/.test(code) ? "unreachable" : "other";
}

export function createNetworkError(server: string, error: NodeJS.ErrnoException): WarehouseError {
  const failure = getNetworkFailure(error);
  if (failure === "certificate") {
    return new WarehouseError(
      "connection",
      `The certificate of ${server} is not trusted (${error.message}). In profiles.yml, set "cert" to the path ` +
        "of your CA's PEM file, or to false to skip the check.",
    );
  }
  const summary =
    failure === "reset"
      ? `The connection to Trino at ${server} was reset`
      : failure === "timeout"
        ? `The request to Trino at ${server} timed out`
        : `Trino at ${server} is unreachable (${error.message.trim() || error.code})`;
  return new WarehouseError("connection", `${summary}. Check the host and port in profiles.yml, and your proxy.`);
}
