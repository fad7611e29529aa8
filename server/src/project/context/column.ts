import { type AdapterDefinition, type ColumnFields, quoteName, translateType } from "../../adapters/definition.ts";
import { type Callable, defineFunction, Module, PyObject, str, toNumber, type Value } from "../../jinja/index.ts";
import { UnknownValueError } from "./errors.ts";

interface ColumnSize {
  readonly characters?: number | undefined;
  readonly precision?: number | undefined;
  readonly scale?: number | undefined;
}

/** Members of a Column whose value depends on how the adapter classifies types. */
const TYPE_MEMBER = /^(is_.*|.*data_type|dtype|.*_size|numeric_(precision|scale)|literal|can_expand_to)$/;
const CLASS_METHODS = ["translate_type", "string_type", "numeric_type"];

function isAdapterDefined({ columnOverrides, hasCustomColumnTypes }: AdapterDefinition, member: string): boolean {
  if (hasCustomColumnTypes && TYPE_MEMBER.test(member)) return true;
  return columnOverrides?.has(member) === true && !CLASS_METHODS.includes(member);
}

function formatNumericType(type: string, { precision, scale }: ColumnSize): string {
  return precision === undefined || scale === undefined ? type : `${type}(${precision},${scale})`;
}

export class Column extends PyObject {
  private readonly adapterDefinition: AdapterDefinition;
  readonly name: string;
  private readonly type: string;
  private readonly columnSize: ColumnSize;
  readonly typeName: string = "Column";
  private readonly tableType: string;

  constructor(
    adapterDefinition: AdapterDefinition,
    name: string,
    type: string,
    columnSize: ColumnSize = {},
    tableType = "table",
  ) {
    super();
    this.adapterDefinition = adapterDefinition;
    this.name = name;
    this.type = type;
    this.columnSize = columnSize;
    this.tableType = tableType;
  }

  /** Creates a column from a warehouse type string `fullType`, such as `decimal(10,2)`. */
  static fromDescription(adapterDefinition: AdapterDefinition, name: string, fullType: string): Column {
    const [, type = fullType, first, second] = /^([^(]+)\((\d+)(?:, *(\d+))?\)$/.exec(fullType) ?? [];
    const column = new Column(adapterDefinition, name, type);
    if (column.isOneOf(adapterDefinition.numericTypes) && second) {
      return new Column(adapterDefinition, name, type, { precision: Number(first), scale: Number(second) });
    }
    if (column.isOneOf(adapterDefinition.stringTypes) && first)
      return new Column(adapterDefinition, name, type, { characters: Number(first) });
    return new Column(adapterDefinition, name, fullType);
  }

  private isOneOf(types: readonly string[]): boolean {
    return types.includes(this.type.toLowerCase());
  }

  private get fields(): ColumnFields {
    return { name: this.name, dtype: this.type, tableType: this.tableType };
  }

  private get stringSize(): number {
    return this.columnSize.characters ?? this.adapterDefinition.defaultStringSize;
  }

  private get dataType(): string {
    const { adapterDefinition } = this;
    const adapterDataType = adapterDefinition.columnExtension?.findDataType(
      this.fields,
      (type) => new Column(adapterDefinition, this.name, type, this.columnSize).dataType,
    );
    if (adapterDataType) return adapterDataType;
    if (this.columnSize.characters === undefined && this.isOneOf(adapterDefinition.unsizedStringTypes))
      return this.type;
    if (this.isOneOf(adapterDefinition.stringTypes)) return adapterDefinition.formatStringType(this.stringSize);
    return this.isOneOf(adapterDefinition.numericTypes) ? formatNumericType(this.type, this.columnSize) : this.type;
  }

  override repr(): string {
    const { characters, precision, scale } = this.columnSize;
    return (
      this.adapterDefinition.columnExtension?.formatColumn(this.fields, [characters, precision, scale]) ??
      `<Column ${this.name} (${this.dataType})>`
    );
  }

  override equals(other: Value): boolean {
    return other instanceof Column && other.repr() === this.repr();
  }

  override getAttribute(name: string): Value | undefined {
    const { adapterDefinition } = this;
    if (isAdapterDefined(adapterDefinition, name)) {
      throw new UnknownValueError(
        `The template depends on Column.${name} of the ${adapterDefinition.type} adapter, which only dbt can run.`,
      );
    }
    switch (name) {
      case "name":
      case "column":
        return this.name;
      case "dtype":
        return this.type;
      case "data_type":
      case "expanded_data_type":
        return this.dataType;
      case "quoted":
        return quoteName(adapterDefinition, this.name);
      case "char_size":
        return this.columnSize.characters ?? null;
      case "numeric_precision":
        return this.columnSize.precision ?? null;
      case "numeric_scale":
        return this.columnSize.scale ?? null;
      case "is_string":
        return () => this.isOneOf(adapterDefinition.stringTypes);
      case "is_integer":
        return () => this.isOneOf(adapterDefinition.integerTypes);
      case "is_float":
        return () => this.isOneOf(adapterDefinition.floatTypes);
      case "is_numeric":
        return () => this.isOneOf(adapterDefinition.numericTypes);
      case "is_number":
        return () =>
          this.isOneOf([
            ...adapterDefinition.integerTypes,
            ...adapterDefinition.floatTypes,
            ...adapterDefinition.numericTypes,
          ]);
      case "is_array":
      case "is_struct":
      case "is_map":
        return () => this.type.toLowerCase().startsWith(name.slice("is_".length));
      case "string_size":
        return () => this.stringSize;
      case "can_expand_to":
        return ([other]) =>
          other instanceof Column &&
          [this, other].every((column) => column.isOneOf(adapterDefinition.stringTypes)) &&
          other.stringSize > this.stringSize;
      case "literal":
        return ([value = null]) =>
          adapterDefinition.quoteCharacter === "`"
            ? `cast(${str(value)} as ${this.type})`
            : `${str(value)}::${this.dataType}`;
      default:
        return (
          adapterDefinition.columnExtension?.findMember(this.fields, name) ??
          new ColumnClass(adapterDefinition).getAttribute(name)
        );
    }
  }
}

/** `api.Column`. */
export class ColumnClass extends Module {
  override readonly call: Callable;

