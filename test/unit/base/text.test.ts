import { setImmediate } from "node:timers/promises";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { applyEdits } from "../../../server/src/base/edits.ts";
import { LineIndex } from "../../../server/src/base/line-index.ts";
import { formatCodeBlock } from "../../../server/src/base/markdown.ts";
import { findSimilarNames, formatSuggestion } from "../../../server/src/base/suggestions.ts";
import { deferSlicedWork, waitForTimeSlice } from "../../../server/src/base/time-slicer.ts";

describe("positions", () => {
  test("count UTF-16 units, with LF, CRLF and CR line endings", () => {
    const lines = new LineIndex("a\r\n😀b\rc\nd");
    expect([0, 3, 5, 7, 9].map((offset) => Object.values(lines.toPosition(offset)))).toEqual([
      [0, 0],
      [1, 0],
      [1, 2],
      [2, 0],
      [3, 0],
    ]);
  });

  test("are clamped to the end of the line", () => {
    const lines = new LineIndex("ab\r\ncd\nef");
    expect([0, 1, 2, 9].map((line) => lines.toOffset({ line, character: 99 }))).toEqual([2, 6, 9, 9]);
    expect([-1, 99].map((offset) => lines.toPosition(offset).line)).toEqual([0, 2]);
  });

  test("round-trip to their offsets", async () => {
    const pieces = fc.array(fc.constantFrom("a", "é", "😀", "\n", "\r\n", "\r "));
    const property = fc.property(pieces, pieces, (before, after) => {
      const offset = before.join("").length;
      const lines = new LineIndex([...before, ...after].join(""));
      expect(lines.toOffset(lines.toPosition(offset))).toBe(offset);
    });
    await fc.assert(property, { seed: 1 });
  });
});

describe("edits", () => {
  const createEdit = (start: number, end: number, text: string) => ({ span: { start, end }, text });

  test("apply in any order, and insertions at the same offset keep their order", () => {
    expect(
      applyEdits("abcdef", [createEdit(4, 6, "!"), createEdit(1, 3, ""), createEdit(1, 1, "1"), createEdit(1, 1, "2")]),
    ).toBe("a12d!");
  });

  test("may not overlap", () => {
    expect(() => applyEdits("abcdef", [createEdit(0, 3, ""), createEdit(2, 4, "")])).toThrow("overlap");
  });
});

test("suggestions are sorted by edit distance", () => {
  const names = findSimilarNames("ordres", ["customers", "orders", "Ordres", "ordres"]);
  expect(names).toEqual(["Ordres", "orders"]);
  expect([formatSuggestion(names), formatSuggestion([])]).toEqual([' Did you mean "Ordres"?', ""]);
});

describe("time slicing", () => {
  test("resumes one job per event-loop tick", async () => {
    const order: string[] = [];
    const runJob = async (name: string, pause: () => Promise<void>) => {
      for (let slice = 0; slice < 2; slice++) {
        await pause();
        order.push(name);
      }
    };
    await Promise.all([runJob("a", waitForTimeSlice), runJob("b", waitForTimeSlice), runJob("turn", setImmediate)]);
    expect(order.join(" ")).toMatch(/^a turn (b turn|turn b) a b$/);
  });

  test("suspends jobs while a message is handled", async () => {
    let hasResumed = false;
    const resumed = waitForTimeSlice().then(() => (hasResumed = true));
    deferSlicedWork();
    for (let tick = 0; tick < 3; tick++) await setImmediate();
    expect(hasResumed).toBe(false);
    expect(await resumed).toBe(true);
  });
});

test("truncates a long code block without splitting a surrogate pair", () => {
  expect(formatCodeBlock(`a${"😀".repeat(2000)}`, "json")).toBe(`\`\`\`json\na${"😀".repeat(999)}…\n\`\`\``);
});
