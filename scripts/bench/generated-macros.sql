{% macro generate_schema_name(custom_schema_name, node) -%}
  {%- if custom_schema_name is none -%}
    {{ target.schema }}
  {%- elif target.name == 'prod' -%}
    {{ custom_schema_name | trim }}
  {%- else -%}
    {{ target.schema }}_{{ custom_schema_name | trim }}
  {%- endif -%}
{%- endmacro %}

{% macro audit_columns() -%}
  '{{ this.name }}' as built_by,
  cast('{{ var("release") }}' as {{ dbt.type_string() }}) as built_in
{%- endmacro %}

{% macro cents_to_units(column, scale=2) -%}
  {{ return(adapter.dispatch('cents_to_units')(column, scale)) }}
{%- endmacro %}

{% macro default__cents_to_units(column, scale) -%}
  cast({{ column }} / 100 as numeric(18, {{ scale }}))
{%- endmacro %}

{% macro duckdb__cents_to_units(column, scale) -%}
  round({{ column }} / 100.0, {{ scale }})
{%- endmacro %}

{% macro row_key(columns) -%}
  {%- set parts = [] -%}
  {%- for column in columns -%}
    {%- do parts.append("coalesce(cast(" ~ column ~ " as " ~ dbt.type_string() ~ "), '')") -%}
  {%- endfor -%}
  {{ dbt.hash(dbt.concat(parts)) }}
{%- endmacro %}

{% macro recent(column) -%}
  {%- if is_incremental() -%}
    {{ column }} >= (select {{ dbt.dateadd('day', -var('lookback_days'), 'max(occurred_at)') }} from {{ this }})
  {%- else -%}
    {{ column }} >= cast('{{ var("start_date") }}' as timestamp)
  {%- endif -%}
{%- endmacro %}

{% macro pivot_statuses(measure, prefix='') -%}
  {%- for status in var('statuses') %}
    sum(case when status = '{{ status }}' then {{ measure }} else 0 end) as {{ prefix }}{{ status }},
  {%- endfor %}
{%- endmacro %}

{% macro latest_rows(domain, entity, measures) -%}
with ranked as (
  select *, row_number() over (partition by id order by occurred_at desc) as recency
  from {{ ref('stg_' ~ domain ~ '__' ~ entity) }}
)
select
  id, account_id, occurred_at, status, amount,
  {%- for name, weight in measures.items() %}
  coalesce({{ name }}, 0) * {{ weight }} as {{ name }},
  {%- endfor %}
  {{ audit_columns() }}
from ranked
where recency = 1
{%- endmacro %}

{% macro union_of(names, columns) -%}
  {%- for name in names %}
  select '{{ name }}' as origin, {{ columns | join(', ') }} from {{ ref(name) }}
  {% if not loop.last %}union all{% endif %}
  {%- endfor %}
{%- endmacro %}

{% test at_least(model, column_name, floor=0) %}
  select * from {{ model }} where {{ column_name }} < {{ floor }}
{% endtest %}

{# Creates the source tables, so that `dbt build` works on an empty database. #}
{% macro load_raw_tables() %}
  {% if execute %}
    {% for table in graph.sources.values() %}
      create schema if not exists {{ table.schema }};
      create or replace table {{ table.schema }}.{{ table.identifier }} as
      select
        {% for name in table.columns if name not in ('status', 'created') %}range as {{ name }}, {% endfor %}
        'open' as status,
        timestamp '2024-06-01' + to_hours(range) as created
      from range(1, 21);
    {% endfor %}
  {% endif %}
{% endmacro %}
