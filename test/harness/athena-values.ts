/** Converts Trino's values and types to the formats of Athena and Glue. */

interface TypeSignature {
  rawType: string;
  arguments: { value: unknown }[];
}

export interface TrinoColumn {
  name: string;
  typeSignature: TypeSignature;
}

export function toColumnInfo({ name, typeSignature: { rawType, arguments: sizes } }: TrinoColumn): object {
  const [precision = 0, scale = 0] = sizes.map(({ value }) => (typeof value === "object" ? 0 : Number(value)));
  return { Name: name, Label: name, Type: rawType === "real" ? "float" : rawType, Precision: precision, Scale: scale };
}

export function toDatum(value: unknown, type: TypeSignature): object {
  return value === null ? {} : { VarCharValue: formatValue(value, type) };
}

function formatValue(value: unknown, type: TypeSignature): string {
  if (value === null) return "null";
  const typeArguments = type.arguments.map((argument) => argument.value);
  switch (type.rawType) {
    case "varbinary":
      return Buffer.from(String(value), "base64")
        .toString("hex")
        .replace(/..(?!$)/g, "$& ");
    case "array":
      return `[${(value as unknown[]).map((item) => formatValue(item, typeArguments[0] as TypeSignature)).join(", ")}]`;
    case "map": {
      const entries = Object.entries(value as object).map(
        ([key, item]) => `${key}=${formatValue(item, typeArguments[1] as TypeSignature)}`,
      );
      return `{${entries.join(", ")}}`;
    }
    case "row": {
      const fields = typeArguments as { fieldName?: { name: string }; typeSignature: TypeSignature }[];
      const entries = fields.map(
        (field, index) =>
          `${field.fieldName?.name ?? `field${index}`}=${formatValue((value as unknown[])[index], field.typeSignature)}`,
      );
      return `{${entries.join(", ")}}`;
    }
    default:
      return String(value);
  }
}

const HIVE_NAMES: Record<string, string> = { varchar: "string", integer: "int", real: "float", varbinary: "binary" };

/** `row(a array(varchar))` becomes `struct<a:array<string>>`. */
export function toHiveType(trinoType: string): string {
  return trinoType
    .replace(/timestamp\(\d\)/g, "timestamp")
    .replace(/(decimal|char)\(([\d,]+)\)/g, "$1[$2]")
    .replace(/\b(varchar|integer|real|varbinary)\b(?![[ ])/g, (name) => HIVE_NAMES[name] ?? name)
    .replaceAll("row(", "struct(")
    .replaceAll(", ", ",")
    .replaceAll('"', "")
    .replace(
      /[ ()[\]]/g,
      (delimiter) => ({ " ": ":", "(": "<", ")": ">", "[": "(", "]": ")" })[delimiter] ?? delimiter,
    );
}
