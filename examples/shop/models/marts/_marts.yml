version: 2

models:
  # Open the documentation editor on customers.sql, and press "Sync with the database".
  - name: customers
    description: Each customer, with what they have ordered.
    columns:
      - name: customer_id
        data_tests:
          - unique
