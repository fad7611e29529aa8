import type { LineageColumnRef, LineageDirection, LineageNode } from "../../../../server/src/protocol/lineage.ts";
import { buildAdjacencyMap, createEdge } from "./edges.ts";
import { type Box, CARD_WIDTH, computeLayout, type Point } from "./layout.ts";
import type { Branch, Edge, VisibleGraph } from "./messages.ts";

export const HEAD_HEIGHT = 46;
export const COLUMN_HEIGHT = 20;
const MORE_BUTTON_HEIGHT = 26;
/** Above this many edges on one side of a card, curves are unreadable, so the edges share a vertical trunk. */
const MAX_CURVES = 8;
const TRUNK_SHIFTS = [0, 12, -12, 24, -24];

export interface Card {
  readonly node: LineageNode;
  readonly box: Box;
  /** The node's columns on the selected column path. */
  readonly columns: readonly string[];
}

export interface GraphGeometry {
  readonly width: number;
  readonly height: number;
  /** Sorted by x, then y, which is also the tab order. */
  readonly cards: readonly Card[];
  readonly moreButtons: readonly (Branch & { readonly hidden: number; readonly box: Box })[];
  /** SVG path data. */
  readonly lines: Readonly<Record<"nodes" | "copied" | "derived", readonly string[]>>;
}

export function computeGeometry({ rootId, nodes, edges, branches, path }: VisibleGraph): GraphGeometry {
  const highlightedColumns = new Map<string, string[]>();
  for (const { id, column } of path ? [path.selectedColumn, ...path.edges.flatMap(({ from, to }) => [from, to])] : []) {
    const columns = highlightedColumns.get(id) ?? [];
    if (!columns.includes(column)) highlightedColumns.set(id, [...columns, column]);
  }
  const truncatedBranches = branches.filter((branch) => branch.hidden > 0);
  const getMoreButtonId = ({ id, direction }: Branch): string => `more ${direction} ${id}`;
  const allEdges = [...edges, ...truncatedBranches.map((branch) => createEdge(branch, getMoreButtonId(branch)))];
  const heights = new Map([
    ...nodes.map(({ id }) => [id, HEAD_HEIGHT + (highlightedColumns.get(id)?.length ?? 0) * COLUMN_HEIGHT] as const),
    ...truncatedBranches.map((branch) => [getMoreButtonId(branch), MORE_BUTTON_HEIGHT] as const),
  ]);
  const layout = computeLayout(rootId, heights, allEdges);
  const getBox = (id: string): Box => layout.boxes.get(id) ?? { x: 0, y: 0, height: 0, layer: 0 };

  const trunks = computeTrunkOffsets(allEdges);
  const createEdgePath = (edge: Edge, fromY: number, toY: number): string => {
    const [from, to] = [getBox(edge.from), getBox(edge.to)];
    const trunk = trunks.get(`from ${edge.from}`) ?? trunks.get(`to ${edge.to}`);
    const [start, end] = [
      { x: from.x + CARD_WIDTH, y: from.y + fromY },
      { x: to.x, y: to.y + toY },
    ];
    return formatPath(
      start,
      layout.getLanes(edge),
      end,
      trunk === undefined ? formatCurve : createElbowFormatter(trunk),
    );
  };
  const getHeaderY = (id: string): number => Math.min(getBox(id).height, HEAD_HEIGHT) / 2;
  const getColumnY = ({ id, column }: LineageColumnRef): number =>
    HEAD_HEIGHT + ((highlightedColumns.get(id)?.indexOf(column) ?? 0) + 0.5) * COLUMN_HEIGHT;
  const createColumnPaths = (copied: boolean): string[] =>
    (path?.edges ?? [])
      .filter((edge) => edge.copied === copied)
      .map(({ from, to }) => createEdgePath({ from: from.id, to: to.id }, getColumnY(from), getColumnY(to)));

  return {
    width: layout.width,
    height: layout.height,
    cards: nodes
      .map((node) => ({ node, box: getBox(node.id), columns: highlightedColumns.get(node.id) ?? [] }))
      .sort((a, b) => a.box.x - b.box.x || a.box.y - b.box.y),
    moreButtons: truncatedBranches.map((branch) => ({ ...branch, box: getBox(getMoreButtonId(branch)) })),
    lines: {
      nodes: allEdges.map((edge) => createEdgePath(edge, getHeaderY(edge.from), getHeaderY(edge.to))),
      copied: createColumnPaths(true),
      derived: createColumnPaths(false),
    },
  };
}

type SegmentFormatter = (from: Point, to: Point) => string;

/** Returns a horizontal trunk offset for each card side with over `MAX_CURVES` edges, so that trunks do not overlap. */
function computeTrunkOffsets(edges: readonly Edge[]): ReadonlyMap<string, number> {
  const findHubs = (direction: LineageDirection, end: string): string[] =>
    [...buildAdjacencyMap(edges, direction)].flatMap(([id, others]) =>
      others.size > MAX_CURVES ? `${end} ${id}` : [],
    );
  const allHubs = [...findHubs("children", "from"), ...findHubs("parents", "to")];
  return new Map(allHubs.map((hub, index) => [hub, TRUNK_SHIFTS[index % TRUNK_SHIFTS.length] ?? 0]));
}

function formatPath(start: Point, lanes: readonly Point[], end: Point, formatSegment: SegmentFormatter): string {
  let position = start;
  let data = `M${position.x} ${position.y}`;
  for (const lane of lanes) {
    data += `${formatSegment(position, lane)}h${CARD_WIDTH}`;
    position = { x: lane.x + CARD_WIDTH, y: lane.y };
  }
  return data + formatSegment(position, end);
}

function formatCurve(from: Point, to: Point): string {
  const middle = (from.x + to.x) / 2;
  return `C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
}

function createElbowFormatter(shift: number): SegmentFormatter {
  return (from, to) => `H${(from.x + to.x) / 2 + shift}V${to.y}H${to.x}`;
}
