import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { normalizePath } from "../base/paths.ts";
import { UserError } from "../base/user-error.ts";
import { parseVars } from "../service/arguments.ts";
import { ProjectService } from "../service/project-service.ts";
import type { ExitStatus, NodeSelection } from "../service/types.ts";
import type { Invocation } from "./command-registry.ts";
import { Interruption } from "./interruption.ts";
import { Output } from "./output.ts";

export interface CommonOptions {
  readonly projectDir?: string;
  readonly profilesDir?: string;
  readonly target?: string;
  readonly vars?: string;
  readonly select?: string[];
  readonly exclude?: string[];
  readonly selector?: string;
  readonly indirectSelection?: NodeSelection["indirect"];
  readonly warnError?: boolean;
  readonly warnErrorOptions?: string;
  readonly json?: boolean;
}

/** Commands that may start dbt without opening a warehouse. */
const DBT_RUNNING_COMMANDS = ["test", "debug"];

/** Loads the project that `options` specifies, calls `run` on it, and closes the service. */
export async function invokeCommand<Options>(
  commandName: string,
  options: CommonOptions,
  args: readonly string[],
  run: (invocation: Invocation<Options>) => Promise<ExitStatus>,
): Promise<ExitStatus> {
  const root = findProjectRoot(options.projectDir ?? process.env.DBT_ENGINE_PROJECT_DIR ?? process.env.DBT_PROJECT_DIR);
  const interruption = new Interruption();
  if (DBT_RUNNING_COMMANDS.includes(commandName)) interruption.deferExit();
  const service = new ProjectService({
    isBatch: true,
    exitGuard: interruption,
    onError: console.error,
    trusted: true,
    env: { ...process.env, ...getFlagVariables(options) },
    profilesDir: options.profilesDir && normalizePath(resolve(options.profilesDir)),
    target: options.target,
    vars: options.vars === undefined ? undefined : parseVars(options.vars),
  });
  const file = `${root}/dbt_project.yml`;
  service.workspace.setFolders([{ path: root }]);
  service.setup.validateTargetOption(file);
  const { select, exclude, selector, indirectSelection: indirect } = options;
  const output = new Output();
  const logMessage = (text: string): void => {
    output.flush();
    console.error(text);
  };
  try {
    const status = await run({
      service,
      root,
      request: { file, selection: { select, exclude, selector, indirect }, onMessage: logMessage },
      args,
      options: options as Options,
      signal: interruption.signal,
      printRecord: (record, text) => {
        const line = options.json ? JSON.stringify(record) : text;
        if (line !== undefined) output.printLine(line);
      },
      logMessage,
    });
    await interruption.throwIfInterrupted();
    return status;
  } finally {
    output.flush();
    await service.close();
  }
}

function findProjectRoot(projectDirectory: string | undefined): string {
  const start = resolve(projectDirectory ?? ".");
  for (let directory = start; ; directory = dirname(directory)) {
    if (existsSync(join(directory, "dbt_project.yml"))) return normalizePath(directory);
    if (projectDirectory || directory === dirname(directory)) {
      throw new UserError(
        `Cannot find dbt_project.yml in ${start}. Run the command in a dbt project, or pass --project-dir.`,
      );
    }
  }
}

/** Converts flags to environment variables, which apply to both Plumbline and a dbt subprocess of any version. */
function getFlagVariables({ warnError, warnErrorOptions }: CommonOptions): Record<string, string> {
  return {
    ...(warnError && { DBT_WARN_ERROR: "true", DBT_ENGINE_WARN_ERROR: "true" }),
    ...(warnErrorOptions && {
      DBT_WARN_ERROR_OPTIONS: warnErrorOptions,
      DBT_ENGINE_WARN_ERROR_OPTIONS: warnErrorOptions,
    }),
  };
}
