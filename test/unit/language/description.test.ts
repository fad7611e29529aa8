import * as fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { sanitizeDescription } from "../../../server/src/semantic/symbols/description.ts";

const markdownIt = new MarkdownIt({ html: true });
const renderHtml = (description, rest = "") =>
  markdownIt.render(sanitizeDescription(description) + rest).replaceAll("\u2060", "");

test.each([
  ["One of:\n\n| a | b |\n|---|---|\n| 1 | 2 |", "<td>2</td>"],
  ["**Net** of `array<int>`", "<strong>Net</strong> of <code>array&lt;int&gt;</code>"],
  ["- a\n- b", "<li>b</li>"],
  ["[a](b) <i>", "<p>[a](b) &lt;i&gt;</p>"],
])("%j renders as %s", (description, expected) => expect(renderHtml(description)).toContain(expected));

test("closes an unterminated code fence at the end of the description", () => {
  expect(renderHtml("```sql\nselect 1", "\n\nTests")).toContain("<p>Tests</p>");
});

test("escapes links, images and HTML tags in any context", async () => {
  const pieces = [
    "`",
    "```",
    "\\",
    "\n",
    "\n\n",
    "|",
    "\n|-|-|\n",
    "    ",
    "> ",
    "a",
    "!",
    "[a]",
    "(x)",
    ": x",
    "<img>",
    "<ab:c>",
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(""));
  await fc.assert(
    fc.property(texts, (text) => {
      expect(renderHtml(text)).not.toMatch(/<a |<img/);
    }),
    { numRuns: 20_000, seed: 1 },
  );
});
