import type { Location } from "../../base/span.ts";
import type { YamlLocation } from "../api.ts";

/** A reference from one node to another. */
export interface ReferenceCall {
  readonly kind: "ref" | "source" | "function" | "metric" | "measure";
  readonly args: readonly string[];
  readonly version?: string | number | undefined;
  /** The outermost call, in the node's file. */
  readonly origin?: Location | undefined;
  /** The reference call itself, which may be inside a macro. */
  readonly site?: Location | undefined;
  /** Replaces `origin` for a call in YAML. */
  readonly yamlLocation?: YamlLocation | undefined;
  /** Evaluation stopped before this call, so it may be in a branch that dbt does not take. */
  readonly isSpeculative?: boolean;
  /** The call has no source text, such as a generic test's reference to its target. */
  readonly isImplicit?: boolean;
}
