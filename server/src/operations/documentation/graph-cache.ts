import { waitForTimeSlice } from "../../base/time-slicer.ts";
import type { ProjectNode } from "../../project/api.ts";

/** Memoizes an asynchronous value for each node, whose computation may await the values of other nodes. */
export class GraphCache<Value> {
  private readonly values = new Map<string, Promise<Value>>();
  /** For each pending computation, the ids of the nodes that it has requested. */
  private readonly pending = new Map<string, string[]>();
  private readonly compute: (node: ProjectNode) => Promise<Value>;
  private readonly signal: AbortSignal;

  constructor(compute: (node: ProjectNode) => Promise<Value>, signal: AbortSignal) {
    this.compute = compute;
    this.signal = signal;
  }

  get(node: ProjectNode): Promise<Value> {
    let value = this.values.get(node.id);
    if (!value) {
      this.pending.set(node.id, []);
      // Yielding to the event loop bounds the call stack on a long chain, and lets `signal` abort.
      value = waitForTimeSlice()
        .then(() => {
          this.signal.throwIfAborted();
          return this.compute(node);
        })
        .finally(() => this.pending.delete(node.id));
      this.values.set(node.id, value);
    }
    return value;
  }

  /** The value of `parent`, for the computation of `child`. Undefined where a cycle would cause a deadlock. */
  async getParent(child: ProjectNode, parent: ProjectNode): Promise<Value | undefined> {
    const awaited = new Set([parent.id]);
    for (const id of awaited) for (const requested of this.pending.get(id) ?? []) awaited.add(requested);
    if (awaited.has(child.id)) return undefined;
    this.pending.get(child.id)?.push(parent.id);
    return this.get(parent);
  }
}
