import { containsOffset, type Span } from "../../base/span.ts";
import { scanBlocks } from "../../jinja/index.ts";
import type { Project } from "../../project/api.ts";
import { getCteOutline } from "../../semantic/columns/index.ts";
import { Document } from "../../semantic/symbols/document.ts";
import { isProjectFile } from "../../semantic/symbols/occurrence.ts";
import { isCollection, type YamlEntry, type YamlNode } from "../../yaml/index.ts";
import { findEntry } from "../../yaml/nodes.ts";

export type SymbolKind = "section" | "model" | "source" | "column" | "macro" | "doc" | "cte" | "variable";

export interface OutlineSymbol {
  readonly name: string;
  readonly kind: SymbolKind;
  readonly detail?: string | undefined;
  readonly span: Span;
  readonly nameSpan: Span;
  readonly children: OutlineSymbol[];
}

/** The symbol kind of the entries in each YAML list. */
const KIND_BY_LIST: Readonly<Record<string, SymbolKind>> = {
  sources: "section",
  tables: "source",
  versions: "model",
  columns: "column",
  macros: "macro",
};
const NESTED_LISTS = ["tables", "versions", "columns"];

export function getOutline(project: Project, file: string): OutlineSymbol[] {
  const document = new Document(project, file);
  if (document.kind === "yaml") return project.listFiles().includes(file) ? getYamlOutline(document) : [];
  return document.kind === "sql" || document.kind === "markdown" ? getTemplateOutline(document) : [];
}

function getTemplateOutline(document: Document): OutlineSymbol[] {
  const blocks = scanBlocks(document.text).blocks.map((block): OutlineSymbol => {
    const kind = block.tag === "docs" ? "doc" : block.tag === "snapshot" ? "model" : "macro";
    return { name: block.name.name, kind, detail: block.tag, span: block, nameSpan: block.name, children: [] };
  });
  if (document.kind !== "sql") return blocks;
  const variables = document.template.body.flatMap((statement): OutlineSymbol[] => {
    const target = statement.kind === "set" || statement.kind === "capture" ? statement.target : undefined;
    if (target?.kind !== "name" || !target.name) return [];
    return [{ name: target.name, kind: "variable", span: statement, nameSpan: target, children: [] }];
  });
  const topLevelSymbols = [...blocks, ...variables];
  for (const cte of getCteOutline(document.project, document.file)) {
    const parent = blocks.find(({ span }) => containsOffset(span, cte.span.start));
    (parent?.children ?? topLevelSymbols).push({ ...cte, kind: "cte", children: [] });
  }
  return topLevelSymbols.sort((a, b) => a.span.start - b.span.start);
}

function getYamlOutline({ tree, file }: Document): OutlineSymbol[] {
  return getEntries(tree.root).flatMap((section): OutlineSymbol[] => {
    const name = String(section.name);
    const children = isProjectFile(file) ? (name === "vars" ? getVarSymbols(section) : []) : getEntrySymbols(section);
    if (!section.key || !name.trim() || !isCollection(section.value)) return [];
    return [{ name, kind: "section", span: section, nameSpan: section.key, children }];
  });
}

function getEntries(node: YamlNode | undefined): readonly YamlEntry[] {
  return isCollection(node) ? node.entries : [];
}

function getVarSymbols({ value }: YamlEntry): OutlineSymbol[] {
  return getEntries(value).flatMap((entry) =>
    entry.key ? { name: String(entry.name), kind: "variable", span: entry, nameSpan: entry.key, children: [] } : [],
  );
}

function getEntrySymbols(list: YamlEntry): OutlineSymbol[] {
  const isVersions = list.name === "versions";
  return getEntries(list.value).flatMap((entry): OutlineSymbol[] => {
    const label = findEntry(entry.value, isVersions ? "v" : "name")?.value;
    if (label?.kind !== "scalar" || !label.text.trim()) return [];
    const type = findEntry(entry.value, "data_type")?.value;
    const nested = getEntries(entry.value).filter(({ name }) => NESTED_LISTS.includes(String(name)));
    return [
      {
        name: isVersions ? `v${label.text}` : label.text,
        kind: KIND_BY_LIST[list.name] ?? "model",
        detail: type?.kind === "scalar" ? type.text : undefined,
        span: entry,
        // For a YAML alias, the name is located at the anchor, outside this entry.
        nameSpan: containsOffset(entry, label.start) ? label : entry,
        children: nested.flatMap(getEntrySymbols),
      },
    ];
  });
}
