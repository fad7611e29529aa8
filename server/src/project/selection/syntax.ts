import { UserError } from "../../base/user-error.ts";

/** The modes of dbt's `--indirect-selection`, which controls when selecting a node also selects its tests. */
export const INDIRECT_SELECTIONS = ["eager", "cautious", "buildable", "empty"] as const;
export type IndirectSelection = (typeof INDIRECT_SELECTIONS)[number];

/** One term, such as `2+tag:nightly+`. */
export interface Criterion {
  readonly kind: "criterion";
  /** The method name including its keys, as in `config.meta.owner`. */
  readonly method: string;
  readonly value: string;
  /** The upstream depth: 0 for none, Infinity for a `+` without a number. */
  readonly parentDepth: number;
  readonly childDepth: number;
  /** The `@` operator: the descendants and all their ancestors. */
  readonly childrensParents: boolean;
  readonly indirect: IndirectSelection;
}

export interface Combination {
  readonly kind: "union" | "intersection" | "difference";
  readonly parts: readonly Selector[];
  /** If set, a test is also selected when several parts together cover its parents. */
  readonly indirect?: IndirectSelection;
  /** One space-separated term of `--select` or `--exclude`, which is expected to match a node. */
  readonly text?: string;
}

export type Selector = Criterion | Combination;

const TERM = /^(?<at>@)?(?:(?<up>\d*)\+)?(?:(?<method>[\w.]+):)?(?<value>.*?)(?:\+(?<down>\d*))?$/s;

function inferMethod(value: string): string {
  if (/[/\\]/.test(value)) return "path";
  return /\.(sql|py|csv)$/i.test(value) ? "file" : "fqn";
}

function parseDepth(digits: string | undefined): number {
  if (digits === undefined) return 0;
  return digits === "" ? Number.POSITIVE_INFINITY : Number(digits);
}

export function parseCriterion(term: string, indirect: IndirectSelection): Criterion {
  const { at, up, method, value = "", down } = TERM.exec(term)?.groups ?? {};
  if (at && down !== undefined) {
    throw new UserError(`The selector "${term}" has both "@" and a trailing "+". Remove the "+", which "@" implies.`);
  }
  return {
    kind: "criterion",
    method: method ?? inferMethod(value),
    value,
    parentDepth: parseDepth(up),
    childDepth: parseDepth(down),
    childrensParents: at !== undefined,
    indirect,
  };
}

/** Parses the `values` of `--select` or `--exclude`: a space is a union and a comma is an intersection. */
export function parseSelectors(values: readonly string[], indirect: IndirectSelection): Combination {
  const parts = values
    .flatMap((value) => value.split(" "))
    .filter((word) => word !== "")
    .map((word): Combination => {
      const terms = word.split(",").map((term) => parseCriterion(term, indirect));
      return { kind: "intersection", parts: terms, indirect, text: word };
    });
  return { kind: "union", parts, indirect };
}
