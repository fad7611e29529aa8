import { filters, tests } from "../../jinja/index.ts";
import type { MacroInfo, Project } from "../../project/api.ts";
import { BUILTINS, TAGS } from "../../semantic/dbt-reference/jinja.ts";
import { Bindings } from "../../semantic/symbols/bindings.ts";
import { getConfigKeysAtOffset } from "../../semantic/symbols/config-keys.ts";
import { sanitizeDescription } from "../../semantic/symbols/description.ts";
import { Document } from "../../semantic/symbols/document.ts";
import { findSignature, formatSignature, getMacroSignature } from "../../semantic/symbols/signatures.ts";
import type { OpenCall, TypingContext } from "../../semantic/symbols/typing-context.ts";
import { findKey } from "../../yaml/key-schema.ts";
import { createCompletionList } from "./completion-list.ts";
import { type Completion, type Completions, escapeSnippet } from "./types.ts";

/** Macros that dbt invokes through `adapter.dispatch` or a config, and that templates do not call by name. */
const INTERNAL_MACRO_PATTERN = /^materialization_|^[a-z]+__/;
const COMPLETION_TRIGGER_CALLS = new Set(["ref", "source", "var", "doc", "config"]);

export function getJinjaCompletions(
  project: Project,
  file: string,
  offset: number,
  typingContext: TypingContext,
  trigger: string | undefined,
): Completions | undefined {
  const document = new Document(project, file);
  const { word, call } = typingContext;
  const isConfig = call?.callee === "config" && call.isDirect;
  if (trigger !== undefined && trigger !== "." && !isConfig) return undefined;
  const items = isConfig ? completeConfig(document, typingContext, call) : completeExpression(document, typingContext);
  return items.length > 0 ? createCompletionList(items, document.text.slice(word.start, offset), word) : undefined;
}

function completeExpression(document: Document, { role, word, qualifier, call }: TypingContext): Completion[] {
  const createItems = (names: Iterable<string>, kind: Completion["kind"]): Completion[] =>
    [...names].map((label) => ({ label, kind }));
  const addsParentheses = document.text[word.end] !== "(";
  switch (role) {
    case "tag":
      return createItems(TAGS, "keyword");
    case "filter":
      return createItems(filters.getNames(), "macro");
    case "test":
      return createItems(
        tests.getNames().filter((name) => /^\w/.test(name)),
        "macro",
      );
    case "attribute": {
      if (qualifier === undefined) return [];
      const macros = document.project
        .listMacros()
        .filter((macro) => getMacroNamespace(document.project, macro) === qualifier);
      return [...completeBuiltins(`${qualifier}.`, addsParentheses), ...completeMacros(macros, addsParentheses)];
    }
    case "name":
      return [
        ...(call?.isDirect && !call.keyword ? completeKeywordArguments(document, call) : []),
        ...completeLocals(document, word.start),
        ...completeBuiltins("", addsParentheses),
        ...completeGlobals(document, addsParentheses),
      ];
    default:
      return [];
  }
}

/** The macros of dbt and of its adapter share the `dbt` namespace. */
function getMacroNamespace(project: Project, { packageName }: MacroInfo): string {
  return packageName === `dbt_${project.setup.target.type}` ? "dbt" : packageName;
}

function completeGlobals(document: Document, addsParentheses: boolean): Completion[] {
  const { project, owningPackage } = document;
  const macros = project.listMacros();
  const getNamespaceMacros = (namespace: string): MacroInfo[] =>
    macros.filter((macro) => getMacroNamespace(project, macro) === namespace);
  const visible = [...new Set([owningPackage.packageName, project.name, "dbt"])].flatMap(getNamespaceMacros);
  const packages = [...new Set(macros.map((macro) => getMacroNamespace(project, macro)))];
  return [
    ...packages.map((label): Completion => ({ label, kind: "package", detail: "package" })),
    ...completeMacros(visible, addsParentheses),
  ];
}

function completeMacros(macros: readonly MacroInfo[], addsParentheses: boolean): Completion[] {
  const byName = new Map<string, MacroInfo>();
  for (const macro of macros)
    if (!INTERNAL_MACRO_PATTERN.test(macro.name) && !byName.has(macro.name)) byName.set(macro.name, macro);
  return [...byName.values()].map((macro) => ({
    label: macro.name,
    kind: "macro",
    detail: macro.packageName,
    ...(addsParentheses ? { snippet: `${escapeSnippet(macro.name)}($0)`, followUp: "signature" } : {}),
    resolveDetails: () => ({
      detail: formatSignature(getMacroSignature(macro)),
      documentation: sanitizeDescription(macro.description),
    }),
  }));
}

function completeBuiltins(prefix: string, addsParentheses: boolean): Completion[] {
  return [...BUILTINS.values()].flatMap(({ name, parameters, documentation }): Completion[] => {
    const label = name.slice(prefix.length);
    if (!name.startsWith(prefix) || label.includes(".")) return [];
    if (!parameters) return [{ label, kind: "variable", documentation }];
    const followUp = COMPLETION_TRIGGER_CALLS.has(name) ? "completion" : "signature";
    const call = addsParentheses ? ({ snippet: `${label}($0)`, followUp } as const) : {};
    return [{ label, kind: "macro", detail: `${name}(${parameters.join(", ")})`, documentation, ...call }];
  });
}

function completeLocals(document: Document, offset: number): Completion[] {
  if (document.kind !== "sql") return [];
  return new Bindings(document.template.body)
    .getVisibleBindings(offset)
    .map(({ name }) => ({ label: name, kind: "variable" }));
}

function completeKeywordArguments(
  document: Document,
  { callee, precedingArguments, usedKeywords }: OpenCall,
): Completion[] {
  const parameters = findSignature(document, callee)?.parameters ?? [];
  return parameters
    .slice(callee === "ref" ? 1 : precedingArguments.length)
    .filter(({ name }) => !name.startsWith("*") && !usedKeywords.includes(name))
    .map(({ name, label }) => ({ label: `${name}=`, kind: "key", detail: label }));
}

function completeConfig(
  document: Document,
  typingContext: TypingContext,
  { keyword, usedKeywords }: OpenCall,
): Completion[] {
  const { role, word, quote } = typingContext;
  const keys = getConfigKeysAtOffset(document, word.start);
  const followingText = document.text.slice(word.end, word.end + 20);
  if (keyword === undefined) {
    if (role !== "name") return [];
    const unused = Object.entries(keys).filter(([name]) => !usedKeywords.includes(name));
    return unused.map(([label, { documentation, values }]) => ({
      label,
      kind: "key",
      documentation,
      insertText: /^\s*=/.test(followingText) ? label : `${label}=`,
      followUp: values && "completion",
    }));
  }
  const values = findKey(keys, [keyword])?.values ?? [];
  const isFlag = values.includes("true");
  if (role === "string")
    return (isFlag ? [] : values).map((label) => ({
      label,
      kind: "value",
      insertText: followingText.startsWith(quote) ? label : label + quote,
    }));
  return [
    ...values.map((label): Completion => ({ label, kind: "value", insertText: isFlag ? label : `'${label}'` })),
    ...(values.length > 0 && word.start === word.end ? [] : completeExpression(document, typingContext)),
  ];
}
