import { describe, expect, test } from "vitest";
import { getYamlCursor, parseYamlTree } from "../../../server/src/yaml/index.ts";

const text = `models:
  - &first
    name: "注文 🧾" # note
    description: |
      Two
      lines

    empty:
    tags: [a, {b: c}]
  - <<: *first
    access: public
`;
const tree = parseYamlTree(text);
const getSourceText = (span) => span && text.slice(span.start, span.end);

test.each([
  [["models", 0, "name"], '"注文 🧾"'],
  [["models", 0, "description"], "|\n      Two\n      lines"],
  [["models", 0, "empty"], ""],
  [["models", 0, "tags"], "[a, {b: c}]"],
  [["models", 1, "tags", 1, "b"], "c"],
  [["models", 2], undefined],
])("returns the span of %j", (path, expected) => expect(getSourceText(tree.getSpan(path))).toBe(expected));

test.each([
  [["models", 0], '"注文 🧾"'],
  [["models", 0, "tags"], "tags"],
  [["models", 0, "tags", 1], "b"],
  [["models", 0, "missing", 3], '"注文 🧾"'],
])("returns the label span of %j", (path, expected) => expect(getSourceText(tree.getLabelSpan(path))).toBe(expected));

test("returns the path at an offset", () => {
  expect(tree.getPathAtOffset(text.indexOf("lines"))).toEqual(["models", 0, "description"]);
  expect(tree.getPathAtOffset(text.indexOf("c}"))).toEqual(["models", 0, "tags", 1, "b"]);
  expect(tree.getPathAtOffset(text.indexOf("note"))).toEqual(["models", 0]);
});

describe("the cursor context in incomplete YAML", () => {
  const embedLine = (line) => `models:\n  - name: a\n${line}\n  - name: b\n`;
  test.each([
    ["    $0", "key", "models.0", ""],
    ["    desc$0", "key", "models.0", "desc"],
    ["    de$0sc: x", "key", "models.0", "desc"],
    ["    access: $0", "value", "models.0.access", ""],
    ["    access: pu$0", "value", "models.0.access", "pu"],
    ["  - $0", "item", "models.1", ""],
    ["    data_tests:\n      - dbt_utils.ex$0", "item", "models.0.data_tests.0", "dbt_utils.ex"],
    ["    data_tests:\n      - unique:\n          $0", "key", "models.0.data_tests.0.unique", ""],
    ["    data_tests: [unique, no$0", "item", "models.0.data_tests.1", "no"],
    ["    to: \"ref('注$0", "value", "models.0.to", "注"],
    ["    description: |\n      - word$0", "value", "models.0.description", "word"],
  ])("%j", (line, role, path, word) => {
    for (const marked of [embedLine(line), embedLine(line).replaceAll("\n", "\r\n")]) {
      const source = marked.replace("$0", "");
      const cursor = getYamlCursor(source, marked.indexOf("$0"));
      expect([cursor.role, cursor.path.join("."), source.slice(cursor.word.start, cursor.word.end)]).toEqual([
        role,
        path,
        word,
      ]);
      expect(cursor.document.models.at(-1).name).toBe("b");
    }
  });

  test("is undefined in a comment", () => expect(getYamlCursor("a: 1 # no\nb: 2", 9)).toBeUndefined());
});
