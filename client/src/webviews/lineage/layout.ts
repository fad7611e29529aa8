import { buildAdjacencyMap } from "./edges.ts";
import type { Edge } from "./messages.ts";

export const CARD_WIDTH = 210;
const LAYER_GAP = 96;
const CARD_GAP = 10;

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Box extends Point {
  readonly height: number;
  /** Negative upstream of the root, positive downstream. */
  readonly layer: number;
}

export interface Layout {
  readonly boxes: ReadonlyMap<string, Box>;
  readonly width: number;
  readonly height: number;
  /** Returns the left endpoints of the lanes that route `edge` through intermediate layers, from left to right. */
  readonly getLanes: (edge: Edge) => readonly Point[];
}

/** A card, or a lane: a zero-height dummy node shared by all multi-layer edges of one card. */
interface Slot {
  readonly height: number;
  /** The adjacent slots in the next layer toward the root. */
  readonly inner: Set<Slot>;
  center: number;
}

/**
 * Computes a layered layout around `rootId`, placing each card as close as possible to its adjacent inner cards.
 * It runs on every click, and a general-purpose layered layout takes about 330 ms for 500 children.
 */
export function computeLayout(rootId: string, heights: ReadonlyMap<string, number>, edges: readonly Edge[]): Layout {
  const layersById = new Map([...computeDepths(rootId, edges, -1), ...computeDepths(rootId, edges, 1)]);
  const layers = new Map<number, Map<string, Slot>>();
  const getSlot = (layer: number, id: string): Slot => {
    const slots = layers.get(layer) ?? new Map<string, Slot>();
    const height = layersById.get(id) === layer ? (heights.get(id) ?? 0) : 0;
    const layerSlot = slots.get(id) ?? { height, inner: new Set<Slot>(), center: 0 };
    layers.set(layer, slots.set(id, layerSlot));
    return layerSlot;
  };
  const getRoute = ({ from, to }: Edge): { inner: string; outer: string; side: number; skipped: number[] } => {
    const [start = 0, end = 0] = [layersById.get(from), layersById.get(to)];
    const skipped = Array.from({ length: Math.max(end - start - 1, 0) }, (_, index) => start + index + 1);
    return end > 0 ? { inner: from, outer: to, side: 1, skipped } : { inner: to, outer: from, side: -1, skipped };
  };

  for (const id of heights.keys()) getSlot(layersById.get(id) ?? 0, id);
  for (const edge of edges) {
    const { inner, outer, side, skipped } = getRoute(edge);
    const chain = [
      getSlot(layersById.get(inner) ?? 0, inner),
      ...(side > 0 ? skipped : skipped.toReversed()).map((layer) => getSlot(layer, inner)),
      getSlot(layersById.get(outer) ?? 0, outer),
    ];
    chain.reduce((previous, next) => {
      next.inner.add(previous);
      return next;
    });
  }
  const outward = [...layers].sort(([a], [b]) => Math.abs(a) - Math.abs(b));
  for (const [, slots] of outward) positionSlots([...slots.values()]);

  const allSlots = outward.flatMap(([, slots]) => [...slots.values()]);
  const top = allSlots.reduce((minimum, item) => Math.min(minimum, item.center - item.height / 2), 0);
  const bottom = allSlots.reduce((maximum, item) => Math.max(maximum, item.center + item.height / 2), 0);
  const first = Math.min(...layers.keys());
  const getBox = (layer: number, id: string): Box => {
    const { center, height } = getSlot(layer, id);
    return { x: (layer - first) * (CARD_WIDTH + LAYER_GAP), y: Math.round(center - height / 2 - top), height, layer };
  };
  return {
    boxes: new Map([...heights.keys()].map((id) => [id, getBox(layersById.get(id) ?? 0, id)])),
    width: layers.size * (CARD_WIDTH + LAYER_GAP) - LAYER_GAP,
    height: bottom - top,
    getLanes: (edge) => {
      const { inner, skipped } = getRoute(edge);
      return skipped.map((layer) => getBox(layer, inner));
    },
  };
}

/** Returns the longest path length from `rootId` to each node, multiplied by `side`. Ignores back edges. */
function computeDepths(rootId: string, edges: readonly Edge[], side: 1 | -1): ReadonlyMap<string, number> {
  const next = buildAdjacencyMap(edges, side > 0 ? "children" : "parents");
  const visited = new Set<string>();
  const finished: string[] = [];
  const visitNode = (id: string): void => {
    if (visited.has(id)) return;
    visited.add(id);
    next.get(id)?.forEach(visitNode);
    finished.push(id);
  };
  visitNode(rootId);

  const depth = new Map([[rootId, 0]]);
  const settled = new Set<string>();
  for (const id of finished.reverse()) {
    settled.add(id);
    for (const adjacentId of next.get(id) ?? []) {
      if (!settled.has(adjacentId))
        depth.set(adjacentId, Math.max(depth.get(adjacentId) ?? 0, (depth.get(id) ?? 0) + 1));
    }
  }
  return new Map([...depth].map(([id, steps]) => [id, steps === 0 ? 0 : steps * side]));
}

/** Centers each slot on the mean of its `inner` slots. Overlapping slots merge into a run and share the displacement. */
function positionSlots(slots: readonly Slot[]): void {
  const preferredPositions = slots.map((slot) => {
    const sum = [...slot.inner].reduce((total, item) => total + item.center, 0);
    return { slot, centre: sum / (slot.inner.size || 1) };
  });
  const runs: { slots: Slot[]; top: number; height: number }[] = [];
  for (const { slot, centre } of preferredPositions.sort((a, b) => a.centre - b.centre)) {
    let run = { slots: [slot], top: centre - slot.height / 2, height: slot.height + CARD_GAP };
    for (let above = runs.at(-1); above && above.top + above.height > run.top; above = runs.at(-1)) {
      const weight = run.slots.length / (run.slots.length + above.slots.length);
      above.top -= (above.top + above.height - run.top) * weight;
      above.height += run.height;
      above.slots.push(...run.slots);
      run = above;
      runs.pop();
    }
    runs.push(run);
  }
  for (const run of runs) {
    let top = run.top;
    for (const slot of run.slots) {
      slot.center = top + slot.height / 2;
      top += slot.height + CARD_GAP;
    }
  }
}
