import { toWordSet } from "../../base/collections.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { collectIdentifiers } from "../../semantic/compilation/sql-text.ts";
import { getAncestors } from "../../semantic/nodes.ts";
import type { SqlDialect } from "../../sql/dialect.ts";
import { getTokenText, isName, type Token, tokenize } from "../../sql/tokenizer.ts";
import type { TestExecution } from "./execution.ts";

const NON_MUTATING_KEYWORDS = toWordSet("grant revoke comment begin commit");
const SINGLE_OBJECT_KEYWORDS = toWordSet("create drop alter insert delete update merge truncate");
const KEYWORDS_BEFORE_NAME = toWordSet(
  "or replace temp temporary transient secure external materialized if not exists into from",
);
/** Tokens that can follow an object name. Any other means that the statement's form is not recognized. */
const TOKENS_AFTER_NAME = toWordSet("( as values select with by set where using add drop alter like clone cascade");
const NON_NAME_KEYWORDS = toWordSet("identifier top");
const OBJECT_KINDS = toWordSet("table view function macro procedure sequence type");

/** Determines which test results could depend on the project's `on-run-start` hooks. */
export class RunHooks {
  private readonly project: Project;
  private readonly dialect: SqlDialect;
  private readonly changedNames: string[] = [];
  /** Whether a hook has an effect of unknown scope, such as a session setting. */
  readonly affectsAllTests: boolean = false;

  constructor(project: Project) {
    this.project = project;
    this.dialect = project.adapter.dialect;
    for (const hook of project.listNodes()) {
      if (hook.resourceType !== "operation" || !hook.tags.includes("on-run-start")) continue;
      const compiled = project.compile(hook);
      const names = compiled.status === "compiled" ? this.findModifiedNames(compiled.sql) : undefined;
      if (names) this.changedNames.push(...names);
      else this.affectsAllTests = true;
    }
  }

  /** Whether a hook changes something that the SQL reads, directly or through views. */
  affectsQuery({ test, inlined }: Pick<TestExecution, "test" | "inlined">, sql: string): boolean {
    if (this.changedNames.length === 0) return false;
    const isView = (node: ProjectNode): boolean => ["view", "ephemeral"].includes(String(node.config.materialized));
    const inlinedIds = new Set(inlined.map(({ id }) => id));
    const isReadThrough = (node: ProjectNode): boolean => isView(node) || inlinedIds.has(node.id);
    const views = getAncestors(this.project, test, isReadThrough).filter(isView);
    return [sql, ...views.map((view) => this.compileViewSql(view))].some((text) => {
      if (text === undefined) return true;
      const names = collectIdentifiers(text, this.dialect);
      return this.changedNames.some((name) => names.has(name));
    });
  }

  private compileViewSql(view: ProjectNode): string | undefined {
    const compiled = this.project.compile(view);
    return compiled.status === "compiled" ? compiled.sql : undefined;
  }

  private findModifiedNames(sql: string): string[] | undefined {
    const statements: Token[][] = [[]];
    for (const token of tokenize(sql, this.dialect)) {
      if (token.value === ";") statements.push([]);
      else statements.at(-1)?.push(token);
    }
    const names = statements.filter((tokens) => !isNonMutating(tokens)).map((tokens) => findModifiedName(tokens, sql));
    return names.every((name) => name !== undefined) ? names : undefined;
  }
}

function isNonMutating(tokens: readonly Token[]): boolean {
  const [first, second] = tokens;
  if (!first || NON_MUTATING_KEYWORDS.has(first.value) || (first.value === "create" && second?.value === "schema"))
    return true;
  return first.value === "select" && !tokens.some(({ value }) => value === "(" || value === "into");
}

function findModifiedName(tokens: readonly Token[], sql: string): string | undefined {
  const verb = tokens[0]?.value ?? "";
  if (!SINGLE_OBJECT_KEYWORDS.has(verb) || tokens.some(({ value }) => value === "rename" || value === "swap")) {
    return undefined;
  }
  let nameIndex = tokens.findIndex(
    ({ value }, index) => index > 0 && !KEYWORDS_BEFORE_NAME.has(value) && !OBJECT_KINDS.has(value),
  );
  const hasObjectKind = tokens.slice(0, nameIndex).some(({ value }) => OBJECT_KINDS.has(value));
  // `alter session` and `create secret` change no table.
  if (["create", "drop", "alter"].includes(verb) && !hasObjectKind) return undefined;
  while (tokens[nameIndex + 1]?.value === ".") nameIndex += 2;
  const name = tokens[nameIndex];
  const next = tokens[nameIndex + 1];
  if (!isName(name) || NON_NAME_KEYWORDS.has(name.value) || (next && !TOKENS_AFTER_NAME.has(next.value)))
    return undefined;
  return getTokenText(name, sql).toLowerCase().split(".").at(-1);
}
