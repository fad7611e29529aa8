import { posix } from "node:path";
import { isInside } from "../../base/paths.ts";
import type { Project } from "../../project/api.ts";
import { getFileKind } from "../../semantic/symbols/occurrence.ts";
import { parseTypingContext, type TypingContext } from "../../semantic/symbols/typing-context.ts";
import { createCompletionList } from "./completion-list.ts";
import { completeCallArgument, completeVersions } from "./names.ts";
import { type Completion, type Completions, escapeSnippet } from "./types.ts";

export type * from "./types.ts";

/** `trigger` is the trigger character, if any. Providers other than names in calls are imported lazily. */
export async function getCompletions(
  project: Project,
  file: string,
  offset: number,
  trigger?: string,
): Promise<Completions | undefined> {
  const text = project.readText(file) ?? "";
  const kind = getFileKind(file);
  const typingContext = parseTypingContext(text, kind, offset);
  if (typingContext) {
    const names = getNameCompletions(project, file, offset, typingContext);
    // An unquoted prefix may also be the start of a variable name.
    const isNameArgument = typingContext.role === "string" || typingContext.word.start === offset;
    if (kind === "python" || (names && isNameArgument)) return names;
    const otherItems = (await import("./jinja.ts")).getJinjaCompletions(project, file, offset, typingContext, trigger);
    if (!names || !otherItems) return names ?? otherItems;
    return { ...names, items: [...names.items, ...otherItems.items], isIncomplete: true };
  }
  if (trigger !== undefined && trigger !== ".") return undefined;
  if (kind === "yaml") return (await import("./yaml.ts")).getYamlCompletions(project, file, offset);
  return kind === "sql" ? (await import("./sql.ts")).getSqlCompletions(project, file, offset) : undefined;
}

/** Completes names inside `ref(`, `source(`, `var(` and `doc(`, with or without an opening quote. */
function getNameCompletions(
  project: Project,
  file: string,
  offset: number,
  { role, word, quote, call }: TypingContext,
): Completions | undefined {
  if (!call?.isDirect || (role !== "string" && role !== "name")) return undefined;
  const text = project.readText(file) ?? "";
  const isYaml = getFileKind(file) === "yaml";
  const prefix = text.slice(word.start, offset);
  const followingText = text.slice(word.end, word.end + 100);
  const newQuote = role === "string" ? "" : chooseQuote(text, offset, isYaml);
  if (call.callee === "ref" && (call.keyword === "v" || call.keyword === "version"))
    return createCompletionList(completeVersions(project, call, newQuote), prefix, word);

  const names = completeCallArgument(project, call, /^['"\\]*\s*,\s*\\?['"]/.test(followingText));
  // After a model name, the next argument is `v=`, which the Jinja provider completes.
  if (!names || (role === "name" && names.length === 0)) return undefined;
  const closing = role === "string" ? (followingText.startsWith(quote) ? "" : quote) : newQuote;
  const needsTable =
    call.callee === "source" && call.precedingArguments.length === 0 && !/^['"\\]*\s*,/.test(followingText);
  const finalizeItem = (item: Completion): Completion => {
    const insertText = newQuote + item.label + closing;
    if (!needsTable) return { ...item, insertText };
    const sourceArgument = `${newQuote}${item.label}${quote || newQuote}, ${quote || newQuote}`;
    return {
      ...item,
      insertText,
      snippet: `${escapeSnippet(sourceArgument)}$0${escapeSnippet(closing)}`,
      followUp: "completion",
    };
  };
  const currentModel =
    call.callee === "ref" && call.precedingArguments.length === 0 && !isYaml
      ? getCurrentModelName(project, file)
      : undefined;
  const otherItems =
    currentModel === undefined ? names : names.filter(({ label, kind }) => label !== currentModel || kind !== "model");
  return createCompletionList(otherItems, prefix, word, closing || needsTable ? finalizeItem : undefined);
}

/** Returns the name of the model in `file`. It is excluded from completions, since a self-reference is a cycle. */
function getCurrentModelName(project: Project, file: string): string | undefined {
  return project.paths.model.some((directory) => isInside(directory, file)) ? posix.parse(file).name : undefined;
}

/** Returns the quote character that the file already uses, unless the enclosing YAML string requires the other. */
function chooseQuote(text: string, offset: number, isYaml: boolean): string {
  const line = text.slice(text.lastIndexOf("\n", offset - 1) + 1, offset);
  const enclosingQuote = isYaml ? /(?:^|\s)(['"])(?:\{[{%]|\w+\()/.exec(line)?.[1] : undefined;
  if (enclosingQuote) return enclosingQuote === "'" ? '"' : "'";
  return /\b(?:ref|source)\(\s*(['"])/.exec(text)?.[1] ?? "'";
}
