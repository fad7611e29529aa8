import { type Call as CallSyntax, parseExpression } from "../../jinja/index.ts";
import type { YamlLocation } from "../api.ts";
import type { ReferenceCall } from "./reference-call.ts";

const KINDS = ["ref", "source", "metric", "function"] as const;

/** Parses a call without braces in YAML, such as `ref('orders', v=2)`. dbt reads these without evaluating them. */
export function parseLiteralCall(rawValue: unknown, yamlLocation: YamlLocation): ReferenceCall[] {
  const [statement] = typeof rawValue === "string" ? parseExpression(rawValue).body : [];
  if (statement?.kind !== "output" || statement.expression.kind !== "call") return [];
  const { callee, args } = statement.expression;
  const kind = KINDS.find((candidate) => callee.kind === "name" && callee.name === candidate);
  const names = args.flatMap((arg) => (arg.kind === "string" ? arg.value : []));
  if (!kind || names.length === 0 || names.length < args.length) return [];
  return [{ kind, args: names, version: getLiteralVersion(statement.expression) ?? undefined, yamlLocation }];
}

/** Returns the `v` or `version` argument of a call, or null if it is not a literal. */
export function getLiteralVersion({ kwargs }: CallSyntax): string | number | undefined | null {
  const version = kwargs.find(({ key }) => key.name === "v" || key.name === "version")?.value;
  if (!version) return undefined;
  return version.kind === "string" ? version.value : version.kind === "number" ? Number(version.value) : null;
}
