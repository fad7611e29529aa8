import type { Location } from "../../base/span.ts";
import { TimeSlicer } from "../../base/time-slicer.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { Document } from "./document.ts";
import type { Occurrence } from "./occurrence.ts";
import { resolveTargets, type SymbolTarget } from "./targets.ts";

export interface LiteralReference {
  readonly document: Document;
  readonly occurrence: Occurrence;
}

/** Lists the root project's files, and the package files that define a node or a macro. */
function listSearchFiles(project: Project): Set<string> {
  return new Set([
    ...project.listFiles(),
    ...project.listNodes().flatMap(({ file, yamlLocation }) => (yamlLocation ? [file, yamlLocation.file] : file)),
    ...project.listMacros().map(({ location }) => location.file),
  ]);
}

/** Finds the literal occurrences of `name` whose target satisfies `isMatch`, including those in unevaluated code. */
export async function findLiteralReferences(
  project: Project,
  name: string,
  isMatch: (target: SymbolTarget) => boolean,
  signal: AbortSignal | undefined,
  files: Iterable<string> = listSearchFiles(project),
): Promise<LiteralReference[]> {
  const references: LiteralReference[] = [];
  const timeSlicer = new TimeSlicer();
  for (const file of files) {
    if (timeSlicer.isSliceExpired) await timeSlicer.pause();
    signal?.throwIfAborted();
    const document = file.endsWith(".csv") ? undefined : new Document(project, file);
    if (!document?.text.includes(name)) continue;
    for (const occurrence of document.occurrences) {
      const isNamed =
        occurrence.name.endsWith(name) && occurrence.symbol.kind !== "computed" && occurrence.symbol.kind !== "this";
      if (isNamed && resolveTargets(document, occurrence).some(isMatch)) references.push({ document, occurrence });
    }
  }
  return references;
}

export interface ComputedReference {
  readonly referencingNode: ProjectNode;
  /** In the file of `referencingNode`. */
  readonly location: Location;
  /** Whether the name is a literal in a macro or var that is used at `location`. */
  readonly hasIndirectLiteral: boolean;
}

/** Finds the references to `nodes` that evaluation produces and that are not among `literalReferences`. */
export function findComputedReferences(
  project: Project,
  nodes: readonly ProjectNode[],
  literalReferences: readonly LiteralReference[],
): ComputedReference[] {
  const ids = new Set(nodes.map(({ id }) => id));
  const starts = new Set(
    literalReferences.map(({ document, occurrence }) => `${document.file} ${occurrence.enclosingSpan.start}`),
  );
  const filesWithCalls = new Set(
    literalReferences.flatMap(({ document, occurrence }) => (isCall(occurrence) ? document.file : [])),
  );
  const startsLiteralReference = (callLocation: Location | undefined): boolean =>
    starts.has(`${callLocation?.file} ${callLocation?.span.start}`);
  /** The location of a call in YAML spans the entire value. */
  const containsLiteralReference = ({ file, span }: Location): boolean => {
    for (let start = span.start; start < span.end; start++) if (starts.has(`${file} ${start}`)) return true;
    return false;
  };

  const references = new Map<string, ComputedReference>();
  const disabled = project
    .listFiles()
    .flatMap((file) => project.getNodesInFile(file).filter(({ enabled }) => !enabled));
  for (const referencingNode of new Set([...nodes.flatMap((node) => project.getChildren(node)), ...disabled])) {
    for (const { targetId, origin, call } of referencingNode.references) {
      if (!ids.has(targetId ?? "")) continue;
      const isDirect = call?.file === origin?.file && call?.span.start === origin?.span.start;
      if (origin && isDirect && containsLiteralReference(origin)) continue;
      // dbt generates a generic test's reference to the node that it is attached to.
      if (!call && ids.has(referencingNode.genericTest?.attachedTo ?? "")) continue;
      // A reference from a hook has no location, so assume that a literal call in one of these files produced it.
      const hookFiles = [referencingNode.file, referencingNode.yamlLocation?.file, `${project.root}/dbt_project.yml`];
      const isInHook = !call && hookFiles.some((file) => filesWithCalls.has(file ?? ""));
      if (isInHook) continue;
      const location = origin ?? { file: referencingNode.file, span: { start: 0, end: 0 } };
      const hasIndirectLiteral = startsLiteralReference(call) || isVarWithCall(project, call, literalReferences);
      const key = `${location.file} ${location.span.start} ${hasIndirectLiteral}`;
      references.set(key, { referencingNode, location, hasIndirectLiteral });
    }
  }
  return [...references.values()];
}

function isCall({ symbol, valuePath }: Occurrence): boolean {
  return !valuePath && (symbol.kind === "ref" || symbol.kind === "source");
}

/** Whether `call` is a `var()` whose value in dbt_project.yml contains one of `literalReferences`. */
function isVarWithCall(
  project: Project,
  call: Location | undefined,
  literalReferences: readonly LiteralReference[],
): boolean {
  const inProjectFile = literalReferences.filter(({ document }) => document.file.endsWith("/dbt_project.yml"));
  if (!call || inProjectFile.length === 0) return false;
  const varOccurrence = new Document(project, call.file)
    .findOccurrences(call.span.start)
    .find(({ symbol }) => symbol.kind === "var");
  return inProjectFile.some(({ document, occurrence }) => {
    const path = document.tree.getPathAtOffset(occurrence.span.start);
    return path[0] === "vars" && path.at(-1) === varOccurrence?.name;
  });
}
