import type { DialectFamily, SqlDialect } from "./dialect.ts";
import { getElementType, getStructFields } from "./nested-types.ts";

/** Each line lists the synonyms of one type. Later lines, and `DIALECT_SYNONYMS`, override earlier ones. */
const COMMON_SYNONYMS = `varchar, text, string, character varying, char varying
  char, character, bpchar
  integer, int, int4
  bigint, int8
  smallint, int2
  decimal, numeric, dec
  double, double precision, float8
  real, float4
  boolean, bool
  varbinary, binary, bytea
  timestamp, timestamp without time zone
  timestamptz, timestamp with time zone
  time, time without time zone
  timetz, time with time zone`;

const DIALECT_SYNONYMS: Partial<Record<DialectFamily, string>> = {
  trino: "real, float",
  postgres: "double, float \n integer, serial \n bigint, bigserial",
  redshift: "double, float \n varchar, nvarchar \n char, nchar \n varbinary, varbyte",
  duckdb: `real, float
    varchar, char, character, bpchar, nvarchar
    bigint, long, int64
    integer, signed, int32
    smallint, short, int16
    tinyint, int1
    hugeint, int128
    varbinary, blob
    boolean, logical
    timestamp, datetime`,
  snowflake: `varchar, char, character, nchar, nvarchar, nvarchar2, varchar2
    decimal, number, fixed, integer, int, bigint, smallint, tinyint, byteint
    double, float, float4, real
    timestamp, timestamp_ntz, timestampntz, datetime
    timestamptz, timestamp_tz
    timestamp_ltz, timestampltz, timestamp with local time zone`,
  bigquery: `bigint, int64, integer, int, smallint, tinyint, byteint
    double, float64, float
    bignumeric, bigdecimal
    varbinary, bytes
    struct, record`,
  spark: "real, float \n bigint, long \n smallint, short \n tinyint, byte \n timestamp, timestamp_ltz",
  tsql: "double, float",
};

/** Default precision and scale of `decimal`. In other dialects, a bare `decimal` matches any precision and scale. */
const DECIMAL_DEFAULTS: Partial<Record<DialectFamily, string>> = {
  snowflake: "38,0",
  trino: "38,0",
  duckdb: "18,3",
  redshift: "18,0",
  spark: "10,0",
  tsql: "18,0",
};

const synonymsByFamily = new Map<DialectFamily, Map<string, string>>();

function getSynonyms(family: DialectFamily): Map<string, string> {
  const cached = synonymsByFamily.get(family);
  if (cached) return cached;
  const groups = `${COMMON_SYNONYMS}\n${DIALECT_SYNONYMS[family] ?? ""}`
    .split("\n")
    .map((line) => line.split(",").map((name) => name.trim()));
  const synonyms = new Map(groups.flatMap((names) => names.map((name) => [name, names[0] ?? name] as const)));
  synonymsByFamily.set(family, synonyms);
  return synonyms;
}

/**
 * Whether `a` and `b` denote the same type in the dialect. Ignores case, whitespace, synonyms, and a length or time
 * precision that only one of them specifies.
 */
export function isSameType({ family }: SqlDialect, a: string, b: string, { comparesLengths = true } = {}): boolean {
  const areEquivalent = (first: string, second: string): boolean => {
    const [parts, otherParts] = [parseNestedType(first.trim()), parseNestedType(second.trim())];
    if (parts && otherParts) {
      return (
        parts.shape === otherParts.shape &&
        parts.types.every((type, index) => areEquivalent(type, otherParts.types[index] ?? ""))
      );
    }
    const [firstScalar, secondScalar] = [parseScalarType(first, family), parseScalarType(second, family)];
    if (firstScalar.name !== secondScalar.name) return false;
    return (
      !firstScalar.size ||
      !secondScalar.size ||
      firstScalar.size === secondScalar.size ||
      (!comparesLengths && firstScalar.name !== "decimal")
    );
  };
  return areEquivalent(a, b);
}

export function isNestedType(type: string): boolean {
  return parseNestedType(type) !== undefined;
}

function parseNestedType(type: string): { shape: string; types: string[] } | undefined {
  const element = getElementType(type);
  if (element) return { shape: "array", types: [element] };
  const map = /^map\s*[(<]([^,(]+(?:\([^)]*\)[^,]*)?),(.*)[)>]$/is.exec(type);
  if (map) return { shape: "map", types: map.slice(1) };
  const fields = getStructFields(type);
  const shape = JSON.stringify(fields.map(({ name }) => name.toLowerCase()));
  return fields.length > 0 ? { shape, types: fields.map((field) => field.type) } : undefined;
}

function parseScalarType(type: string, family: DialectFamily): { name: string; size: string | undefined } {
  const sizePattern = /\(([\d\s,]+|max)\)/i;
  const size = sizePattern.exec(type)?.[1]?.replace(/\s/g, "").toLowerCase();
  const baseName = type.replace(sizePattern, " ").trim().toLowerCase().replace(/\s+/g, " ");
  const name = getSynonyms(family).get(baseName) ?? baseName.replace(/ ?([(),<>]) ?/g, "$1");
  if (name !== "decimal" || baseName === "fixed") return { name, size };
  return { name, size: size?.replace(/^\d+$/, "$&,0") ?? DECIMAL_DEFAULTS[family] };
}
