import type { CompileMode, DbtSql, NodeRecord, ParityReference, SelectorResult } from "./reference.ts";

/** A line of `plumbline compile --json`. */
export interface CompileLine {
  readonly unique_id: string;
  readonly compiled_code?: string;
  readonly error?: string;
  readonly unknown?: boolean;
}

export interface PlumblineOutput {
  readonly nodes: readonly NodeRecord[];
  readonly compiled: Readonly<Record<CompileMode, readonly CompileLine[]>>;
  readonly selectors: readonly SelectorResult[];
}

export interface ComparisonResult {
  /** The row of the report table. */
  readonly kind: string;
  /** A node's id, or a selector. */
  readonly label: string;
  /** The report columns in which this result is counted. */
  readonly outcomes: readonly string[];
  /** Set when Plumbline and dbt disagree. */
  readonly difference?: string;
}

export type Comparison = Readonly<Record<"nodes" | "sql" | "selectors", readonly ComparisonResult[]>>;

type ComparisonOutcome = Pick<ComparisonResult, "outcomes" | "difference">;

const FIELDS: Readonly<Record<string, (node: NodeRecord) => string | null | undefined>> = {
  database: (node) => node.database,
  schema: (node) => node.schema,
  alias: (node) => (getResourceType(node.unique_id) === "source" ? node.identifier : node.alias),
  materialized: (node) => node.config?.materialized,
};

export const OUTCOMES: Readonly<Record<keyof Comparison, readonly string[]>> = {
  nodes: ["same", "missing", ...Object.keys(FIELDS), "edges", "extra"],
  sql: [
    "same",
    "unknown",
    "error",
    "silently different",
    "changes each run",
    "needs warehouse",
    "guessed",
    "dbt fails",
  ],
  selectors: ["same", "different"],
};

const SAME: ComparisonOutcome = { outcomes: ["same"] };

function getResourceType(id: string): string {
  return id.slice(0, id.indexOf("."));
}

function indexById<Line extends { readonly unique_id: string }>(lines: readonly Line[]): Map<string, Line> {
  return new Map(lines.map((line) => [line.unique_id, line]));
}

function describeSetDifference(dbt: readonly string[] = [], plumbline: readonly string[] = []): string | undefined {
  const describeExclusiveIds = (label: string, ids: readonly string[], others: ReadonlySet<string>): string[] => {
    const exclusiveIds = [...new Set(ids)].filter((id) => !others.has(id));
    return exclusiveIds.length === 0
      ? []
      : [`${exclusiveIds.length} ${label} (${exclusiveIds.slice(0, 3).join(", ")})`];
  };
  return (
    [
      ...describeExclusiveIds("missing", dbt, new Set(plumbline)),
      ...describeExclusiveIds("extra", plumbline, new Set(dbt)),
    ].join(", ") || undefined
  );
}

function compareNode(dbt: NodeRecord | undefined, plumbline: NodeRecord | undefined): ComparisonOutcome {
  if (!plumbline) return { outcomes: ["missing"], difference: "missing in Plumbline" };
  if (!dbt) return { outcomes: ["extra"], difference: "missing in dbt" };
  const mismatches = new Map<string, string>();
  for (const [field, readField] of Object.entries(FIELDS)) {
    const [expected, actual] = [dbt, plumbline].map((node) => JSON.stringify(readField(node) ?? null));
    if (expected !== actual) mismatches.set(field, `${field} is ${actual}, dbt has ${expected}`);
  }
  const edges = describeSetDifference(dbt.depends_on?.nodes, plumbline.depends_on?.nodes);
  if (edges) mismatches.set("edges", `edges: ${edges}`);
  return mismatches.size === 0
    ? SAME
    : { outcomes: [...mismatches.keys()], difference: [...mismatches.values()].join("; ") };
}

