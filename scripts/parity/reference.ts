import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { Selection } from "../../server/src/project/selection/select.ts";
import { getCommonFlags, getPlumblineEnvironment, type ParityProject } from "./project.ts";

const execFileAsync = promisify(execFile);

/** A line of `plumbline ls --json`, or the same fields of a node in dbt's manifest. */
export interface NodeRecord {
  readonly unique_id: string;
  readonly database?: string | null;
  readonly schema?: string | null;
  readonly alias?: string | null;
  readonly identifier?: string | null;
  readonly config?: { readonly materialized?: string | null };
  readonly depends_on?: { readonly nodes?: readonly string[] };
}

export interface DbtSql {
  readonly sql?: string;
  readonly needsWarehouse?: boolean;
  readonly error?: string;
}

export type CompileMode = "incremental" | "fullRefresh";
type SqlByMode = Readonly<Record<CompileMode, Readonly<Record<string, DbtSql>>>>;

export interface SelectorResult {
  readonly query: Selection;
  readonly picked?: readonly string[];
  readonly error?: string;
}

/** dbt's output, as saved by capture.py. */
export interface ParityReference {
  readonly run: {
    readonly dbtVersion: string;
    readonly adapter: string;
    readonly target: string | null;
    readonly vars: string | null;
    readonly parseSeconds: number;
  };
  readonly nodes: readonly NodeRecord[];
  readonly compiled: SqlByMode;
  readonly recompiled: SqlByMode | undefined;
  readonly selectors: readonly SelectorResult[];
}

export function hasReference(directory: string): boolean {
  return existsSync(join(directory, "run.json"));
}

export function readReference(directory: string): ParityReference {
  const readJson = <Content>(name: string): Content => JSON.parse(readFileSync(join(directory, name), "utf8"));
  return {
    run: readJson("run.json"),
    nodes: readJson("nodes.json"),
    compiled: readJson("compiled.json"),
    recompiled: existsSync(join(directory, "compiled-again.json")) ? readJson("compiled-again.json") : undefined,
    selectors: readJson("selectors.json"),
  };
}

/** If `secondRun` is false, nondeterministic SQL is reported as a difference. */
export async function captureReference(project: ParityProject, directory: string, secondRun: boolean): Promise<void> {
  const script = fileURLToPath(new URL("./capture.py", import.meta.url));
  const args = ["-B", script, "--out", directory, ...getCommonFlags(project)];
  const options = { cwd: project.root, env: getPlumblineEnvironment(project) };
  await execFileAsync(project.python, args, options);
  if (secondRun) await execFileAsync(project.python, [...args, "--second-run"], options);
}
