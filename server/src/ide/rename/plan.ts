import { applyEdits, type FileChange, type TextEdit } from "../../base/edits.ts";
import { getRelativePath } from "../../base/paths.ts";
import { UserError } from "../../base/user-error.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { getDisplayName, hasColumns } from "../../semantic/nodes.ts";
import { setValue } from "../../semantic/properties/draft-keys.ts";
import type { Document } from "../../semantic/symbols/document.ts";
import type { Occurrence } from "../../semantic/symbols/occurrence.ts";
import {
  findComputedReferences,
  findLiteralReferences,
  type LiteralReference,
} from "../../semantic/symbols/references.ts";
import type { SymbolTarget } from "../../semantic/symbols/targets.ts";
import {
  formatInlineScalar,
  getUneditableReason,
  MutableYamlDocument,
  type MutableYamlMap,
} from "../../yaml/edit/index.ts";
import { getYamlValue, parseYamlTree } from "../../yaml/index.ts";
import { getFileStem, type RenamePlan, replaceFileStem, unwrapYamlEdit } from "./changes.ts";
import {
  createManualEditNote,
  createWarehouseNote,
  findSelectorReferences,
  findSharedFileEdits,
  findTableQualifiers,
  findUnparsableFiles,
} from "./notes.ts";

/** Matches names that are safe in a file name, in a selector, and inside single or double quotes. */
const VALID_NAME = /^[\p{L}\p{N}_]([\p{L}\p{M}\p{N}_.-]*[\p{L}\p{M}\p{N}_])?$/u;

export function assertRenamable(project: Project, node: ProjectNode): void {
  if (!hasColumns(node)) throw new UserError("Only models, seeds, snapshots and source tables can be renamed.");
  if (node.packageName !== project.name)
    throw new UserError(`${getDisplayName(node)} belongs to ${node.packageName}. Rename it in that project.`);
}

/** Renames `node` and all its versions. Reads the whole graph, so the caller should index the project first. */
export async function planRename(
  project: Project,
  node: ProjectNode,
  newName: string,
  signal?: AbortSignal,
): Promise<RenamePlan> {
  if (newName === node.name) return { changes: [], notes: [] };
  validateNewName(project, node, newName);
  const { revision } = project;
  const isSameResource = (other: ProjectNode): boolean =>
    other.name === node.name &&
    other.resourceType === node.resourceType &&
    other.sourceName === node.sourceName &&
    other.packageName === node.packageName;
  const isMatch = (target: SymbolTarget): boolean => target.kind === "node" && isSameResource(target.node);
  const references = await findLiteralReferences(project, node.name, isMatch, signal);
  if (project.revision !== revision) return planRename(project, node, newName, signal);

  const rootFiles = new Set(project.listFiles());
  const versions = [...rootFiles].flatMap((file) =>
    project.getNodesInFile(file).filter((candidate) => candidate.file === file && isSameResource(candidate)),
  );
  assertLiteralName(project, node, references);
  const notes = [createWarehouseNote(project, node, newName)];
  const occurrencesByDocument = new Map<Document, Occurrence[]>();
  for (const reference of references) {
    const { document, occurrence } = reference;
    const unsupportedReason = getUnsupportedReason(reference, node, rootFiles);
    if (unsupportedReason)
      notes.push(createManualEditNote(unsupportedReason, { file: document.file, span: occurrence.span }));
    else if (!occurrencesByDocument.get(document)?.push(occurrence)) occurrencesByDocument.set(document, [occurrence]);
  }
  for (const { referencingNode, location, hasIndirectLiteral } of findComputedReferences(
    project,
    versions,
    references,
  )) {
    if (!hasIndirectLiteral)
      notes.push(
        createManualEditNote(`${getDisplayName(referencingNode)} computes the name at compile time`, location),
      );
  }
  const edits = [...occurrencesByDocument].map(([document, occurrences]) =>
    createFileEdit(document, occurrences, node, newName),
  );
  return {
    changes: [...edits, ...versions.flatMap((candidate) => createFileRenames(project, candidate, newName))],
    notes: [
      ...notes,
      ...[...occurrencesByDocument.keys()].flatMap((document) => findTableQualifiers(document, node)),
      ...findSelectorReferences(project, node),
      ...findUnparsableFiles(project, node),
      ...findSharedFileEdits(project, edits),
    ],
  };
}

