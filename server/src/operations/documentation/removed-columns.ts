import { catchUserError, UserError } from "../../base/user-error.ts";
import type { ColumnProperties, Project, ProjectNode } from "../../project/api.ts";
import type { SyncNote } from "../../protocol/documentation.ts";
import { isExpressionEntry } from "../../semantic/columns/declared.ts";
import { getProjectDialect } from "../../semantic/nodes.ts";
import { getStoredColumnName } from "../../semantic/properties/column-names.ts";
import type { MetadataReader } from "../../semantic/properties/metadata.ts";
import { getStoredName, quoteName, type SqlDialect } from "../../sql/dialect.ts";
import { WarehouseError } from "../../warehouse/warehouse.ts";
import { extractNames, findLocationDependency, type PossibleColumns } from "./possible-columns.ts";

type RetentionReason = Omit<SyncNote, "column">;

/**
 * The stored names of the columns that `entry` documents: itself, the parent of a field, the operands of an expression.
 */
function getReferencedNames(entry: ColumnProperties, dialect: SqlDialect): string[] {
  const unquoted = entry.name.replace(/["`]/g, "");
  const parents = [...unquoted.matchAll(/[.[:]/g)].map(({ index }) => unquoted.slice(0, index));
  const operands = isExpressionEntry(entry) ? extractNames(entry.name) : [];
  const others = [...parents, ...operands].filter(Boolean).map((name) => getStoredName(name, entry.quote, dialect));
  return [...new Set([getStoredColumnName(entry, dialect), ...others])];
}

/** Returns a predicate: whether a YAML entry documents one of `columns`, a field of one, or an expression over one. */
export function createEntryMatcher(
  columns: readonly { readonly name: string }[],
  dialect: SqlDialect,
): (entry: ColumnProperties) => boolean {
  // An adapter may report a struct only as its fields.
  const names = new Set(
    columns.flatMap(({ name }) => [name, name.replace(/\..*/s, "")].map((variant) => variant.toLowerCase())),
  );
  return (entry) => getReferencedNames(entry, dialect).some((name) => names.has(name.toLowerCase()));
}

/**
 * Returns the reason to retain `entry`, which is in neither the table nor the current SQL. Undefined if it is provably
 * removed.
 */
export async function findRetentionReason(
  {
    project,
    metadata,
    possibleColumns,
  }: { project: Project; metadata: MetadataReader; possibleColumns: PossibleColumns },
  node: ProjectNode,
  entry: ColumnProperties,
  hasTable: boolean,
): Promise<RetentionReason | undefined> {
  const dialect = getProjectDialect(project);
  let uncertaintyReason: string | undefined;
  if (node.resourceType === "source") uncertaintyReason = findLocationDependency(project, node);
  else {
    const bound = await possibleColumns.getBound(node);
    if (createEntryMatcher(bound.columns, dialect)(entry)) {
      const message = "The column can exist under another target, var or environment variable, or after another build.";
      return { kind: "kept", message };
    }
    if (possibleColumns.isNamedByHook(node, entry.name))
      return { kind: "kept", message: "A post-hook can add the column." };
    uncertaintyReason = bound.incompleteBecause;
  }
  for (const name of hasTable ? getReferencedNames(entry, dialect) : []) {
    const retention = await probeColumn(metadata, node, name, dialect);
    if (retention) return retention;
  }
  return uncertaintyReason === undefined ? undefined : { kind: "unverified", message: uncertaintyReason };
}

/** Selects the column `name` to distinguish a missing column from one that the catalog omits for lack of permission. */
async function probeColumn(
  metadata: MetadataReader,
  node: ProjectNode,
  name: string,
  dialect: SqlDialect,
): Promise<RetentionReason | undefined> {
  const result = await catchUserError(metadata.describeSelect(node, quoteName(name, dialect)));
  if (!(result instanceof UserError)) {
    const exists = result.some((column) => column.name.toLowerCase() === name.toLowerCase());
    return exists
      ? { kind: "kept", message: "The column exists in the table, but the catalog does not list it." }
      : undefined;
  }
  const kind = result instanceof WarehouseError ? result.kind : undefined;
  // Athena returns the same error for a missing and a denied column. For a model, the SQL analysis has already resolved
  // that.
  const isAmbiguous = /cannot be resolved or requester is not authorized/.test(result.message);
  if (isAmbiguous ? node.resourceType !== "source" : kind === "sql") return undefined;
  const cause =
    isAmbiguous || kind === "permission" ? "Permissions may hide the column" : `Cannot query the column ${name}`;
  return { kind: "unverified", message: `${cause}: ${result.message}` };
}
