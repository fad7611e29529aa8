import type { Span } from "../../base/span.ts";
import { findSimilarNames, formatSuggestion } from "../../base/suggestions.ts";
import { repr } from "../../jinja/index.ts";
import type { Project } from "../../project/api.ts";
import { BUILTINS } from "../../semantic/dbt-reference/jinja.ts";
import type { Document } from "../../semantic/symbols/document.ts";
import { getFileKind, type Occurrence, type SymbolReference } from "../../semantic/symbols/occurrence.ts";
import { getQualifiedMacroName, resolveTargets } from "../../semantic/symbols/targets.ts";
import { createReplacementFix, createTextFix, createYamlFix, type Diagnostic, type Fix } from "./diagnostic.ts";

/** The kind of symbol that each diagnostic code refers to. */
const SYMBOL_KIND_BY_CODE: Readonly<Record<string, SymbolReference["kind"]>> = {
  "unknown-ref": "ref",
  "ambiguous-ref": "ref",
  "unknown-source": "source",
  "undefined-macro": "macro",
  "missing-var": "var",
  "unknown-doc": "doc",
  "unknown-entry": "entry",
};

/** The misspelled part of an occurrence, and the suggested replacements. */
interface Misspelling {
  readonly span: Span;
  readonly suggestions: readonly string[];
}

/** Narrows `diagnostic` to the misspelled name, and adds suggestions and quick fixes. */
export function addFixes(document: Document, diagnostic: Diagnostic): Diagnostic {
  const occurrence = findDiagnosticOccurrence(document, diagnostic);
  const typo = occurrence && diagnostic.code !== "ambiguous-ref" ? findMisspelling(document, occurrence) : undefined;
  const replacementFixes = (typo?.suggestions ?? []).flatMap((text) =>
    typo ? createReplacementFix(document, { span: typo.span, text }) : [],
  );
  return {
    ...diagnostic,
    message: formatMessage(diagnostic, occurrence) + formatSuggestion(typo?.suggestions ?? []),
    location: typo ? { file: document.file, span: typo.span } : diagnostic.location,
    fixes: [...(diagnostic.fixes ?? []), ...replacementFixes, ...createOtherFixes(document, diagnostic, occurrence)],
  };
}

/** YAML names a generic test without the `test_` prefix of its macro. */
function formatMessage({ message }: Diagnostic, occurrence: Occurrence | undefined): string {
  const isUnqualifiedTest =
    occurrence?.symbol.kind === "macro" && occurrence.symbol.isTest && !occurrence.symbol.namespace;
  return isUnqualifiedTest ? `There is no test named '${occurrence.name}'.` : message;
}

/** Returns the name that dbt resolves for `occurrence`, without its package. */
function getResolvedName({ name, symbol }: Occurrence): string {
  return symbol.kind === "macro" ? getQualifiedMacroName(name, { ...symbol, namespace: undefined }) : name;
}

function findDiagnosticOccurrence(
  document: Document,
  { code, unresolved, location: { span } }: Diagnostic,
): Occurrence | undefined {
  const kind = SYMBOL_KIND_BY_CODE[code];
  if (!kind) return undefined;
  return document.occurrences.find(
    (occurrence) =>
      occurrence.symbol.kind === kind &&
      occurrence.enclosingSpan.start < span.end &&
      span.start < occurrence.enclosingSpan.end &&
      getResolvedName(occurrence) === unresolved?.name,
  );
}

function findMisspelling(document: Document, occurrence: Occurrence): Misspelling | undefined {
  const { project, owningPackage } = document;
  const { name, span, symbol } = occurrence;
  const suggestFrom = (names: Iterable<string>): Misspelling => ({ span, suggestions: findSimilarNames(name, names) });
  switch (symbol.kind) {
    case "ref": {
      const names = project
        .listRefNames()
        .filter((candidate) => (symbol.packageName ?? candidate.packageName) === candidate.packageName);
      // The name exists, so the error is in its version.
      return names.some((candidate) => candidate.name === name)
        ? undefined
        : suggestFrom(names.map((candidate) => candidate.name));
    }
    case "source": {
      const tables = project.listSources().filter(({ sourceName }) => sourceName === symbol.sourceName);
      if (tables.length > 0) return suggestFrom(tables.map((table) => table.name));
      const sources = project.listSources().map(({ sourceName = "" }) => sourceName);
      return { span: symbol.sourceSpan, suggestions: findSimilarNames(symbol.sourceName, sources) };
    }
    case "macro":
      return findMacroMisspelling(document, occurrence, symbol);
    case "var":
      return suggestFrom(Object.keys(project.getVars(owningPackage.packageName)));
    case "doc":
      return suggestFrom(project.listDocBlocks().map((doc) => doc.name));
    case "entry":
      return symbol.path.length === 2 ? suggestFrom(getUndocumentedNames(project)) : undefined;
    default:
      return undefined;
  }
}

