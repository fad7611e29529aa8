import { posix } from "node:path";
import type { TextEdit } from "../../base/edits.ts";
import { getAncestorDirectories, joinPath } from "../../base/paths.ts";
import { UserError } from "../../base/user-error.ts";
import type { CommandLine } from "../../dbt/api.ts";
import type { Project } from "../../project/api.ts";
import type { Session } from "../../semantic/session.ts";
import { getFileKind } from "../../semantic/symbols/occurrence.ts";

const FORMATTERS = ["sqlfmt", "sqlfluff"] as const;
type Formatter = (typeof FORMATTERS)[number];

const TIMEOUT_SECONDS = 120;
const MAX_MESSAGE_LENGTH = 600;
const SQLFLUFF_FILES = [".sqlfluff", "setup.cfg", "tox.ini", "pep8.ini", "pyproject.toml"];

/** Runs the installed sqlfmt or sqlfluff on the editor's text of `file`. Does not modify the file on disk. */
export async function formatFile(session: Session, file: string, signal?: AbortSignal): Promise<TextEdit[]> {
  const project = session.getProject(file);
  const text = project.readText(file) ?? "";
  if (getFileKind(file) !== "sql" || !text.trim()) return [];
  if (!session.options.trusted) throw new UserError("Cannot run a formatter: the workspace is not trusted.");
  const { formatter, line } = chooseFormatter(session, project, file);
  const { execa } = await import("execa");
  const { stdout, stderr, failed, timedOut, shortMessage } = await execa(line.command, line.args, {
    cwd: line.cwd,
    env: { ...line.env, PYTHONUTF8: "1", NO_COLOR: "1" },
    extendEnv: false,
    input: text.replaceAll("\r\n", "\n"),
    stripFinalNewline: false,
    reject: false,
    timeout: TIMEOUT_SECONDS * 1000,
    cancelSignal: signal,
  });
  if (timedOut) throw new UserError(`${formatter} timed out after ${TIMEOUT_SECONDS} seconds.`);
  if (failed || !stdout.trim()) {
    const errorOutput = session
      .getDbtEnvironment(project)
      .redact(stderr?.trim() || stdout?.trim() || shortMessage || "The process produced no output.");
    throw new UserError(
      `${formatter} failed to format ${posix.basename(file)}. ${errorOutput.slice(-MAX_MESSAGE_LENGTH)}`,
    );
  }
  const formatted = stdout.replace(/\r?\n/g, text.includes("\r\n") ? "\r\n" : "\n");
  if (formatted === text || project.readText(file) !== text) return [];
  return [{ span: { start: 0, end: text.length }, text: formatted }];
}

/** Selects the formatter from `plumbline.formatter`, else from the project's config files, else the first installed. */
function chooseFormatter(
  session: Session,
  project: Project,
  file: string,
): { formatter: Formatter; line: CommandLine } {
  const setting = session.getSettings(project).get("plumbline.formatter");
  const configs = readAncestorConfigs(project, file);
  const configured = FORMATTERS.filter((name) =>
    configs.some((text) => new RegExp(`^\\[(tool\\.)?${name}\\b`, "m").test(text)),
  );
  const selected = FORMATTERS.filter((name) => name === setting);
  const candidates = [selected, configured].find((formatters) => formatters.length > 0) ?? FORMATTERS;
  const hasDialect = configs.some((text) => /^\s*dialect\s*[=:]/m.test(text));
  const dialect = hasDialect ? [] : ["--dialect", project.adapter.sqlfluffDialect ?? "ansi"];
  for (const formatter of candidates) {
    const args = formatter === "sqlfmt" ? ["-"] : ["format", ...dialect, "--stdin-filename", file, "-"];
    const line = session.getDbtEnvironment(project).createToolCommandLine(formatter, args);
    if (line) return { formatter, line };
  }
  const packages = candidates.map((name) => `\`pip install ${name === "sqlfmt" ? "shandy-sqlfmt" : name}\``);
  throw new UserError(
    `Cannot find ${candidates.join(" or ")} in dbt's environment or on PATH. Run ${packages.join(" or ")}.`,
  );
}

function readAncestorConfigs(project: Project, file: string): string[] {
  return getAncestorDirectories(file).flatMap((directory) =>
    SQLFLUFF_FILES.flatMap((name) => project.readText(joinPath(directory, name)) ?? []),
  );
}
