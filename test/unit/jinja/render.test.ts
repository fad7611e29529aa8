import { describe, expect, test } from "vitest";
import type { Location } from "../../../server/src/base/span.ts";
import {
  type Callable,
  callValue,
  defineFunction,
  float,
  fromJs,
  jsonDumps,
  jsonLoads,
  NO_KWARGS,
  PyObject,
  parseExpression,
  parseTemplate,
  renderNative,
  renderTemplate,
  repr,
  TemplateError,
  toJs,
  type Value,
} from "../../../server/src/jinja/index.ts";
import { createRenderOptions, getRenderError, renderSource } from "./host.ts";

test.each([
  ["{{ 4 / 2 }} {{ -7 // 2 }} {{ 10 ** 18 }} {{ 2.5 | round }}", "2.0 -4 1000000000000000000 2.0"],
  ["{{ [none, true, 'a', (1,), {2: 1, 1: 2}] }}", "[None, True, 'a', (1,), {2: 1, 1: 2}]"],
  ["{{ '%05.1f' % 2.25 }} {{ '{:,}'.format(1234) }}", "002.2 1,234"],
  ["{% set a = 1 %}{% for x in [1, 2] %}{% set a = a + x %}{{ a }}{% endfor %}{{ a }}", "231"],
  ["a \r\n{%- if true %}\r\nb{% endif %}\r\n", "a\nb"],
  ["{% snapshot s %}a{% endsnapshot %}", "a"],
  ["{{ modules.datetime.datetime.now(modules.pytz.timezone('Asia/Tokyo')) }}", "2024-02-29 21:34:56.789000+09:00"],
  ["{{ modules.re.sub('\\\\W', '_', 'é-a') }}", "é_a"],
])("%j", (source, expected) => expect(renderSource(source)).toBe(expected));

describe("host API", () => {
  const macros = `{% macro outer() %}{{ return(inner(1)) }}{% endmacro %}
{% macro inner(n) %}{{ return(probe(n)) }}{% endmacro %}
{% macro broken() %}{{ 1 + }}{% endmacro %}`;
  const source = "select {{ outer() }}";
  const formatLocation = (location?: Location) =>
    location &&
    `${location.file}: ${(location.file === "model.sql" ? source : macros).slice(location.span.start, location.span.end)}`;

  test("passes the call site to a callable", () => {
    const probe: Callable = (_, __, { site, outermostSite }) =>
      `${formatLocation(site)}, ${formatLocation(outermostSite)}`;
    expect(renderSource(source, { macros, values: { probe } })).toBe("select macros.sql: probe(n), model.sql: outer()");
  });

  test("adds the location and macro call stack to a host error", () => {
    class Unknown extends TemplateError {}
    const probe = () => {
      throw new Unknown("needs a query");
    };
    const error = getRenderError(source, { macros, values: { probe } });
    expect(error).toBeInstanceOf(Unknown);
    expect(formatLocation(error.location)).toBe("macros.sql: probe(n)");
    expect(error.callStack.map(({ name, site }) => [name, formatLocation(site)])).toEqual([
      ["outer", "model.sql: outer()"],
      ["inner", "macros.sql: inner(1)"],
    ]);
  });

  test("throws a macro's syntax error only when that macro is called", () => {
    const error = getRenderError("{{ broken() }}", { macros });
    expect([error.kind, formatLocation(error.location)]).toEqual(["syntax", "macros.sql: }}"]);
    expect(error.outermostLocation).toEqual({ file: "model.sql", span: { start: 3, end: 11 } });
  });

  test("reports invalid arguments at the call site", () => {
    expect(getRenderError("{{ inner(m=1) }}", { macros })).toMatchObject({
      message: "macro 'inner' takes no keyword argument 'm'",
      location: { file: "model.sql" },
    });
  });

  test("calls one Macro instance from the host with different contexts", () => {
    const outer = createRenderOptions({ macros }).resolve("outer") ?? null;
    const results = ["a", "b"].map((tag) =>
      callValue(outer, [], NO_KWARGS, createRenderOptions({ macros, values: { probe: () => [tag] } })),
    );
    expect(results).toEqual([["a"], ["b"]]);
  });

  test("applies lenient mode to the rendered file, but not to macros", () => {
    expect(renderSource("{{ nope.a().b }}", { lenient: true })).toBe("");
    expect(getRenderError(source, { macros, lenient: true })).toMatchObject({
      kind: "undefined",
      message: "'probe' is undefined",
    });
  });

  test("executes calls when discardOutput is set", () => {
    const calls: Value[] = [];
    const ref = defineFunction("ref", ["name", "v?"], ([name, version = 0]) => calls.push([name, version]));
    expect(
      renderSource("{% set a %}x{% endset %}{{ ref(a) }}{{ ref(v=2, name='y') }}", {
        values: { ref },
        discardOutput: true,
      }),
    ).toBe("");
    expect(calls).toEqual([
      ["x", 0],
      ["y", 2],
    ]);
  });

  test("provides dict methods on a host mapping", () => {
    class Lazy extends PyObject {
      readonly typeName = "Lazy";
      override isMapping = () => true;
      override iterate = () => ["a"];
      override getItem = (key: Value) => (key === "a" ? 1 : undefined);
    }
    expect(
      renderSource("{{ m.a }} {{ m.get('b', 2) }} {{ m.items()|list }} {{ 'a' in m }} {{ m|tojson }}", {
        values: { m: new Lazy() },
      }),
    ).toBe(`1 2 [('a', 1)] True {"a": 1}`);
  });
});

