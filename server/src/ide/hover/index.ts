import { escapeMarkdown, formatCodeBlock, formatCodeSpan, joinParagraphs } from "../../base/markdown.ts";
import { getRelativePath } from "../../base/paths.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { findYamlKey, TEST_BODY } from "../../semantic/dbt-reference/properties.ts";
import { getDisplayName, hasColumns, isEphemeral } from "../../semantic/nodes.ts";
import { getConfigKeysAtOffset } from "../../semantic/symbols/config-keys.ts";
import { sanitizeDescription } from "../../semantic/symbols/description.ts";
import { Document } from "../../semantic/symbols/document.ts";
import { isProjectFile, type Occurrence } from "../../semantic/symbols/occurrence.ts";
import { findSignature, formatSignature, getMacroSignature } from "../../semantic/symbols/signatures.ts";
import { getQualifiedMacroName, resolveOccurrence, type SymbolTarget } from "../../semantic/symbols/targets.ts";
import { findEnclosingTest } from "../../semantic/symbols/yaml-paths.ts";
import { findKey } from "../../yaml/key-schema.ts";
import { formatColumnHover, formatColumnTable } from "./column.ts";
import { getSqlHover } from "./sql.ts";
import type { Hover } from "./types.ts";

export { formatSignature, getSignatureHelp } from "./signature.ts";
export type { Hover };

const MAX_TARGETS = 20;

export async function getHover(project: Project, file: string, offset: number): Promise<Hover | undefined> {
  const document = new Document(project, file);
  const resolved = resolveOccurrence(document, offset);
  if (resolved)
    return { span: resolved.occurrence.enclosingSpan, markdown: await describeTargets(document, resolved.targets) };
  for (const occurrence of document.findOccurrences(offset)) {
    const markdown = describeBuiltin(document, occurrence);
    if (markdown) return { span: occurrence.enclosingSpan, markdown };
  }
  return document.kind === "sql" ? getSqlHover(project, file, offset) : undefined;
}

async function describeTargets(document: Document, targets: readonly SymbolTarget[]): Promise<string> {
  const [first] = targets;
  if (!first) return "";
  if (targets.length === 1 || first.kind !== "node") return describeTarget(document, first);
  const names = targets.flatMap((target) =>
    target.kind === "node" ? `- ${formatHeading(document.project, target.node)}` : [],
  );
  const omittedCount = names.length - MAX_TARGETS;
  return joinParagraphs(names.slice(0, MAX_TARGETS).join("\n"), omittedCount > 0 && `And ${omittedCount} more.`);
}

async function describeTarget(document: Document, target: SymbolTarget): Promise<string> {
  const { project } = document;
  switch (target.kind) {
    case "node":
      return describeNode(project, target.node);
    case "column":
      return formatColumnHover(project, target.node, target.name);
    case "macro": {
      const signature = getMacroSignature(target.macro);
      const { packageName, location } = target.macro;
      const origin = packageName === project.name ? getRelativePath(project.root, location.file) : packageName;
      return joinParagraphs(
        formatCodeBlock(formatSignature(signature), "python"),
        signature.documentation,
        `From ${formatCodeSpan(origin)}`,
      );
    }
    case "doc":
      return joinParagraphs(`**${escapeMarkdown(target.doc.name)}** docs block`, sanitizeDescription(target.doc.text));
    case "var": {
      const value = project.getVars(target.packageName)[target.name];
      const valueMarkdown =
        value === undefined ? "Not set in this project." : formatCodeBlock(JSON.stringify(value, null, 2), "json");
      return joinParagraphs(`**${escapeMarkdown(target.name)}** var`, valueMarkdown);
    }
    case "local": {
      const { start, end } = target.binding.statement;
      return formatCodeBlock(document.text.slice(start, end).trim(), "jinja-sql");
    }
  }
}

function formatHeading(project: Project, node: ProjectNode): string {
  const { resourceType, version, packageName, config } = node;
  const attributes = [
    resourceType,
    version && `version ${version.value}${version.isLatest ? " (latest)" : ""}`,
    resourceType === "model" && config.materialized,
    packageName !== project.name && `in ${packageName}`,
    !node.enabled && "disabled",
  ];
  const name = version ? node.name : getDisplayName(node);
  return `**${escapeMarkdown(name)}** ${escapeMarkdown(attributes.filter((attribute) => attribute).join(" · "))}`;
}

async function describeNode(project: Project, node: ProjectNode): Promise<string> {
  const isTable = hasColumns(node);
  const isBuilt = isTable && node.enabled && !isEphemeral(node);
  const isRelationCertain = !node.uncertaintyReason && !project.setup.targetError;
  return joinParagraphs(
    formatHeading(project, node),
    isBuilt && isRelationCertain && node.relation && formatCodeSpan(node.relation.sql),
    sanitizeDescription(node.description),
    isTable && (await formatColumnTable(project, node)),
  );
}

/** Returns the documentation of a dbt built-in function or config key. */
function describeBuiltin(document: Document, { name, span, symbol }: Occurrence): string | undefined {
  if (symbol.kind === "macro") {
    const signature = findSignature(document, getQualifiedMacroName(name, symbol));
    return signature && joinParagraphs(formatCodeBlock(formatSignature(signature), "python"), signature.documentation);
  }
  if (symbol.kind !== "key") return undefined;
  const { project, file } = document;
  const { path } = symbol;
  const testPath = path && findEnclosingTest(document.tree.value, path)?.rest;
  const key = !path
    ? findKey(getConfigKeysAtOffset(document, span.start), [name])
    : testPath
      ? findKey(TEST_BODY, testPath)
      : findYamlKey(path, isProjectFile(file), project.setup.target.type);
  const isDbtFile = !path || project.listFiles().includes(file);
  return key?.documentation && isDbtFile
    ? joinParagraphs(key.documentation, key.values?.map(formatCodeSpan).join(", "))
    : undefined;
}
