/** A source with a partial column list, an ephemeral model that selects from it, and a seed. */
export const SHOP = `
//- /models/sources.yml
sources:
  - name: raw
    tables:
      - name: orders
        columns:
          - name: id
            data_type: bigint
            description: "{{ doc('order_id') }}"
          - name: address
            data_type: struct(city varchar, zip int)
          - name: address.city
            description: Where it goes.
//- /models/docs.md
{% docs order_id %}The order's number.{% enddocs %}
//- /macros/euros.sql
{% macro euros(cents) %}cast({{ cents }} / 100 as decimal(10, 2)){% endmacro %}
//- /models/stg_orders.sql
{{ config(materialized='ephemeral') }}
select id as order_id, customer as customer_id, {{ euros('cents') }} as amount from {{ source('raw', 'orders') }}
//- /models/stg_orders.yml
models:
  - name: stg_orders
    columns:
      - name: amount
        description: |
          Net | gross.
          See [this](command:workbench.action.quit) <b>now</b>.
        data_tests: [not_null]
//- /seeds/customers.csv
customer_id,name,First Order
1,a,2`;
