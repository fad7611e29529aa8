import { quoteName } from "../../adapters/definition.ts";
import {
  type Callable,
  defineFunction,
  isTruthy,
  Module,
  PyObject,
  str,
  Tuple,
  type Value,
} from "../../jinja/index.ts";
import type { Lookup, LookupResult } from "../api.ts";
import { toText } from "../fields.ts";
import { returnEmptyString } from "./base-context.ts";
import { Column } from "./column.ts";
import { DbtError, UnknownValueError } from "./errors.ts";
import type { MacroContext } from "./macro-context.ts";
import { Relation, toNodeRelation } from "./relation.ts";
import { createRuntimeConfig } from "./runtime-config.ts";
import { Table } from "./table.ts";

const RESPONSE = new Module("AdapterResponse", { _message: "OK", code: null, rows_affected: null });

/** Jinja's `adapter`. During parsing, lookups return empty results and never query the warehouse. */
export class Adapter extends PyObject {
  private readonly context: MacroContext;
  readonly typeName: string = "adapter";

  constructor(context: MacroContext) {
    super();
    this.context = context;
  }

  override getAttribute(name: string): Value | undefined {
    const { environment } = this.context;
    const { adapterDefinition } = environment;
    switch (name) {
      case "dispatch":
        return defineFunction(
          name,
          ["macro_name", "macro_namespace?", "packages?"],
          ([macro = null, namespace = null]) =>
            this.dispatch(str(macro), namespace === null ? undefined : str(namespace)),
        );
      case "type":
        this.context.usedTarget = true;
        return () => adapterDefinition.type;
      case "quote":
        return defineFunction(name, ["identifier"], ([identifier = null]) =>
          quoteName(adapterDefinition, str(identifier)),
        );
      case "quote_as_configured":
        return defineFunction(name, ["identifier", "quote_key"], ([identifier = null, part]) =>
          (part === "database" || part === "schema" || part === "identifier") && environment.quoting[part]
            ? quoteName(adapterDefinition, str(identifier))
            : identifier,
        );
      case "quote_seed_column":
        return ([column = null, quote = null]) =>
          quote === null || isTruthy(quote) ? quoteName(adapterDefinition, str(column)) : column;
      case "Relation":
        return environment.relationClass;
      case "Column":
        return environment.columnClass;
      case "config":
        return createRuntimeConfig(environment);
      case "behavior":
        return new Behavior(this.context);
      case "build_catalog_relation":
        return () => null;
      case "commit":
      case "cache_added":
      case "cache_dropped":
      case "cache_renamed":
        return returnEmptyString;
      default:
        return this.context.executes ? this.getLookupMethod(name) : getParseTimeStub(name);
    }
  }

  private dispatch(name: string, namespace: string | undefined): Value {
    const { environment, pkg } = this.context;
    const macro = environment.macros.dispatch(name, namespace, pkg);
    this.context.usedTarget = true;
    if (macro) return macro;
    const reason = environment.macros.getMissingUncertainty(
      namespace && !environment.findPackage(namespace) ? `${namespace}.${name}` : name,
    );
    if (reason) throw new UnknownValueError(reason);
    const expectedNames = `${environment.adapterDefinition.type}__${name} or default__${name}`;
    throw new DbtError(
      "undefined-macro",
      `adapter.dispatch cannot find the macro ${expectedNames}${namespace ? ` in ${namespace}` : ""}.`,
    );
  }

  private requireLookupResult(lookup: Lookup): LookupResult {
    const result = this.context.options.resolveLookup?.(lookup);
    if (result) return result;
    const requirement =
      lookup.kind === "query"
        ? "the result of a query"
        : lookup.kind === "columns"
          ? `the columns of ${lookup.relation.sql}`
          : `an existence check of ${lookup.relation.sql}`;
    throw new UnknownValueError(
      { code: "requires-warehouse", message: `The template requires ${requirement} from the warehouse.` },
      lookup,
    );
  }

  private toColumns({ columns }: LookupResult): Column[] {
    const { adapterDefinition } = this.context.environment;
    return columns.map(({ name, type, adapterColumn }) =>
      adapterColumn
        ? new Column(adapterDefinition, name, adapterColumn.dtype, {}, adapterColumn.tableType)
        : Column.fromDescription(adapterDefinition, name, type),
    );
  }

