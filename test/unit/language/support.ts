import type { Location } from "../../../server/src/base/span.ts";
import type { openProject } from "../../support/project.ts";

export const SHOP = `
//- /dbt_project.yml
name: shop
profile: shop
vars:
  start_date: '2024-01-01'
  regions: [north, south]
//- /models/orders.sql
select cast(1 as int) as id, 2 as customer_id, 'new' as status
//- /models/customers.sql
select 1 as id, 'Ann' as name
//- /models/prices_v1.sql
select 1 as cents
//- /models/prices_v2.sql
select 1 as euros
//- /models/shop.yml
models:
  - name: orders
    description: One row an order.
    columns:
      - name: id
        description: '{{ doc("order_id") }}'
        data_tests: [unique]
  - name: prices
    versions: [{v: 1}, {v: 2}]
sources:
  - name: raw
    tables:
      - name: visits
        description: Page views.
        columns: [{name: url, data_type: text}]
      - name: clicks
//- /models/docs.md
{% docs order_id %}The order's number.{% enddocs %}
//- /seeds/countries.csv
code,name
//- /macros/money.sql
{% macro to_euros(column, digits=2) %}round({{ column }} / 100, {{ digits }}){% endmacro %}
{% test within(model, column_name, low, high=100) %}select {{ low + 0 }} from {{ model }}{% endtest %}
{% test has_rows(model) %}select 1 from {{ model }}{% endtest %}
//- /dbt_packages/kit/dbt_project.yml
name: kit
//- /dbt_packages/kit/models/calendar.sql
select 1 as day
//- /dbt_packages/kit/macros/kit.sql
{% macro surrogate(columns) %}{{ adapter.dispatch('surrogate', 'kit')(columns) }}{% endmacro %}
{% macro default__surrogate(columns) %}md5(''){% endmacro %}
{% test not_blank(model, column_name) %}select 1{% endtest %}
`;

/** Appends `text` to `SHOP`: as models/draft.sql, unless it starts with a file header. */
export function createShopFixture(text: string): string {
  return SHOP + (text.startsWith("//- /") ? text : `//- /models/draft.sql\n${text}`);
}

/** Formats a location as `path:line text`, for assertions. */
export function formatLocation({ project }: ReturnType<typeof openProject>, { file, span }: Location): string {
  const text = project.readText(file);
  const line = text.slice(0, span.start).split("\n").length;
  return `${file.slice(project.root.length + 1)}:${line} ${text.slice(span.start, span.end)}`.trim();
}
