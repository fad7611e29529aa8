import { expect, test } from "vitest";
import { formatMarkdownTable } from "../../../server/src/ide/hover/column-table.ts";

test.each([
  [undefined, "", "| Column |\n| :-- |\n| a |\n| b |"],
  ["int", " ", "| Column | Type |\n| :-- | :-- |\n| a |  |\n| b | int |"],
  [undefined, "Net", "| Column | Description |\n| :-- | :-- |\n| a |  |\n| b | Net |"],
])("omits empty table columns: type %j, description %j", (dataType, description, expected) => {
  const rows = [
    { name: "a", dataType: undefined, description: "" },
    { name: "b", dataType, description },
  ];
  expect(formatMarkdownTable(rows, (row) => row)).toBe(expected);
});
