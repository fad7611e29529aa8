import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  filters,
  parseTemplate,
  scanBlocks,
  scanTags,
  TemplateError,
  tests,
  walkTemplate,
} from "../../../server/src/jinja/index.ts";
import { dictMethods, listMethods } from "../../../server/src/jinja/python/collection-methods.ts";
import { stringMethods } from "../../../server/src/jinja/python/string-methods.ts";
import { DATA, expressionTemplates, statementTemplates } from "./generate.ts";
import { getRenderError, renderSource } from "./host.ts";

describe("isolation from JavaScript", () => {
  const objects = [
    "'a'",
    "[]",
    "{}",
    "()",
    "1",
    "range",
    "namespace()",
    "modules.re",
    "modules.datetime.date",
    "m",
    "''.upper",
  ];
  const names = [
    "constructor",
    "__proto__",
    "prototype",
    "toString",
    "length",
    "call",
    "typeName",
    "__class__",
    "source",
  ];

  test.each(objects)("exposes no JavaScript property of %s", (object) => {
    const probes = names.flatMap((name) => [
      `(${object}).${name}`,
      `(${object})['${name}']`,
      `(${object})|attr('${name}')`,
    ]);
    const source = probes.map((probe) => `{{ "${probe}" if ${probe} is defined }}`).join("");
    expect(renderSource(source, { macros: "{% macro m() %}{% endmacro %}" })).toBe("");
  });

  test("exposes no JavaScript object through variable names, filters or dict keys", () => {
    expect(renderSource("{{ constructor }}{{ globalThis }}{{ '{0.constructor}'.format([]) }}")).toBe("");
    expect(getRenderError("{{ 1|constructor }}").message).toBe("No filter named 'constructor'.");
    expect(renderSource("{{ {'__proto__': 1} }}")).toBe("{'__proto__': 1}");
  });
});

describe("limits", () => {
  const macros = `{% macro forever() %}{{ forever() }}{% endmacro %}
    {% macro fork(n) %}{% if n %}{% do fork(n - 1) %}{% do fork(n - 1) %}{% endif %}{% endmacro %}`;
  const createLoopTemplate = (first: string, next: string, last = "") =>
    `{% set ns = namespace(x=${first}) %}{% for i in range(100000) %}{% set ns.x = ${next} %}{% endfor %}${last}`;

  test.each([
    ["{{ forever() }}", "call depth exceeds 200"],
    ["{{ fork(60) }}", "steps"],
    ["{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}", "call depth exceeds 200"],
    ["{{ range(10**9) }}", "Range too big"],
    ["{% for a in range(100000) %}{% for b in range(100000) %}{% endfor %}{% endfor %}", "steps"],
    ["{% set xs = [1] %}{% for x in xs %}{% do xs.append(x) %}{% endfor %}", "items"],
    ["{{ modules.itertools.count()|list }}", "items"],
    ["{{ 'a' * 10**10 }}", "characters"],
    ["{{ [1] * 10**10 }}", "items"],
    ["{{ 9 ** (9 ** 9) }}", "bits"],
    ["{{ '%2000000000d' % 1 }}", "characters"],
    ["{{ ('a' * 100000).replace('a', 'b' * 100000) }}", "characters"],
    ["{% set s = 'a' * 1000000 %}{% for i in range(1000) %}{{ s }}{% endfor %}", "characters"],
    [createLoopTemplate("'a'", "ns.x ~ ns.x"), "characters"],
    [createLoopTemplate("[1]", "ns.x + ns.x"), "items"],
    [createLoopTemplate("2", "ns.x * ns.x"), "bits"],
    [createLoopTemplate("[]", "[ns.x]", "{{ ns.x }}"), "stack or size limit"],
    ["{{ modules.re.match('(a+)+$', 'a' * 60 ~ 'b') }}", "timed out after 1000 ms"],
    [`{{ 1${" ~ 1".repeat(100_000)} }}`, "stack or size limit"],
  ])("aborts template %# with an error that names the exceeded limit", (source, reason) => {
    const error = getRenderError(source, { macros });
    expect([error.kind, error.outermostLocation?.file]).toEqual(["limit", "model.sql"]);
    expect(error.message).toContain(reason);
  });

  test.each(["(", "[", "-", "not ", "f("])("rejects an expression deeply nested with %j", (opener) => {
    expect(parseTemplate(`{{ ${opener.repeat(20_000)}1 }}`).errors[0]?.message).toContain("nested more than 100");
  });

  test.each(["{% if a %}", "{{ '", "{{ \\'", "{#", "{% raw %}", "{{"])("caps the errors for repeated %j", (piece) => {
    const source = piece.repeat(20_000);
    expect(parseTemplate(source).errors.length).toBeLessThanOrEqual(300);
    expect(scanBlocks(source).blocks).toEqual([]);
  });

  test("allows a typical workload of a large project", () => {
    const source = `{% set ns = namespace(all=[]) %}{% set seen = {} %}{% set text = 'a' * 30000 %}
      {%- for i in range(8000) if i|string not in ns.all and i not in seen.keys() %}
        {%- set ns.all = ns.all + [i|string] %}{% do seen.update({i: 1}) %}
      {%- endfor %}{% for i in range(text|length) if text[i] != 'a' %}!{% endfor %}{{ ns.all|length }}`;
    expect(renderSource(source)).toBe("8000");
  });

  test("a template of 5 MB renders", () => {
    const line = (value: string) => `select ${value} as amount, 'some more text' as note union all\r\n`;
    const text = renderSource(line("{{ n + 1 }}").repeat(80_000), { data: DATA, sourceMap: true });
    expect(text === line("8").replace("\r", "").repeat(80_000).trimEnd()).toBe(true);
  });
});

