import { UserError } from "../../base/user-error.ts";
import { getYamlList, isMap, type YamlMap, type YamlValue } from "../../yaml/index.ts";
import type { Project, ProjectDiagnostic } from "../api.ts";
import { createSelectorsDiagnostic, readSelectorsFile } from "./selectors-file.ts";
import {
  type Criterion,
  INDIRECT_SELECTIONS,
  type IndirectSelection,
  parseCriterion,
  type Selector,
} from "./syntax.ts";
import { compileWildcard } from "./wildcard.ts";

function toCriterion(fields: YamlMap, indirect: IndirectSelection): Criterion {
  const getDepth = (isEnabled: YamlValue | undefined, limit: YamlValue | undefined): number =>
    isEnabled ? Number(limit || Number.POSITIVE_INFINITY) : 0;
  return {
    kind: "criterion",
    method: String(fields.method),
    value: String(fields.value),
    parentDepth: getDepth(fields.parents, fields.parents_depth),
    childDepth: getDepth(fields.children, fields.children_depth),
    childrensParents: Boolean(fields.childrens_parents),
    indirect: INDIRECT_SELECTIONS.find((mode) => mode === fields.indirect_selection) ?? indirect,
  };
}

function parseEntry(entries: readonly YamlMap[], name: string, indirect: IndirectSelection): Selector {
  const entryIndex = entries.findLastIndex((entry) => entry.name === name);
  if (entryIndex < 0) {
    const names = entries.map((entry) => entry.name).join(", ") || "none";
    throw new UserError(`selectors.yml defines no selector "${name}". Available: ${names}.`);
  }
  const rootDefinition = entries[entryIndex]?.definition;

  const createDifference = (base: Selector, excluded: readonly YamlValue[]): Selector => ({
    kind: "difference",
    parts: [base, ...excluded.map(parseDefinition)],
  });

  function parseDefinition(definition: YamlValue | undefined): Selector {
    if (typeof definition === "string") return parseCriterion(definition, indirect);
    const fields = isMap(definition) ? definition : {};
    const kind = (["union", "intersection"] as const).find((key) => Array.isArray(fields[key]));
    if (kind) {
      const items = getYamlList(fields, kind);
      const exclusions = items.filter(isMap).filter((item) => "exclude" in item);
      const parts = items.filter((item) => !exclusions.includes(item as YamlMap)).map(parseDefinition);
      return createDifference(
        { kind, parts },
        exclusions.flatMap((item) => getYamlList(item, "exclude")),
      );
    }
    if ("method" in fields && "value" in fields)
      return createDifference(toCriterion(fields, indirect), getYamlList(fields, "exclude"));
    const [firstEntry, ...others] = Object.entries(fields);
    if (firstEntry && others.length === 0)
      return toCriterion({ method: firstEntry[0], value: firstEntry[1] }, indirect);
    throw new UserError(
      `A part of the selector "${name}" in selectors.yml needs "union", "intersection", or "method" and "value".`,
    );
  }

  return parseDefinition(rootDefinition);
}

/** A selector from the project's selectors.yml. */
export function parseNamedSelector(project: Project, name: string, indirect: IndirectSelection): Selector {
  return parseEntry(readValidEntries(project), name, indirect);
}

/** The names that the method `selector:pattern` refers to. */
export function matchSelectorNames(project: Project, pattern: string): string[] {
  const names = readValidEntries(project).map(({ name }) => String(name));
  const matches = names.filter(compileWildcard(pattern));
  if (matches.length === 0) throw new UserError(`selectors.yml defines no selector that matches "${pattern}".`);
  return matches;
}

/** The name of the selector that has `default: true`. */
export function findDefaultSelector(project: Project): string | undefined {
  const entry = readValidEntries(project).find((candidate) => candidate.default === true);
  return entry && String(entry.name);
}

/** Validates every selector in selectors.yml, since dbt parses the entire file on every command. */
export function findSelectorDiagnostics(project: Project): readonly ProjectDiagnostic[] {
  const { entries, diagnostics } = readSelectorsFile(project);
  if (diagnostics.length > 0) return diagnostics;
  return entries.flatMap(({ name }, index) => {
    try {
      parseEntry(entries, String(name), "eager");
      return [];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return createSelectorsDiagnostic(project, ["selectors", index], error.message);
    }
  });
}

function readValidEntries(project: Project): readonly YamlMap[] {
  const { entries, diagnostics } = readSelectorsFile(project);
  if (diagnostics[0]) throw new UserError(`Cannot read selectors.yml: ${diagnostics[0].message}`);
  return entries;
}
