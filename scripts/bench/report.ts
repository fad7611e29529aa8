import type { BenchmarkProject } from "./benchmark-project.ts";
import type { ResourceUsage } from "./processes.ts";

export interface BenchmarkContext {
  readonly project: BenchmarkProject;
  readonly runs: number;
  readonly edits: number;
  /** dbt executables, dbt Core first. */
  readonly dbtExecutables: readonly string[];
  /** Other language servers' command lines. */
  readonly peers: readonly (readonly string[])[];
}

export interface ReportLine {
  readonly measure: string;
  readonly plumbline: string;
  readonly others?: readonly string[];
  readonly target?: { readonly text: string; readonly isMet: boolean };
}

export type Benchmark = (bench: BenchmarkContext) => Promise<ReportLine[]>;

export function formatCount(amount: number): string {
  return Math.round(amount).toLocaleString("en-US");
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(2)} s`;
  return `${milliseconds.toFixed(milliseconds < 100 ? 1 : 0)} ms`;
}

export function formatMegabytes(megabytes: number): string {
  return Number.isNaN(megabytes) ? "memory not measured" : `${formatCount(megabytes)} MB`;
}

export function formatUsage({ milliseconds, megabytes }: ResourceUsage): string {
  return `${formatDuration(milliseconds)}, ${formatMegabytes(megabytes)}`;
}

export function formatRatio(ratio: number): string {
  return `${ratio.toFixed(1)}×`;
}

export function toTableCells({ measure, plumbline, others = [], target }: ReportLine): string[] {
  return [measure, plumbline, others.join("; "), target?.text ?? "", target ? (target.isMet ? "yes" : "**no**") : ""];
}