test("native rendering preserves a single output's type, and converts only with an as_ filter", () => {
  const renderNativeSource = (source: string) =>
    renderNative(parseTemplate(source), createRenderOptions({ values: { n: "1" } }));
  expect(["{{ n }}", "{{ n | as_number }}", "{{ [n] }}", "{{ n | as_number }} "].map(renderNativeSource)).toEqual([
    "1",
    1,
    ["1"],
    "1 ",
  ]);
  expect(() => renderNativeSource("{{ n | as_bool }}")).toThrow("Could not convert value '1' into type 'bool'");
  expect(renderNative(parseExpression("[1, 2]"), createRenderOptions())).toEqual([1, 2]);
});

test("a JSON round trip preserves key order, big ints and integral floats", () => {
  const text = '{"2": 1.0, "1": [12345678901234567890, null, "\\u00e9\\""], "__proto__": {}}';
  expect(jsonDumps(jsonLoads(text))).toBe(text);
  for (const invalid of ["", "[1,]", "{a: 1}", '"a', "1 2"]) expect(() => jsonLoads(invalid)).toThrow("Invalid JSON");
});

test("round-trips plain data through fromJs and toJs", () => {
  const value = fromJs({ a: [1, float(2)], b: new Map([[1, null]]), c: undefined });
  expect(repr(value)).toBe("{'a': [1, 2.0], 'b': {1: None}}");
  expect(toJs(value)).toEqual({ a: [1, 2], b: { 1: null } });
});

describe("the source map", () => {
  const source = "select\r\n{% for c in ['aa', 'b'] %}{{ c }}_x, {% endfor %}{% if false %}no{% endif %}end";
  const { text, map } = renderTemplate(parseTemplate(source), createRenderOptions({ sourceMap: true }));
  const getSourceText = (word: string, mapped = map, output = text) => {
    const start = output.indexOf(word);
    const span = mapped?.spanToSource({ start, end: start + word.length });
    return span && source.slice(span.start, span.end);
  };

  test("maps output to literal source text, or to the generating tag", () => {
    expect(text).toBe("select\naa_x, b_x, end");
    expect(["lec", "aa", "b_x", "end"].map((word) => getSourceText(word))).toEqual([
      "lec",
      "{{ c }}",
      "{{ c }}_x",
      "end",
    ]);
    expect(map?.toSource(text.length)).toEqual({ start: source.length, end: source.length });
  });

  test("maps a source offset to each of its output offsets", () => {
    expect(map?.toOutput(source.indexOf("_x"))).toEqual([9, 14]);
    expect(map?.toOutput(source.indexOf("no") + 1)).toEqual([]);
  });

  test("adjusts offsets after an insertion or deletion in the output", () => {
    const [inserted, removed] = [map?.shiftOutput(3, 4), map?.shiftOutput(0, -3)];
    expect(["sel", "CTE", "ect"].map((word) => getSourceText(word, inserted, `sel CTE${text.slice(3)}`))).toEqual([
      "sel",
      undefined,
      "ect",
    ]);
    expect(getSourceText("ect", removed, text.slice(3))).toBe("ect");
  });
});
