import type { TableMetadata } from "@aws-sdk/client-athena";
import type { Column, Table } from "@aws-sdk/client-glue";
import { getStructFields, splitFields } from "../../sql/nested-types.ts";
import { createColumn, createTable } from "../tables.ts";
import { normalizeAthenaType } from "../trino/types.ts";
import type { WarehouseColumn, WarehouseTable } from "../warehouse.ts";

const GLUE_SCALAR_TYPES = new Map(
  Object.entries({ varchar: "string", integer: "int", real: "float", varbinary: "binary" }),
);

export function convertTableMetadata({ Columns, ...rest }: TableMetadata): Table {
  return { ...rest, StorageDescriptor: { Columns } } as Table;
}

export function convertGlueTable(glueTable: Table): WarehouseTable {
  const { Name = "", TableType, Description, Parameters, StorageDescriptor, PartitionKeys = [] } = glueTable;
  const keyNames = new Set(PartitionKeys.map((key) => key.Name));
  const dataColumns = (StorageDescriptor?.Columns ?? []).filter(({ Name }) => !keyNames.has(Name));
  const tableType = getTableType(glueTable);
  const columns = [...dataColumns, ...PartitionKeys]
    .filter(isCurrentColumn)
    .map(({ Name = "", Type = "", Comment }) => ({
      ...createColumn(Name, normalizeAthenaType(Type), Comment, keyNames.has(Name)),
      adapterColumn: { dtype: Type, tableType },
    }));
  // Athena marks each of its views with this comment.
  const comment = [Description, Parameters?.comment].find((text) => text && text !== "Presto View");
  return createTable(Name, TableType, comment, columns);
}

/**
 * Whether Glue lacks the table's columns. For a format that Hive cannot describe, such as Delta, Spark registers the
 * single column `col array<string>`; other writers register none.
 */
export function hasPlaceholderSchema({ StorageDescriptor }: Table): boolean {
  const [first, second] = StorageDescriptor?.Columns ?? [];
  return !first || (!second && first.Name === "col" && first.Type === "array<string>");
}

/** Replaces the placeholder schema of `glueTable`. Templates keep it, since dbt-athena reads only Glue. */
export function applyQueryColumns(glueTable: Table, queryColumns: readonly WarehouseColumn[]): WarehouseTable {
  const catalogTable = convertGlueTable(glueTable);
  const partitionKeys = catalogTable.columns.filter(({ isPartitionKey }) => isPartitionKey);
  const sparkComments = readSparkComments(glueTable.Parameters ?? {});
  const columns = queryColumns.map(({ name, type }) => {
    const key = partitionKeys.find((partitionKey) => partitionKey.name.toLowerCase() === name.toLowerCase());
    return createColumn(name, type, sparkComments.get(name.toLowerCase()) ?? key?.comment, key !== undefined);
  });
  return { ...catalogTable, columns, templateColumns: catalogTable.columns };
}

/** Converts the Trino type `type` of a query column to the type name that Glue would store. */
export function toGlueType(type: string): string {
  const [, kind, elementTypes] = /^(array|map|row)\((.*)\)$/s.exec(type) ?? [];
  if (elementTypes === undefined) return GLUE_SCALAR_TYPES.get(type) ?? type;
  const parts = splitFields(elementTypes).map((part) => {
    const [field] = kind === "row" ? getStructFields(`row(${part})`) : [];
    return field ? `${field.name}:${toGlueType(field.type)}` : toGlueType(part.trim());
  });
  return `${kind === "row" ? "struct" : kind}<${parts.join(",")}>`;
}

/** Glue retains the dropped columns of an Iceberg table. */
function isCurrentColumn({ Parameters }: Column): boolean {
  return Parameters?.["iceberg.field.current"] !== "false";
}

/** A value of dbt-athena's `TableType`. */
function getTableType({ TableType, Parameters }: Table): string {
  if (Parameters?.table_type?.toLowerCase() === "iceberg") return "iceberg_table";
  return TableType === "VIRTUAL_VIEW" ? "view" : "table";
}

/** Column comments by lower-case name, from Spark's copy of the schema. That copy may be empty, stale or malformed. */
function readSparkComments(parameters: Readonly<Record<string, string>>): Map<string, string> {
  const key = "spark.sql.sources.schema";
  let json = parameters[key] ?? "";
  for (let index = 0; `${key}.part.${index}` in parameters; index++) json += parameters[`${key}.part.${index}`];
  try {
    const fields: { name: string; metadata?: { comment?: unknown } }[] = JSON.parse(json).fields;
    return new Map(
      fields.flatMap(({ name, metadata }) =>
        typeof metadata?.comment === "string" ? [[name.toLowerCase(), metadata.comment]] : [],
      ),
    );
  } catch {
    return new Map();
  }
}
