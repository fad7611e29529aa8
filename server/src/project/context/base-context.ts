import { createHash, randomUUID } from "node:crypto";
import { normalizeVariableName } from "../../base/variable-name.ts";
import {
  type Callable,
  type CallContext,
  createModules,
  Dict,
  defineFunction,
  type EvaluationOptions,
  hasJinja,
  isTruthy,
  iterate,
  jsonDumps,
  jsonLoads,
  Module,
  PySet,
  renderNative,
  renderTemplate,
  str,
  Tuple,
  toUtcDateTime,
  type Value,
} from "../../jinja/index.ts";
import type { ProjectSetup } from "../api.ts";
import { type Fields, fromValue, getOwnField, toValue } from "../fields.ts";
import { createUnsetVariableUncertainty } from "../uncertainty.ts";
import { dumpYamlText, loadYamlText } from "../yaml-file.ts";
import { catchTemplateError, DbtError, UnknownValueError } from "./errors.ts";
import { getFlags } from "./invocation.ts";
import { getCachedTemplate } from "./templates.ts";

export type Members<Context> = ReadonlyMap<string, (context: Context) => Value>;

/** Matches with or without a following underscore. */
export const SECRET_VARIABLE_PREFIX = "DBT_ENV_SECRET";
const ASSUMED_DBT_VERSION = "1.11.0";

/** The globals of every template. Construction is cheap, since each value is created on first use. */
export class BaseContext implements EvaluationOptions {
  readonly setup: ProjectSetup;
  protected readonly vars: Fields;
  private readonly resolvedValues = new Map<string, Value | undefined>();
  /** Whether the result may depend on `target`. */
  usedTarget = false;

  constructor(setup: ProjectSetup, vars: Fields) {
    this.setup = setup;
    this.vars = vars;
  }

  readonly resolve = (name: string): Value | undefined => {
    let value = this.resolvedValues.get(name);
    if (value === undefined) {
      value = this.findValue(name);
      this.resolvedValues.set(name, value);
    }
    if (name === "target") this.usedTarget = true;
    return value;
  };

  /** If true, an evaluation error may be caused by the fallback target. */
  get dependsOnFallbackTarget(): boolean {
    return this.usedTarget && this.setup.targetError !== undefined;
  }

  define(name: string, value: Value): void {
    this.resolvedValues.set(name, value);
  }

  /** Returns the built-in value of `name`, ignoring macros that shadow it. */
  getBuiltin(name: string): Value | undefined {
    return BASE_MEMBERS.get(name)?.(this);
  }

  protected findValue(name: string): Value | undefined {
    return this.getBuiltin(name);
  }

  renderText(text: string): string {
    return hasJinja(text) ? renderTemplate(getCachedTemplate(text), this).text : text;
  }

  renderValue(text: string): Value {
    return renderNative(getCachedTemplate(text), this);
  }

  hasVar(name: string): boolean {
    return getOwnField(this.vars, name) !== undefined;
  }

  getVarValue(name: string, _run: CallContext): Value {
    return toValue(this.vars[name]);
  }

  handleMissingVar(name: string): Value {
    throw new DbtError(
      "missing-var",
      `The var '${name}' is not set. Add it under \`vars:\`, or give var() a default.`,
      { unresolved: { kind: "var", name } },
    );
  }

  getEnvVar(name: string): string | undefined {
    return getOwnField(this.setup.env, normalizeVariableName(name)) as string | undefined;
  }

  handleMissingEnvVar(name: string): Value {
    throw new UnknownValueError(createUnsetVariableUncertainty(name));
  }

  getFlagValues(): Record<string, Value> {
    return getFlags(this.setup, {});
  }
}

export function computeMd5(text: string): string {
  return createHash("md5").update(text).digest("hex");
}

/** Returns `fallback` if `compute` raises a template error, as dbt's non-strict helpers do. */
function computeOrDefault(fallback: Value | undefined, compute: () => Value): Value {
  let value = fallback ?? null;
  const error = catchTemplateError(() => {
    value = compute();
  });
  if (error instanceof UnknownValueError || error?.kind === "limit") throw error;
  return value;
}

function zipValues(args: readonly Value[]): Value {
  const lists = args.map((arg) => iterate(arg));
  const length = lists.length === 0 ? 0 : Math.min(...lists.map((list) => list.length));
  return Array.from({ length }, (_, index) => new Tuple(lists.map((list) => list[index] ?? null)));
}

