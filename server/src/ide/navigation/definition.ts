import type { Location } from "../../base/span.ts";
import type { Project } from "../../project/api.ts";
import { getDefinitionLocation } from "../../semantic/locations.ts";
import { Document } from "../../semantic/symbols/document.ts";
import { findVarLocation, resolveOccurrence, type SymbolTarget } from "../../semantic/symbols/targets.ts";
import { findColumnDefinition, findSqlDefinition } from "./sql.ts";

export async function findDefinition(project: Project, file: string, offset: number): Promise<Location[]> {
  const document = new Document(project, file);
  const resolved = resolveOccurrence(document, offset);
  if (!resolved) return document.kind === "sql" ? findSqlDefinition(project, file, offset) : [];
  return (await Promise.all(resolved.targets.map((target) => findTargetDefinitions(document, target)))).flat();
}

export async function findTargetDefinitions(document: Document, target: SymbolTarget): Promise<Location[]> {
  switch (target.kind) {
    case "node":
      return [getDefinitionLocation(document.project, target.node)];
    case "macro":
      // The stubs of dbt's built-in macros have no file.
      return document.project.readText(target.macro.location.file) === undefined ? [] : [target.macro.location];
    case "doc":
      return [target.doc.location];
    case "var": {
      const location = findVarLocation(document, target.name, target.packageName);
      return location ? [location] : [];
    }
    case "column":
      return findColumnDefinition(document.project, target.node, target.name);
    case "local":
      return [{ file: target.file, span: { start: target.binding.start, end: target.binding.end } }];
  }
}
