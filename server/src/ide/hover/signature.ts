import type { Project } from "../../project/api.ts";
import { Document } from "../../semantic/symbols/document.ts";
import { findSignature, type Signature } from "../../semantic/symbols/signatures.ts";
import { type OpenCall, parseTypingContext } from "../../semantic/symbols/typing-context.ts";

export { formatSignature } from "../../semantic/symbols/signatures.ts";

export interface SignatureHelp extends Signature {
  /** The index of the parameter being typed. Out of range if there is none. */
  readonly active: number;
}

function findEnclosingCall({ text, kind }: Document, offset: number): OpenCall | undefined {
  const head = text.slice(0, offset);
  // `parseTypingContext` expects a word at the cursor, which after a complete value requires an operator.
  const operator = /[\w'")\]}]/.test(head.trimEnd().slice(-1)) ? "+" : "";
  return parseTypingContext(head + operator + text.slice(offset), kind, offset + operator.length)?.call;
}

export function getSignatureHelp(project: Project, file: string, offset: number): SignatureHelp | undefined {
  const document = new Document(project, file);
  const call = findEnclosingCall(document, offset);
  // Signature help would cover the completion list, which is more useful for these calls.
  if (!call || ["ref", "source", "config"].includes(call.callee)) return undefined;
  const signature = findSignature(document, call.callee);
  if (!signature) return undefined;
  const { keyword, precedingArguments, usedKeywords } = call;
  const names = signature.parameters.map(({ name }) => name);
  const namedIndex = keyword === undefined ? -1 : names.indexOf(keyword);
  const keywordIndex =
    namedIndex >= 0 ? namedIndex : names.findIndex((name) => keyword !== undefined && name.startsWith("**"));
  const active =
    usedKeywords.length === 0 ? precedingArguments.length : keywordIndex >= 0 ? keywordIndex : names.length;
  return { ...signature, active };
}
