import type { Span } from "../../base/span.ts";
import { UserError } from "../../base/user-error.ts";
import type { CompiledSql, Project, ProjectNode } from "../../project/api.ts";
import { type Query, type QueryOutcome, type RunQueryOptions, runQuery } from "../../semantic/compilation/run-query.ts";
import { collectIdentifiers } from "../../semantic/compilation/sql-text.ts";
import { getSqlOrThrow, WarehouseCompiler } from "../../semantic/compilation/warehouse-compiler.ts";
import { getDisplayName } from "../../semantic/nodes.ts";
import type { Session } from "../../semantic/session.ts";
import { getTopLevelCtes, selectFromCte } from "../../sql/ctes.ts";
import type { SqlDialect } from "../../sql/dialect.ts";
import { getStatementSpan } from "../../sql/statement.ts";
import { tokenize } from "../../sql/tokenizer.ts";
import { compileSelection } from "./selection.ts";

const CTE_HEADER =
  /(?<![\p{L}\p{N}_$])([\p{L}\p{N}_$]+)["`]?\s*(?:\([^()]*\)\s*)?\bas\s*(?:(?:not\s+)?materialized\s*)?\(/giu;

export interface PreviewTarget {
  readonly file: string;
  /** The selection. If both `span` and `cte` are undefined, the entire file is previewed. */
  readonly span?: Span;
  readonly cte?: string;
}

export function findPreviewableNode(project: Project, file: string): ProjectNode | undefined {
  return project
    .getNodesInFile(file)
    .find((node) => node.file === file && node.language === "sql" && !node.genericTest && /\.sql$/i.test(file));
}

/** Runs the editor's current text of `target`, inlining its ephemeral and unbuilt parents. */
export async function runPreview(
  session: Session,
  target: PreviewTarget,
  options: RunQueryOptions,
): Promise<QueryOutcome> {
  const { file, span, cte } = target;
  const project = session.getProject(file);
  const node = findPreviewableNode(project, file);
  if (!node) throw new UserError("Preview requires the SQL file of a model, snapshot, analysis or singular test.");

  const compiler = new WarehouseCompiler(project, await session.getWarehouse(project), options.signal);
  const { compiled, inlined, selectionNotes } = span
    ? await compileSelection(compiler, node, span)
    : { ...(await compiler.compileDraft(node)), selectionNotes: [] };
  if (compiled.status === "error")
    return { kind: "error", message: compiled.diagnostic.message, at: compiled.diagnostic.location };
  const compiledSql = getSqlOrThrow(node, compiled);
  const notes = [
    ...selectionNotes,
    ...(inlined.length > 0 ? [`Unbuilt models inlined as CTEs: ${inlined.map(getDisplayName).join(", ")}.`] : []),
    ...(node.config.materialized === "incremental" ? ["Compiled as a full refresh."] : []),
  ];
  let query: Omit<Query, "notes"> = {
    sql: compiledSql.sql,
    locate: (offset) => compiledSql.sourceMap.toSource(offset),
  };
  if (cte !== undefined) query = createCteQuery(compiledSql, cte, compiler.dialect);
  else if (span) query = await prependModelCtes(compiler, node, compiledSql, span);
  return runQuery(session, compiler, { ...query, notes }, options);
}

function createCteQuery({ sql, sourceMap }: CompiledSql, name: string, dialect: SqlDialect): Omit<Query, "notes"> {
  const cte = getTopLevelCtes(sql, dialect).find((candidate) => candidate.name === name);
  if (!cte) throw new UserError(`The compiled SQL has no CTE named ${name}.`);
  return {
    sql: selectFromCte(sql, cte),
    locate: (offset) => sourceMap.toSource(offset < cte.span.end ? offset : cte.nameSpan.start),
  };
}

/** Prepends the model's CTEs that precede `span`, if `selection` references any of them. */
async function prependModelCtes(
  compiler: WarehouseCompiler,
  node: ProjectNode,
  selection: CompiledSql,
  span: Span,
): Promise<Omit<Query, "notes">> {
  const { dialect } = compiler;
  const standaloneQuery: Omit<Query, "notes"> = {
    sql: selection.sql,
    locate: (offset) => selection.sourceMap.toSource(offset),
  };
  const { compiled: model } = await compiler.compileDraft(node);
  const names = collectIdentifiers(selection.body.sql, dialect);
  if (model.status !== "compiled") {
    // Without its CTE, the name would resolve to a table with the same name.
    const precedingText = compiler.project.readText(node.file)?.slice(0, span.start) ?? "";
    const cteNames = [...precedingText.matchAll(CTE_HEADER)].map(([, name = ""]) => name);
    const cteName = cteNames.find((name) => names.has(name.toLowerCase()));
    if (cteName === undefined) return standaloneQuery;
    const reason = model.status === "error" ? model.diagnostic.message : model.reason;
    throw new UserError(
      `The selection reads the CTE ${cteName}, but ${getDisplayName(node)} cannot be compiled: ${reason}`,
    );
  }
  const precedesSelection = (offset: number): boolean => {
    const source = model.sourceMap.toSource(offset);
    return source?.file !== node.file || source.span.start < span.start;
  };
  const precedingCtes = getTopLevelCtes(model.sql, dialect).filter((cte) => precedesSelection(cte.span.end - 1));
  const lastReferencedCte = precedingCtes.findLast((cte) => names.has(cte.name.toLowerCase()));
  if (!lastReferencedCte) return standaloneQuery;
  const { sql, sourceMap } = selection.body;
  const hasWithClause = tokenize(sql, dialect)[0]?.value === "with";
  const prefix = `${model.sql.slice(0, lastReferencedCte.span.end)}\n${hasWithClause ? "select * from (" : ""}`;
  return {
    sql: prefix + sql.slice(0, getStatementSpan(sql, dialect).end) + (hasWithClause ? "\n) selection" : ""),
    locate: (offset) =>
      offset < prefix.length ? model.sourceMap.toSource(offset) : sourceMap.toSource(offset - prefix.length),
  };
}
