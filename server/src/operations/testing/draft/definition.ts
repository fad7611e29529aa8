import type { Location } from "../../../base/span.ts";
import { UserError } from "../../../base/user-error.ts";
import type { CompiledSourceMap, ProjectNode } from "../../../project/api.ts";

/** A query that returns the rows of a node's table after its next build. */
export interface DraftDefinition {
  readonly sql: string;
  /** The node's compiled SQL, which starts at `offset` in `sql`. Undefined for a seed. */
  readonly body?: { readonly sql: string; readonly offset: number; readonly sourceMap: CompiledSourceMap };
  /** Whether `sql` reads the node's existing table, as an incremental model does. */
  readonly readsOwnTable?: boolean;
  /** The merge key expressions over `body`. Warehouses handle duplicate keys differently. */
  readonly mergeKeys?: readonly string[];
}

/** `error` where dbt would fail, and `skipped` where the draft cannot be verified. */
export class DraftError extends UserError {
  readonly status: "error" | "skipped";
  readonly errorAt: Location | undefined;

  constructor(status: "error" | "skipped", message: string, errorAt?: Location) {
    super(message);
    this.status = status;
    this.errorAt = errorAt;
  }
}

/** Whether the build drops the existing table. The `full_refresh` config takes precedence over the flag. */
export function isFullRefresh({ config }: ProjectNode, flag: boolean | undefined): boolean {
  return Boolean(config.full_refresh ?? flag);
}
