version: 2

# These descriptions become database comments, which Sync and Generate model bring back in.
seeds:
  - name: raw_payments
    description: Payments as the till exports them.
    columns:
      - name: method
        description: How the customer paid.
      - name: amount_cents
        description: The sum paid, in cents.