function collapseWhitespace(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

function describeFirstDifference(dbt: string, plumbline: string): string {
  let offset = 0;
  while (offset < dbt.length && dbt[offset] === plumbline[offset]) offset++;
  const getExcerpt = (sql: string): string => sql.slice(Math.max(0, offset - 40), offset + 80);
  return `SQL differs\n      dbt:       ${getExcerpt(dbt)}\n      Plumbline: ${getExcerpt(plumbline)}`;
}

/** Copies the tokens that differ between dbt's two runs into `actual`, so a timestamp masks no other difference. */
function maskNondeterministicTokens(dbt: string, secondRun: string, actual: string): string {
  if (dbt === secondRun) return actual;
  const [first, second] = [dbt.split(" "), secondRun.split(" ")];
  if (first.length !== second.length) return dbt;
  return actual
    .split(" ")
    .map((token, index) => (first[index] === second[index] ? token : first[index]))
    .join(" ");
}

function compareSql(dbt: DbtSql, secondRun: DbtSql | undefined, plumbline: CompileLine | undefined): ComparisonOutcome {
  const sql = plumbline?.compiled_code;
  const reason = collapseWhitespace(plumbline?.error ?? "no output for this node");
  if (dbt.error !== undefined) {
    const difference = sql === undefined ? undefined : `compiles, but dbt fails: ${collapseWhitespace(dbt.error)}`;
    return { outcomes: ["dbt fails"], difference };
  }
  if (sql === undefined && !plumbline?.unknown) return { outcomes: ["error"], difference: `error: ${reason}` };
  if (dbt.sql === undefined) {
    if (sql === undefined) return { outcomes: ["needs warehouse"] };
    return { outcomes: ["guessed"], difference: "compiles, but dbt requires a warehouse query" };
  }
  const expected = collapseWhitespace(dbt.sql);
  if (sql === undefined) return { outcomes: ["unknown"], difference: `unknown: ${reason}` };
  const repeated = collapseWhitespace(secondRun?.sql ?? dbt.sql);
  const actual = maskNondeterministicTokens(expected, repeated, collapseWhitespace(sql));
  if (actual !== expected)
    return { outcomes: ["silently different"], difference: describeFirstDifference(expected, actual) };
  return repeated === expected ? SAME : { outcomes: ["changes each run"] };
}

function compareSelector(dbt: SelectorResult, plumbline: SelectorResult | undefined): ComparisonOutcome {
  const difference = ((): string | undefined => {
    if (dbt.picked && plumbline?.picked) return describeSetDifference(dbt.picked, plumbline.picked);
    if (dbt.picked) return `rejected: ${plumbline?.error}`;
    return plumbline?.picked && `accepted, but dbt rejects it: ${collapseWhitespace(dbt.error ?? "")}`;
  })();
  return difference ? { outcomes: ["different"], difference } : SAME;
}

export function compareWithReference(reference: ParityReference, output: PlumblineOutput): Comparison {
  const [dbtNodes, plumblineNodes] = [indexById(reference.nodes), indexById(output.nodes)];
  const compareCompiledSql = (mode: CompileMode, suffix: string): ComparisonResult[] => {
    const lines = indexById(output.compiled[mode]);
    return Object.entries(reference.compiled[mode]).map(([id, dbt]) => ({
      kind: getResourceType(id) + suffix,
      label: id + suffix,
      ...compareSql(dbt, reference.recompiled?.[mode][id], lines.get(id)),
    }));
  };
  return {
    nodes: [...new Set([...dbtNodes.keys(), ...plumblineNodes.keys()])].map((id) => ({
      kind: getResourceType(id),
      label: id,
      ...compareNode(dbtNodes.get(id), plumblineNodes.get(id)),
    })),
    sql: [...compareCompiledSql("incremental", ""), ...compareCompiledSql("fullRefresh", " (full refresh)")],
    selectors: reference.selectors.map((dbt, index) => ({
      kind: "selector",
      label: JSON.stringify(dbt.query),
      ...compareSelector(dbt, output.selectors[index]),
    })),
  };
}

export function listDifferences(results: readonly ComparisonResult[]): string[] {
  return results.flatMap(({ label, difference }) => (difference ? [`${label}: ${difference}`] : []));
}
