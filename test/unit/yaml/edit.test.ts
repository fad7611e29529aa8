import { describe, expect, test } from "vitest";
import { applyEdits } from "../../../server/src/base/edits.ts";
import { editYaml } from "../../../server/src/yaml/edit/index.ts";

const parsePath = (dotted) => dotted.split(".").map((step) => (/^\d+$/.test(step) ? Number(step) : step));
const createSetOperation = (path, value) => ({ kind: "set", path: parsePath(path), value });
const createAddOperation = (path, value, before?) => ({ kind: "add", path: parsePath(path), value, before });
const createRemoveOperation = (path) => ({ kind: "remove", path: parsePath(path) });

/** In `marked`, ‹old›«new» is an expected change. Runs with LF, with CRLF, and without a final line break. */
function expectEdit(marked, ...operations) {
  const lineEndingVariants = [(text) => `${text}\n`, (text) => `${text}\n`.replaceAll("\n", "\r\n")];
  if (!/[|>]/.test(marked)) lineEndingVariants.push((text) => text);
  for (const applyLineEndings of lineEndingVariants) {
    const before = applyLineEndings(marked.replace(/«[^»]*»|[‹›]/g, ""));
    const result = editYaml(before, operations);
    expect(result.ok ? applyEdits(before, result.edits) : result.reason).toBe(
      applyLineEndings(marked.replace(/‹[^›]*›|[«»]/g, "")),
    );
    expect(result.alsoChanges).toEqual([]);
  }
}

describe("editing a value", () => {
  test("preserves its quotes and comment", () => {
    expectEdit(
      `a: ‹x›«new» # one\nb: ‹'x'›«'it''s'»\nc: ‹"x"›«"new"»`,
      createSetOperation("a", "new"),
      createSetOperation("b", "it's"),
      createSetOperation("c", "new"),
    );
  });

  test("quotes a string that YAML 1.1 would parse differently", () => {
    for (const text of ["no", "010", "1:30", "2024-01-01", "1e3", "a: b", "a #b", "*x", "", "null", " a"]) {
      expectEdit(`a: ‹x›«"${text}"»`, createSetOperation("a", text));
    }
  });

  test("uses the file's quote style for a new value", () => {
    expectEdit(
      `a:\n  description: "One"\nb:\n  name: x«\n  description: "Two"»`,
      createSetOperation("b.description", "Two"),
    );
    expectEdit(`a: 'One'«\nb: 'c: d'»`, createSetOperation("b", "c: d"));
  });

  test("quotes a doc() call without escapes", () =>
    expectEdit(`a: ‹"x"›«'{{ doc("a") }}'»`, createSetOperation("a", '{{ doc("a") }}')));
  test("sets a key that has no value", () => expectEdit("a:« x» # note\nb: 1", createSetOperation("a", "x")));
  test("does not wrap a long string", () =>
    expectEdit(`a: ‹x›«${"word ".repeat(60)}end»`, createSetOperation("a", `${"word ".repeat(60)}end`)));

  test("uses a literal block for a multiline string", () => {
    expectEdit("a: ‹x›«|-» # note«\n  one\n\n  two»\nb: 1", createSetOperation("a", "one\n\ntwo"));
  });

  test("avoids a block scalar that would include the following comment", () => {
    expectEdit(`a: ‹x›«"one\\ntwo"»\n     # deep\nb: 1`, createSetOperation("a", "one\ntwo"));
  });

  test("preserves a literal block and its indentation", () => {
    expectEdit(
      "a: | # note\n      # Heading\n      text«\n      more»\nb: 1",
      createSetOperation("a", "# Heading\ntext\nmore\n"),
    );
  });

  test("preserves a folded block and its wrapping", () => {
    expectEdit(
      "a: >\n  one two\n  ‹three›«3» four\n  five six«\n\n  seven»",
      createSetOperation("a", "one two 3 four five six\nseven\n"),
    );
  });

  test("preserves the value of a final block scalar that has no line break", () => {
    expect(editYaml("a: |\n  x", [createSetOperation("b", 1)]).text).toBe("a: |-\n  x\nb: 1\n");
  });

  test("sets the last of duplicate keys, and removes all of them", () => {
    expectEdit("a: 1\na: ‹2›«3»", createSetOperation("a", 3));
    expectEdit("‹a: 1\n›b: 1‹\na: 2›", createRemoveOperation("a"));
  });
});

describe("editing entries", () => {
  const createModelsYaml = (column) => `# header
models:
  - name: a # inline
    columns:
      - name: one
        # about one
      # between
      - name: two${column}

  # about b
  - name: b`;

  test("inserts before the blank line that separates two models", () => {
    expectEdit(createModelsYaml("«\n      - name: three»"), createAddOperation("models.0.columns", { name: "three" }));
  });

  test("preserves the separating blank line on removal", () => {
    expectEdit(
      createModelsYaml("‹\n      - name: three # its own\n        description: x›"),
      createRemoveOperation("models.0.columns.2"),
    );
  });

  test("matches the blank lines between items", () => {
    expectEdit("m:\n  - a: 1\n\n  - a: 2«\n\n  - a: 3»\nn: 1", createAddOperation("m", { a: 3 }));
    expectEdit("m:\n  - a: 1‹\n\n  - a: 2›\n\n  - a: 3", createRemoveOperation("m.1"));
    expectEdit("m:\n‹  - a: 1\n\n›  - a: 2", createRemoveOperation("m.0"));
  });

  test("matches the list's indentation and dash width", () => {
    expectEdit("m:\n- name: a«\n  columns:\n  - name: x»", createAddOperation("m.0.columns", { name: "x" }));
    expectEdit(
      "m:\n    -   name: a«\n    -   name: b\n        c:\n            d: 1»",
      createAddOperation("m", { name: "b", c: { d: 1 } }),
    );
  });

  test("appends after comments that are indented under the last item", () =>
    expectEdit("m:\n  - a\n    # - off«\n  - b»", createAddOperation("m", "b")));
  test("inserts at index 0", () => expectEdit("m:\n  - «a\n  - »b", createAddOperation("m", "a", 0)));
  test("removes the key on a dash's line", () =>
    expectEdit("m:\n  - ‹a: 1\n    ›b: 2", createRemoveOperation("m.0.a")));
  test("writes [] after removing the only item", () =>
    expectEdit("m:« []» # note‹\n  - a›\nn: 1", createRemoveOperation("m.0")));
  test("appends to an empty list", () => expectEdit("m:‹ []›«\n  - name: a»", createAddOperation("m", { name: "a" })));

  test("adds the first keys to an empty file", () => {
    expect(
      editYaml("# only", [createSetOperation("version", 2), createAddOperation("models", { name: "a" })]).text,
    ).toBe("# only\nversion: 2\n\nmodels:\n  - name: a\n");
  });
});

