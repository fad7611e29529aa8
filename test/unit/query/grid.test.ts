import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { toClipboard, toCsv } from "../../../client/src/results/csv.ts";
import { computeRowOrder } from "../../../client/src/webviews/results/rows.ts";
import { isNumericType } from "../../../server/src/semantic/compilation/cells.ts";

const createSingleColumnTable = (cells, isNumeric = false, name = "c") => ({
  columns: [{ name, isNumeric }],
  rows: cells.map((cell) => [cell]),
});
const selectAllCells = ({ rows, columns }) => ({ rows: [...rows.keys()], columns: [...columns.keys()] });
const formatCsv = (table) => toCsv(table, selectAllCells(table));

describe("CSV", () => {
  it.each([
    ["=1+1", "'=1+1"],
    ["+cmd|' /C calc'!A0", "'+cmd|' /C calc'!A0"],
    ["-2+3", "'-2+3"],
    ["@SUM(A1)", "'@SUM(A1)"],
    ["\t=1", `"'\t=1"`],
    ["＝1", "'＝1"],
    ["a;=1", '"a;=1"'],
    ["-9007199254740993", "-9007199254740993"],
    ["-0.10", "-0.10"],
    ["-1.5E-7", "-1.5E-7"],
    ['日本語,"x"\ny', '"日本語,""x""\ny"'],
    ["", '""'],
    [null, ""],
  ])("writes %j as %j", (cell, field) => {
    expect(formatCsv(createSingleColumnTable([cell]))).toBe(`\uFEFFc\r\n${field}\r\n`);
  });

  it("escapes formulas in column names", () => {
    expect(formatCsv(createSingleColumnTable([], false, "=x"))).toBe("\uFEFF'=x\r\n");
  });

  it("copies a single cell verbatim, and multiple cells in display order", () => {
    const table = {
      columns: [{ name: "a" }, { name: "b" }],
      rows: [
        ["=1", "x"],
        ["-2", null],
      ],
    };
    expect(toClipboard(table, { rows: [0], columns: [0] }, false)).toBe("=1");
    expect(toClipboard(table, { rows: [1, 0], columns: [0, 1] }, true)).toBe("a\tb\n-2\t\n'=1\tx");
  });
});

describe("the grid", () => {
  const sortCells = (cells, isNumeric, descending = false) =>
    computeRowOrder(createSingleColumnTable(cells, isNumeric), "", { column: 0, descending }).map(
      (index) => cells[index],
    );

  it("sorts numbers by value, with NULLs last in both directions", () => {
    const cells = ["10", null, "NaN", "-inf", "9", "1e3", "-0.5"];
    expect(sortCells(cells, true)).toEqual(["-inf", "-0.5", "9", "10", "1e3", "NaN", null]);
    expect(sortCells(cells, true, true)).toEqual(["NaN", "1e3", "10", "9", "-0.5", "-inf", null]);
    expect(sortCells(["9", "10"], false)).toEqual(["10", "9"]);
  });

  it("sorts numbers that exceed double precision", async () => {
    const largeIntegerArbitrary = fc
      .tuple(fc.constantFrom(10n ** 30n, -(10n ** 30n)), fc.bigInt(-99n, 99n))
      .map(([a, b]) => a + b);
    const formatDecimal = (value) => `${value}`.replace(/\d\d$/, ".$&").replace(/0$/, "");
    const property = fc.property(fc.array(largeIntegerArbitrary), (values) => {
      const expected = values.toSorted((a, b) => Number(a - b));
      expect(sortCells(values.map(formatDecimal), true)).toEqual(expected.map(formatDecimal));
    });
    await fc.assert(property, { seed: 6 });
  });

  it("filters by literal text, ignoring case and character width", () => {
    const table = createSingleColumnTable(["Tokyo", "ＴＯＫＹＯ", "a.c", "abc", null]);
    expect([computeRowOrder(table, "tok"), computeRowOrder(table, "a.c"), computeRowOrder(table, "NULL")]).toEqual([
      [0, 1],
      [2],
      [4],
    ]);
  });

  it("detects numeric types", () => {
    const types = [
      "BIGINT",
      "decimal(38,4)",
      "NUMBER(38,0)",
      "double precision",
      "int8",
      "INTEGER[]",
      "interval",
      "array(integer)",
    ];
    expect(types.filter(isNumericType)).toEqual(types.slice(0, 5));
  });
});
