import type { Span } from "../../base/span.ts";
import { getNameKey, getStoredName, type SqlDialect } from "../dialect.ts";
import type { Name } from "../syntax/ast.ts";

export interface ColumnName {
  /** The source text, lower-cased if the warehouse folds it. Empty if the warehouse generates the name. */
  readonly name: string;
  /** Equal for equivalent identifiers. */
  readonly key: string;
}

interface ColumnTypes {
  /** The inferred type, which may be wrong. */
  readonly dataType?: string | undefined;
  /** The type of an explicit cast, which is exact. */
  readonly castType?: string | undefined;
}

/** The type and lineage of an expression. */
export interface ColumnValue extends ColumnTypes {
  /** The external table columns that it depends on, mapped to true if copied (at most renamed or cast). */
  readonly origins: ReadonlyMap<TableColumn, boolean>;
  /** The columns that it is a direct copy of. */
  readonly copyOf: readonly Column[];
}

/** Columns are compared by object identity: `*` propagates the same objects. */
export interface Column extends ColumnName, ColumnValue {
  /** The span of the name that defines the column. */
  readonly span?: Span | undefined;
  readonly tableId?: string;
}

interface TableColumn extends Column {
  readonly tableId: string;
}

/** The known columns of a table that is defined outside the query. */
export interface TableSchema {
  readonly id: string;
  readonly columns: readonly (ColumnName & ColumnTypes)[];
  readonly complete: boolean;
}

export const UNKNOWN_VALUE: ColumnValue = { origins: new Map(), copyOf: [] };
export const UNNAMED: ColumnName = { name: "", key: "" };

export function createColumnName(text: string, quoted: boolean, dialect: SqlDialect): ColumnName {
  const name = dialect.caseFolding === "lower" ? getStoredName(text, quoted, dialect) : text;
  return { name, key: getNameKey(text, quoted, dialect) };
}

export function getIdentifierKey(name: Name, dialect: SqlDialect): string {
  return getNameKey(name.text, name.quoted, dialect);
}

export function createColumn({ name, key }: ColumnName, value: ColumnValue, span?: Span): Column {
  const { origins, copyOf, dataType, castType } = value;
  return { name, key, origins, copyOf, dataType, castType, span };
}

export function copyValue(source: Column): ColumnValue {
  return { origins: source.origins, copyOf: [source], dataType: source.dataType, castType: source.castType };
}

export function deriveValue(values: readonly ColumnValue[], dataType?: string): ColumnValue {
  const origins = new Map<TableColumn, boolean>();
  for (const value of values) for (const origin of value.origins.keys()) origins.set(origin, false);
  return { origins, copyOf: [], dataType };
}

/** Returns the value of a column that takes each row from one of `columns`, as in a union. */
export function mergeColumnValues(columns: readonly Column[]): ColumnValue {
  const origins = new Map<TableColumn, boolean>();
  for (const column of columns) {
    for (const [origin, copied] of column.origins) origins.set(origin, copied || origins.get(origin) === true);
  }
  const castType = columns[0]?.castType;
  return {
    origins,
    copyOf: columns,
    dataType: columns.find((column) => column.dataType)?.dataType,
    castType: columns.every((column) => column.castType === castType) ? castType : undefined,
  };
}

/** Represents the unknown columns of a relation. Columns are created on demand and cached by name. */
export class UnresolvedWildcard {
  private readonly create: (name: ColumnName) => Column;
  /** The external tables whose columns it propagates without renaming. */
  readonly tableIds: readonly string[];
  /** A weak wildcard, such as the fields of an array element, is used only if there is no other candidate. */
  readonly weak: boolean;
  private readonly inferredColumns = new Map<string, Column>();

  constructor(create: (name: ColumnName) => Column, tableIds: readonly string[] = [], weak = false) {
    this.create = create;
    this.tableIds = tableIds;
    this.weak = weak;
  }

  static fromValue(value: ColumnValue, weak = false): UnresolvedWildcard {
    return new UnresolvedWildcard((name) => createColumn(name, value), [], weak);
  }

  /** Whether the SQL has already referenced `key`, which implies that the column exists. */
  has(key: string): boolean {
    return this.inferredColumns.has(key);
  }

  getOrCreateColumn(name: ColumnName): Column {
    const inferred = this.inferredColumns.get(name.key) ?? this.create(name);
    this.inferredColumns.set(name.key, inferred);
    return inferred;
  }
}

/** Attributes `name` to one of `wildcards`. If several are candidates, the returned column has no origin. */
export function inferColumn(wildcards: readonly UnresolvedWildcard[], name: ColumnName): Column {
  const strong = wildcards.filter((wildcard) => !wildcard.weak);
  const candidates = strong.length > 0 ? strong : wildcards;
  const wildcard =
    wildcards.find((candidate) => candidate.has(name.key)) ?? (candidates.length === 1 ? candidates[0] : undefined);
  return wildcard?.getOrCreateColumn(name) ?? createColumn(name, UNKNOWN_VALUE);
}

export class Relation {
  readonly columns: readonly Column[];
  private byKey: Map<string, Column> | undefined;
  readonly wildcards: readonly UnresolvedWildcard[];

  /** If there are `wildcards`, `columns` may be incomplete and their indexes are not the real positions. */
  constructor(columns: readonly Column[], wildcards: readonly UnresolvedWildcard[] = []) {
    this.columns = columns;
    this.wildcards = wildcards.length > 1 ? [...new Set(wildcards)] : wildcards;
  }

  static createUnknown(): Relation {
    return new Relation([], [UnresolvedWildcard.fromValue(UNKNOWN_VALUE)]);
  }

  static fromTable({ id, columns, complete }: TableSchema): Relation {
    const createTableColumn = ({ name, key, dataType, castType }: ColumnName & ColumnTypes): Column => {
      const origins = new Map<TableColumn, boolean>();
      const created: TableColumn = { name, key, origins, copyOf: [], dataType, castType, span: undefined, tableId: id };
      origins.set(created, true);
      return created;
    };
    return new Relation(
      columns.map(createTableColumn),
      complete ? [] : [new UnresolvedWildcard(createTableColumn, [id])],
    );
  }

  get hasWildcards(): boolean {
    return this.wildcards.length > 0;
  }

  /** Whether `columns` contains every column name, so that any other name is an error. */
  get isComplete(): boolean {
    return !this.hasWildcards && this.findDeclared("") === undefined;
  }

  findDeclared(key: string): Column | undefined {
    this.byKey ??= new Map(this.columns.toReversed().map((column) => [column.key, column]));
    return this.byKey.get(key);
  }

  /** Returns undefined only if the column provably does not exist. */
  find(name: ColumnName): Column | undefined {
    return this.findDeclared(name.key) ?? (this.isComplete ? undefined : inferColumn(this.wildcards, name));
  }
}
