import { uniqueBy } from "../base/collections.ts";
import { getFileStart, type Location } from "../base/span.ts";
import { float, hasJinja, renderPlain, type TemplateError } from "../jinja/index.ts";
import { parseIso } from "../jinja/modules/datetime/strftime.ts";
import { TemporalValue } from "../jinja/modules/datetime/temporal-value.ts";
import { dumpYaml, type InexactScalar, type LoadedYaml, loadYaml, parseYamlTree } from "../yaml/index.ts";
import type { YamlPath } from "../yaml/values.ts";
import type { ProjectDiagnostic, YamlLocation } from "./api.ts";
import type { BaseContext } from "./context/base-context.ts";
import { catchTemplateError, UnknownValueError } from "./context/errors.ts";
import { type Fields, fromValue, isFields, mapLeaves, toData, toFields } from "./fields.ts";
import type { FileStore } from "./files.ts";

function toPythonScalar({ type, value, integer }: InexactScalar): unknown {
  if (typeof value === "number") return integer ?? float(value);
  let moment: unknown = value;
  catchTemplateError(() => {
    const { wallTime, offset } = parseIso(value);
    if (offset === undefined) moment = new TemporalValue(type === "date" ? "date" : "datetime", wallTime);
  });
  return moment;
}

export function loadYamlText(text: string): LoadedYaml {
  return loadYaml(text, { inexact: toPythonScalar });
}

export function dumpYamlText(value: unknown, sortKeys: boolean): string {
  return dumpYaml(toData(value), { sortKeys });
}

export function readYaml(files: FileStore, file: string): { fields: Fields; diagnostics: ProjectDiagnostic[] } {
  // dbt strips the file, so a final block scalar has no trailing newline.
  const { value, errors } = loadYamlText(files.getText(file)?.trimEnd() ?? "");
  const diagnostics = errors.map(
    ({ message, span }): ProjectDiagnostic => createDiagnostic("yaml-syntax", message, { file, span }),
  );
  const readError = files.getReadError(file);
  if (readError) diagnostics.push(createDiagnostic("unreadable", readError, getFileStart(file)));
  if (diagnostics.length === 0 && value !== null && !isFields(value)) {
    diagnostics.push(
      createDiagnostic(
        "invalid-yaml",
        "dbt expects keys such as `models:` at the top of this file.",
        getFileStart(file),
      ),
    );
  }
  return { fields: toFields(value), diagnostics };
}

/** Renders every value, even plain text, as dbt does. A value that fails is left unchanged: see `findUnrenderedValue`. */
export function renderYaml(
  fields: Fields,
  context: BaseContext,
  isSkipped: (path: YamlPath) => boolean,
  onError?: (path: YamlPath, error: TemplateError) => void,
  onUnknown?: (path: YamlPath, error: UnknownValueError) => void,
): Fields {
  return mapLeaves(fields, (leaf, path) => {
    if (leaf instanceof TemporalValue) return isSkipped(path) ? leaf : leaf.str().replace(" ", "T");
    if (typeof leaf !== "string") return leaf;
    if (!hasJinja(leaf)) {
      const plain = renderPlain(leaf);
      return plain === leaf || isSkipped(path) ? leaf : plain;
    }
    return isSkipped(path) ? leaf : renderLeaf(leaf, path);
  }) as Fields;

  function renderLeaf(leaf: string, path: YamlPath): unknown {
    let rendered: unknown = leaf;
    context.usedTarget = false;
    const error = catchTemplateError(() => {
      rendered = fromValue(context.renderValue(leaf));
    });
    if (error instanceof UnknownValueError) onUnknown?.([...path], error);
    else if (error && !context.dependsOnFallbackTarget) onError?.([...path], error);
    return rendered;
  }
}

export function resolveYamlLocation(files: FileStore, { file, path }: YamlLocation): Location {
  return { file, span: parseYamlTree(files.getText(file) ?? "").getLabelSpan(path) };
}

export function appendYamlPath(yamlLocation: YamlLocation, ...steps: YamlPath): YamlLocation {
  return { file: yamlLocation.file, path: [...yamlLocation.path, ...steps] };
}

export function createDiagnostic(
  code: string,
  message: string,
  location: Location,
  severity: ProjectDiagnostic["severity"] = "error",
): ProjectDiagnostic {
  return { code, severity, message, location };
}

export function deduplicateDiagnostics(diagnostics: readonly ProjectDiagnostic[]): ProjectDiagnostic[] {
  return uniqueBy(diagnostics, ({ location, message }) => `${location.span.start} ${message}`);
}

export function createYamlDiagnostic(
  files: FileStore,
  yamlLocation: YamlLocation,
  code: string,
  message: string,
  severity?: ProjectDiagnostic["severity"],
): ProjectDiagnostic {
  return createDiagnostic(code, message, resolveYamlLocation(files, yamlLocation), severity);
}