function subtractDicts(first: Value | undefined, second: Value | undefined): Value {
  const toEntries = (dict: Value | undefined): [string, string[]][] =>
    dict instanceof Dict ? [...dict.entries()].map(([key, items]) => [str(key), iterate(items).map(str)]) : [];
  const excludedByKey = new Map(
    toEntries(second).map(([key, items]) => [key.toLowerCase(), items.map((i) => i.toLowerCase())]),
  );
  const difference = new Dict();
  for (const [key, items] of toEntries(first)) {
    const excluded = excludedByKey.get(key.toLowerCase());
    const remaining = items.filter((item) => !excluded?.includes(item.toLowerCase()));
    if (!excluded || remaining.length > 0) difference.set(key, remaining);
  }
  return difference;
}

export const returnEmptyString: Callable = () => "";

const FUNCTIONS: Readonly<Record<string, Value>> = {
  log: returnEmptyString,
  print: returnEmptyString,
  thread_id: "MainThread",
  fromjson: defineFunction("fromjson", ["string", "default?"], ([text = null, fallback]) =>
    computeOrDefault(fallback, () => jsonLoads(str(text))),
  ),
  tojson: defineFunction("tojson", ["value", "default?", "sort_keys?"], ([value = null, , sortKeys = false]) =>
    jsonDumps(value, { sortKeys: isTruthy(sortKeys) }),
  ),
  fromyaml: defineFunction("fromyaml", ["value", "default?"], ([text = null, fallback = null]) => {
    const { value, errors } = loadYamlText(str(text));
    return errors.length > 0 ? fallback : toValue(value);
  }),
  toyaml: defineFunction("toyaml", ["value", "default?", "sort_keys?"], ([value = null, , sortKeys = false]) =>
    dumpYamlText(fromValue(value), isTruthy(sortKeys)),
  ),
  set: defineFunction("set", ["value", "default?"], ([value = null, fallback]) =>
    computeOrDefault(fallback, () => new PySet(iterate(value))),
  ),
  set_strict: defineFunction("set_strict", ["value"], ([value = null]) => new PySet(iterate(value))),
  zip: (args, kwargs) => computeOrDefault(kwargs.get("default"), () => zipValues(args)),
  zip_strict: zipValues,
  local_md5: defineFunction("local_md5", ["value"], ([value = null]) => computeMd5(str(value))),
  diff_of_two_dicts: defineFunction("diff_of_two_dicts", ["dict_a", "dict_b"], ([a, b]) => subtractDicts(a, b)),
};

/** Jinja's `var`: a callable with a `has_var` method. */
class VarFunction extends Module {
  override readonly call: Callable;

  constructor(context: BaseContext) {
    super("var", { has_var: defineFunction("has_var", ["var_name"], ([name = null]) => context.hasVar(str(name))) });
    this.call = defineFunction("var", ["var_name", "default?"], ([name = null, fallback], run) => {
      if (context.hasVar(str(name))) return context.getVarValue(str(name), run);
      return fallback === undefined ? context.handleMissingVar(str(name)) : fallback;
    });
  }
}

function createEnvVarFunction(context: BaseContext): Value {
  return defineFunction("env_var", ["var", "default?"], ([variable = null, fallback = null]) => {
    const name = str(variable);
    if (name.toUpperCase().startsWith(SECRET_VARIABLE_PREFIX)) {
      throw new DbtError("secret-env-var", `dbt allows the secret ${name} only in profiles.yml and packages.yml.`);
    }
    return context.getEnvVar(name) ?? fallback ?? context.handleMissingEnvVar(name);
  });
}

let modules: Value | undefined;
let invocationId: string | undefined;

const BASE_MEMBERS: Members<BaseContext> = new Map<string, (context: BaseContext) => Value>([
  ...Object.entries(FUNCTIONS).map(([name, value]) => [name, () => value] as const),
  ["var", (context) => new VarFunction(context)],
  ["env_var", createEnvVarFunction],
  ["target", (context) => toValue(context.setup.target)],
  ["dbt_version", (context) => context.setup.dbtVersion ?? ASSUMED_DBT_VERSION],
  ["flags", (context) => new Module("flags", context.getFlagValues())],
  ["modules", () => (modules ??= createModules(() => new Date()))],
  ["run_started_at", () => toUtcDateTime(new Date())],
  ["invocation_id", () => (invocationId ??= randomUUID())],
]);
