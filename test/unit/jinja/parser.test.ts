import { describe, expect, test } from "vitest";
import type { Span } from "../../../server/src/base/span.ts";
import {
  findNodePath,
  type Node,
  parseExpression,
  parseTemplate,
  scanBlocks,
  scanTags,
  walkTemplate,
} from "../../../server/src/jinja/index.ts";

const sliceSpan = (source: string, { start, end }: Span) => source.slice(start, end);

function collectNodes(source: string): Node[] {
  const nodes: Node[] = [];
  walkTemplate(parseTemplate(source).body, (node) => nodes.push(node));
  return nodes;
}

/** Returns the comma-joined string arguments of each call in `source`. */
function getCallArguments(source: string): string[] {
  return collectNodes(source)
    .filter((node) => node.kind === "call")
    .map(({ args }) => args.flatMap((arg) => (arg.kind === "string" ? [arg.value] : [])).join());
}

describe("spans", () => {
  test("gives each node its source span, and walks nodes in source order", () => {
    const source = "a {%- for x in f(1, k='v').y %}{{ (x + 1) | g }}{% endfor %}";
    expect(collectNodes(source).map((node) => `${node.kind} ${sliceSpan(source, node)}`)).toEqual([
      "text a",
      `for ${source.slice(2)}`,
      "name x",
      "attribute f(1, k='v').y",
      "call f(1, k='v')",
      "name f",
      "number 1",
      "string 'v'",
      "output {{ (x + 1) | g }}",
      "filter (x + 1) | g",
      "binary x + 1",
      "name x",
      "number 1",
    ]);
  });

  test("records the spans of macro, parameter, keyword and attribute names", () => {
    const source = "{% macro m(a: str, bc=1) %}{{ x.attr(key=2) }}{% endmacro %}";
    const names = collectNodes(source).flatMap((node) => {
      if (node.kind === "definition") return [node.name, ...node.parameters];
      return node.kind === "call"
        ? node.kwargs.map(({ key }) => key)
        : node.kind === "attribute"
          ? [node.attribute]
          : [];
    });
    expect(names.map((name) => sliceSpan(source, name))).toEqual(["m", "a", "bc", "key", "attr"]);
  });

  test("uses offsets in the complete source when parsing a range", () => {
    const source = "to: ref('a') # {{";
    const { body, errors } = parseExpression(source, "", { start: 4, end: 12 });
    expect(errors).toEqual([]);
    expect(findNodePath(body, 9).map((node) => sliceSpan(source, node))).toEqual(["ref('a')", "ref('a')", "'a'"]);
    expect(parseTemplate(source, "", { start: 0, end: 16 })).toMatchObject({ body: [{ end: 16 }], errors: [] });
  });

  test("lists tags and comments, except inside raw blocks and strings", () => {
    const source = "{# a #}{% raw %}{{ b }}{% endraw %}{{ '{% c %}' }} {{ d";
    expect(scanTags(source).map((tag) => [sliceSpan(source, tag), tag.closed])).toEqual([
      ["{# a #}", true],
      ["{% raw %}", true],
      ["{% endraw %}", true],
      ["{{ '{% c %}' }}", true],
      ["{{ d", false],
    ]);
  });
});