function validateNewName(project: Project, node: ProjectNode, newName: string): void {
  if (!VALID_NAME.test(newName))
    throw new UserError(`Invalid name "${newName}". Use letters, digits, underscores, dots and hyphens.`);
  const conflictingNode =
    node.resourceType === "source"
      ? project.resolveSource(node.sourceName ?? "", newName)
      : project.resolveRef(newName);
  if (conflictingNode)
    throw new UserError(`A ${conflictingNode.resourceType} named ${getDisplayName(conflictingNode)} already exists.`);
}

function assertLiteralName(
  project: Project,
  { yamlLocation, name }: ProjectNode,
  references: readonly LiteralReference[],
): void {
  const isEntry = ({ document, occurrence }: LiteralReference): boolean =>
    document.file === yamlLocation?.file && occurrence.symbol.kind === "entry";
  if (!yamlLocation || references.some(isEntry)) return;
  const displayPath = getRelativePath(project.root, yamlLocation.file);
  throw new UserError(
    `In ${displayPath}, the name ${name} comes from Jinja or an anchor. Replace it with a literal first.`,
  );
}

function getUnsupportedReason(
  { document, occurrence }: LiteralReference,
  node: ProjectNode,
  rootFiles: ReadonlySet<string>,
): string | undefined {
  const { span, symbol } = occurrence;
  if (!rootFiles.has(document.file)) return "this file belongs to a package";
  if (document.text.slice(span.start, span.end) !== node.name) return "the name contains escape sequences";
  const directory = `${replaceFileStem(node.file, node.name).replace(/\.\w+$/, "")}/`;
  const matchesDirectory = symbol.kind === "configured" && [...rootFiles].some((file) => file.startsWith(directory));
  return matchesDirectory ? "this config key also applies to a directory of the same name" : undefined;
}

function createFileEdit(
  document: Document,
  occurrences: readonly Occurrence[],
  node: ProjectNode,
  newName: string,
): FileChange {
  const { text, file, project } = document;
  const edits: TextEdit[] = occurrences.flatMap(({ span, enclosingSpan, symbol, valuePath }) => {
    const isPlainKey = symbol.kind === "configured" && span.start === enclosingSpan.start;
    return valuePath ? [] : { span, text: isPlainKey ? formatInlineScalar(newName, "plain", "double", true) : newName };
  });
  if (document.kind === "yaml") {
    const displayPath = getRelativePath(project.root, file);
    edits.push(...createValueEdits(text, occurrences, node, newName));
    const unsupportedReason = getUneditableReason(parseYamlTree(applyEdits(text, edits)));
    if (unsupportedReason) throw new UserError(`Cannot edit ${displayPath} safely. ${unsupportedReason}`);
  }
  return { kind: "edit", file, before: text, edits };
}

/** Replaces entire YAML values with the YAML editor, which quotes them as needed and validates the result. */
function createValueEdits(
  text: string,
  occurrences: readonly Occurrence[],
  node: ProjectNode,
  newName: string,
): readonly TextEdit[] {
  const paths = occurrences.flatMap(({ valuePath }) => (valuePath ? [valuePath] : []));
  if (paths.length === 0) return [];
  const draft = new MutableYamlDocument(text);
  for (const path of paths) {
    const entry = getYamlValue(draft.root, path.slice(0, -1)) as MutableYamlMap;
    setValue(entry, String(path.at(-1)), newName);
    // dbt does not manage a source's table, so `identifier` must preserve the old table name.
    if (node.resourceType === "source" && !entry.identifier)
      setValue(entry, "identifier", node.name, ["name", "identifier"]);
  }
  return unwrapYamlEdit(draft.computeEdits());
}

function createFileRenames(project: Project, node: ProjectNode, newName: string): FileChange[] {
  if (node.resourceType !== "model" && node.resourceType !== "seed") return [];
  const stem = getFileStem(node.file);
  const { version } = node;
  const suffix = version && stem !== node.name ? `_v${version.value}` : "";
  const yaml =
    version &&
    getYamlValue(parseYamlTree(project.readText(version.yamlLocation.file) ?? "").value, version.yamlLocation.path);
  if (stem !== node.name + suffix || getYamlValue(yaml, ["defined_in"])) return [];
  const to = replaceFileStem(node.file, newName + suffix);
  if (to.toLowerCase() !== node.file.toLowerCase() && project.readText(to) !== undefined)
    throw new UserError(`Cannot rename the file: ${getRelativePath(project.root, to)} already exists.`);
  return [{ kind: "rename", file: node.file, to }];
}
