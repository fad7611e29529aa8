import { setTimeout as sleep } from "node:timers/promises";
import type { ProjectNode } from "../../../project/api.ts";

/** Keeps a `union all` within warehouses' limits on nesting. */
const MAX_BATCH_SIZE = 200;

interface CountRequest {
  readonly inputs: readonly ProjectNode[];
  readonly sql: string;
  readonly resolve: (rowCount: number | undefined) => void;
}

type RunQuery = (
  inputs: readonly ProjectNode[],
  sql: string,
  limit: number,
) => Promise<readonly (readonly (string | null)[])[]>;

/** Counts the rows of many queries in one statement, so that their shared draft CTEs are sent once. */
export class CountBatcher {
  private readonly queue: CountRequest[] = [];
  private readonly runQuery: RunQuery;
  private isDraining = false;

  constructor(runQuery: RunQuery) {
    this.runQuery = runQuery;
  }

  /** Resolves to undefined if the batch failed. The caller must then run `sql` alone, to isolate the error. */
  countRows(inputs: readonly ProjectNode[], sql: string): Promise<number | undefined> {
    return new Promise((resolve) => {
      this.queue.push({ inputs, sql, resolve });
      if (!this.isDraining) void this.drainQueue();
    });
  }

  private async drainQueue(): Promise<void> {
    this.isDraining = true;
    while (this.queue.length > 0) {
      await this.waitUntilIdle();
      const batch = this.queue.splice(0, MAX_BATCH_SIZE);
      const branches = batch.map(
        ({ sql }, index) => `select ${index} as query_index, count(*) as row_count from (\n${sql}\n) counted`,
      );
      const inputs = batch.flatMap((request) => request.inputs);
      const rows = await this.runQuery(inputs, branches.join("\nunion all\n"), batch.length).catch(() => []);
      const counts = new Map(rows.map(([index, count]) => [Number(index), Number(count)]));
      for (const [index, { resolve }] of batch.entries()) resolve(counts.get(index));
    }
    this.isDraining = false;
  }

  /** Requests arrive in bursts, as their drafts are compiled and described. */
  private async waitUntilIdle(): Promise<void> {
    for (let size = 0; size < this.queue.length && size < MAX_BATCH_SIZE; await sleep(50)) size = this.queue.length;
  }
}
