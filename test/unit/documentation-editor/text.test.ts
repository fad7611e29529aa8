import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatArgument, parseArgument } from "../../../client/src/webviews/documentation/state/arguments.ts";
import {
  fromDisplayDescription,
  markdownToHtml,
  resolveDocs,
  suggestDocs,
  toDisplayDescription,
} from "../../../client/src/webviews/documentation/state/descriptions.ts";
import { ParsedDescriptions } from "../../../client/src/webviews/documentation/state/parsed-descriptions.ts";
import { findDocCalls } from "../../../server/src/operations/documentation/doc-calls.ts";
import { catalog } from "../../support/documented-node.ts";

describe("a test's argument", () => {
  test.each([
    ["ref('customers')", false, "ref('customers')"],
    ["status = 'a' and x: 1 # y", false, "status = 'a' and x: 1 # y"],
    ["'a' || b", false, "'a' || b"],
    ["{{ var('x') }}", true, "{{ var('x') }}"],
    ["[a-z]+", false, "[a-z]+"],
    ["10", false, 10],
    ["-0.5", false, -0.5],
    ["007", false, "007"],
    ['"10"', false, "10"],
    ["false", false, false],
    ["{a: 1}", false, { a: 1 }],
    ["placed, no, 2, '3', 発送済み", true, ["placed", "no", 2, "3", "発送済み"]],
    ["placed,", true, ["placed"]],
    ["007, 010, 1.10, 2024-01-01", true, ["007", "010", 1.1, "2024-01-01"]],
    ["12345678901234567890", true, ["12345678901234567890"]],
    ["  ", false, undefined],
  ])("entered as %s parses to the expected value", (text, isList, expected) => {
    expect(parseArgument(text, isList)).toEqual(expected);
  });

  test("round-trips through formatArgument and parseArgument", async () => {
    const scalar = fc.oneof(
      fc.string(),
      fc.constantFrom("1", "true", "null", " a", "a\nb"),
      fc.integer(),
      fc.boolean(),
    );
    const value = fc.oneof(scalar, fc.array(scalar), fc.dictionary(fc.constantFrom("a", "b c"), scalar));
    await fc.assert(
      fc.property(value, (argument) => void expect(parseArgument(formatArgument(argument))).toEqual(argument)),
      { seed: 5, numRuns: 500 },
    );
    await fc.assert(
      fc.property(
        fc.array(value),
        (list) => void expect(parseArgument(formatArgument(list, true), true)).toEqual(list),
      ),
      { seed: 5 },
    );
  });
});

describe("a description", () => {
  const getCompletions = (marked) => {
    const text = marked.replace("|", "");
    return suggestDocs(text, marked.indexOf("|"), catalog.docs).map(
      ({ start, end, call }) => text.slice(0, start) + call + text.slice(end),
    );
  };

  test("completes doc() calls, with a package only where the name needs one", () => {
    expect(getCompletions("See {{ doc('status|")).toEqual([
      "See {{ doc('status_codes') }}",
      "See {{ doc('kit', 'status_codes') }}",
      "See {{ doc('order_status') }}",
    ]);
    expect(getCompletions('{{ doc("ord|er") }} too')).toEqual(['{{ doc("order_status") }} too']);
    expect(getCompletions("{{|")).toHaveLength(3);
    expect(getCompletions('{{ doc("order_status") }}|')).toEqual([]);
    expect(getCompletions("the doc|")).toEqual([]);
  });

  test("resolves doc() calls", () => {
    const text = `{{doc('status_codes')}} {{ doc("kit", "status_codes") }} {{ doc("nope") }}`;
    expect(resolveDocs({ text, calls: findDocCalls(text) }, catalog.docs)).toBe(
      "Ours. The package's. (No docs block is named nope.)",
    );
  });

  test.each([
    ["注文😀\r\n{{- doc( 'status_codes' , ) -}}!", "注文😀\r\nOurs.!"],
    ["{{ doc('status_' 'codes') }}", "Ours."],
    ["{% if x %}{{ doc('status_codes') }}{% endif %}", "{% if x %}Ours.{% endif %}"],
    ["{{ doc('status_codes') }} {{ doc('sta", "Ours. {{ doc('sta"],
  ])("resolves the call in %j", (text, expected) => {
    expect(resolveDocs({ text, calls: findDocCalls(text) }, catalog.docs)).toBe(expected);
  });

  test.each([
    "{# {{ doc('a') }} #}",
    "{% raw %}{{ doc('a') }}{% endraw %}",
    `{{ "{{ doc('a') }}" }}`,
    "{{ doc('a')",
    "{{ doc('a' }}",
    "{{ doc('a }}",
    "{{ doc() }} {{ doc(name) }} {{ doc('a', 'b', 'c') }} {{ docs('a') }} doc('a')",
  ])("finds no doc() call in %j", (text) => {
    expect(findDocCalls(text)).toEqual([]);
  });

  test("is parsed once per text, retains its previous result meanwhile and ignores a stale response", () => {
    const requests = [];
    const descriptions = new ParsedDescriptions((_slot, text) => requests.push(text));
    const [first, second] = ["{{ doc('a') }}", "{{ doc('b') }}"].map((text) => ({ text, calls: findDocCalls(text) }));
    expect(descriptions.getLatest("slot", first.text).calls).toEqual([]);
    descriptions.storeResponse("slot", first);
    expect(descriptions.getLatest("slot", first.text)).toBe(first);
    expect(descriptions.getLatest("slot", second.text)).toBe(first);
    descriptions.retryPendingRequests();
    descriptions.getLatest("slot", second.text);
    descriptions.storeResponse("slot", second);
    descriptions.storeResponse("slot", first);
    expect(descriptions.getLatest("slot", second.text)).toBe(second);
    expect(descriptions.getLatest("slot", "plain")).toEqual({ text: "plain", calls: [] });
    expect(requests).toEqual([first.text, second.text, second.text]);
  });

  test("renders as Markdown with HTML escaped and links and images disabled", () => {
    const text = "**a** <img src=x onerror=alert(1)> [b](command:x) ![<i>](http://127.0.0.1/p.png) <http://127.0.0.1>";
    expect(markdownToHtml(text)).toBe(
      '<p><strong>a</strong> &lt;img src=x onerror=alert(1)&gt; <span class="link">b</span> &lt;i&gt; <span class="link">http://127.0.0.1</span></p>\n',
    );
  });

  test("in a block scalar hides and restores its trailing newline", () => {
    expect(toDisplayDescription("One\n", "One\n")).toBe("One");
    expect(fromDisplayDescription("One\nTwo", "One\n")).toBe("One\nTwo\n");
    expect(fromDisplayDescription("", "One\n")).toBe("");
    expect(fromDisplayDescription("Two", "One")).toBe("Two");
  });
});
