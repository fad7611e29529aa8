import * as fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_BRANCH_LIMIT, GraphExpansion } from "../../../client/src/lineage/graph-expansion.ts";
import { computeLayout } from "../../../client/src/webviews/lineage/layout.ts";
import { getDisplayStatus, getWorstStatus } from "../../../client/src/webviews/shared/display-status.ts";

const createNode = (id) => ({ id, label: id });
const parseEdges = (text) => text.split(" ").map((pair) => ({ from: pair.split(">")[0], to: pair.split(">")[1] }));
const getNodeIds = (graph) => graph.nodes.map(({ id }) => id);

function createSource(text, pathText) {
  const edges = parseEdges(text);
  const createAddress = (id) => ({ id, column: "x" });
  return {
    getAdjacentNodes: async ({ id, direction }) =>
      direction === "children"
        ? edges.filter(({ from }) => from === id).map(({ to }) => createNode(to))
        : edges.filter(({ to }) => to === id).map(({ from }) => createNode(from)),
    getColumns: async () => ({ columns: [] }),
    getColumnPath: async () => ({
      nodes: [...new Set(pathText.split(/[ >]/))].map(createNode),
      edges: parseEdges(pathText).map(({ from, to }) => ({
        from: createAddress(from),
        to: createAddress(to),
        copied: true,
      })),
      truncated: false,
    }),
  };
}

test("starts at depth 1, and collapsing a branch hides its descendants", async () => {
  const source = createSource("a>b b>r r>c c>d d>e");
  const expansion = new GraphExpansion(createNode("r"));
  expect(getNodeIds(await expansion.load(source))).toEqual(["r", "b", "c"]);
  for (const id of ["c", "d"]) expansion.toggle({ id, direction: "children" });
  expect(getNodeIds(await expansion.load(source))).toEqual(["r", "b", "c", "d", "e"]);
  expansion.toggle({ id: "c", direction: "children" });
  expect(getNodeIds(await expansion.load(source))).toEqual(["r", "b", "c"]);
});

test("limits 500 children to the default count plus those on the column path, until showAll", async () => {
  const source = createSource(
    `${Array.from({ length: 500 }, (_, n) => `r>c${n}`).join(" ")} c400>far`,
    "r>c400 c400>far",
  );
  const expansion = new GraphExpansion(createNode("r"));
  expansion.selectedColumn = { id: "r", column: "x" };
  const graph = await expansion.load(source);
  expect(getNodeIds(graph).slice(DEFAULT_BRANCH_LIMIT + 1)).toEqual(["c400", "far"]);
  expect(graph.branches).toContainEqual({ id: "r", direction: "children", hidden: 499 - DEFAULT_BRANCH_LIMIT });
  expect(graph.path.truncated).toBe(false);
  expansion.showAll({ id: "r", direction: "children" });
  expect((await expansion.load(source)).nodes).toHaveLength(502);
});

test("terminates on a cycle", async () => {
  const expansion = new GraphExpansion(createNode("r"));
  expansion.toggle({ id: "a", direction: "children" });
  const { nodes, edges } = await expansion.load(createSource("r>a a>r"));
  const { boxes } = computeLayout("r", new Map(nodes.map(({ id }) => [id, 40])), edges);
  expect([...boxes.values()].map((box) => box.layer)).toEqual([0, 1]);
});

test("in any graph, edges point right and no card overlaps another card or a lane", async () => {
  const parents = fc.array(fc.array(fc.nat(), { minLength: 1, maxLength: 3 }), { maxLength: 25 });
  const property = fc.property(parents, parents, (below, above) => {
    const createEdgePairs = (lists, prefix) =>
      lists.flatMap((list, n) =>
        list.map((pick) => [pick % (n + 1) ? `${prefix}${(pick % (n + 1)) - 1}` : "r", `${prefix}${n}`]),
      );
    const edges = [
      ...createEdgePairs(below, "d").map(([from, to]) => ({ from, to })),
      ...createEdgePairs(above, "u").map(([to, from]) => ({ from, to })),
    ];
    const names = new Set(["r", ...edges.flatMap(({ from, to }) => [from, to])]);
    const layout = computeLayout("r", new Map([...names].map((id, n) => [id, 40 + (n % 3) * 20])), edges);
    const boxes = [...layout.boxes.values()];
    const containsPoint = (box, { x, y }) => box.x === x && box.y <= y && y <= box.y + box.height;
    expect(edges.filter(({ from, to }) => layout.boxes.get(from).x >= layout.boxes.get(to).x)).toEqual([]);
    expect(boxes.filter((box) => boxes.some((other) => other !== box && containsPoint(box, other)))).toEqual([]);
    expect(edges.flatMap(layout.getLanes).filter((lane) => boxes.some((box) => containsPoint(box, lane)))).toEqual([]);
  });
  await fc.assert(property, { seed: 7 });
});

test.each([
  [[{ status: "pass" }, { status: "pass" }], "pass"],
  [[{ status: "pass" }, undefined], "none"],
  [[{ status: "pass" }, { status: "skipped" }], "none"],
  [[{ status: "pass", outdated: true }], "outdated"],
  [[{ status: "warn" }, { status: "fail" }], "fail"],
  [[], "none"],
])("the badge of %j is %s", (states, expected) => {
  expect(getWorstStatus(states.map(getDisplayStatus))).toBe(expected);
});
