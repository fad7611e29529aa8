import * as fc from "fast-check";
import { expect, test } from "vitest";
import { loadYaml } from "../../../server/src/yaml/index.ts";

const VALUES = [
  ...[
    "",
    "",
    "",
    "a",
    "a b  c",
    "a: b",
    "a:b",
    "a#b",
    "a:#b",
    "a: #b",
    "a:",
    "http://a/b#c d:e #f",
    "a\u00a0#b",
    "a:\u00a0b",
    "a #b",
    "#c",
    "-1",
    "010",
    "1.0",
    "no",
    "~",
    "2024-01-01",
    "注文",
    "é\u00a0",
  ],
  ...[
    '"q"',
    '"q" #c',
    '"q"#c',
    '"a\\nb"',
    '"open',
    "'s'",
    "'it''s'",
    "''''",
    "'a'' #b",
    "'a' 'b'",
    '""',
    '"k": v',
    '"q" x',
  ],
  ...[
    "|",
    ">-",
    "|+",
    "|2",
    "[a, 1]",
    "[",
    "]",
    "{a: 1}",
    "[&c 1]",
    "{{ x }}",
    "!!str 1",
    "!!str &c 1",
    "- x",
    "? x",
    "---",
    "a\tb",
  ],
  ...["&a", "&b", "&a x", "&b k: v", "&c |", "*a", "*b", "*c", "&a *b", "*a x"],
];
const SAMPLE = `---
base: &base
  a: 1.0 # note
  tags: [x, "y", 'z', 1, ]
list:
- <<: *base
  a: 2
  folded: >
    one
    two

    three

  literal: |-
    one
      two
    # three
- &item plain
  on two:lines
  - and#a third

  and one more
- 2024-01-01
  10:00:00
- *item`.split("\n");
const line = fc.record({
  shift: fc.constantFrom(0, 0, 0, 0, 2, 2, -2, -2, -4, 1),
  head: fc.constantFrom(
    "k: ",
    "name: ",
    "on: ",
    "+t:  ",
    "- ",
    "- k: ",
    "-   k: ",
    "k: ",
    "- k: ",
    "",
    "<<: ",
    "-",
    "k:",
  ),
  value: fc.oneof(
    { weight: 3, arbitrary: fc.constantFrom("", "x") },
    { weight: 2, arbitrary: fc.constantFrom(...VALUES) },
  ),
});

const inexact = (scalar) => `${scalar.type} ${scalar.value}`;

test("loads anchors, merge keys, block scalars and multi-line plain scalars in one document", () => {
  const base = { a: "float 1", tags: ["x", "y", "z", 1] };
  const item = "plain on two:lines - and#a third\nand one more";
  const merged = { ...base, a: 2, folded: "one two\nthree\n", literal: "one\n  two\n# three" };
  expect(loadYaml(SAMPLE.join("\n"), { inexact })).toEqual({
    value: { base, list: [merged, item, expect.stringMatching(/^datetime 2024-01-01/), item] },
    errors: [],
  });
});

test("LF and CRLF versions of a text are both invalid, or load to the same value", async () => {
  let validCount = 0;
  await fc.assert(
    fc.property(fc.array(line, { maxLength: 6 }), fc.boolean(), (lines, isTerminated) => {
      let indent = 0;
      const lineTexts = lines.map(({ shift, head, value }) => {
        indent = Math.max(0, indent + shift);
        return " ".repeat(indent) + head + value;
      });
      const text = ["top: &c0", ...lineTexts].join("\n") + (isTerminated ? "\n" : "");
      const expected = loadYaml(text, { inexact });
      const actual = loadYaml(text.replaceAll("\n", "\r\n"), { inexact });
      expect(actual.errors.length > 0).toBe(expected.errors.length > 0);
      if (expected.errors.length > 0) return;
      validCount++;
      expect(actual.value).toEqual(expected.value);
    }),
    { seed: 3, numRuns: 1000 },
  );
  expect(validCount).toBeGreaterThan(200);
});

test("rejects exponential alias expansion in block sequences", () => {
  const levels = Array.from({ length: 9 }, (_, n) => `l${n + 1}: &l${n + 1}\n${`  - *l${n}\n`.repeat(10)}`);
  expect(loadYaml(`l0: &l0 x\n${levels.join("")}`).errors[0].message).toMatch(/aliases of this file expand/);
});
