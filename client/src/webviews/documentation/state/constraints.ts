import type {
  Constraint,
  Json,
  JsonMap,
  TestSignature,
  TestUse,
} from "../../../../../server/src/protocol/documentation.ts";
import { createColumnFinder, type FormRow, type FormState, isRetained } from "./form-state.ts";

const KEYS_BY_TYPE: Readonly<Record<string, readonly string[]>> = {
  not_null: [],
  unique: [],
  primary_key: [],
  foreign_key: ["to", "to_columns"],
  check: ["expression"],
  custom: ["expression"],
};

export function getConstraintTypes(row: FormRow): readonly string[] {
  return Object.keys(KEYS_BY_TYPE).filter((type) => row.column !== undefined || type !== "not_null");
}

/** Returns the form fields of `constraint`: the standard keys for its type, then any other keys that it has. */
export function getConstraintKeys(row: FormRow, constraint: Constraint): readonly string[] {
  const standardKeys = KEYS_BY_TYPE[constraint.type] ?? [];
  const columns = row.column === undefined && !standardKeys.includes("expression") ? ["columns"] : [];
  return [...new Set([...columns, ...standardKeys, ...Object.keys(constraint)])].filter((key) => key !== "type");
}

export interface TestSuggestion {
  readonly row: FormRow;
  readonly test: TestUse;
}

/** Returns the data tests that would verify `constraint` and are not yet declared. */
export function suggestTests(
  form: FormState,
  owner: FormRow,
  constraint: Constraint,
  signatures: readonly TestSignature[],
): readonly TestSuggestion[] {
  const findColumn = createColumnFinder(form.columns, (row) => row.column);
  const names = owner.column === undefined ? toNames(constraint.columns) : [owner.column];
  const rows = names.flatMap((name) => findColumn(name) ?? []);
  const singleRow = names.length === 1 ? rows[0] : undefined;
  const suggestions: TestSuggestion[] = [];
  const addSuggestion = (row: FormRow, name: string, args: JsonMap = {}): void => {
    if (!row.tests.some((test) => test.name === name && isRetained(test))) {
      suggestions.push({ row, test: { name, arguments: args, config: {} } });
    }
  };

  if (constraint.type === "unique" || constraint.type === "primary_key") {
    const key = "combination_of_columns";
    const combination = signatures.find(({ parameters }) => parameters[0]?.name === key);
    if (singleRow) addSuggestion(singleRow, "unique");
    else if (combination && names.length > 1) addSuggestion(form.node, combination.name, { [key]: names });
  }
  if (constraint.type === "not_null" || constraint.type === "primary_key") {
    for (const row of rows) addSuggestion(row, "not_null");
  }
  const [field] = toNames(constraint.to_columns);
  if (constraint.type === "foreign_key" && singleRow && constraint.to && field) {
    addSuggestion(singleRow, "relationships", { to: constraint.to, field });
  }
  return suggestions;
}

function toNames(value: Json | undefined): readonly string[] {
  return Array.isArray(value) ? value.map(String) : [];
}
