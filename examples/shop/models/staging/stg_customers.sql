-- A seed fills this source, and this has dbt load it first.
-- depends_on: {{ ref('raw_customers') }}
select
    id as customer_id,
    name as customer_name,
    country,
    signed_up_on
from {{ source('till', 'customers') }}
