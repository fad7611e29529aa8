import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { createEnvironmentWithDbt } from "../../test/support/cli.ts";

const POLL_MILLISECONDS = 50;

export interface ResourceUsage {
  readonly milliseconds: number;
  readonly megabytes: number;
}

/** Resident memory of `pid` in megabytes, from /proc. NaN outside Linux, or if the process has exited. */
export function readMemoryUsage(pid: number | undefined): { now: number; peak: number } {
  let status = "";
  try {
    status = readFileSync(`/proc/${pid}/status`, "utf8");
  } catch {}
  const parseMegabytes = (field: string): number => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
  return { now: parseMegabytes("VmRSS"), peak: parseMegabytes("VmHWM") };
}

/** Measures a command's wall time and peak memory. Throws unless it exits with 0, or 1 with `allowDiagnostics`. */
export async function measureCommand(
  [program = "", ...args]: readonly string[],
  cwd: string,
  { allowDiagnostics = false } = {},
): Promise<ResourceUsage> {
  const start = performance.now();
  const child = spawn(program, args, { cwd, env: createEnvironmentWithDbt(), stdio: ["ignore", "pipe", "pipe"] });
  let megabytes = Number.NaN;
  const poll = setInterval(() => {
    megabytes = readMemoryUsage(child.pid).peak || megabytes;
  }, POLL_MILLISECONDS);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]).finally(() => clearInterval(poll));
  const milliseconds = performance.now() - start;
  if (status !== 0 && !(allowDiagnostics && status === 1))
    throw new Error(`${[program, ...args].join(" ")} failed:\n${(stderr || stdout).slice(-2000)}`);
  return { milliseconds, megabytes };
}

/** Uses the nearest-rank method. */
export function computePercentile(values: readonly number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * fraction) - 1] ?? Number.NaN;
}

export async function measureMedianUsage(runs: number, measure: () => Promise<ResourceUsage>): Promise<ResourceUsage> {
  const usages: ResourceUsage[] = [];
  while (usages.length < runs) usages.push(await measure());
  const computeMedian = (field: keyof ResourceUsage): number =>
    computePercentile(
      usages.map((usage) => usage[field]),
      0.5,
    );
  return { milliseconds: computeMedian("milliseconds"), megabytes: computeMedian("megabytes") };
}
