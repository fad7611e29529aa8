import { Command, CommanderError, Option } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { getErrorMessage, UserError } from "../base/user-error.ts";
import { INDIRECT_SELECTIONS } from "../service/arguments.ts";
import type { CommandRegistry } from "./command-registry.ts";
import { commands } from "./commands/index.ts";
import { type CommonOptions, invokeCommand } from "./invocation.ts";
import { watchStandardOutput } from "./output.ts";

export async function runProgram(argv: readonly string[]): Promise<void> {
  watchStandardOutput();
  try {
    await createProgram().parseAsync(argv, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) console.error(`plumbline: ${formatError(error)}`);
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
  }
}

export function createProgram(): Command {
  const program = new Command("plumbline")
    .description("Compile, check and test dbt projects.")
    .version(manifest.version)
    .exitOverride();
  program
    .command("lsp")
    .description("start the language server, for any LSP client")
    .requiredOption("--stdio", "communicate over standard input and output");
  const registry: CommandRegistry = {
    addCommand: (name, summary, run) =>
      addCommonFlags(program.command(name).description(summary)).action(async function (this: Command) {
        process.exitCode = await invokeCommand(name, this.opts<CommonOptions>(), this.args, run);
      }),
  };
  for (const register of commands) register(registry);
  return program;
}

function addCommonFlags(command: Command): Command {
  return command
    .option(
      "--project-dir <directory>",
      "project directory (default: DBT_PROJECT_DIR, or the nearest enclosing project)",
    )
    .option("--profiles-dir <directory>", "directory of profiles.yml (default: dbt's search order)")
    .option("-t, --target <name>", "profile target (default: DBT_TARGET, or the profile's default target)")
    .option("--vars <yaml>", "values for var(), as a YAML mapping")
    .option("-s, --select <selector...>", "nodes, in dbt's selector syntax (default: the default selector, or all)")
    .option("--exclude <selector...>", "nodes to exclude")
    .option("--selector <name>", "a selector from selectors.yml")
    .addOption(
      new Option("--indirect-selection <mode>", "which tests of a selected node are also selected")
        .choices(INDIRECT_SELECTIONS)
        .env("DBT_INDIRECT_SELECTION"),
    )
    .option("--warn-error", "treat warnings as errors (default: DBT_WARN_ERROR, or the project's flag)")
    .option("--warn-error-options <yaml>", "which dbt warnings to treat as errors, such as '{error: all}'")
    .option("--json", "print one JSON object per line");
}

function formatError(error: unknown): string {
  if (error instanceof Error && error.name === "AbortError") return "cancelled.";
  return error instanceof Error && !(error instanceof UserError)
    ? (error.stack ?? error.message)
    : getErrorMessage(error);
}
