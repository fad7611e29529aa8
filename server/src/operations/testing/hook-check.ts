import { getFileStart } from "../../base/span.ts";
import type { ProjectNode } from "../../project/api.ts";
import type { WarehouseCompiler } from "../../semantic/compilation/warehouse-compiler.ts";
import { isReadOnlyQuery } from "../../sql/statement.ts";
import { WarehouseError } from "../../warehouse/warehouse.ts";
import type { TestOutcome } from "./execution.ts";
import { parseHookStatements } from "./hook-statements.ts";

/** Statements that change no rows or columns, and that fail only for lack of a privilege or a grantee. */
const METADATA_STATEMENT = /^(grant|revoke|comment|analyze|vacuum|begin|commit|create schema)\b/;
/** Statements that create no object and change no session setting. */
const NON_DEFINING_STATEMENT =
  /^(grant|revoke|comment|analyze|vacuum|begin|commit|insert|update|delete|merge|truncate)\b/;

/**
 * Checks the hook `text` of the model `node`, or the project hook `node` itself, without running it. The warehouse
 * describes the queries in it and the tables that it writes to.
 */
export async function verifyHook(compiler: WarehouseCompiler, node: ProjectNode, text?: string): Promise<TestOutcome> {
  const { project, dialect } = compiler;
  const label = text === undefined ? "The hook" : `The hook \`${text.trim()}\``;
  const compiled = project.compile(node, { text, bodyOnly: true });
  if (compiled.status === "unknown") return { status: "skipped", message: `${label} was not run. ${compiled.reason}` };
  const errorAt = getFileStart(node.file);
  if (compiled.status === "error")
    return { status: "error", message: `${label} does not compile: ${compiled.diagnostic.message}`, errorAt };
  const statements = parseHookStatements(compiled.sql, dialect);
  if (statements.every(({ normalizedText }) => METADATA_STATEMENT.test(normalizedText))) {
    return { status: "pass", message: "" };
  }
  const isQuery = isReadOnlyQuery(compiled.sql, dialect);
  const queries = isQuery ? [compiled.sql] : statements.flatMap(({ probeQueries }) => probeQueries);
  try {
    for (const query of queries.filter((sql) => isReadOnlyQuery(sql, dialect))) await compiler.describeQuery(query);
  } catch (error) {
    if (!(error instanceof WarehouseError)) throw error;
    const isCertain =
      text === undefined && project.setup.invocation?.which === "test" && !mayHooksCreateInputs(compiler);
    const message = `${label} fails on the current tables: ${error.message}`;
    return { status: isCertain ? "error" : "skipped", message, errorAt };
  }
  if (isQuery) return { status: "pass", message: "" };
  return { status: "skipped", message: `${label} was not run, since it may write to the warehouse.` };
}

/** Whether a statement of the project's hooks may create or select an object that a later statement uses. */
function mayHooksCreateInputs({ project, dialect }: WarehouseCompiler): boolean {
  const compiledHooks = project
    .listNodes()
    .filter(({ resourceType }) => resourceType === "operation")
    .map((hook) => project.compile(hook, { bodyOnly: true }));
  if (compiledHooks.some(({ status }) => status !== "compiled")) return true;
  const statements = compiledHooks.flatMap((hook) => ("sql" in hook ? parseHookStatements(hook.sql, dialect) : []));
  return statements.length > 1 && statements.some(({ normalizedText }) => !NON_DEFINING_STATEMENT.test(normalizedText));
}