  constructor(adapterDefinition: AdapterDefinition) {
    const translateLabel = (label: Value = null): string => translateType(adapterDefinition, str(label));
    const overrides = CLASS_METHODS.flatMap((name): [string, Callable][] => {
      const override = adapterDefinition.columnOverrides?.get(name);
      return override ? [[name, (args) => override(...args)]] : [];
    });
    super("Column", {
      translate_type: defineFunction("translate_type", ["dtype"], ([label]) => translateLabel(label)),
      create: defineFunction(
        "create",
        ["name", "label_or_dtype"],
        ([name = null, label]) => new Column(adapterDefinition, str(name), translateLabel(label)),
      ),
      from_description: defineFunction("from_description", ["name", "raw_data_type"], ([name = null, type = null]) =>
        Column.fromDescription(adapterDefinition, str(name), str(type)),
      ),
      string_type: defineFunction("string_type", ["size"], ([size = null]) =>
        adapterDefinition.formatStringType(Number(str(size))),
      ),
      numeric_type: defineFunction(
        "numeric_type",
        ["dtype", "precision", "scale"],
        ([type = null, precision, scale]) =>
          adapterDefinition.capabilities.omitsNumericPrecision
            ? type
            : formatNumericType(adapterDefinition.numericName ?? str(type), {
                precision: toNumber(precision),
                scale: toNumber(scale),
              }),
      ),
      // Not a member of dbt's class. The fallback `type_numeric` macro reads it.
      plumbline_numeric_type: adapterDefinition.defaultNumericType,
      ...Object.fromEntries(overrides),
    });
    this.call = defineFunction(
      "Column",
      ["column", "dtype", "char_size?", "numeric_precision?", "numeric_scale?"],
      (args) => {
        const [characters, precision, scale] = args.slice(2).map(toNumber);
        return new Column(adapterDefinition, str(args[0] ?? null), str(args[1] ?? null), {
          characters,
          precision,
          scale,
        });
      },
    );
  }
}
