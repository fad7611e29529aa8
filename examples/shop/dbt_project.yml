name: shop
profile: shop

models:
  shop:
    staging:
      +materialized: view
    marts:
      +materialized: table

seeds:
  shop:
    +schema: raw
    +persist_docs:
      relation: true
      columns: true

flags:
  send_anonymous_usage_stats: false
