import { escapeMarkdown, formatCodeSpan, joinParagraphs } from "../../base/markdown.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { findColumnEntry } from "../../semantic/columns/declared.ts";
import { ColumnStore } from "../../semantic/columns/store.ts";
import {
  findColumn,
  findColumnDescription,
  getColumnOrigins,
  type ResolvedDescription,
} from "../../semantic/columns/trace.ts";
import type { ColumnOrigin } from "../../semantic/columns/types.ts";
import { getDisplayName } from "../../semantic/nodes.ts";
import { sanitizeDescription } from "../../semantic/symbols/description.ts";
import { unquoteName } from "../../sql/dialect.ts";
import { formatMarkdownTable } from "./column-table.ts";

const MAX_ORIGINS = 8;

export interface ColumnHoverContent {
  readonly name: string;
  readonly dataType: string | undefined;
  /** The node being viewed. A description from another node is labeled with its origin. */
  readonly nodeId: string;
  readonly description: ResolvedDescription | undefined;
  /** The columns whose tests apply to this column. */
  readonly testedColumns: readonly Pick<ColumnOrigin, "nodeId" | "column">[];
  readonly origins: readonly ColumnOrigin[];
}

export function formatHoverContent(
  project: Project,
  { name, dataType, nodeId, description, testedColumns, origins }: ColumnHoverContent,
): string {
  const formatAddress = (address: Pick<ColumnOrigin, "nodeId" | "column">): string => {
    const node = project.findNode(address.nodeId);
    return formatCodeSpan(`${node ? getDisplayName(node) : address.nodeId}.${address.column}`);
  };
  const tests = testedColumns.slice(0, MAX_ORIGINS).map((address) => {
    const names = getColumnTestNames(project, address.nodeId, address.column).map(formatCodeSpan).join(", ");
    return names && (address.nodeId === nodeId ? `Tests: ${names}` : `Tests on ${formatAddress(address)}: ${names}`);
  });
  const originLabels = origins.slice(0, MAX_ORIGINS).map(formatAddress).join(", ");
  const overflowSuffix = origins.length > MAX_ORIGINS ? ` and ${origins.length - MAX_ORIGINS} more` : "";
  const isDescribedAtOrigin = description !== undefined && originLabels === formatAddress(description);
  return joinParagraphs(
    `**${escapeMarkdown(name)}**${dataType ? ` ${formatCodeSpan(dataType)}` : ""}`,
    description && sanitizeDescription(description.description),
    description &&
      description.nodeId !== nodeId &&
      !isDescribedAtOrigin &&
      `Described in ${formatAddress(description)}`,
    ...tests,
    originLabels &&
      `${origins.every(({ copied }) => copied) ? "From" : "Computed from"} ${originLabels}${overflowSuffix}`,
  );
}

function getColumnTestNames(project: Project, nodeId: string, column: string): string[] {
  const node = project.findNode(nodeId);
  const entry = node && findColumnEntry(node, column);
  if (!node || !entry) return [];
  const unquoteOptional = (name: string | undefined): string | undefined => name && unquoteName(name);
  const names = project.getTests(node).flatMap(({ genericTest: test }) => {
    if (test?.attachedTo !== nodeId || unquoteOptional(test.columnName) !== unquoteOptional(entry.name)) return [];
    return [test.namespace ? `${test.namespace}.${test.testName}` : test.testName];
  });
  return [...new Set(names)];
}

/** Formats the hover Markdown for the column `name` of `node`. */
export async function formatColumnHover(project: Project, node: ProjectNode, name: string): Promise<string> {
  const lookupColumns = await ColumnStore.forProject(project).loadPartial(node.id);
  const nodeColumns = lookupColumns(node.id);
  return formatHoverContent(project, {
    name,
    dataType: findColumn(nodeColumns, name)?.dataType ?? findColumnEntry(node, name)?.dataType,
    nodeId: node.id,
    description: findColumnDescription(project, lookupColumns, node.id, name),
    testedColumns: [{ nodeId: node.id, column: name }],
    origins: getColumnOrigins(nodeColumns, name),
  });
}

/** Formats the columns of `node` as a Markdown table. To keep hovers fast, the list may be partial. */
export async function formatColumnTable(project: Project, node: ProjectNode): Promise<string> {
  const lookupColumns = await ColumnStore.forProject(project).loadPartial(node.id);
  const { columns = [], incompleteBecause } = lookupColumns(node.id) ?? {};
  return formatMarkdownTable(
    columns,
    ({ name, dataType }) => ({
      name,
      dataType,
      description: findColumnDescription(project, lookupColumns, node.id, name)?.description ?? "",
    }),
    incompleteBecause && `There may be more columns. ${incompleteBecause}`,
  );
}
