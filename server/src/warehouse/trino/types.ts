import { getSqlDialect } from "../../adapters/index.ts";
import { quoteIfNeeded, unquoteName } from "../../sql/dialect.ts";
import { splitFields } from "../../sql/nested-types.ts";

const TRINO = getSqlDialect("trino");
const HIVE_TO_TRINO_TYPES = new Map(
  Object.entries({
    string: "varchar",
    int: "integer",
    float: "real",
    binary: "varbinary",
    timestamptz: "timestamp with time zone",
  }),
);

const HIVE_FIELD = /^(`[^`]*`|[^:]*):(.*)$/s;
/** information_schema does not quote field names, even with spaces, so the pattern splits at the trailing type. */
const TRINO_FIELD =
  /^(?!(?:time|timestamp) with |interval \w+ to )("(?:[^"]|"")*"|[^(]+?) +(interval \w+ to \w+|\w+(?:\(.*\))?(?: with time zone)?)$/s;

/** Normalizes `rawType`, from information_schema or a query result, to one form that `cast` accepts. */
export function normalizeTrinoType(rawType: string): string {
  return normalizeType(rawType, (scalar) => scalar);
}

/**
 * Normalizes `rawType`, a Hive type from Glue or a Trino type from a query. The result uses Trino's names, because
 * dbt-athena checks contracts with `cast(null as <type>)`, and omits time precision, which Glue does not store.
 */
export function normalizeAthenaType(rawType: string): string {
  return normalizeType(
    rawType.toLowerCase(),
    (scalar) => HIVE_TO_TRINO_TYPES.get(scalar) ?? scalar.replace(/^(time\w*)\(\d+\)/, "$1"),
  );
}

function normalizeType(rawType: string, normalizeScalar: (type: string) => string): string {
  const [, kind, elementTypes] = /^(array|map|struct|row)\s*[<(](.*)[>)]$/s.exec(rawType.trim()) ?? [];
  if (elementTypes === undefined) return normalizeScalar(rawType.trim().replace(/,\s+/, ","));
  const fieldPattern = kind === "struct" ? HIVE_FIELD : kind === "row" ? TRINO_FIELD : undefined;
  const parts = splitFields(elementTypes).map((part) => {
    const [, name, type = part] = fieldPattern?.exec(part.trim()) ?? [];
    return (
      (name === undefined ? "" : `${quoteIfNeeded(unquoteName(name.trim()), TRINO)} `) +
      normalizeType(type, normalizeScalar)
    );
  });
  return `${fieldPattern ? "row" : kind}(${parts.join(", ")})`;
}