describe("fuzzing", () => {
  const settings = { seed: Number(process.env.JINJA_SEED ?? 1), numRuns: 1500 * Number(process.env.JINJA_SCALE ?? 1) };

  function expectOutputOrTemplateError(source: string): void {
    try {
      expect(renderSource(source, { data: DATA })).toBeTypeOf("string");
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      expect(error.location).toBeDefined();
    }
  }

  test("nests child spans within their parents for any mutated template", async () => {
    const insertion = fc.constantFrom(
      "",
      "{{",
      "}}",
      "{%",
      "%}",
      "{#",
      "'",
      '"',
      "\\",
      "(",
      "-",
      ".",
      "\n",
      "{% macro m(",
      "😀",
    );
    const mutatedTemplates = fc
      .tuple(fc.oneof(expressionTemplates, statementTemplates), fc.nat(), fc.nat(30), insertion)
      .map(
        ([source, offset, removed, added]) =>
          source.slice(0, offset % source.length) + added + source.slice((offset % source.length) + removed),
      );
    const property = fc.property(mutatedTemplates, (source) => {
      const { body, errors } = parseTemplate(source);
      const sourceSpan = { start: 0, end: source.length };
      const invalidSpans: unknown[] = [...errors, ...scanTags(source), ...scanBlocks(source).blocks].filter(
        ({ start, end }) => start > end || end > sourceSpan.end,
      );
      walkTemplate(body, (node, parent) => {
        const { start, end } = parent ?? sourceSpan;
        if (node.start < start || node.start > node.end || node.end > end) invalidSpans.push(node);
      });
      expect(invalidSpans).toEqual([]);
      expectOutputOrTemplateError(source);
    });
    await fc.assert(property, settings);
  });

  test("filters, tests and methods throw only TemplateError for arbitrary arguments", async () => {
    const value = fc.constantFrom(
      ..."0 -1 2.5 10**30 1e400 none nope '' '%s{}' '\\ud800' s xs [] d rows (1,) range".split(" "),
    );
    const operation = fc.constantFrom(
      ...filters.getNames().map((name) => `|${name}`),
      ...tests.getNames().map((name) => ` is ${name}`),
      ...[stringMethods, listMethods, dictMethods].flatMap((table) => table.getNames().map((name) => `.${name}`)),
    );
    const property = fc.property(value, operation, fc.array(value, { maxLength: 3 }), (operand, name, args) =>
      expectOutputOrTemplateError(`{% set r = (${operand})${name}(${args}) %}{{ r|list if r is iterable else r }}`),
    );
    await fc.assert(property, { ...settings, numRuns: settings.numRuns * 2 });
  });
});
