with kept_orders as (
    select * from {{ ref('stg_orders') }}
    where status != 'returned'
)

select
    c.customer_id,
    c.customer_name,
    c.country,
    count(o.order_id) as order_count,
    coalesce(sum(o.amount), 0) as revenue
from {{ ref('stg_customers') }} as c
left join kept_orders as o
    on o.customer_id = c.customer_id
group by 1, 2, 3
