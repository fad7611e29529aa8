import { listCheckedConstraints } from "../../../adapters/constraints.ts";
import type { Data, DataMap, Project, ProjectNode, YamlLocation } from "../../../project/api.ts";
import { toTexts } from "../../../project/fields.ts";
import type { WarehouseCompiler } from "../../../semantic/compilation/warehouse-compiler.ts";
import { parseEntryFile, resolveYamlLocation } from "../../../semantic/locations.ts";
import { getDisplayName, isContractEnforced, isEphemeral } from "../../../semantic/nodes.ts";
import { getStoredName, quoteName } from "../../../sql/dialect.ts";
import { isSameType } from "../../../sql/type-comparison.ts";
import type { WarehouseColumn } from "../../../warehouse/warehouse.ts";
import { getYamlValue, isList, isMap } from "../../../yaml/index.ts";
import { getTextLength } from "./column-types.ts";
import { DraftError } from "./definition.ts";
import type { DraftGraph } from "./graph.ts";

/** A query that returns no rows when the build would succeed. */
export interface RowCheck {
  readonly sql: string;
  readonly inputs: readonly ProjectNode[];
  /** Creates the error to report if `sql` returns rows. Undefined if only a query error fails the check. */
  readonly createError?: (rowCount: number) => DraftError;
}

/** Throws a DraftError when the `actual` columns of a model's SQL differ from its contract. */
export function assertContract(
  { project, dialect }: WarehouseCompiler,
  node: ProjectNode,
  actual: readonly WarehouseColumn[],
): void {
  const label = getDisplayName(node);
  const hasNestedColumns = dialect.declaresStructFields && node.columns.some(({ name }) => name.includes("."));
  if (hasNestedColumns || actual.some(({ type }) => type === "")) {
    throw new DraftError("skipped", `Only dbt can compare the column types of ${label} with its contract.`);
  }
  const { comparesContractPrecision, equivalentContractTypes = {} } = project.adapter.capabilities;
  const simplifyType = (type: string): string => {
    const unsized = comparesContractPrecision ? type : type.replace(/\s*\([\d\s,]+\)/g, "");
    return Object.entries(equivalentContractTypes).find(([name]) => isSameType(dialect, name, unsized))?.[1] ?? unsized;
  };
  const declared = new Map(node.columns.map((column) => [getStoredName(column.name, column.quote, dialect), column]));
  const differences = actual.flatMap(({ name, type }) => {
    const column = declared.get(name);
    if (!declared.delete(name) || !column) return `${name} is not in the contract`;
    if (!column.dataType) return `${name} has no data_type`;
    const isSame = isSameType(dialect, simplifyType(column.dataType), simplifyType(type), {
      comparesLengths: false,
    });
    return isSame ? [] : `${name} is ${column.dataType} in the contract and ${type} in the SQL`;
  });
  differences.push(...[...declared.keys()].map((name) => `${name} is not in the SQL`));
  if (differences.length === 0) return;
  const message = `${label} does not match its contract: ${differences.join("; ")}.`;
  throw new DraftError("error", message, node.yamlLocation && resolveYamlLocation(project, node.yamlLocation));
}

interface Constraint {
  readonly fields: DataMap;
  readonly columns: readonly string[];
  readonly yamlLocation: YamlLocation;
}

function listConstraints({ project, dialect }: WarehouseCompiler, node: ProjectNode): Constraint[] {
  const document = parseEntryFile(project, node)?.value;
  const readConstraints = (owner: YamlLocation | undefined, column?: string): Constraint[] => {
    const items: Data | undefined = owner && getYamlValue(document, [...owner.path, "constraints"]);
    if (!owner || !isList(items)) return [];
    return items.flatMap((fields, index) => {
      const yamlLocation = { file: owner.file, path: [...owner.path, "constraints", index] };
      return isMap(fields) ? { fields, columns: column ? [column] : toTexts(fields.columns), yamlLocation } : [];
    });
  };
  const versionConstraints = readConstraints(node.version?.yamlLocation);
  return [
    ...node.columns.flatMap(({ name, quote, yamlLocation }) =>
      readConstraints(yamlLocation, quote ? quoteName(name, dialect) : name),
    ),
    ...(versionConstraints.length > 0 ? versionConstraints : readConstraints(node.yamlLocation)),
  ];
}

