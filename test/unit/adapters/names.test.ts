import { globSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { BUILT_IN_ADAPTERS } from "../../../server/src/adapters/index.ts";
import { THIRD_PARTY_ADAPTERS } from "../../../server/src/adapters/third-party.ts";

/** Adapter definitions, SQL grammars and connection code may name an adapter. */
const EXEMPT_FILE = /^server\/src\/(adapters|sql|warehouse)\//;
const NAME = `(?:${[...BUILT_IN_ADAPTERS, ...THIRD_PARTY_ADAPTERS.keys()].join("|")})`;
const VIOLATION = new RegExp(
  [
    `["'\`](?:${NAME} )*${NAME}(?: ${NAME})*["'\`]`,
    `(?:^|[{,])\\s*${NAME}:`,
    // An alternative in a regular expression, unless the group is the prefix of a table name.
    `[/(|^]${NAME}(?![\\w|]*\\)_)[|)$]`,
    `/adapters/${NAME}\\.ts`,
    "\\.family\\b|[{,] family[ ,].*SqlDialect|\\bisClickHouse\\b",
  ].join("|"),
);

function namesAdapter(line: string): boolean {
  return !/^\s*(\/\/|\/?\*)/.test(line) && VIOLATION.test(line);
}

test.each([
  ['if (target.type === "athena") return;', true],
  ["{% if target.type in ['hive', 'trino'] %}", true],
  ['const TYPES = "athena bigquery".split(" ");', true],
  ['  duckdb: "delete+insert",', true],
  ["const LIMITS = { snowflake: 1 };", true],
  ["/^(duckdb|postgres)$/.test(type)", true],
  ['import { TRINO } from "../adapters/trino.ts";', true],
  ["FAMILIES.has(dialect.family)", true],
  ["function format({ family }: SqlDialect) {", true],
  ["/^(pg|duckdb)_.+$/.test(tableName)", false],
  ['// The "postgres" adapter is the fallback.', false],
  ["if (adapter.capabilities.copiesSeedFiles) return;", false],
])("detects an adapter name in %s: %s", (line, expected) => {
  expect(namesAdapter(line)).toBe(expected);
});

test("code above adapters/ reads capability flags instead of adapter names", () => {
  const files = globSync("{client,server}/src/**/*.{ts,jinja}").map((file) => file.replaceAll("\\", "/"));
  const violations = files
    .filter((file) => !EXEMPT_FILE.test(file))
    .flatMap((file) =>
      readFileSync(file, "utf8")
        .split("\n")
        .flatMap((line, index) => (namesAdapter(line) ? `${file}:${index + 1}: ${line.trim()}` : [])),
    );
  expect(files.length).toBeGreaterThan(100);
  expect(violations).toEqual([]);
});
