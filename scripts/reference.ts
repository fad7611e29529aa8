import { readFileSync } from "node:fs";
import type { Command } from "commander";
import manifest from "../package.json" with { type: "json" };
import { createProgram } from "../server/src/cli/program.ts";

export const REFERENCE_PAGE = "docs/reference.md";

function formatTable(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const formatRow = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replace(/\s*\n\s*/g, " ")).join(" | ")} |`;
  return [formatRow(head), formatRow(head.map(() => "---")), ...rows.map(formatRow)].join("\n");
}

function getFlagRows(command: Command): string[][] {
  return command.options.map(({ flags, description }) => [`\`${flags}\``, description]);
}

function formatCliReference(): string {
  const { commands } = createProgram();
  const lsCommand = commands.find((command) => command.name() === "ls");
  const common = lsCommand ? getFlagRows(lsCommand) : [];
  const rows = commands.map((command) => {
    const specificFlags = getFlagRows(command).filter(([flag]) => !common.some(([shared]) => shared === flag));
    const usage = `${command.name()} ${command.usage().replace("[options]", "").trim()}`.trim();
    return [`\`${usage}\``, command.description(), specificFlags.map((flag) => flag.join(": ")).join("<br>")];
  });
  const commandTable = formatTable(["`plumbline …`", "Does", "Its own flags"], rows);
  return `${commandTable}\n\nEvery command but \`lsp\` also takes:\n\n${formatTable(["Flag", "Meaning"], common)}`;
}

export function generateReferencePage(): string {
  const messages: Record<string, string> = JSON.parse(readFileSync("package.nls.json", "utf8"));
  const localizeText = (value: string): string => messages[value.replace(/^%|%$/g, "")] ?? value;
  const settings = Object.entries(manifest.contributes.configuration.properties).map(([name, setting]) => [
    `\`${name}\``,
    `\`${JSON.stringify(setting.default)}\``,
    localizeText(setting.markdownDescription),
  ]);
  const commands = manifest.contributes.commands.map(({ command, title }) => [localizeText(title), `\`${command}\``]);
  return `# Settings and commands

\`npm run reference\` writes this page from the code.

## Settings

${formatTable(["Setting", "Default", "Meaning"], settings)}

## Commands in VS Code

${formatTable(["Plumbline: …", "Id"], commands)}

## Command line

[Other editors and CI](command-line.md) has the JSON fields and the exit status.

${formatCliReference()}
`;
}
