import { expect, test } from "vitest";
import {
  findDownstreamConflicts,
  findPendingEditConflicts,
} from "../../../client/src/webviews/documentation/state/conflicts.ts";
import { createDocumentedColumn, createDocumentedNode } from "../../support/documented-node.ts";

const nodeId = "model.shop.orders";
const createNode = (description) => createDocumentedNode([createDocumentedColumn("total", { description })]);
const setDescription = { kind: "set", nodeId, column: "total", field: "description", value: "Mine" };

test.each([
  ["Base", []],
  ["Mine", []],
  ["Theirs", ["total"]],
])("a pending description against the saved value %s has conflicts %j", (description, expected) => {
  const entries = [["slot", { change: setDescription, base: "Base" }]];
  expect(findPendingEditConflicts(createNode(description), createNode("Base"), entries)).toEqual(expected);
  const reviewed = [{ nodeId, label: "orders", column: "total", description: "Base" }];
  expect(findDownstreamConflicts(createNode(description), reviewed, setDescription)).toHaveLength(expected.length);
});

test("removing a column conflicts with a change to it that was not displayed", () => {
  const entries = [["slot", { change: { kind: "removeColumn", nodeId, column: "total" } }]];
  expect(findPendingEditConflicts(createNode("Theirs"), createNode(""), entries)).toEqual(["total"]);
  expect(findPendingEditConflicts(createNode("Theirs"), createNode("Theirs"), entries)).toEqual([]);
});
