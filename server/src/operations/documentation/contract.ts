import type { Location } from "../../base/span.ts";
import { UserError } from "../../base/user-error.ts";
import type { ColumnProperties, Project, ProjectNode } from "../../project/api.ts";
import type { ContractCheck } from "../../protocol/documentation.ts";
import { createNameIndex } from "../../semantic/columns/declared.ts";
import { WarehouseCompiler } from "../../semantic/compilation/warehouse-compiler.ts";
import { parseEntryFile } from "../../semantic/locations.ts";
import { getDisplayName, getProjectDialect, isContractEnforced, isSqlModel } from "../../semantic/nodes.ts";
import { getImplicitStructNames, matchColumns, toYamlName } from "../../semantic/properties/column-names.ts";
import { recordReportedColumns } from "../../semantic/properties/reported-columns.ts";
import type { Session } from "../../semantic/session.ts";
import { getElementType, getFieldType } from "../../sql/nested-types.ts";
import { isSameType } from "../../sql/type-comparison.ts";
import type { WarehouseColumn } from "../../warehouse/warehouse.ts";
import type { YamlPath } from "../../yaml/index.ts";

interface ContractDifference {
  readonly column: string;
  readonly message: string;
  readonly location: Location;
}

export interface CheckedContract extends Omit<ContractCheck, "differences"> {
  readonly differences: readonly ContractDifference[];
}

/** Compares the YAML columns of `node` with the output columns of its current SQL, without building or running it. */
export async function checkContract(
  session: Session,
  project: Project,
  node: ProjectNode,
  signal: AbortSignal,
): Promise<CheckedContract> {
  const label = getDisplayName(node);
  if (!isSqlModel(node)) throw new UserError(`${label} is not a SQL model, so it has no contract to check.`);
  const actual = await new WarehouseCompiler(project, await session.getWarehouse(project), signal).describeDraft(node);
  if (actual.length === 0 || actual.some(({ type }) => type === "")) {
    throw new UserError(
      `The warehouse returned no column types for ${label}, so nothing was checked. Run \`dbt build\` to check the contract.`,
    );
  }
  recordReportedColumns(project, node, actual);

  const dialect = getProjectDialect(project);
  const implicitStructs = getImplicitStructNames(node.columns, dialect);
  const fields = implicitStructs.size > 0 ? findDeclaredFields(node, actual) : [];
  const matches = matchColumns(
    [...actual, ...fields].map(({ name }) => name),
    node.columns,
    dialect,
  );
  const tree = parseEntryFile(project, node);
  const differences: ContractDifference[] = [];
  const addDifference = (column: string, path: YamlPath | undefined, message: string): void => {
    const span = tree?.getLabelSpan(path ?? []) ?? { start: 0, end: 0 };
    differences.push({ column, message, location: { file: node.yamlLocation?.file ?? node.file, span } });
  };
  /** A struct whose fields are listed may have no type, or only `struct`, `record` or `array`. */
  const isImplied = ({ name, dataType = "" }: ColumnProperties): boolean =>
    fields.some((field) => field.name.toLowerCase().startsWith(`${name.toLowerCase()}.`)) && !dataType.includes("<");
  const seen = new Set<string>();
  for (const { name: stored, type } of [...actual, ...fields]) {
    const declared = matches.get(stored);
    if (!declared && implicitStructs.has(stored.toLowerCase())) continue;
    const name = declared?.name ?? toYamlName(stored, dialect).name;
    if (seen.has(stored)) addDifference(name, node.yamlLocation?.path, `The SQL produces ${name} twice.`);
    else if (!declared)
      addDifference(
        name,
        node.yamlLocation?.path,
        `The SQL produces ${name} (${type}), which the contract does not list.`,
      );
    else if (isImplied(declared)) continue;
    else if (!declared.dataType)
      addDifference(name, declared.yamlLocation.path, `${name} has no data_type. The SQL produces ${type}.`);
    else if (!isSameType(project.adapter.dialect, declared.dataType, type, { comparesLengths: false })) {
      addDifference(
        name,
        [...declared.yamlLocation.path, "data_type"],
        `${name} is ${declared.dataType} in the contract, but the SQL produces ${type}.`,
      );
    }
    seen.add(stored);
  }
  const matched = new Set(matches.values());
  for (const { name, yamlLocation } of node.columns.filter((column) => !matched.has(column))) {
    addDifference(name, yamlLocation.path, `The contract lists ${name}, which the SQL does not produce.`);
  }
  return { label, enforced: isContractEnforced(node), columnCount: actual.length, differences };
}

/** The entries of `node` such as `spot.lat` that name a field of one of `columns`, with the field's type. */
function findDeclaredFields(node: ProjectNode, columns: readonly WarehouseColumn[]): WarehouseColumn[] {
  const findColumn = createNameIndex(columns, ({ name }) => name);
  return node.columns.flatMap(({ name }) => {
    const [parent = "", ...path] = name.split(".");
    let type = findColumn(parent)?.type;
    for (const field of path) type = getFieldType(getElementType(type) ?? type, field);
    return type && path.length > 0 && !findColumn(name) ? { name, type } : [];
  });
}
