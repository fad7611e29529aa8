import { ALL_PARTS } from "../../adapters/defaults.ts";
import type { AdapterDefinition, RelationPolicy } from "../../adapters/definition.ts";
import { alignDialectQuotes, BUILT_IN_ADAPTERS, getAdapterDefinition } from "../../adapters/index.ts";
import { UserError } from "../../base/user-error.ts";
import { literalEval, type Value } from "../../jinja/index.ts";
import { catchTemplateError } from "../context/errors.ts";
import { fromValue, toFields } from "../fields.ts";
import type { FileStore } from "../files.ts";
import type { BehaviorFlags } from "./behavior-flags.ts";
import { ClassIndex } from "./class-index.ts";
import { type CompiledMethod, compileMethod } from "./python-method.ts";
import { listAdapterPackages, readPythonSources } from "./source-files.ts";

/** dbt's base classes, whose behavior the default adapter definition describes. */
const DBT_CLASSES = new Set("BaseAdapter SQLAdapter BaseRelation Policy Column dbtClassMixin ABC object".split(" "));
/** Overriding any of these methods can change a relation's name arbitrarily. */
const NAMING_METHODS = "render __str__ _render_iterator create create_from create_ephemeral_from".split(" ");
const COLUMN_TYPE_METHOD = /^(is_|string_|numeric_type|data_type|from_description|__(post_)?init__)/;

/** Returns the definition of the adapter `type`. A non-built-in adapter is read from its installed Python source. */
export function loadAdapterDefinition(
  files: FileStore,
  type: string,
  libraryDirectories: readonly string[],
  behaviorFlags: BehaviorFlags,
): AdapterDefinition {
  if (BUILT_IN_ADAPTERS.includes(type)) return getAdapterDefinition(type);
  const adapters = listAdapterPackages(libraryDirectories);
  const parents = adapters.map(({ name }) => name).filter((name) => name !== type);
  const base = getAdapterDefinition(type, parents);
  let adapterDefinition: AdapterDefinition = base;
  try {
    const plugin = adapters[0]?.name === type ? files.getText(`${adapters[0].directory}/__init__.py`) : undefined;
    if (plugin === undefined) throw new UserError(`dbt-${type} is not installed in dbt's Python environment`);
    const index = new ClassIndex(adapters.flatMap(({ directory }) => readPythonSources(files, directory)));
    const reader = new AdapterReader(index, plugin, behaviorFlags);
    // Retained even if the Relation class is unreadable, since test ids hash the quoted column name.
    adapterDefinition = { ...base, ...reader.readAdapterClass() };
    return alignDialectQuotes({ ...adapterDefinition, ...reader.readRelationClass() });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return {
      ...alignDialectQuotes(adapterDefinition),
      uncertaintyReason: `Cannot determine how the ${type} adapter renders relation names: ${error.message}.`,
    };
  }
}

/** Reads an adapter's Python source. Throws a UserError if relation naming cannot be determined statically. */
class AdapterReader {
  private readonly index: ClassIndex;
  private readonly behaviorFlags: BehaviorFlags;
  private readonly adapterClass: string;
  private readonly credentialsClass: string;

  constructor(index: ClassIndex, plugin: string, behaviorFlags: BehaviorFlags) {
    this.index = index;
    this.behaviorFlags = behaviorFlags;
    this.adapterClass = this.requireClass(/\badapter\s*=\s*(\w+)/.exec(plugin)?.[1]);
    this.credentialsClass = /\bcredentials\s*=\s*(\w+)/.exec(plugin)?.[1] ?? "";
  }

