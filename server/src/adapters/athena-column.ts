import { PyObject, repr, type Value } from "../jinja/index.ts";
import type { ColumnExtension, ColumnFields } from "./definition.ts";

/** dbt-athena's `AthenaColumn`. */
export const ATHENA_COLUMN: ColumnExtension = { findDataType, findMember, formatColumn, getResultType };

const ICEBERG_TABLE = "iceberg_table";

function isBinaryType(dtype: string): boolean {
  return /^(var)?binary$/i.test(dtype);
}

function isTimestampType(dtype: string): boolean {
  return dtype.toLowerCase() === "timestamp";
}

function getTimestampType(tableType: string): string {
  return tableType === ICEBERG_TABLE ? "timestamp(6)" : "timestamp";
}

function findElementType(dtype: string): string | undefined {
  return /^array[<(](.*)[>)]$/.exec(dtype)?.[1];
}

/** Returns `data_type` for the types that dbt-athena rewrites, else undefined. `struct` and `map` keep Glue's syntax. */
function findDataType(
  { dtype, tableType }: ColumnFields,
  getElementDataType: (elementType: string) => string,
): string | undefined {
  if (isBinaryType(dtype)) return "varbinary";
  if (isTimestampType(dtype)) return getTimestampType(tableType);
  const elementType = findElementType(dtype);
  return elementType === undefined ? undefined : `array(${getElementDataType(elementType)})`;
}

/** The members that dbt-athena adds to `Column`. */
function findMember({ name, dtype, tableType }: ColumnFields, member: string): Value | undefined {
  switch (member) {
    case "quoted_hive":
      return `\`${name}\``;
    case "is_iceberg":
      return () => tableType === ICEBERG_TABLE;
    case "is_binary":
      return () => isBinaryType(dtype);
    case "is_timestamp":
      return () => isTimestampType(dtype);
    case "timestamp_type":
      return () => getTimestampType(tableType);
    case "array_inner_type":
      return () => findElementType(dtype) ?? dtype;
    case "table_type":
      return new TableType(tableType);
    default:
      return undefined;
  }
}

/** The dataclass representation. */
function formatColumn({ name, dtype, tableType }: ColumnFields, sizes: readonly (number | undefined)[]): string {
  const [length, precision, scale] = sizes.map((size) => size ?? "None");
  return (
    `AthenaColumn(column=${repr(name)}, dtype=${repr(dtype)}, char_size=${length}, numeric_precision=${precision}, ` +
    `numeric_scale=${scale}, table_type=<${new TableType(tableType).repr()}: ${repr(tableType)}>)`
  );
}

/** The `dtype` of a query's column: the upper-case base name, as in Athena's result metadata. */
function getResultType(type: string): string {
  const baseName = type.replace(/[(<].*/s, "").toUpperCase();
  return baseName === "REAL" ? "FLOAT" : baseName;
}

/** A member of dbt-athena's `TableType` enum. */
class TableType extends PyObject {
  readonly typeName: string = "TableType";
  private readonly value: string;

  constructor(value: string) {
    super();
    this.value = value;
  }

  private get memberName(): string {
    return this.value === ICEBERG_TABLE ? "ICEBERG" : this.value.toUpperCase();
  }

  override repr(): string {
    return `TableType.${this.memberName}`;
  }

  override equals(other: Value): boolean {
    return other instanceof TableType && other.value === this.value;
  }

  override getAttribute(name: string): Value | undefined {
    if (name === "is_physical") return () => this.value !== "view";
    return name === "value" ? this.value : name === "name" ? this.memberName : undefined;
  }
}
