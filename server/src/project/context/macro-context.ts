import type { Location } from "../../base/span.ts";
import {
  type Callable,
  type CallContext,
  callValue,
  Dict,
  defineFunction,
  iterate,
  type Kwargs,
  Module,
  NO_KWARGS,
  str,
  TemplateError,
  type Value,
} from "../../jinja/index.ts";
import type { CompileOptions, Uncertainty, YamlLocation } from "../api.ts";
import { toValue } from "../fields.ts";
import type { MacroEnvironment } from "../macros/macro-index.ts";
import type { Package } from "../packages/package.ts";
import { Adapter } from "./adapter.ts";
import { BaseContext, type Members, returnEmptyString } from "./base-context.ts";
import { catchTemplateError, DbtError, UnknownValueError } from "./errors.ts";
import { getInvocationArgs } from "./invocation.ts";
import { LazyDict } from "./lazy-dict.ts";
import { Table } from "./table.ts";

/** The node-independent globals of a macro. The `generate_*_name` macros have only these. */
export class MacroContext extends BaseContext {
  readonly environment: MacroEnvironment;
  readonly pkg: Package;
  /** Jinja's `execute`. */
  readonly executes: boolean = false;
  readonly options: CompileOptions = {};
  /** Set once evaluation has continued with a placeholder value. */
  uncertainty: Uncertainty | undefined;
  /** The YAML value that is being rendered. */
  yamlLocation: YamlLocation | undefined;
  /** While a var or other nested string is rendered: the call that triggered the rendering. */
  protected outerCall: { readonly origin: Location; readonly site: Location } | undefined;
  /** The source text of the current template, if it has no file. */
  private inlineSource = "";
  private varCopies: Map<string, Value> | undefined;
  private results: Map<string, Value> | undefined;

  constructor(environment: MacroEnvironment, pkg: Package) {
    super(environment.setup, environment.getVars(pkg));
    this.environment = environment;
    this.pkg = pkg;
  }

  protected override findValue(name: string): Value | undefined {
    const { macros } = this.environment;
    const macro = macros.findInScope(name, this.pkg);
    if (macro && !macros.isLibrary(macro.pkg)) return macro;
    if (!macros.hasNamespace(name)) return macro ?? this.getBuiltin(name);
    return new LazyDict(
      (member) => macros.findInNamespace(name, member) ?? this.handleMissingMember(`${name}.${member}`),
      () => macros.listMacros().flatMap(({ macroName }) => (macros.findInNamespace(name, macroName) ? macroName : [])),
    );
  }

  /** If dbt's macros are not installed, parsing treats them as returning "", since they add no edges. */
  private handleMissingMember(name: string): Value | undefined {
    const reason = /\.(get|items|keys|values)$/.test(name)
      ? undefined
      : this.environment.macros.getMissingUncertainty(name);
    if (reason && this.executes) throw new UnknownValueError(reason);
    return reason ? returnEmptyString : undefined;
  }

  override getBuiltin(name: string): Value | undefined {
    const member = MACRO_MEMBERS.get(name);
    return member ? member(this) : super.getBuiltin(name);
  }

  /** A string var is rendered as a template, so it can contain a `ref`. */
  override getVarValue(name: string, run: CallContext): Value {
    const value = this.vars[name];
    if (typeof value === "string") return this.renderNested(value, run);
    // As in dbt, a mutation of a list or dict is visible to later calls.
    this.varCopies ??= new Map();
    const copy = this.varCopies.get(name) ?? toValue(value);
    this.varCopies.set(name, copy);
    return copy;
  }

  /** Renders `text` inside the running template `run`, to which any error is attributed. */
  renderNested(text: string, run: CallContext): string {
    const { outerCall, lenient } = this;
    this.outerCall ??= { origin: run.outermostSite, site: run.site };
    this.lenient = false;
    try {
      return this.renderText(text);
    } catch (error) {
      if (error instanceof TemplateError) error.location = undefined;
      throw error;
    } finally {
      this.outerCall = outerCall;
      this.lenient = lenient;
    }
  }

  lenient = false;

  callMacro(name: string, args: readonly Value[], kwargs: Kwargs = NO_KWARGS): Value {
    return callValue(this.resolve(name) ?? null, args, kwargs, this);
  }

  /** Called by `exceptions.warn`. */
  recordWarning(_message: string, _location: Location): void {}

  setInlineSource(text: string): void {
    this.inlineSource = text;
  }