describe("flow style", () => {
  test("is preserved in a single-line collection", () => {
    expectEdit(`v: ["a",‹ "b",› "c"«, "d"»]`, createRemoveOperation("v.1"), createAddOperation("v", "d"));
    expectEdit(`v: {‹a: 1, ›b: 2«, c: "x, y"»}`, createRemoveOperation("v.a"), createSetOperation("v.c", "x, y"));
  });

  test("is preserved with one unindented item per line", () => {
    expectEdit(
      "k:\n  v: [\n‹a, # gone\n›b«,» # stays«\nc»\n]",
      createRemoveOperation("k.v.0"),
      createAddOperation("k.v", "c"),
    );
  });

  test("is used for a new list if the same key uses it elsewhere", () =>
    expectEdit("a:\n  tags: [x]\nb:\n  c: 1«\n  tags: [z]»", createAddOperation("b.tags", "z")));
});

describe("anchors", () => {
  const shared = "a: &id\n  name: id\n  day: 2024-01-01\n  tests: [unique]\nb:\n  - *id\n";

  test("an edit at an alias is a local override", () => {
    expectEdit(
      "a: &id\n  name: id\nb:\n  - «<<: »*id # note«\n    description: mine»",
      createSetOperation("b.0.description", "mine"),
    );
  });

  test("renaming a merged column preserves the merge key", () => {
    expectEdit("a: &a\n  name: x\nb:\n  - <<: *a«\n    name: z»\n    t: 1 # note", createSetOperation("b.0.name", "z"));
  });

  test("a merged list is copied before an item is appended", () => {
    expectEdit("a: &a\n  t: [1.0]\nb:\n  <<: *a«\n  t: [1.0, x]»", createAddOperation("b.t", "x"));
  });

  test("removing an inherited key inlines the remaining keys", () => {
    expect(editYaml(shared, [createRemoveOperation("b.0.tests")]).text).toContain(
      "b:\n  - name: id\n    day: 2024-01-01\n",
    );
  });

  test("an edit at the anchor reports the affected aliases in alsoChanges", () => {
    expect(editYaml(shared, [createSetOperation("a.name", "key")])).toMatchObject({ alsoChanges: [["b", 0, "name"]] });
  });

  test("an identical edit at the anchor and every alias is applied once", () => {
    expectEdit(
      "a: &id\n  name: id«\n  type: int»\nb: *id",
      createSetOperation("a.type", "int"),
      createSetOperation("b.type", "int"),
    );
  });

  test("an unshared key is set outside the anchored mapping", () => {
    const text = "m:\n  - &id\n    name: id\n    d: |\n      x\n  - *id\n";
    expect(editYaml(text, [createSetOperation("m.0.type", "int")], { unsharedKeys: ["type"] })).toMatchObject({
      text: "m:\n  - <<: &id\n      name: id\n      d: |\n        x\n    type: int\n  - *id\n",
      alsoChanges: [],
    });
  });

  test("a removed anchor that is still referenced moves to its first alias", () => {
    expectEdit(
      "‹a: &id\n  name: &n id\n  day: 2024-01-01\n›b:\n  - ‹*id›«&id» # note«\n    name: &n id\n    day: 2024-01-01»\n  - *id\nc: *n",
      createRemoveOperation("a"),
    );
  });
});

test.each([
  ["a: 1\nb: [\n", createSetOperation("a", 2), /^Fix line 2 first/],
  ["a:\n\t- b: 1", createSetOperation("a.0.b", 2), /^Fix line 2 first.*tab/],
  ["- a", createSetOperation("a", 2), /must be a mapping/],
  ["a: 1", createAddOperation("a", 2), /^Cannot edit a: .*different structure/],
  ["a: 1", createSetOperation("a", "\uD800"), /unpaired UTF-16 surrogate/],
])("rejects an edit of %j", (text, operation, reason) => expect(editYaml(text, [operation]).reason).toMatch(reason));

test("a batch of 1,000 operations produces one minimal edit per operation", () => {
  const indexes = [...Array(1000).keys()];
  const text = `columns:\n${indexes.map((index) => `  - name: c${index}\n`).join("")}`;
  const { edits } = editYaml(
    text,
    indexes.map((index) => createSetOperation(`columns.${index}.data_type`, "int")),
  );
  expect(edits.map((edit) => edit.text)).toEqual(indexes.map(() => "\n    data_type: int"));
});
