/** A function or variable that dbt defines in every template. */
export interface Builtin {
  readonly name: string;
  /** Undefined for a value that is not callable. An optional parameter has the form `name=default`. */
  readonly parameters: readonly string[] | undefined;
  readonly documentation: string;
}

const DOCUMENTATION_BY_SIGNATURE: Readonly<Record<string, string>> = {
  "ref(name, v=none)": "The relation of a model, seed or snapshot. A package or project may come before the name.",
  "source(source_name, table_name)": "The relation of a source table.",
  "function(name)": "A user-defined function of the project.",
  "metric(name)": "A metric of the project.",
  "config(**settings)": "Sets this node's config.",
  "config.get(name, default=none)": "One value of this node's config.",
  "config.require(name)": "One value of this node's config, which must be set.",
  "config.meta_get(name, default=none)": "One value under this node's `meta`.",
  "var(name, default=none)": "A value from `vars:` or `--vars`. Without a default, it must be set.",
  "var.has_var(name)": "Whether a var is set.",
  "env_var(name, default=none)": "An environment variable. Without a default, it must be set.",
  "doc(name)": "The text of a docs block, for a description.",
  this: "The relation that this node builds.",
  "this.database": "The database of this node's relation.",
  "this.schema": "The schema of this node's relation.",
  "this.identifier": "The name of this node's table or view.",
  target: "The target in use, from profiles.yml.",
  "target.name": "The target's name.",
  "target.type": "The adapter's name.",
  "target.database": "The default database.",
  "target.schema": "The default schema.",
  "target.profile_name": "The profile's name.",
  "target.threads": "How many nodes dbt runs at once.",
  execute: "False while dbt parses, when queries return no results.",
  model: "This node, as in the manifest.",
  graph: "Every node of the project, available after parsing.",
  flags: "The options of the dbt command.",
  "flags.FULL_REFRESH": "Whether `--full-refresh` was given.",
  "flags.WHICH": "The dbt command that is running.",
  adapter: "The warehouse's adapter.",
  "adapter.dispatch(macro_name, macro_namespace=none)": "Returns a macro's implementation for this adapter.",
  "adapter.get_columns_in_relation(relation)": "Queries the warehouse for a relation's columns.",
  "adapter.get_relation(database, schema, identifier)":
    "Looks up a relation in the warehouse. Returns none if it does not exist.",
  "adapter.quote(identifier)": "Quotes an identifier for the warehouse.",
  api: "The classes `Relation` and `Column`.",
  exceptions: "Errors and warnings.",
  "exceptions.raise_compiler_error(message)": "Raises a compilation error.",
  "exceptions.warn(message)": "Prints a warning and continues.",
  modules: "Some of Python's modules.",
  "modules.datetime": "Python's dates and times.",
  "modules.re": "Python's regular expressions.",
  "modules.pytz": "Time zones.",
  "modules.itertools": "Python's iteration tools.",
  builtins: "dbt's built-in `ref`, `source` and `config`, for macros that override them.",
  "return(value)": "Returns a value from a macro.",
  "log(message, info=false)": "Writes to dbt's log; with `info`, to the terminal too.",
  "print(message)": "Writes to the terminal.",
  "load_result(name)": "The result of a `statement` block.",
  "render(text)": "Evaluates the Jinja in a string.",
  "fromjson(text, default=none)": "Parses a JSON string.",
  "tojson(value, default=none, sort_keys=false)": "Serializes a value as JSON.",
  "fromyaml(text, default=none)": "Parses a YAML string.",
  "toyaml(value, default=none, sort_keys=false)": "Serializes a value as YAML.",
  "set(values, default=none)": "The distinct values.",
  "set_strict(values)": "The distinct values; raises an error if the argument is not iterable.",
  "zip(*lists)": "Tuples of the lists' corresponding items.",
  "zip_strict(*lists)": "Tuples of the lists' corresponding items; raises an error if an argument is not iterable.",
  "local_md5(text)": "The MD5 digest of a string, computed locally.",
  "range(start, stop=none, step=1)": "Integers from `start` up to but not including `stop`.",
  "dict(**items)": "A dictionary.",
  "namespace(**values)": "An object whose attributes can be set inside a loop.",
  dbt_version: "The version of dbt.",
  project_name: "The root project's name.",
  invocation_id: "The id of this dbt command.",
  run_started_at: "When this dbt command started, in UTC.",
  selected_resources: "The ids of the nodes that this dbt command selected.",
};

export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(
  Object.entries(DOCUMENTATION_BY_SIGNATURE).map(([signature, documentation]) => {
    const [name = "", parameters] = signature.split(/[()]/);
    return [name, { name, parameters: parameters?.split(", "), documentation }];
  }),
);

/** Names that dbt or Jinja define only in some contexts. They are never reported as undefined macros. */
export const CONTEXTUAL_BUILTINS: ReadonlySet<string> = new Set(
  `caller cycler joiner lipsum loop varargs kwargs super self context column validation write debug env store_result
  store_raw_result try_or_compiler_error diff_of_two_dicts load_agate_table submit_python_job invocation_args_dict
  dbt_metadata_envs results schemas database_schemas database schema sql compiled_code defer_relation pre_hooks
  post_hooks sql_now thread_id context_macro_stack`.split(/\s+/),
);

export const TAGS: readonly string[] =
  `if elif else endif for endfor set endset do macro endmacro call endcall filter endfilter raw endraw with endwith
  break continue test endtest snapshot endsnapshot materialization endmaterialization`.split(/\s+/);
