import type { Location } from "../../base/span.ts";
import type { Project } from "../../project/api.ts";
import { Document } from "../../semantic/symbols/document.ts";
import { findComputedReferences, findLiteralReferences } from "../../semantic/symbols/references.ts";
import { resolveOccurrence, type SymbolTarget } from "../../semantic/symbols/targets.ts";
import { findTargetDefinitions } from "./definition.ts";
import { findColumnReferences, findSqlReferences } from "./sql.ts";

interface ReferenceOptions {
  readonly includeDeclaration?: boolean;
  readonly signal?: AbortSignal;
}

/** Finds references to the symbol at `offset`. Reads the whole graph, so the caller should index the project first. */
export async function findReferences(
  project: Project,
  file: string,
  offset: number,
  { includeDeclaration = true, signal }: ReferenceOptions = {},
): Promise<Location[]> {
  const document = new Document(project, file);
  const [target] = resolveOccurrence(document, offset)?.targets ?? [];
  if (target) return findTargetReferences(document, target, includeDeclaration, signal);
  const sqlLocations = document.kind === "sql" ? await findSqlReferences(project, file, offset, signal) : [];
  // A model's file does not contain its name, so any other position in the file selects the model.
  const [localNode, other] = sqlLocations.length > 0 || document.kind === "yaml" ? [] : project.getNodesInFile(file);
  return localNode && !other
    ? findTargetReferences(document, { kind: "node", node: localNode }, false, signal)
    : sqlLocations;
}

async function findTargetReferences(
  from: Document,
  target: SymbolTarget,
  includeDeclaration: boolean,
  signal: AbortSignal | undefined,
): Promise<Location[]> {
  const { project } = from;
  if (target.kind === "column") return findColumnReferences(project, target.node, target.name, signal);
  const key = getTargetKey(target);
  const files = target.kind === "local" ? [from.file] : undefined;
  const references = await findLiteralReferences(
    project,
    getLiteralName(target),
    (candidate) => getTargetKey(candidate) === key,
    signal,
    files,
  );
  const locations = [
    ...(includeDeclaration ? await findTargetDefinitions(from, target) : []),
    ...references.flatMap(({ document, occurrence }) =>
      includeDeclaration || !occurrence.isDeclaration ? { file: document.file, span: occurrence.span } : [],
    ),
    ...(target.kind === "node"
      ? findComputedReferences(project, [target.node], references).map(({ location }) => location)
      : []),
  ];
  // Compare by containment: a YAML scalar's location includes its quotes, and an occurrence's span does not.
  const isDuplicate = ({ file, span }: Location, index: number): boolean =>
    index > 0 &&
    file === locations[0]?.file &&
    span.start >= locations[0].span.start &&
    span.end <= locations[0].span.end;
  return locations.filter((location, index) => !isDuplicate(location, index));
}

/** Returns the substring that every occurrence of `target` contains. */
function getLiteralName(target: SymbolTarget): string {
  switch (target.kind) {
    case "node":
      return target.node.name;
    case "macro":
      return target.macro.name.replace(/^test_|^[a-z]+__/, "");
    case "doc":
      return target.doc.name;
    case "local":
      return target.binding.name;
    default:
      return target.name;
  }
}

function getTargetKey(target: SymbolTarget): string {
  switch (target.kind) {
    case "node":
      return target.node.id;
    case "macro":
      return `macro ${target.macro.packageName}.${target.macro.name}`;
    case "doc":
      return `doc ${target.doc.packageName}.${target.doc.name}`;
    case "local":
      return `local ${target.binding.start}`;
    default:
      return `${target.kind} ${target.name}`;
  }
}
