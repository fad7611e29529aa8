import { literalEval, parseExpression, type Template } from "../../jinja/index.ts";
import { type Fields, fromValue } from "../fields.ts";

const TOKEN =
  /#.*|"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\bdbt\.(?=(?:ref|source|config(?:\.(?:meta_)?get)?)\s*\()|[()]/g;

/** Parses `dbt.ref`, `dbt.source` and `dbt.config` calls as Jinja. They take only literals, whose syntax is the same. */
export function parsePythonCalls(text: string, file: string): Template[] {
  const code = text.replace(TOKEN, (token) => (token.startsWith("#") ? " ".repeat(token.length) : token));
  const calls: Template[] = [];
  let start: number | undefined;
  let depth = 0;
  for (const { 0: token, index } of code.matchAll(TOKEN)) {
    if (token === "dbt." && start === undefined) start = index + token.length;
    if (start === undefined) continue;
    if (token === "(") depth++;
    if (token === ")" && --depth === 0) {
      calls.push(parseExpression(code, file, { start, end: index + 1 }));
      start = undefined;
    }
  }
  return calls;
}

/** dbt passes a Python model only the configs that it reads, and records their keys and defaults in the config. */
export function getRequestedConfigs(calls: readonly Template[]): Fields[] {
  const requested: Record<"config" | "meta", unknown[][]> = { config: [], meta: [] };
  for (const { body, source } of calls) {
    const call = body[0]?.kind === "output" ? body[0].expression : undefined;
    if (call?.kind !== "call" || call.callee.kind !== "attribute") continue;
    const args = call.args.map(({ start, end }) => fromValue(literalEval(source.slice(start, end)) ?? null));
    requested[call.callee.attribute.name === "get" ? "config" : "meta"].push(args);
  }
  if (requested.config.length + requested.meta.length === 0) return [];
  return Object.entries(requested).map(([kind, list]) => ({
    [`${kind}_keys_used`]: list.map(([key]) => key),
    [`${kind}_keys_defaults`]: list.map(([, fallback = null]) => fallback),
  }));
}
