version: 2

models:
  - name: stg_customers
    description: One row for each customer.
    columns:
      - name: customer_id
        description: The customer's number at the till.
        data_tests: [unique, not_null]
      - name: customer_name
        description: The name on the invoice.

  - name: stg_orders
    description: One row for each order, returns included.
    columns:
      - name: order_id
        description: The order's number at the till.
        data_tests: [unique, not_null]
      - name: status
        description: '{{ doc("order_status") }}'
        data_tests:
          - accepted_values:
              arguments:
                values: [placed, shipped, returned]
      - name: amount
        data_type: decimal(12, 2)
        description: What the order cost, tax included.
