import { escapeMarkdown } from "../../base/markdown.ts";
import type { TestSignature } from "../../protocol/documentation.ts";
import { TEST_BODY } from "../../semantic/dbt-reference/properties.ts";
import { detectConventions } from "../../semantic/properties/conventions.ts";
import { getTestSignatures } from "../../semantic/properties/test-signatures.ts";
import { sanitizeDescription } from "../../semantic/symbols/description.ts";
import type { Document } from "../../semantic/symbols/document.ts";
import { formatParameter } from "../../semantic/symbols/signatures.ts";
import { toPathPattern, type YamlTestContext } from "../../semantic/symbols/yaml-paths.ts";
import type { YamlCursor, YamlValue } from "../../yaml/index.ts";
import { createTextKey, type KeySchemas } from "../../yaml/key-schema.ts";
import { type Completion, escapeSnippet } from "./types.ts";

function isOnColumn(path: YamlCursor["path"]): boolean {
  return path.includes("columns");
}

/** Returns the test parameters that YAML can set. Under a column, dbt supplies `column_name`. */
function getYamlParameters({ column, parameters }: TestSignature, onColumn: boolean): TestSignature["parameters"] {
  if (onColumn || column === "none") return parameters;
  return [{ name: "column_name", default: column === "optional" ? "none" : undefined }, ...parameters];
}

/** Completes generic test names. If `indent` is defined, each snippet includes the test's required arguments. */
export function completeTestNames({ project }: Document, cursor: YamlCursor, indent: string | undefined): Completion[] {
  const onColumn = isOnColumn(cursor.path);
  const { nestsArguments } = detectConventions(project, cursor.document);
  return getTestSignatures(project)
    .filter(({ column }) => !onColumn || column !== "none")
    .map((signature) => {
      const { name, description } = signature;
      const parameters = getYamlParameters(signature, onColumn);
      const requiredParameters = parameters.filter((parameter) => parameter.default === undefined);
      const lines = requiredParameters.map(
        (parameter, index) => `${nestsArguments ? "\t" : ""}${parameter.name}: $${index + 1}`,
      );
      const body = [...(nestsArguments ? ["arguments:"] : []), ...lines].map((line) => `\n${indent}\t${line}`);
      return {
        label: name,
        kind: "test",
        detail: parameters.map(formatParameter).join(", "),
        documentation: sanitizeDescription(description),
        snippet:
          indent !== undefined && requiredParameters.length > 0 ? `${escapeSnippet(name)}:${body.join("")}` : undefined,
      };
    });
}

/** Returns the keys that are valid directly under a test's name or under its `arguments`. */
export function getArgumentKeys(
  { project }: Document,
  document: YamlValue,
  test: YamlTestContext,
): KeySchemas | undefined {
  const pattern = toPathPattern(test.rest ?? []);
  if (pattern !== "" && pattern !== "arguments") return undefined;
  const signature = getTestSignatures(project).find(({ name }) =>
    [name, `${project.name}.${name}`].includes(test.name),
  );
  const parameters = signature ? getYamlParameters(signature, isOnColumn(test.item)) : [];
  const parameterKeys = Object.fromEntries(
    parameters.map((parameter) => [
      parameter.name,
      createTextKey(parameter.default === undefined ? "Required." : `By default ${escapeMarkdown(parameter.default)}.`),
    ]),
  );
  if (pattern === "arguments") return parameterKeys;
  const { arguments: _, ...otherKeys } = TEST_BODY;
  return detectConventions(project, document).nestsArguments ? TEST_BODY : { ...parameterKeys, ...otherKeys };
}
