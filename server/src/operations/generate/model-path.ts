import { posix } from "node:path";
import { getRelativePath, isInside, resolvePath } from "../../base/paths.ts";
import { UserError } from "../../base/user-error.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { assertNotIgnored } from "../../semantic/properties/property-file-locator.ts";
import type { Settings } from "../../semantic/settings.ts";
import { unquoteName } from "../../sql/dialect.ts";

const NAME_SETTING = "dbt.fileNameTemplateGenerateModel";
const DIRECTORY_SETTING = "plumbline.generate.folder";
/** Leaves room for `.sql` and a YAML file's affixes within the 255-byte file name limit. */
const MAX_NAME_BYTES = 240;

/** Converts `name`, from the warehouse or YAML, to a valid file and model name. */
export function sanitizeName(name: string): string {
  return unquoteName(name).replace(/[^\p{L}\p{M}\p{N}_]/gu, "_");
}

/** Returns the path of the model for the table `source`. Throws unless dbt would read that path as a model. */
export function computeModelPath(project: Project, settings: Settings, source: ProjectNode): string {
  const values = new Map([
    ["prefix", settings.get("dbt.prefixGenerateModel")],
    ["sourceName", sanitizeName(source.sourceName ?? "")],
    ["tableName", sanitizeName(source.name)],
  ]);
  const expandSetting = (setting: typeof NAME_SETTING | typeof DIRECTORY_SETTING): string =>
    settings.get(setting).replace(/\{([^{}]*)\}/g, (placeholder, name: string) => {
      const value = values.get(name);
      if (value !== undefined) return value;
      throw new UserError(
        `${setting} has the unknown placeholder ${placeholder}. Use {prefix}, {sourceName} or {tableName}.`,
      );
    });
  const isInModels = (path: string): boolean => project.paths.model.some((directory) => isInside(directory, path));
  const [modelsDirectory = `${project.root}/models`] = project.paths.model;
  const sourceDirectory = posix.dirname(source.file);
  const configuredDirectory = expandSetting(DIRECTORY_SETTING);
  const directory = configuredDirectory
    ? resolvePath(project.root, configuredDirectory)
    : isInModels(sourceDirectory)
      ? sourceDirectory
      : modelsDirectory;
  const file = resolvePath(directory, `${expandSetting(NAME_SETTING).replace(/\.sql$/, "")}.sql`);

  const displayPath = getRelativePath(project.root, file);
  const advice = `Check dbt.prefixGenerateModel, ${NAME_SETTING} and ${DIRECTORY_SETTING}.`;
  if (!isInModels(file))
    throw new UserError(`${displayPath} would be outside the project's models directory. ${advice}`);
  const name = posix.basename(file, ".sql");
  if (!/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*$/u.test(name) || Buffer.byteLength(name) > MAX_NAME_BYTES) {
    throw new UserError(`${displayPath} is not a valid model file name. ${advice}`);
  }
  assertNotIgnored(project, file);
  return file;
}
