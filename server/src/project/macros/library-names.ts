/** Commonly called dbt macros, used to distinguish a missing dbt installation from a misspelled name. */
const LIBRARY_MACRO_NAMES = new Set(
  `after_commit any_value apply_grants array_append array_concat array_construct before_begin bool_or cast
  cast_bool_to_text check_schema_exists collect_freshness concat convert_datetime copy_grants date date_spine date_trunc
  dateadd datediff dates_in_range default_last_day diff_columns equals escape_single_quotes except format_columns
  generate_series hash in_transaction information_schema_name intersect last_day length listagg load_cached_relation
  make_backup_relation make_intermediate_relation make_temp_relation noop_statement partition_range persist_docs
  position py_current_timestring py_script_postfix rename_relation replace right run_hooks safe_cast set_sql_header
  split_part string_literal truncate_relation`.split(/\s+/),
);
const LIBRARY_MACRO_PATTERN =
  /^(alter_|create_|drop_|list_|snapshot_|current_timestamp|get_.*(sql|column|relation|catalog|between|two))|__/;

export function mayBeLibraryMacro(name: string): boolean {
  return LIBRARY_MACRO_NAMES.has(name) || LIBRARY_MACRO_PATTERN.test(name);
}
