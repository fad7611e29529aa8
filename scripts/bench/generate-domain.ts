import { dumpYaml, type YamlMap } from "../../server/src/yaml/index.ts";

export const STATUSES = ["open", "paid", "refunded", "void"];

const LAYERS = { staging: 15, joined: 12, latest: 8, marts: 10, reports: 5 };
export const MODELS_PER_DOMAIN: number = Object.values(LAYERS).reduce((sum, count) => sum + count);

const splitWords = (text: string): string[] => text.split(" ");
const TOPICS = splitWords("billing crm finance growth logistics marketing payroll product retail support");
const ENTITIES = splitWords(
  "accounts campaigns carts claims contracts coupons deliveries invoices leads orders payments refunds sessions tickets visits",
);
const MEASURES = splitWords(
  "attempts clicks cost credits discount distance duration fee items margin points quantity rank retries score seats shipping tax views weight",
);
const SHARED_COLUMNS = splitWords("id account_id occurred_at status amount");

export interface Model {
  readonly name: string;
  readonly measures: readonly string[];
}

interface StagingModel extends Model {
  readonly entity: string;
}

/** One business domain: its sources, four layers of models with their YAML, a snapshot and a singular test. */
export class Domain {
  readonly files = new Map<string, string>();
  readonly marts: readonly Model[];
  private readonly name: string;
  private readonly entries = new Map<string, YamlMap[]>();
  private seed: number;

  constructor(index: number, earlierMarts: readonly Model[]) {
    this.seed = 7919 * (index + 1);
    this.name = `${TOPICS[index % TOPICS.length]}${Math.floor(index / TOPICS.length) + 1}`;
    const staged = ENTITIES.slice(0, LAYERS.staging).map((entity) => this.addStagingModel(entity));
    const intermediate = [
      ...staged
        .slice(0, LAYERS.joined)
        .map((baseModel) => this.addJoinedModel(baseModel, this.pickRandom(staged), earlierMarts)),
      ...staged.slice(-LAYERS.latest).map((baseModel) => this.addLatestModel(baseModel)),
    ];
    this.marts = staged
      .slice(0, LAYERS.marts)
      .map(({ entity }) => this.addMartModel(entity, this.pickRandom(intermediate)));
    for (const { entity } of staged.slice(0, LAYERS.reports)) this.addReportModel(entity);
    this.addPropertiesFiles(staged);
  }

  private addStagingModel(entity: string): StagingModel {
    const model = { name: `stg_${this.name}__${entity}`, entity, measures: this.sampleItems(MEASURES, 6, 14) };
    this.addModel(
      "staging",
      model,
      `with source as (
  select * from {{ source('${this.name}', '${entity}') }}
),

renamed as (
  select
    id,
    account as account_id,
    cast(created as timestamp) as occurred_at,
    lower(status) as status,
    {{ cents_to_units('amount_cents') }} as amount,
${model.measures.map((name) => `    cast(raw_${name} as bigint) as ${name},`).join("\n")}
    {{ audit_columns() }}
  from source
  where id is not null
)

select * from renamed`,
    );
    return model;
  }

  private addJoinedModel(baseModel: StagingModel, other: StagingModel, earlierMarts: readonly Model[]): Model {
    const model = { name: `int_${this.name}__${baseModel.entity}_joined`, measures: baseModel.measures };
    const third = earlierMarts.length > 0 ? this.pickRandom(earlierMarts) : other;
    this.addModel(
      "intermediate",
      model,
      `{{ config(materialized='${this.pickRandom(["view", "table", "ephemeral"])}', tags=['${this.name}']) }}

with base as (
  select * from {{ ref('${baseModel.name}') }}
),

totals as (
  select
    account_id,
    {{ pivot_statuses('amount', prefix='total_') }}
    count(*) as records
  from {{ ref('${other.name}') }}
  group by 1
),

peers as (
  select account_id, max(${this.pickRandom(third.measures)}) as peak
  from {{ ref('${third.name}') }}
  group by 1
)

select
${[...SHARED_COLUMNS, ...model.measures].map((name) => `  base.${name},`).join("\n")}
  totals.total_paid / nullif(totals.records, 0) as paid_per_record,
  peers.peak,
  {{ audit_columns() }}
from base
left join totals on totals.account_id = base.account_id
left join peers on peers.account_id = base.account_id`,
    );
    return model;
  }

  private addLatestModel({ entity, measures }: StagingModel): Model {
    const model = { name: `int_${this.name}__${entity}_latest`, measures: this.sampleItems(measures, 3, 6) };
    const weights = model.measures.map((name) => `'${name}': ${1 + this.getRandomInt(9)}`).join(", ");
    this.addModel("intermediate", model, `{{ latest_rows('${this.name}', '${entity}', {${weights}}) }}`);
    return model;
  }