function getUndocumentedNames(project: Project): string[] {
  const files = project.listFiles().filter((file) => getFileKind(file) !== "yaml");
  return files
    .flatMap((file) => project.getNodesInFile(file))
    .flatMap(({ name, yamlLocation }) => (yamlLocation ? [] : name));
}

/** A macro name may be misspelled, or its package prefix may be missing or wrong. */
function findMacroMisspelling(
  document: Document,
  occurrence: Occurrence,
  symbol: SymbolReference & { kind: "macro" },
): Misspelling {
  const { name, span, enclosingSpan } = occurrence;
  const { namespace } = symbol;
  const prefix = symbol.isTest ? "test_" : "";
  const macros = document.project.listMacros().filter((macro) => macro.name.startsWith(prefix));
  const stripPrefix = (macro: { name: string }): string => macro.name.slice(prefix.length);
  const qualifiedNames = macros
    .filter((macro) => stripPrefix(macro) === name)
    .map(({ packageName }) => `${packageName}.${name}`);
  const start = namespace ? Math.max(enclosingSpan.start, span.start - namespace.length - 1) : span.start;
  if (qualifiedNames.length > 0) return { span: { start, end: span.end }, suggestions: qualifiedNames };
  const builtins = namespace || prefix ? [] : [...BUILTINS.values()].filter(({ parameters }) => parameters);
  const isResolvable = (other: string): boolean =>
    builtins.some((candidate) => candidate.name === other) ||
    resolveTargets(document, { ...occurrence, name: other }).length > 0;
  const names = [...macros.map(stripPrefix), ...builtins.map((candidate) => candidate.name)];
  const similar = names.filter((other) => findSimilarNames(name, [other]).length > 0 && isResolvable(other));
  return { span, suggestions: findSimilarNames(name, similar) };
}

function createOtherFixes(
  document: Document,
  { code, dependsOnHint, location }: Diagnostic,
  occurrence: Occurrence | undefined,
): Fix[] {
  const { project, file, text } = document;
  const { name = "", symbol } = occurrence ?? {};
  if (dependsOnHint !== undefined) {
    const edit = { span: { start: 0, end: 0 }, text: dependsOnHint + (text.includes("\r\n") ? "\r\n" : "\n") };
    return document.kind === "sql" && !/\{%-?\s*snapshot/.test(text)
      ? [createTextFix(`Add ${dependsOnHint}`, document, edit)]
      : [];
  }
  if (code === "unknown-entry" || code === "unknown-yaml-column") {
    const path = document.tree.getPathAtOffset(location.span.start);
    const item = path.slice(0, path.findLastIndex((step) => typeof step === "number") + 1);
    return [createYamlFix("Remove this entry", project, file, { kind: "remove", path: item })];
  }
  if (code === "ambiguous-ref" && occurrence) {
    const quote = text.slice(occurrence.enclosingSpan.start, occurrence.span.start).replace(/^[\w.]*\s*\(\s*/, "");
    const span = { start: occurrence.span.start, end: occurrence.span.start };
    return project
      .listRefNames()
      .filter((candidate) => candidate.name === name)
      .map(({ packageName }) =>
        createTextFix(`Qualify with package ${packageName}`, document, {
          span,
          text: `${packageName}${quote}, ${quote}`,
        }),
      );
  }
  if (symbol?.kind === "var") {
    const operation = { kind: "set", path: ["vars", name], value: "" } as const;
    return [
      createYamlFix(
        `Add the var ${repr(name)} to dbt_project.yml`,
        project,
        `${project.root}/dbt_project.yml`,
        operation,
      ),
    ];
  }
  if (symbol?.kind !== "source") return [];
  const yamlLocation = project
    .listSources()
    .find((table) => table.sourceName === symbol.sourceName && table.packageName === project.name)?.yamlLocation;
  if (!yamlLocation) return [];
  const operation = { kind: "add", path: yamlLocation.path.slice(0, -1), value: { name } } as const;
  return [
    createYamlFix(`Add the table ${name} to the source ${symbol.sourceName}`, project, yamlLocation.file, operation),
  ];
}
