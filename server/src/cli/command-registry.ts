import type { Command } from "commander";
import type { ProjectService } from "../service/project-service.ts";
import type { ExitStatus, SelectionRequest } from "../service/types.ts";

export interface Invocation<Options> {
  readonly service: ProjectService;
  readonly root: string;
  /** The project, with the selection from `--select`, `--exclude` and `--selector`. */
  readonly request: SelectionRequest;
  readonly args: readonly string[];
  readonly options: Options;
  /** Aborted by Ctrl+C. */
  readonly signal: AbortSignal;
  /** Prints `record` with `--json`. Otherwise prints `text`, if it is defined. */
  readonly printRecord: (record: object, text: string | undefined) => void;
  /** Prints a human-readable message on standard error. */
  readonly logMessage: (text: string) => void;
}

export interface CommandRegistry {
  /** Adds a subcommand with dbt's common flags. Chain further arguments and flags on the returned Command. */
  addCommand<Options>(
    name: string,
    summary: string,
    run: (invocation: Invocation<Options>) => Promise<ExitStatus>,
  ): Command;
}
