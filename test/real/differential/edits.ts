import { enforceContract, type Model, type ProjectSpec } from "./projects.ts";

/** Mutates `spec`, of which `model` is one model. The result may be invalid: dbt is the test oracle. */
type Edit = (spec: ProjectSpec, model: Model) => unknown;

const setColumns =
  (columns: Model["columns"]): Edit =>
  (_, model) =>
    Object.assign(model.columns, columns);
const setSuffix =
  (suffix: string): Edit =>
  (_, model) =>
    Object.assign(model, { suffix });
const addFile =
  (path: string, text: string): Edit =>
  (spec) =>
    Object.assign(spec.extraFiles, { [path]: text });
const addSeedLine =
  (line: string): Edit =>
  (spec) =>
    spec.seedLines.push(line);
const setSettings =
  (settings: object): Edit =>
  (spec) =>
    Object.assign(spec.settings, settings);
const addConstraint =
  (constraint: Record<string, unknown>): Edit =>
  (_, model) =>
    enforceContract(model, constraint);
const addTest =
  (test: unknown): Edit =>
  (_, model) =>
    Object.assign(model.amountColumn, { data_tests: [test] });
const combine =
  (...edits: Edit[]): Edit =>
  (spec, model) =>
    edits.map((edit) => edit(spec, model));

const duplicateRow = setSuffix("union all select 1, 10");
const warningTest = addTest({ accepted_values: { arguments: { values: [10] }, config: { severity: "warn" } } });
const warnError = setSettings({ flags: { warn_error: true } });

export const EDITS: Readonly<Record<string, Edit>> = {
  "sql: comment": setSuffix("-- a comment"),
  "sql: filter": setSuffix("where id > 1"),
  "sql: duplicate row": duplicateRow,
  "sql: null id": setColumns({ id: "nullif(id, 2)" }),
  "sql: other values": setColumns({ amount: "amount + 1" }),
  "sql: other type": setColumns({ amount: "cast(amount as varchar)" }),
  "sql: bad cast": setColumns({ amount: "cast('x' || amount as integer)" }),
  "sql: unknown column": setColumns({ amount: "amonut" }),
  "sql: added column": setColumns({ total: "amount * 2" }),
  "sql: dropped column": (_, model) => delete model.columns.amount,
  "sql: syntax error": setSuffix("where"),
  "sql: unbalanced parenthesis": setSuffix("where (id > 0"),
  "sql: semicolon": setSuffix(";"),
  "sql: jinja error": setSuffix("{{ 1 + }}"),
  "sql: missing var": setSuffix("where id > {{ var('lowest') }}"),
  "sql: broken ref": addFile("models/extra.sql", "select * from {{ ref('typo') }}"),
  "sql: cycle": (spec) => Object.assign(spec.models[0] ?? {}, { parent: "m1" }),
  "sql: new model": addFile("models/extra.sql", "select * from {{ ref('m0') }}"),
  "test: command": addFile("tests/t.sql", "select 1 from {{ ref('m0') }} where {{ flags.WHICH == 'test' }}"),
  "test: severity by command": addFile(
    "tests/t.sql",
    "{{ config(severity='error' if flags.WHICH == 'build' else 'warn') }} select 1 from {{ ref('m0') }}",
  ),
  "test: decimals": addFile(
    "tests/t.sql",
    "{% set r = run_query('select 0.1, 0.2, 0.3') %} select 1 where {{ execute and r[0][0] + r[0][1] == r[0][2] }}",
  ),
  "yaml: failing test": addTest({ accepted_values: { arguments: { values: [10] } } }),
  "yaml: warning test": warningTest,
  "yaml: relationship": addTest({ relationships: { arguments: { to: "ref('raw')", field: "amount" } } }),
  "yaml: unknown test": addTest("not_a_test"),
  "yaml: unparseable": addFile("models/extra.yml", "models: [\n"),
  "yaml: primary key": combine(addConstraint({ type: "primary_key" }), duplicateRow),
  "yaml: check holds": addConstraint({ type: "check", expression: "id > 0" }),
  "yaml: check violated": addConstraint({ type: "check", expression: "id > 1" }),
  "yaml: contract type": combine(addConstraint({ type: "unique" }), (_, model) =>
    Object.assign(model.amountColumn, { data_type: "bigint" }),
  ),
  "seed: new row": addSeedLine("4,40,2024-01-04"),
  "seed: duplicate id": addSeedLine("1,11,"),
  "seed: null id": addSeedLine(",50,"),
  "seed: text in a number": addSeedLine("5,many,"),
  "seed: extra value": addSeedLine("6,60,,x"),
  "seed: changed value": (spec) => spec.seedLines.splice(1, 1, "1,15,2024-01-01"),
  "seed: added column": (spec) => Object.assign(spec, { seedLines: spec.seedLines.map((line) => `${line},x`) }),
  "config: view": (_, model) => Object.assign(model, { config: { materialized: "view" } }),
  "config: append": (_, model) => Object.assign(model, { config: { materialized: "incremental" } }),
  "config: schema change": combine(setColumns({ total: "1" }), (_, model) =>
    Object.assign(model, { config: { materialized: "incremental", unique_key: "id", on_schema_change: "fail" } }),
  ),
  "config: alias": (_, model) => Object.assign(model.config, { alias: "renamed" }),
  "config: disabled": (_, model) => Object.assign(model.config, { enabled: false }),
  "config: hook that writes to a missing table": setSettings({ "on-run-end": "insert into no_such_table values (1)" }),
  "config: hook that copies a missing table": setSettings({
    "on-run-start": "create table audit as select * from no_such_table",
  }),
  "config: failing hook": setSettings({ "on-run-end": "select * from no_such_table" }),
  "config: missing package": addFile("packages.yml", "packages: [{local: ../absent}]\n"),
  "flags: warn_error": warnError,
  "flags: warn_error and a warning at run time": combine(
    warnError,
    addFile(
      "tests/t.sql",
      "{% if execute %}{{ exceptions.warn('late') }}{% endif %} select 1 from {{ ref('m0') }} where false",
    ),
  ),
  "flags: warn_error and a warning test": combine(warnError, warningTest),
  "flags: warn_error and an orphan entry": combine(
    warnError,
    addFile("models/extra.yml", "models: [{name: absent}]\n"),
  ),
};