  readAdapterClass(): Partial<AdapterDefinition> {
    const getNow = this.compileClassMethod(this.adapterClass, "date_function");
    const columnClass = this.findColumnClass();
    return {
      quoteIdentifier: this.compileNameMethod(this.adapterClass, "quote") ?? ((name) => `"${name}"`),
      omitsTargetDatabase: this.index
        .listMethods(this.credentialsClass, "_connection_keys")
        .some(
          ({ statements }) =>
            statements.length === 1 && /^return (?=[("'])(?!.*["']database["'])/.test(statements[0] ?? ""),
        ),
      hasDatabases: !this.clearsDatabase(),
      ...(getNow && { getNow }),
      ...(columnClass && this.readColumnClass(columnClass)),
    };
  }

  readRelationClass(): Partial<AdapterDefinition> {
    const relationClass = this.requireClass(this.index.findAttribute(this.adapterClass, "Relation") ?? "BaseRelation");
    this.rejectCustomNaming(relationClass);
    const quoteCharacter = this.readLiteral(relationClass, "quote_character") ?? '"';
    if (typeof quoteCharacter !== "string") throw new UserError(`${relationClass}.quote_character is not a string`);
    const getCteName = this.compileNameMethod(relationClass, "add_ephemeral_prefix");
    return {
      className: relationClass.replace(/Relation$/, ""),
      quoteCharacter,
      quoteRelationPart: this.compileNameMethod(relationClass, "quoted", { quote_character: quoteCharacter }),
      quoting: this.readPolicy(relationClass, "quote_policy"),
      includes: this.readPolicy(relationClass, "include_policy"),
      ...(getCteName && { getCteName }),
    };
  }

  private compileClassMethod(
    className: string,
    name: string,
    attributes?: Record<string, string>,
  ): CompiledMethod | undefined {
    const [method] = this.index.listMethods(className, name);
    return method && compileMethod(`${className}.${name}`, method, attributes);
  }

  /** Calls the method once to validate it, since callers outside templates cannot handle `UnknownValueError`. */
  private compileNameMethod(
    className: string,
    name: string,
    attributes?: Record<string, string>,
  ): CompiledMethod | undefined {
    const method = this.compileClassMethod(className, name, attributes);
    if (catchTemplateError(() => method?.("name")))
      throw new UserError(`${className}.${name} is code that only dbt can run`);
    return method;
  }

  private requireClass(className: string | undefined): string {
    const names = className ? [className, ...this.index.listLineage(className).flatMap(({ bases }) => bases)] : ["?"];
    const missing = names.find((name) => !this.index.has(name) && !DBT_CLASSES.has(name));
    if (!className || missing) throw new UserError(`its class ${missing} is not in its source`);
    return className;
  }

  private rejectCustomNaming(relationClass: string): void {
    const listStatements = (name: string): string[] =>
      this.index.listMethods(relationClass, name).flatMap(({ statements }) => statements.map((line) => line.trim()));
    const isDelegating = (name: string): boolean =>
      listStatements(name).every((line) => /^(if|elif|raise) /.test(line) || line === `return super().${name}()`);
    const changesPath = listStatements("__post_init__").some((line) => /^self\.path\.\w+ =|__setattr__/.test(line));
    const custom = changesPath ? "__post_init__" : NAMING_METHODS.find((name) => !isDelegating(name));
    if (custom) throw new UserError(`${relationClass}.${custom} is code that only dbt can run`);
  }

  private readLiteral(className: string, name: string): Value | undefined {
    const source = this.index.findAttribute(className, name);
    const value = source === undefined ? undefined : literalEval(source);
    if (source !== undefined && value === undefined) throw new UserError(`${className}.${name} is not a literal`);
    return value;
  }

  private readPolicy(relationClass: string, attribute: string): RelationPolicy {
    const source = this.index.findAttribute(relationClass, attribute);
    if (source === undefined) return ALL_PARTS;
    const [, factory, instance] =
      /^field\(default_factory=(?:lambda:)?(\w+)(?:\(\))?,?\)$|^(\w+)\(\)$/.exec(source.replace(/\s/g, "")) ?? [];
    if (!factory && !instance) throw new UserError(`${relationClass}.${attribute} is computed`);
    const policyClass = this.requireClass(factory ?? instance);
    const readPart = (part: keyof RelationPolicy): boolean => this.readLiteral(policyClass, part) !== false;
    return { database: readPart("database"), schema: readPart("schema"), identifier: readPart("identifier") };
  }

  private clearsDatabase(): boolean {
    const methods = ["__init__", "__post_init__"].flatMap((name) =>
      this.index.listMethods(this.credentialsClass, name),
    );
    return methods.some(({ statements }) => statements.some((line) => line.trim() === "self.database = None"));
  }

  /** An adapter may select its Column class in `__init__`, based on a behavior flag. */
  private findColumnClass(): string | undefined {
    const { index, adapterClass } = this;
    const source = index
      .listMethods(adapterClass, "__init__")
      .flatMap(({ statements }) => statements)
      .join("\n");
    const [, flag, flaggedClass] =
      /^if self\.behavior\.(\w+)(?:\.no_warn)?:\n\s+self\.Column = (\w+)$/m.exec(source) ?? [];
    return flag && this.behaviorFlags.isEnabled(flag) ? flaggedClass : index.findAttribute(adapterClass, "Column");
  }

  private readColumnClass(columnClass: string): Partial<AdapterDefinition> {
    const overrides = new Map<string, CompiledMethod>();
    for (const { name: className, methods } of this.index.listLineage(columnClass).toReversed()) {
      for (const [name, method] of methods) overrides.set(name, compileMethod(`${className}.${name}`, method));
    }
    const typeLabels = this.readTypeLabels(columnClass);
    const hasCustomColumnTypes = [...overrides.keys()].some((name) => COLUMN_TYPE_METHOD.test(name));
    return { columnOverrides: overrides, hasCustomColumnTypes, ...(typeLabels && { typeLabels }) };
  }

  private readTypeLabels(columnClass: string): Record<string, string> | undefined {
    const source = this.index.findAttribute(columnClass, "TYPE_LABELS");
    if (source === undefined) return undefined;
    const [spread = "", parentClass = ""] = /\*\*(\w+)\.TYPE_LABELS,?/.exec(source) ?? [];
    const labels = literalEval(source.replace(spread, ""));
    if (labels === undefined) throw new UserError(`${columnClass}.TYPE_LABELS is not a literal`);
    const inherited = parentClass === columnClass ? undefined : this.readTypeLabels(parentClass);
    return { ...inherited, ...(toFields(fromValue(labels)) as Record<string, string>) };
  }
}
