import { fileURLToPath } from "node:url";
import { execaSync } from "execa";

export interface SharedMacro {
  readonly name: string;
  readonly file: string;
  /** Start offset of the macro body. */
  readonly offset: number;
  readonly callerCount: number;
  /** A model whose compiled SQL includes text inserted at `offset`. */
  readonly caller: string;
}

export interface HubModel {
  readonly id: string;
  readonly name: string;
  readonly file: string;
  readonly column: string;
  readonly childCount: number;
}

/** A project, and the files in it that the benchmark edits. */
export interface BenchmarkProject {
  readonly root: string;
  readonly modelCount: number;
  /** Models that compile without a warehouse, the one of median size first. */
  readonly models: readonly [string, ...string[]];
  /** Name of a model that `models` can reference without creating a cycle. */
  readonly target: string;
  /** The model with the most children. */
  readonly hub: HubModel;
  /** The largest properties file. */
  readonly yaml: string | undefined;
  /** The macro with the most calling models. */
  readonly macro: SharedMacro | undefined;
}

/** Runs in a child process: a project in this process's heap would add GC and fork time to the measurements. */
export function loadBenchmarkProject(directory: string): BenchmarkProject {
  const script = fileURLToPath(new URL("./analyze-project.ts", import.meta.url));
  return JSON.parse(
    execaSync(process.execPath, [...process.execArgv, script, directory], { stderr: "inherit" }).stdout,
  );
}