  getSource(file: string): string {
    return file === "" ? this.inlineSource : (this.environment.files.getText(file) ?? "");
  }

  storeResult(name: Value, response: Value, table: Value): string {
    const rows = table ?? new Table();
    this.results ??= new Map();
    this.results.set(
      str(name),
      toValue({ response, table: rows, data: iterate(rows).map((row) => [...iterate(row)]) }),
    );
    return "";
  }

  loadResult(name: Value): Value {
    return this.results?.get(str(name)) ?? null;
  }
}

const RAISING_FUNCTION_NAMES =
  `raise_compiler_error raise_database_error raise_dependency_error raise_fail_fast_error raise_not_implemented
  raise_contract_error missing_config missing_materialization missing_relation raise_ambiguous_alias relation_wrong_type
  raise_invalid_property_yml_version column_type_missing`.split(/\s+/);

const raiseError: Callable = (args, kwargs) => {
  throw new DbtError("raised", str(args[0] ?? kwargs.get("msg") ?? "").trim());
};

const EXCEPTIONS = {
  ...Object.fromEntries(RAISING_FUNCTION_NAMES.map((name) => [name, raiseError])),
  warn_snapshot_timestamp_data_types: returnEmptyString,
};

function createExceptions(context: MacroContext): Value {
  const warn: Callable = (args, kwargs, run) => {
    context.recordWarning(str(args[0] ?? kwargs.get("msg") ?? "").trim(), run.site);
    return "";
  };
  return new Module("exceptions", { ...EXCEPTIONS, warn });
}

const tryOrRaise: Callable = ([message = null, callee = null, ...args], kwargs, run) => {
  let value: Value = null;
  const error = catchTemplateError(() => {
    value = run.call(callee, args, kwargs);
  });
  if (error instanceof UnknownValueError || error?.kind === "limit") throw error;
  return error ? raiseError([message], NO_KWARGS, run) : value;
};

const METADATA_PREFIX = "DBT_ENV_CUSTOM_ENV_";

const MACRO_MEMBERS: Members<MacroContext> = new Map<string, (context: MacroContext) => Value>([
  ["execute", (context) => context.executes],
  ["adapter", (context) => new Adapter(context)],
  [
    "api",
    ({ environment }) => new Dict().set("Relation", environment.relationClass).set("Column", environment.columnClass),
  ],
  ["column", ({ environment }) => environment.columnClass],
  ["exceptions", createExceptions],
  ["builtins", (context) => new LazyDict((name) => context.getBuiltin(name))],
  ["context", (context) => new LazyDict(context.resolve)],
  ["project_name", ({ environment }) => environment.root.name],
  ["env", (context) => context.resolve("target") ?? null],
  ["database", ({ environment }) => environment.defaultDatabase ?? null],
  ["schema", ({ environment }) => environment.defaultSchema ?? null],
  ["graph", () => toValue({})],
  ["selected_resources", () => []],
  ["sql", () => null],
  ["compiled_code", () => null],
  ["defer_relation", () => null],
  ["sql_now", ({ environment }) => environment.adapterDefinition.getNow()],
  ["write", () => returnEmptyString],
  ["try_or_compiler_error", () => tryOrRaise],
  ["validation", () => toValue({ any: new LazyDict(() => returnEmptyString) })],
  [
    "render",
    (context) => defineFunction("render", ["string"], ([text = null], run) => context.renderNested(str(text), run)),
  ],
  ["load_result", (context) => defineFunction("load_result", ["name"], ([name = null]) => context.loadResult(name))],
  [
    "store_result",
    (context) =>
      defineFunction(
        "store_result",
        ["name", "response", "agate_table?"],
        ([name = null, response = null, table = null]) => context.storeResult(name, response, table),
      ),
  ],
  [
    "store_raw_result",
    (context) => (args, kwargs) =>
      context.storeResult(args[0] ?? kwargs.get("name") ?? null, null, kwargs.get("agate_table") ?? null),
  ],
  [
    "invocation_args_dict",
    ({ setup, environment, options }) => getInvocationArgs(setup, options, environment.root.root),
  ],
  [
    "dbt_metadata_envs",
    ({ setup }) => {
      const entries = Object.entries(setup.env).filter(([name]) => name.startsWith(METADATA_PREFIX));
      return toValue(Object.fromEntries(entries.map(([name, value]) => [name.slice(METADATA_PREFIX.length), value])));
    },
  ],
]);
