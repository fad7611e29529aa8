import { Tuple, type Value } from "../../jinja/index.ts";
import type { CompileOptions, DbtInvocation, ProjectSetup } from "../api.ts";
import { toValue } from "../fields.ts";

const COMPILE: DbtInvocation = { which: "compile" };

/** Values that `flags` has in upper case and `invocation_args_dict` in lower case. */
function getSharedFlags(setup: ProjectSetup, options: CompileOptions): Record<string, Value> {
  const invocation = options.invocation ?? setup.invocation ?? COMPILE;
  const { which, select = [], exclude = [], selector, fullRefresh } = invocation;
  const formatOption = (name: string, values: readonly string[]): string[] => (values.length ? [name, ...values] : []);
  const argv = [
    ...["dbt", which],
    ...formatOption("--select", select),
    ...formatOption("--exclude", exclude),
    ...formatOption("--selector", selector ? [selector] : []),
    ...(fullRefresh ? ["--full-refresh"] : []),
  ];
  return {
    which,
    invocation_command: argv.join(" "),
    // `dbt build` of a table that does not exist has no --full-refresh, though `is_incremental()` is false.
    full_refresh: (which === "compile" ? options.fullRefresh : fullRefresh) ?? false,
    store_failures: options.storeFailures ?? invocation.storeFailures ?? false,
    warn_error: invocation.warnError || null,
    indirect_selection: invocation.indirectSelection ?? "eager",
    empty: which === "build" ? false : null,
    debug: false,
    fail_fast: false,
    quiet: false,
    introspect: true,
    write_json: true,
    partial_parse: true,
    static_parser: true,
    version_check: true,
    cache_selected_only: false,
    log_format: "default",
    printer_width: 80,
  };
}

/** The attributes of Jinja's `flags`. */
export function getFlags(setup: ProjectSetup, options: CompileOptions): Record<string, Value> {
  const entries = Object.entries(getSharedFlags(setup, options));
  return Object.fromEntries(entries.map(([name, value]) => [name.toUpperCase(), value]));
}

const OMITTED_WHEN_FALSE = new Set(["debug", "full_refresh", "fail_fast", "store_failures"]);

/** Jinja's `invocation_args_dict`. */
export function getInvocationArgs(setup: ProjectSetup, options: CompileOptions, projectDirectory: string): Value {
  const { select = [], exclude = [], selector } = options.invocation ?? setup.invocation ?? COMPILE;
  const flags = Object.entries(getSharedFlags(setup, options)).filter(
    ([name, value]) => value !== null && (value !== false || !OMITTED_WHEN_FALSE.has(name)),
  );
  return toValue({
    ...Object.fromEntries(flags),
    vars: setup.vars,
    project_dir: projectDirectory,
    select: new Tuple(select),
    exclude: new Tuple(exclude),
    ...(selector ? { selector } : {}),
    resource_types: new Tuple([]),
    exclude_resource_types: new Tuple([]),
    defer: false,
    favor_state: false,
  });
}