describe("error recovery", () => {
  const suffix = "\nwhere a = 'x'\njoin {{ ref('next') }}";

  test.each([
    ["{{ ref('or", "or"],
    ["{{ ref('or }}", "or"],
    ["{{ ref('or) }}", "or"],
    ["{{ ref('or')", "or"],
    ["{{ ref('or' }}", "or"],
    ["{{ ref('or') }", "or"],
    ["{{ ref('", ""],
    ["{{ ref(", ""],
    ["{{ source('a', 'b", "a,b"],
    ["{{ source('a', ) ! }}", "a"],
    ["{% set x = ref('or %}", "or"],
    ["{% if ref('or') %}", "or"],
    ["{{ config('a {{ this }}\n b', x=) }}", "a {{ this }}\n b"],
  ])("recovers the call in %j and parses the rest of the file", (incompleteSource, args) => {
    expect(getCallArguments(incompleteSource)).toEqual([args]);
    expect(getCallArguments(incompleteSource + suffix)).toEqual([args, "next"]);
    expect(parseTemplate(incompleteSource + suffix).errors).toHaveLength(1);
    expect(
      collectNodes(incompleteSource + suffix).some((node) => node.kind === "text" && node.value.includes("where a")),
    ).toBe(true);
  });

  test.each(["{{", "{%", "{# a", "{% raw %}", "{{ a.", "{{ [1, {'a': ", "{% endfor %}", "{% nonesuch 'a' %}"])(
    "parses the source that follows %j",
    (incompleteSource) => {
      expect(getCallArguments(incompleteSource + suffix)).toEqual(["next"]);
      expect(parseTemplate(incompleteSource + suffix).errors).toHaveLength(1);
    },
  );

  test.each([
    ["{{ ref('$0", { kind: "string", value: "" }],
    ["{{ utils.$0 }}", { kind: "attribute", attribute: { name: "" } }],
    ["{{ utils.$0\nfrom t", { kind: "attribute", attribute: { name: "" } }],
    ["{{ f(a, $0 }}", { kind: "call", closed: false }],
    ["{{ a | $0 }}", { kind: "filter", name: { name: "" } }],
  ])("finds the node at the cursor in %j", (marked, expected) => {
    expect(findNodePath(parseTemplate(marked.replace("$0", "")).body, marked.indexOf("$0")).at(-1)).toMatchObject(
      expected,
    );
  });

  test("reports an unclosed block at its opening tag, and closes it with its parent", () => {
    const source = "{% for a in b %}{% if a %}x{% endfor %}y";
    const { body, errors } = parseTemplate(source);
    expect(errors.map((error) => [sliceSpan(source, error), error.message])).toEqual([
      ["{% if a %}", "This 'if' is never closed. Add {% endif %}."],
    ]);
    expect(body.map(({ kind }) => kind)).toEqual(["for", "text"]);
  });
});

describe("the block scanner", () => {
  const summarizeBlocks = (source: string) =>
    scanBlocks(source).blocks.map(({ tag, name, body, closed }) => [
      tag,
      sliceSpan(source, name),
      sliceSpan(source, body),
      closed,
    ]);

  test("finds each block type, and skips comments, raw blocks and strings", () => {
    const source = `{# {% macro no() %} #}{% raw %}{% macro no() %}{% endraw %}
      {%- macro a(x='%}') -%} {{ "{% endmacro %}" }} it's {%- endmacro %}
      {% test b(model) %}1{% endtest %}{% snapshot c %}2{% endsnapshot %}{%docs d%}3{%enddocs%}
      {% materialization e, default %}4{% endmaterialization %}`;
    expect(summarizeBlocks(source)).toEqual([
      ["macro", "a", `{{ "{% endmacro %}" }} it's`, true],
      ["test", "b", "1", true],
      ["snapshot", "c", "2", true],
      ["docs", "d", "3", true],
      ["materialization", "e", "4", true],
    ]);
  });

  test.each(["{{ ref('a", "{{ ref(", "{% if", "{# a"])(
    "finds the macro after one that contains %j",
    (incompleteSource) => {
      const source = `{% macro a() %}${incompleteSource}\n{% endmacro %}{% macro b() %}{{ ref('b') }}{% endmacro %}`;
      expect(summarizeBlocks(source).map(([, name, , closed]) => [name, closed])).toEqual([
        ["a", true],
        ["b", true],
      ]);
    },
  );

  test("extends an unclosed block to the next block", () => {
    const source = "{% macro a() %}1{% macro b() %}2{% endmacro %}";
    expect(summarizeBlocks(source)[0]).toEqual(["macro", "a", "1", false]);
    expect(scanBlocks(source).errors).toMatchObject([{ start: 0, end: 15 }]);
  });
});