  private addMartModel(entity: string, parent: Model): Model {
    const model = { name: `fct_${this.name}__${entity}`, measures: parent.measures };
    this.addModel(
      "marts",
      model,
      `{{ config(
  materialized='incremental',
  schema='${this.name}',
  alias='${entity}',
  unique_key='row_key',
  on_schema_change='append_new_columns'
) }}

{% set measures = ${JSON.stringify(model.measures)} %}

select
  {{ row_key(['facts.id', 'facts.account_id']) }} as row_key,
${SHARED_COLUMNS.map((name) => `  facts.${name},`).join("\n")}
  {%- for measure in measures %}
  facts.{{ measure }},
  sum(facts.{{ measure }}) over (partition by facts.account_id order by facts.occurred_at) as running_{{ measure }},
  {%- endfor %}
  facts.amount * rates.rate as net_amount,
  {{ audit_columns() }}
from {{ ref('${parent.name}') }} as facts
join {{ ref('rates') }} as rates on rates.status = facts.status
where {{ recent('facts.occurred_at') }}`,
    );
    return model;
  }

  private addReportModel(entity: string): void {
    const parents = this.sampleItems(this.marts, 3, 8).map(({ name }) => name);
    this.addModel(
      "reports",
      { name: `rpt_${this.name}__${entity}_daily`, measures: [] },
      `{{ config(materialized='table') }}

with everything as (
  {{ union_of(${JSON.stringify(parents)}, ${JSON.stringify(SHARED_COLUMNS)}) }}
)

select
  id,
  min(account_id) as account_id,
  {{ dbt.date_trunc('day', 'min(occurred_at)') }} as occurred_at,
  min(status) as status,
  sum(amount) as amount,
  {{ pivot_statuses('amount') }}
  {{ audit_columns() }}
from everything
group by id`,
    );
  }

  private addModel(layer: string, { name, measures }: Model, sql: string): void {
    this.files.set(`models/${this.name}/${layer}/${name}.sql`, `${sql}\n`);
    const accounts = { to: `ref('stg_${this.name}__accounts')`, field: "id" };
    const maybeAddTest = (test: YamlMap): YamlMap => (this.getRandomInt(3) === 0 ? { data_tests: [test] } : {});
    const columns = [
      { name: "id", description: "The record's key.", data_tests: ["unique", "not_null"] },
      { name: "account_id", description: "Its owner.", ...maybeAddTest({ relationships: { arguments: accounts } }) },
      {
        name: "status",
        description: "{{ doc('status') }}",
        ...maybeAddTest({ accepted_values: { arguments: { values: STATUSES } } }),
      },
      { name: "amount", description: "In whole units.", ...maybeAddTest({ at_least: { arguments: { floor: 0 } } }) },
      ...measures.map((measure) => ({ name: measure, description: `The ${measure} that ${name} records.` })),
    ];
    const entry = { name, description: `One row a record, in the ${layer} layer of ${this.name}.`, columns };
    this.entries.set(layer, [...(this.entries.get(layer) ?? []), entry]);
  }

  private addPropertiesFiles(staged: readonly StagingModel[]): void {
    const { name, files } = this;
    for (const [layer, models] of this.entries) {
      files.set(`models/${name}/${layer}/_models.yml`, dumpYaml({ version: 2, models }));
    }
    const tables = staged.map(({ entity, measures }) => ({
      name: entity,
      description: `The ${entity} of ${name}, as loaded.`,
      columns: [
        ...splitWords("id account created status amount_cents"),
        ...measures.map((measure) => `raw_${measure}`),
      ].map((column) => ({ name: column })),
    }));
    files.set(
      `models/${name}/_sources.yml`,
      dumpYaml({ version: 2, sources: [{ name, schema: `raw_${name}`, tables }] }),
    );
    const config = { unique_key: "id", strategy: "timestamp", updated_at: "occurred_at" };
    const snapshot = { name: `${name}_account_history`, relation: `ref('stg_${name}__accounts')`, config };
    files.set(`snapshots/${name}.yml`, dumpYaml({ snapshots: [snapshot] }));
    files.set(`tests/${name}_is_not_dated_ahead.sql`, this.generateSingularTest());
  }

  private generateSingularTest(): string {
    return `select * from {{ ref('${this.pickRandom(this.marts).name}') }} where occurred_at > {{ dbt.current_timestamp() }}\n`;
  }

  /** Returns an integer in [0, `limit`) from the Park-Miller generator. */
  private getRandomInt(limit: number): number {
    this.seed = (this.seed * 48271) % 2147483647;
    return this.seed % limit;
  }

  private pickRandom<Item>(items: readonly Item[]): Item {
    return items[this.getRandomInt(items.length)] as Item;
  }

  private sampleItems<Item>(items: readonly Item[], minCount: number, maxCount: number): Item[] {
    const remaining = [...items];
    const count = Math.min(remaining.length, minCount + this.getRandomInt(maxCount - minCount + 1));
    return Array.from({ length: count }, () => remaining.splice(this.getRandomInt(remaining.length), 1)).flat();
  }
}