/** Creates one check per constraint of `node` that the adapter enforces, and per length limit of a text column. */
export function createConstraintChecks(graph: DraftGraph, node: ProjectNode): RowCheck[] {
  const { project, dialect } = graph.compiler;
  const enforced = listCheckedConstraints(project.adapter.constraints);
  const label = getDisplayName(node);
  const rows = `from ${graph.getCteName(node)} draft_rows`;
  const createCheck = (name: string, yamlLocation: YamlLocation, sql: string, inputs = [node]): RowCheck => ({
    sql,
    inputs,
    createError: (rowCount) => {
      const message = `${label} violates ${name} (${rowCount} ${rowCount === 1 ? "violation" : "violations"}).`;
      return new DraftError("error", message, resolveYamlLocation(project, yamlLocation));
    },
  });
  const formatViolationQuery = (condition: string): string => `select 1 as violation ${rows} where ${condition}`;

  const lengthChecks = node.columns.flatMap(({ name, quote, dataType = "", yamlLocation }) => {
    const limit = getTextLength(dataType);
    if (limit === undefined || !project.adapter.capabilities.castsToContractTypes) return [];
    const condition = `length(rtrim(${quote ? quoteName(name, dialect) : name})) > ${limit}`;
    const check = createCheck(`the type ${dataType} of ${name}`, yamlLocation, formatViolationQuery(condition));
    if (dialect.enforcesVarcharLength) return check;
    // On Trino it depends on the connector: Iceberg drops the length.
    const message = `${label} has a value that is too long for ${name} (${dataType}). Only dbt can verify that the table accepts it.`;
    return { ...check, createError: () => new DraftError("skipped", message) };
  });
  const constraintChecks = listConstraints(graph.compiler, node).flatMap(
    ({ fields, columns, yamlLocation }): RowCheck[] => {
      const type = String(fields.type);
      if (type !== "custom" && !enforced.includes(type)) return [];
      const name = `its ${type} constraint${columns.length > 0 ? ` on ${columns.join(", ")}` : ""}`;
      const expression = String(fields.expression ?? "");
      if (type === "check" && !expression.includes("{{")) {
        return expression
          ? [createCheck(`${name}: ${expression}`, yamlLocation, formatViolationQuery(`not (${expression})`))]
          : [];
      }
      const hasNoNull = columns.map((column) => `draft_rows.${column} is not null`).join(" and ");
      const nulls = createCheck(name, yamlLocation, formatViolationQuery(`not (${hasNoNull})`));
      const duplicates = createCheck(
        name,
        yamlLocation,
        `${formatViolationQuery(hasNoNull)} group by ${columns} having count(*) > 1`,
      );
      if (type === "not_null") return columns.length > 0 ? [nulls] : [];
      if (type === "unique") return [duplicates];
      if (type === "primary_key") return [nulls, duplicates];
      const parent = type === "foreign_key" ? resolveRelationCall(project, node, fields.to) : undefined;
      const parentColumns = toTexts(fields.to_columns);
      const unverified: RowCheck = {
        sql: "select 1 as violation",
        inputs: [],
        createError: () => new DraftError("skipped", `Only dbt can verify ${name} of ${label}.`),
      };
      if (!parent || isEphemeral(parent) || parentColumns.length !== columns.length) return [unverified];
      const relation = graph.drafts.has(parent.id) ? graph.getCteName(parent) : parent.relation?.sql;
      const isMatch = columns.map((column, index) => `parent_rows.${parentColumns[index]} = draft_rows.${column}`);
      const isOrphan = `${hasNoNull} and not exists (select 1 from ${relation} parent_rows where ${isMatch.join(" and ")})`;
      const orphans = createCheck(name, yamlLocation, formatViolationQuery(isOrphan), [node, parent]);
      return !dialect.foreignKeysBlockReplace && declaresKey(graph.compiler, parent, parentColumns)
        ? [orphans]
        : [orphans, unverified];
    },
  );
  return [...constraintChecks, ...lengthChecks];
}

/** A foreign key must reference a primary key or a unique constraint. */
function declaresKey(compiler: WarehouseCompiler, node: ProjectNode, columns: readonly string[]): boolean {
  const serializeValue = (names: readonly string[]): string => names.toSorted().join();
  const keys = listConstraints(compiler, node).filter(
    ({ fields }) => fields.type === "unique" || fields.type === "primary_key",
  );
  return (
    isContractEnforced(node) &&
    node.materialized !== "view" &&
    keys.some((key) => serializeValue(key.columns) === serializeValue(columns))
  );
}

/** Resolves the `ref` or `source` expression `call` to its node. */
export function resolveRelationCall(
  project: Project,
  node: ProjectNode,
  call: Data | undefined,
): ProjectNode | undefined {
  const compiled = project.compile(node, { text: `{{ ${call} }}`, bodyOnly: true });
  const id = compiled.status === "compiled" ? compiled.relations[0]?.nodeId : undefined;
  return id === undefined ? undefined : project.findNode(id);
}
