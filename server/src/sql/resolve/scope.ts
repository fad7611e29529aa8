import type { Span } from "../../base/span.ts";
import type { SqlDialect } from "../dialect.ts";
import type { Cte, Name } from "../syntax/ast.ts";
import { type Column, Relation, type TableSchema, type UnresolvedWildcard } from "./relation.ts";

/** A table in the `from` clause of a query. */
export interface Source {
  /** Its alias, or the last part of its name. */
  readonly name: Name | undefined;
  readonly key: string | undefined;
  readonly relation: Relation;
  readonly cte?: CteBinding | undefined;
  readonly tableId?: string | undefined;
}

export interface CteBinding {
  readonly cte: Cte;
  relation: Relation;
}

/** The names that one `select` or `with` declares. */
export class Scope {
  readonly parent: Scope | undefined;
  readonly ctes = new Map<string, CteBinding>();
  readonly sources: Source[] = [];
  /** The columns merged by `using`, by key. */
  readonly merged = new Map<string, Column>();
  /** The aliased select items resolved so far, by key. */
  readonly aliases = new Map<string, Column>();
  /** The expansion of `*`. */
  starColumns: Column[] = [];
  starWildcards: UnresolvedWildcard[] = [];

  constructor(parent: Scope | undefined) {
    this.parent = parent;
  }

  get star(): Relation {
    return new Relation([...this.starColumns], this.starWildcards);
  }

  /** Yields this scope, then its ancestors. */
  *walkScopeChain(): Generator<Scope> {
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) yield scope;
  }

  findCte(key: string): CteBinding | undefined {
    return this.ctes.get(key) ?? this.parent?.findCte(key);
  }

  findSourcesByKey(key: string): Source[] {
    return this.sources.filter((source) => source.key === key);
  }

  /** Some warehouses allow two tables to share an alias; `column` disambiguates them. */
  findSource(key: string, column = ""): Source | undefined {
    const matches = this.findSourcesByKey(key);
    if (matches.length < 2) return matches[0] ?? this.parent?.findSource(key, column);
    return (
      matches.find(({ relation }) => relation.findDeclared(column)) ??
      matches.find(({ relation }) => !relation.isComplete) ??
      matches[0]
    );
  }

  /** Finds the declared column `key` in this scope's tables, ignoring wildcards and parent scopes. */
  findDeclared(key: string): Column | undefined {
    const merged = this.merged.get(key);
    if (merged) return merged;
    for (const { relation } of this.sources) {
      const column = relation.findDeclared(key);
      if (column) return column;
    }
    return undefined;
  }
}

export interface MissingColumn {
  readonly name: Name;
  /** The tables that were searched. */
  readonly sources: readonly Source[];
  /** True if the name precedes a dot, so it may refer to a table. */
  readonly isQualifier: boolean;
  /** True for an unqualified name in double quotes, which other dialects parse as a string. */
  readonly mayBeString?: boolean;
}

/** The results of name resolution, with their source spans. */
export class ResolvedReferences {
  readonly columns: { readonly span: Span; readonly column: Column }[] = [];
  readonly fields: {
    readonly span: Span;
    readonly name: string;
    readonly column: Column;
    readonly dataType: string | undefined;
  }[] = [];
  readonly stars: { readonly span: Span; readonly relation: Relation }[] = [];
  /** Declarations of table aliases and references to them. */
  readonly aliases: { readonly span: Span; readonly source: Source }[] = [];
  readonly cteNames: { readonly span: Span; readonly binding: CteBinding }[] = [];
  /** Table references that do not resolve to a CTE. */
  readonly tables: (readonly Name[])[] = [];
  readonly missing: MissingColumn[] = [];
  /** Inner scopes precede their enclosing scopes. */
  readonly scopes: { readonly span: Span; readonly scope: Scope; readonly items?: Span }[] = [];
  readonly tableSlots: { readonly span: Span; readonly scope: Scope }[] = [];
}

export type TableLookup = (parts: readonly Name[]) => TableSchema | undefined;

export const MAX_COLUMN_STEPS = 2_000_000;

export class StepLimitError extends Error {}

export class Resolution {
  readonly dialect: SqlDialect;
  readonly lookUpTable: TableLookup;
  readonly references = new ResolvedReferences();
  private readonly tables = new Map<string, Relation>();
  private steps = 0;

  constructor(dialect: SqlDialect, lookUpTable: TableLookup) {
    this.dialect = dialect;
    this.lookUpTable = lookUpTable;
  }

  /** Caches one relation per table ID, so that its columns have the same identity at every reference. */
  getRelation(schema: TableSchema): Relation {
    const relation = this.tables.get(schema.id) ?? Relation.fromTable(schema);
    this.tables.set(schema.id, relation);
    return relation;
  }

  /** Enforces `MAX_COLUMN_STEPS`. Each `select *, *` doubles the columns, so short SQL can take exponential time. */
  consumeSteps(stepCount: number): void {
    this.steps += stepCount;
    if (this.steps > MAX_COLUMN_STEPS) throw new StepLimitError();
  }
}
