import { LineIndex } from "../../base/line-index.ts";
import { isInside, resolvePath } from "../../base/paths.ts";
import { UserError } from "../../base/user-error.ts";
import { fromJs, parseTemplate, renderTemplate, TemplateError } from "../../jinja/index.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { formatSourceCall } from "../../semantic/nodes.ts";
import type { Settings } from "../../semantic/settings.ts";
import type { ModelColumn } from "./model-columns.ts";

const TEMPLATE_SETTING = "plumbline.generate.bodyTemplate";

const DEFAULT_TEMPLATE = `with source as (

    select * from {{ source }}

),

renamed as (

    select
        {{ select_list | indent(8) }}

    from source

)

select * from renamed
`;

export type BodyWriter = (source: ProjectNode, modelName: string, columns: readonly ModelColumn[]) => string;

/**
 * Returns a function that renders model SQL from the configured or default template. Without columns, it selects `*`.
 */
export function createBodyWriter(project: Project, settings: Settings): BodyWriter {
  const path = settings.get(TEMPLATE_SETTING);
  const text = path ? readTemplate(project, path) : DEFAULT_TEMPLATE;
  const template = parseTemplate(text);
  const separator = settings.get("plumbline.generate.leadingCommas") ? "\n, " : ",\n";
  return (source, modelName, columns) => {
    const variables = new Map<string, unknown>([
      ["source", `{{ ${formatSourceCall(source)} }}`],
      ["source_name", source.sourceName],
      ["table_name", source.name],
      ["model_name", modelName],
      ["select_list", columns.map(({ expression }) => expression).join(separator) || "*"],
      [
        "columns",
        columns.map(({ stored, sql, alias, expression, type, description }) => ({
          name: stored,
          sql,
          alias,
          expression,
          data_type: type,
          description,
        })),
      ],
    ]);
    try {
      const sql = renderTemplate(template, {
        resolve: (name) => (variables.has(name) ? fromJs(variables.get(name)) : undefined),
      }).text;
      if (sql.trim() === "") throw new UserError(`${path} rendered no SQL for ${modelName}. Check the template.`);
      return `${sql.trimEnd()}\n`;
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      const { line } = new LineIndex(text).toPosition(error.location?.span.start ?? 0);
      throw new UserError(
        `${path}, line ${line + 1}: ${error.message}. Wrap Jinja that belongs in the generated model in {% raw %}.`,
      );
    }
  };
}

function readTemplate(project: Project, path: string): string {
  const file = resolvePath(project.root, path);
  const text = isInside(project.root, file) ? project.readText(file) : undefined;
  if (text === undefined) throw new UserError(`The project has no file ${path}. Check ${TEMPLATE_SETTING}.`);
  return text;
}
