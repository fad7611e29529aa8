import { getRelativePath } from "../../base/paths.ts";
import type { ExitStatus } from "../../service/types.ts";
import type { CommandRegistry, Invocation } from "../command-registry.ts";
import { createProgressLogger } from "../progress.ts";

interface GenerateCommandOptions {
  readonly prefix?: string;
  readonly fileName?: string;
  readonly folder?: string;
  readonly template?: string;
  readonly snakeCase?: boolean;
  readonly casts?: boolean;
  readonly leadingCommas?: boolean;
}

export function registerGenerate(registry: CommandRegistry): void {
  registry
    .addCommand(
      "generate",
      "generate a model and its YAML entry for a source table, or each table of a source",
      runGenerate,
    )
    .argument("<source[.table]>")
    .option("--prefix <prefix>", "value of {prefix} in the file name (default: base)")
    .option("--file-name <template>", "file name template, with {prefix}, {sourceName} and {tableName}")
    .option("--folder <template>", "output directory, relative to the project (default: that of the source's YAML)")
    .option("--template <file>", "Jinja template for the model's SQL, relative to the project")
    .option("--snake-case", "rename columns to snake_case")
    .option("--casts", "cast each column to its type")
    .option("--leading-commas", "put commas at the start of the line");
}

async function runGenerate(invocation: Invocation<GenerateCommandOptions>): Promise<ExitStatus> {
  const { service, root, request, signal, options } = invocation;
  const [qualifiedName = ""] = invocation.args;
  const settings = {
    "dbt.prefixGenerateModel": options.prefix,
    "dbt.fileNameTemplateGenerateModel": options.fileName,
    "plumbline.generate.folder": options.folder,
    "plumbline.generate.bodyTemplate": options.template,
    "plumbline.generate.snakeCase": options.snakeCase,
    "plumbline.generate.casts": options.casts,
    "plumbline.generate.leadingCommas": options.leadingCommas,
  };
  const onProgress = createProgressLogger((text) => invocation.logMessage(text), "Tables read");
  const { status, created, skipped } = await service.generate.writeModels(
    { file: request.file, qualifiedName, settings, onProgress },
    signal,
  );
  for (const { file, notice } of created) {
    const path = getRelativePath(root, file);
    invocation.printRecord({ file: path, notice }, path);
    if (notice) invocation.logMessage(notice);
  }
  for (const { tableName, reason } of skipped) invocation.logMessage(`Skipped ${tableName}: ${reason}`);
  return status;
}
