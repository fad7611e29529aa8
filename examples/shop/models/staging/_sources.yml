version: 2

sources:
  - name: till
    schema: "{{ target.schema }}_raw"
    tables:
      - name: customers
        identifier: raw_customers
      - name: orders
        identifier: raw_orders
      # This one has no model yet: press "Generate model" above it.
      - name: payments
        identifier: raw_payments
