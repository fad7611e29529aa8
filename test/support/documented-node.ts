import type {
  DocumentationCatalog,
  DocumentedColumn,
  DocumentedTest,
  NodeDocumentation,
} from "../../server/src/protocol/documentation.ts";

export function createDocumentedColumn(name: string, overrides: Partial<DocumentedColumn> = {}): DocumentedColumn {
  return { name, description: "", dataType: "", tags: [], constraints: [], tests: [], ...overrides };
}

export function createDocumentedTest(name: string, overrides: Partial<DocumentedTest> = {}): DocumentedTest {
  return { name, key: name, id: `test.shop.${name}`, arguments: {}, config: {}, ...overrides };
}

export function createDocumentedNode(
  columns: DocumentedColumn[],
  overrides: Partial<NodeDocumentation> = {},
): NodeDocumentation {
  const start = { line: 2, character: 4 };
  return {
    nodeId: "model.shop.orders",
    projectUri: "file:///shop",
    label: "orders",
    resourceType: "model",
    materialized: "table",
    uri: "file:///shop/models/orders.sql",
    entry: { uri: "file:///shop/models/schema.yml", range: { start, end: start } },
    fileChoices: [],
    description: "",
    tags: [],
    constraints: [],
    tests: [],
    contractEnforced: false,
    platform: "Snowflake",
    constraintSupport: { not_null: "enforced", primary_key: "not-enforced", check: "not-supported" },
    columns,
    otherTests: [],
    ...overrides,
  };
}

export const catalog: DocumentationCatalog = {
  tests: [
    { name: "unique", description: "", column: "required", parameters: [] },
    { name: "not_null", description: "", column: "required", parameters: [] },
    {
      name: "accepted_values",
      description: "",
      column: "required",
      parameters: [{ name: "values" }, { name: "quote", default: "True" }],
    },
    { name: "relationships", description: "", column: "required", parameters: [{ name: "to" }, { name: "field" }] },
    { name: "kit.unique_together", description: "", column: "none", parameters: [{ name: "combination_of_columns" }] },
  ],
  docs: [
    { name: "order_status", packageName: "shop", text: "Where the order **stands**." },
    { name: "status_codes", packageName: "shop", text: "Ours." },
    { name: "status_codes", packageName: "kit", text: "The package's." },
  ],
  relations: ["ref('customers')"],
};
