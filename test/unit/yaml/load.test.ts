import { describe, expect, test } from "vitest";
import { dumpYaml, getOrderedKeys, getSourceKeys, loadYaml, YAML_LIMITS } from "../../../server/src/yaml/index.ts";

function loadValidYaml(text) {
  const { value, errors } = loadYaml(text);
  expect(errors).toEqual([]);
  return value;
}

function formatErrors(text) {
  return loadYaml(text).errors.map(({ span, message }) => `${text.slice(span.start, span.end)} | ${message}`);
}

describe("resolves scalars by YAML 1.1 rules, as PyYAML does", () => {
  test.each([
    ["yes", true],
    ["Off", false],
    ["y", "y"],
    ["n", "n"],
    ["oN", "oN"],
    ["~", null],
    ["", null],
    ["010", 8],
    ["09", "09"],
    ["0x1F", 31],
    ["0o7", "0o7"],
    ["1_000", 1000],
    ["-1:30", -90],
    ["1e3", "1e3"],
    ["1.5e+3", 1500],
    ["-.inf", -Infinity],
    ["2024-01-01", "2024-01-01"],
    ["2024-1-2T3:04:05.5Z", "2024-01-02 03:04:05.500000+00:00"],
    ["'yes'", "yes"],
    ["!!str 010", "010"],
    ["|\n  a", "a"],
    ["|\n  a\n", "a\n"],
  ])("%j", (source, value) => expect(loadValidYaml(`key: ${source}`).key).toBe(value));

  test("passes inexact scalars to the inexact callback", () => {
    const inexact = ({ type, value, integer }) => `${type} ${integer ?? value}`;
    expect(loadYaml("[1.0, 1.5, 2024-01-01, 12345678901234567891]", { inexact }).value).toEqual([
      "float 1",
      1.5,
      "date 2024-01-01",
      "int 12345678901234567891",
    ]);
  });
});

describe.each(["\n", "\r\n"])("syntax that dbt accepts and stricter parsers reject, with %j", (lineBreak) => {
  const loadLines = (...sourceLines) => loadValidYaml(sourceLines.join(lineBreak));

  test("a flow list with unindented items and closing bracket", () => {
    expect(loadLines("vars:", "  ids: [", "1, # it's one", "two", "words,", "'x]'", "]", "  next: 2")).toEqual({
      vars: { ids: [1, "two words", "x]"], next: 2 },
    });
  });

  test("a quoted scalar with unindented continuation lines, after scalars that contain quotes", () => {
    expect(
      loadLines(
        "a:",
        "  - b: |",
        '      c: "open',
        "    d: it's",
        "      'plain [",
        '    e: "one',
        "",
        'two"',
        "    f: 1",
      ),
    ).toEqual({ a: [{ b: 'c: "open\n', d: "it's 'plain [", e: "one\ntwo", f: 1 }] });
  });

  test("the last of duplicate keys takes precedence", () => {
    expect(loadLines("model-paths: [a]", "model-paths: [b]")).toEqual({ "model-paths": ["b"] });
  });

  test("a local key overrides a merged key, and an earlier merge overrides a later one", () => {
    expect(loadLines("a: &a {x: 1, y: 1}", "b: &b {y: 2, z: 2}", "c:", "  x: 3", "  <<: [*a, *b]").c).toEqual({
      x: 3,
      y: 1,
      z: 2,
    });
  });

  test("a nested anchor merged 200 times", () => {
    const aliasLines = Array.from({ length: 200 }, (_, index) => `m${index}: {<<: *outer}`);
    expect(loadLines("inner: &inner {a: 1}", "outer: &outer {meta: *inner}", ...aliasLines).m199).toEqual({
      meta: { a: 1 },
    });
  });
});

test("a __proto__ key does not change a prototype", () => {
  const value = loadValidYaml("__proto__: {polluted: 1}\nx: {<<: {__proto__: 2}}");
  expect(Object.keys(value)).toEqual(["__proto__", "x"]);
  expect(Object.values(value.x)).toEqual([2]);
  expect([value.polluted, value.constructor, {}.polluted]).toEqual([undefined, undefined, undefined]);
});

test("keys preserve their source order and type", () => {
  const value = loadValidYaml("b: 1\n2024: 2\non: 3");
  expect(getOrderedKeys(value)).toEqual(["b", "2024", "true"]);
  expect(getSourceKeys(value)).toEqual(["b", 2024, true]);
});

test.each(["", "# a comment\n", "---\n"])("%j is an empty file", (text) => expect(loadValidYaml(text)).toBeNull());

describe("reports an invalid line and parses the rest", () => {
  test.each([
    ["descr", "descr", /needs a colon/],
    ['description: "open', '"open', /not closed/],
    ["tags: [a, ", "[a, ", /not closed/],
    ["description: a: b", "a: b", /put quotes around/],
    ["\tdescription: a", "description: a", /tab/],
  ])("%j", (line, marked, reason) => {
    const text = `models:\n  - name: a\n    ${line}\n    access: public\n  - name: b\n    description: "B"\n`;
    const { value, errors } = loadYaml(text);
    expect(value).toMatchObject({
      models: [
        { name: "a", access: "public" },
        { name: "b", description: "B" },
      ],
    });
    expect(errors.map(({ span }) => text.slice(span.start, span.end))).toEqual([marked]);
    expect(errors[0].message).toMatch(reason);
  });

  test("returns the preceding text when recovery reaches its limit", () => {
    const { value, errors } = loadYaml(`name: shop\n${"a: b: c\n".repeat(500)}`);
    expect(value.name).toBe("shop");
    expect(errors.length).toBeGreaterThan(1);
  });
});

test.each([
  ["a: *missing", /^\*missing \| No anchor/],
  ["a: &a [*a]", /^\*a \| No anchor/],
  ["a: &a 1\nb: &a 2", /defined twice/],
  ["a: {{ var('x') }}", /Put quotes around/],
  ["a: !Ref x", /^!Ref \| dbt does not support/],
  ["a: {<<: 1}", /takes a mapping/],
  ["a: 1\n---\nb: 2", /^--- \| dbt supports only one/],
])("%j is an error, as in dbt", (text, expectedError) =>
  expect(formatErrors(text)).toEqual([expect.stringMatching(expectedError)]),
);

describe("limits", () => {
  test("parses a 5 MB file completely", () => {
    const column = `  - name: c\n    description: ${"word ".repeat(16)}\n`;
    expect(loadValidYaml(`columns:\n${column.repeat(50_000)}`).columns).toHaveLength(50_000);
  });

  test("rejects exponential alias expansion", () => {
    const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
    expect(formatErrors(["a0: &a0 x", ...levels].join("\n"))).toEqual([expect.stringMatching(/expand to more than/)]);
  });

  test("rejects deep nesting, both literal and through aliases", () => {
    expect(formatErrors(`a: ${"[".repeat(5000)}${"]".repeat(5000)}`)[0]).toMatch(/nested more than 100/);
    const chain = Array.from({ length: 200 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}]`);
    expect(formatErrors(["a0: &a0 x", ...chain].join("\n"))[0]).toMatch(/100 levels/);
  });

  test("rejects an oversized file", () =>
    expect(formatErrors("#".repeat(YAML_LIMITS.characters + 1))[0]).toMatch(/20 million characters/));
});

test("dumping follows PyYAML's layout", () => {
  expect(dumpYaml({ b: ["x", "no"], a: { c: null } }, { sortKeys: true })).toBe("a:\n  c: null\nb:\n- x\n- 'no'\n");
});