  private getQueryColumns(sql: string): Column[] {
    const { adapterDefinition } = this.context.environment;
    const result = this.requireLookupResult({ kind: "query", sql });
    const { columnExtension } = adapterDefinition;
    if (!columnExtension) return this.toColumns(result);
    return result.columns.map(
      ({ name, type }) => new Column(adapterDefinition, name, columnExtension.getResultType(type)),
    );
  }

  private getRelationColumns(relation: Value | undefined): Column[] {
    if (!(relation instanceof Relation))
      throw new UnknownValueError("The template requests the columns of a value that is not a relation.");
    return this.toColumns(
      this.requireLookupResult({
        kind: "columns",
        relation: toNodeRelation(relation.adapterDefinition, relation.parts),
      }),
    );
  }

  private getLookupMethod(name: string): Callable {
    switch (name) {
      case "execute":
        return (args, kwargs) => {
          const sql = str(args[0] ?? kwargs.get("sql") ?? null);
          return new Tuple([RESPONSE, Table.fromLookupResult(this.requireLookupResult({ kind: "query", sql }))]);
        };
      case "get_columns_in_relation":
        return defineFunction(name, ["relation"], ([relation]) => this.getRelationColumns(relation));
      case "get_missing_columns":
        return defineFunction(name, ["from_relation", "to_relation"], ([from, to]) => {
          const existingNames = new Set(this.getRelationColumns(to).map((column) => column.name));
          return this.getRelationColumns(from).filter((column) => !existingNames.has(column.name));
        });
      case "get_column_schema_from_query":
        return defineFunction(name, ["sql"], ([sql = null]) => this.getQueryColumns(str(sql)));
      case "has_dbr_capability":
        return ([capability]) => {
          // A SQL warehouse has every capability except one. A cluster's capabilities depend on its runtime version.
          if (!toText(this.context.setup.target.http_path)?.includes("/warehouses/")) {
            throw new UnknownValueError(
              "adapter.has_dbr_capability depends on the cluster's Databricks Runtime version.",
            );
          }
          return capability !== "streaming_table_json_metadata";
        };
      case "get_relation":
        return defineFunction(name, ["database", "schema", "identifier", "needs_information?"], (names, run) =>
          this.findExistingRelation(names, run.callStack.at(-1)?.name === "is_incremental"),
        );
      default:
        throw new UnknownValueError(`The template calls adapter.${name}, which only dbt can run.`);
    }
  }

  /** With `isAssumed` (`is_incremental()`), the table exists by default: the caller selects the branch to compile. */
  private findExistingRelation(names: readonly (Value | undefined)[], isAssumed: boolean): Value {
    const { environment, options } = this.context;
    const [database, schema, identifier] = names.map((name = null) => (name === null ? undefined : str(name)));
    const relation = new Relation(environment.adapterDefinition, {
      database,
      schema,
      identifier,
      quoting: environment.quoting,
    });
    const lookup: Lookup = {
      kind: "relation",
      relation: toNodeRelation(environment.adapterDefinition, relation.parts),
    };
    if (isAssumed && options.fullRefresh) return null;
    const result = isAssumed ? options.resolveLookup?.(lookup) : this.requireLookupResult(lookup);
    return result?.exists === false ? null : relation.with({ type: result?.isView ? "view" : "table" });
  }
}

function getParseTimeStub(name: string): Callable {
  if (name === "execute") return () => new Tuple(["", new Table()]);
  if (name === "check_schema_exists" || name === "already_exists") return () => false;
  return /^list_|^get_.*column/.test(name) ? () => [] : () => null;
}

/** `adapter.behavior.some_flag`. */
class Behavior extends PyObject {
  private readonly context: MacroContext;
  private readonly isEnabled: boolean | undefined;
  readonly typeName: string = "Behavior";

  constructor(context: MacroContext, isEnabled?: boolean) {
    super();
    this.context = context;
    this.isEnabled = isEnabled;
  }

  override getAttribute(name: string): Value {
    return this.isEnabled ?? new Behavior(this.context, this.context.environment.behaviorFlags.isEnabled(name));
  }

  override isTruthy(): boolean {
    return this.isEnabled ?? true;
  }
}
