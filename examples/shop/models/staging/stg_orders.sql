-- A seed fills this source, and this has dbt load it first.
-- depends_on: {{ ref('raw_orders') }}
select
    id as order_id,
    customer_id,
    ordered_on,
    status,
    {{ from_cents('amount_cents') }} as amount
from {{ source('till', 'orders') }}
