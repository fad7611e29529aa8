import { joinPath } from "../../base/paths.ts";
import { getYamlList, isMap, loadYaml, parseYamlTree, type YamlMap } from "../../yaml/index.ts";
import type { YamlPath } from "../../yaml/values.ts";
import type { Project, ProjectDiagnostic } from "../api.ts";
import { BaseContext } from "../context/base-context.ts";
import { toData, toFields } from "../fields.ts";
import { getUnsetVariableDiagnostics } from "../parse-diagnostic.ts";
import { findUnrenderedValue } from "../uncertainty.ts";
import { createDiagnostic, renderYaml } from "../yaml-file.ts";

const SELECTORS_FILE = "selectors.yml";

export interface SelectorsFile {
  /** The selector entries, with Jinja rendered. */
  readonly entries: readonly YamlMap[];
  readonly diagnostics: readonly ProjectDiagnostic[];
}

/** dbt renders selectors.yml as it does dbt_project.yml: with `target`, `env_var`, and the vars of vars.yml and `--vars`. */
export function readSelectorsFile(project: Project): SelectorsFile {
  const file = joinPath(project.root, SELECTORS_FILE);
  const { value, errors } = loadYaml(project.readText(file) ?? "");
  const diagnostics = errors.map(({ message, span }) => createDiagnostic("yaml-syntax", message, { file, span }));
  if (diagnostics.length > 0 || !value) return { entries: [], diagnostics };

  const reportInvalidSelector = (path: YamlPath, message: string): void => {
    diagnostics.push(createSelectorsDiagnostic(project, path, message));
  };
  const { vars } = toFields(loadYaml(project.readText(joinPath(project.root, "vars.yml")) ?? "").value);
  const { setup } = project;
  const context = new BaseContext(setup, { ...toFields(vars), ...setup.vars });
  const rendered = renderYaml(
    toFields(value),
    context,
    () => false,
    (path, { message }) => reportInvalidSelector(path, message),
    (path, { message, uncertainty }) =>
      diagnostics.push(
        ...getUnsetVariableDiagnostics(uncertainty, () => createSelectorsDiagnostic(project, path, message).location),
      ),
  );
  if (!Array.isArray(rendered.selectors)) reportInvalidSelector([], "`selectors` must be a list.");
  const entries = getYamlList(toData(rendered) as YamlMap, "selectors").map((entry) => (isMap(entry) ? entry : {}));
  if (diagnostics.length > 0) return { entries, diagnostics };

  const defaultEntry = entries.find((entry) => entry.default === true);
  for (const [index, entry] of entries.entries()) {
    const path = ["selectors", index];
    if (typeof entry.name !== "string") reportInvalidSelector(path, "A selector needs a `name`.");
    else if (typeof (entry.default ?? false) !== "boolean" && !findUnrenderedValue(entry.default))
      reportInvalidSelector(
        path,
        `\`default\` of "${entry.name}" must be true or false, not "${entry.default}". End its Jinja with \`| as_bool\`.`,
      );
    else if (entry.default === true && entry !== defaultEntry)
      reportInvalidSelector(path, `Both "${defaultEntry?.name}" and "${entry.name}" have \`default: true\`. Keep one.`);
  }
  return { entries, diagnostics };
}

export function createSelectorsDiagnostic(project: Project, path: YamlPath, message: string): ProjectDiagnostic {
  const file = joinPath(project.root, SELECTORS_FILE);
  return createDiagnostic("invalid-selector", message, {
    file,
    span: parseYamlTree(project.readText(file) ?? "").getLabelSpan(path),
  });
}
