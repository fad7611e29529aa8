import {
  Dict,
  defineFunction,
  equals,
  iterate,
  PyObject,
  PySet,
  repr,
  str,
  Tuple,
  toJs,
  toNumber,
  type Value,
} from "../../jinja/index.ts";
import type { LookupResult } from "../api.ts";
import { toFields, toText } from "../fields.ts";
import { returnEmptyString } from "./base-context.ts";
import { UnknownValue } from "./errors.ts";
import { convertCell, deduplicateNames } from "./query-values.ts";

/** agate's `MappedSequence`, indexed by position or name: a row, or the columns of a table. */
class NamedSequence extends PyObject {
  private readonly items: readonly Value[];
  private readonly names: readonly string[];
  private readonly name: string | undefined;
  readonly typeName: string = "MappedSequence";

  constructor(items: readonly Value[], names: readonly string[] = [], name?: string) {
    super();
    this.items = items;
    this.names = names;
    this.name = name;
  }

  override iterate(): readonly Value[] {
    return this.items;
  }

  override size(): number {
    return this.items.length;
  }

  override getItem(key: Value): Value | undefined {
    return typeof key === "number" ? this.items.at(key) : this.items[this.names.indexOf(str(key))];
  }

  override equals(other: Value): boolean {
    return other instanceof NamedSequence && equals([...this.items], [...other.items]);
  }

  override repr(): string {
    return `<agate.${this.typeName}: ${repr(new Tuple(this.items))}>`;
  }

  override getAttribute(name: string): Value | undefined {
    const listEntries = (): [Value, Value][] => this.names.map((key, index) => [key, this.items[index] ?? null]);
    switch (name) {
      case "name":
        return this.name;
      case "values":
        return () => new Tuple(this.items);
      case "values_distinct":
        return () => new Tuple(new PySet(this.items).iterate());
      case "values_without_nulls":
        return () => new Tuple(this.items.filter((item) => item !== null));
      case "keys":
        return () => new Tuple(this.names);
      case "items":
        return () => new Tuple(listEntries().map((pair) => new Tuple(pair)));
      case "dict":
        return () => new Dict(listEntries());
      case "get":
        return defineFunction(
          "get",
          ["key", "default?"],
          ([key = null, fallback = null]) => this.getItem(key) ?? fallback,
        );
      default:
        return undefined;
    }
  }
}

/** The part of agate's Table that macros use on a query's result. */
export class Table extends PyObject {
  private readonly names: readonly string[];
  private readonly cells: readonly (readonly Value[])[];
  readonly typeName: string = "Table";
  readonly rows: readonly NamedSequence[];

  constructor(names: readonly string[] = [], cells: readonly (readonly Value[])[] = []) {
    super();
    this.names = names;
    this.cells = cells;
    this.rows = cells.map((row) => new NamedSequence(row, names));
  }

  static fromLookupResult(result: LookupResult): Table {
    return new Table(
      deduplicateNames(result.columns.map((column) => column.name)),
      result.rows.map((row) => row.map((cell, index) => convertCell(cell, result.columns[index]?.type ?? ""))),
    );
  }

  override iterate(): readonly Value[] {
    return this.rows;
  }

  override size(): number {
    return this.rows.length;
  }

  override getItem(key: Value): Value | undefined {
    return typeof key === "number" ? this.rows.at(key) : undefined;
  }

  override getAttribute(name: string): Value | undefined {
    const { names, cells } = this;
    const getColumnCells = (index: number): Value[] => cells.map((row) => row[index] ?? null);
    switch (name) {
      case "rows":
        return new NamedSequence(this.rows);
      case "columns":
        return new NamedSequence(
          names.map((column, index) => new NamedSequence(getColumnCells(index), [], column)),
          names,
        );
      case "column_names":
        return new Tuple(names);
      case "print_table":
      case "print_csv":
      case "print_json":
        return returnEmptyString;
      case "limit":
        return ([count]) => new Table(names, cells.slice(0, toNumber(count)));
      case "select":
        return ([requestedColumns = null]) => {
          const selectedNames =
            typeof requestedColumns === "string" ? [requestedColumns] : iterate(requestedColumns).map(str);
          return new Table(
            selectedNames,
            cells.map((row) => selectedNames.map((column) => row[names.indexOf(column)] ?? null)),
          );
        };
      case "rename":
        return defineFunction("rename", ["column_names?"], ([columnNames = null]) => {
          const renamed = toJs(columnNames);
          const getNewName = (oldName: string, index: number): unknown =>
            Array.isArray(renamed) ? renamed[index] : toFields(renamed)[oldName];
          return new Table(
            names.map((oldName, index) => toText(getNewName(oldName, index)) ?? oldName),
            cells,
          );
        });
      default:
        return new UnknownValue(`Only dbt can evaluate \`${name}\` of a query's result.`);
    }
  }
}
