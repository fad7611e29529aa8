import { uniqueBy } from "../../base/collections.ts";
import { catchUserError, UserError } from "../../base/user-error.ts";
import { escapeJinja, hasJinja } from "../../jinja/index.ts";
import type { ColumnProperties, Project, ProjectNode } from "../../project/api.ts";
import type { SyncNote, SyncProposal } from "../../protocol/documentation.ts";
import { findInheritedDescription, loadColumns } from "../../semantic/columns/index.ts";
import { parseEntryFile } from "../../semantic/locations.ts";
import { getDisplayName, getProjectDialect, hasColumns } from "../../semantic/nodes.ts";
import { getImplicitStructNames, toYamlName } from "../../semantic/properties/column-names.ts";
import { MetadataReader, NoColumnsError } from "../../semantic/properties/metadata.ts";
import type { Session } from "../../semantic/session.ts";
import { getStoredName } from "../../sql/dialect.ts";
import { getYamlString, getYamlValue, isMap } from "../../yaml/index.ts";
import { collectEvidence, createSyncContext, type ResolvedColumns, type SyncContext } from "./evidence.ts";
import { reconcileColumn } from "./reconcile.ts";
import { createEntryMatcher, findRetentionReason } from "./removed-columns.ts";

const VISIBLE_KEYS = new Set([
  "name",
  "description",
  "data_type",
  "tags",
  "constraints",
  "data_tests",
  "tests",
  "quote",
]);

/**
 * Adds the other versions of `nodes`: a shared column keeps one type only if the warehouse reports it for every
 * version.
 */
export function addOtherVersions(project: Project, nodes: readonly ProjectNode[]): ProjectNode[] {
  const others = nodes.flatMap(({ version, name }) =>
    version
      ? project.getNodesInFile(version.yamlLocation.file).filter((other) => other.version && other.name === name)
      : [],
  );
  return uniqueBy([...nodes, ...others.filter(hasColumns)], ({ id }) => id);
}

export async function proposeSync(
  session: Session,
  project: Project,
  node: ProjectNode,
  signal: AbortSignal,
): Promise<SyncProposal> {
  if (!hasColumns(node)) throw new UserError(`${getDisplayName(node)} has no columns to sync.`);
  const nodes = addOtherVersions(project, [node]);
  const metadata = new MetadataReader(session, project, nodes, signal);
  const context = createSyncContext(project, metadata, signal);
  const [reported, ...others] = await Promise.all(nodes.map((version) => catchUserError(metadata.getColumns(version))));
  for (const [index, other] of others.entries()) {
    if (!(other instanceof UserError)) await collectEvidence(context, nodes[index + 1] as ProjectNode, other);
  }
  const resolved =
    reported instanceof UserError ? await inferFallbackColumns(project, node, reported, signal) : reported;
  return compareColumns(context, node, resolved as ResolvedColumns);
}

/** Rethrows the warehouse error `failure` if no columns can be inferred. */
export async function inferFallbackColumns(
  project: Project,
  node: ProjectNode,
  failure: UserError,
  signal: AbortSignal,
): Promise<ResolvedColumns> {
  if (failure instanceof NoColumnsError || node.resourceType === "source" || node.language === "python") throw failure;
  const dialect = getProjectDialect(project);
  const columns = (await loadColumns(project, node, signal)).columns
    .filter(({ name }) => name !== "")
    .map(({ name, quoted, castType }) => ({ name: getStoredName(name, quoted, dialect), type: castType ?? "" }));
  if (columns.length === 0) throw failure;
  return { origin: "inferred", columns, notice: failure.message };
}

export async function compareColumns(
  context: SyncContext,
  node: ProjectNode,
  resolved: ResolvedColumns,
): Promise<SyncProposal> {
  const { project } = context;
  const dialect = getProjectDialect(project);
  const columns = await collectEvidence(context, node, resolved);
  const yaml = parseEntryFile(project, node)?.value;
  const getRawName = ({ name, yamlLocation }: ColumnProperties): string =>
    getYamlString(yaml, ...yamlLocation.path, "name") ?? name;
  /** A Jinja value may be unknown, or differ on another target. */
  const isLiteral = ({ yamlLocation }: ColumnProperties, key: string): boolean => {
    const rawValue = getYamlValue(yaml, [...yamlLocation.path, key]) ?? "";
    return typeof rawValue === "string" && !hasJinja(rawValue);
  };

  const added: SyncProposal["added"][number][] = [];
  const retyped: SyncProposal["retyped"][number][] = [];
  const described: SyncProposal["described"][number][] = [];
  if (resolved.origin === "table" && resolved.comment?.trim() && !node.rawDescription.trim()) {
    described.push({ text: escapeJinja(resolved.comment) });
  }
  const notes: SyncNote[] = [];
  const implicitStructs = getImplicitStructNames(node.columns, dialect);
  for (const { name: stored, comment, declared, evidence } of columns) {
    if (!declared && implicitStructs.has(stored.toLowerCase())) continue;
    const yamlName = toYamlName(stored, dialect);
    const name = declared ? getRawName(declared) : yamlName.name;
    const isTypeEditable = !declared || isLiteral(declared, "data_type");
    const { type, note } = reconcileColumn(isTypeEditable ? evidence : { ...evidence, yamlType: "" });
    if (note) notes.push({ column: name, ...note });
    if (!declared && type === undefined) continue;
    const from = declared?.dataType ?? "";
    if (!declared) added.push({ ...yamlName, dataType: type || undefined });
    // An inferred cast type may be less precise than the warehouse type, so it only sets a missing `data_type`.
    else if (type && isTypeEditable && (!from || resolved.origin !== "inferred"))
      retyped.push({ name, from, to: type });

    if (declared && (declared.rawDescription.trim() || !isLiteral(declared, "description"))) continue;
    const upstream =
      comment?.trim() || node.resourceType === "source" ? undefined : findInheritedDescription(project, node, stored);
    const origin = upstream && project.findNode(upstream.nodeId);
    if (origin)
      described.push({
        column: name,
        text: upstream.rawDescription,
        inheritedFrom: `${getDisplayName(origin)}.${upstream.column}`,
      });
    else if (comment?.trim()) described.push({ column: name, text: escapeJinja(comment) });
  }

  const removed: SyncProposal["gone"][number][] = [];
  const isPresent = createEntryMatcher(columns, dialect);
  for (const column of node.columns.filter((entry) => isLiteral(entry, "name") && !isPresent(entry))) {
    const name = getRawName(column);
    const retention = await findRetentionReason(context, node, column, resolved.origin === "table");
    const entry = getYamlValue(yaml, column.yamlLocation.path);
    if (retention) notes.push({ column: name, ...retention });
    else
      removed.push({ name, otherKeys: Object.keys(isMap(entry) ? entry : {}).filter((key) => !VISIBLE_KEYS.has(key)) });
  }
  const source = resolved.origin === "inferred" ? { notice: resolved.notice } : { relation: resolved.relation };
  return { origin: resolved.origin, ...source, added, retyped, gone: removed, described, notes };
}
