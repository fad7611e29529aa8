import type { FileChange } from "../../base/edits.ts";
import { isInside } from "../../base/paths.ts";
import type { Location } from "../../base/span.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { maskJinja } from "../../semantic/columns/mask-jinja.ts";
import { getDefinitionLocation } from "../../semantic/locations.ts";
import { getDisplayName, isEphemeral } from "../../semantic/nodes.ts";
import { Document } from "../../semantic/symbols/document.ts";
import { getTokenText, tokenize } from "../../sql/tokenizer.ts";
import type { RenameNote } from "./changes.ts";

export function createManualEditNote(reason: string, location: Location): RenameNote {
  return { message: `Change by hand: ${reason}`, location, requiresManualEdit: true };
}

/** Creates the note that describes the rename's effect on the warehouse table. */
export function createWarehouseNote(project: Project, node: ProjectNode, newName: string): RenameNote {
  const table = node.relation?.identifier ?? node.name;
  const message =
    node.resourceType === "source"
      ? `${newName} still reads the table ${table}, by its identifier`
      : node.config.alias || isEphemeral(node)
        ? "No table name changes in the warehouse"
        : `dbt will build under the new name, and leave the table ${table} and its rows unchanged`;
  const { file, span } = getDefinitionLocation(project, node);
  // Anchor the note at the start of the line, so that it does not overlap the edit of the name.
  const start = (project.readText(file) ?? "").slice(0, span.start).lastIndexOf("\n") + 1;
  return { message, location: { file, span: { start, end: start } }, requiresManualEdit: false };
}

export function findSelectorReferences(project: Project, node: ProjectNode): RenameNote[] {
  const file = `${project.root}/selectors.yml`;
  const name = node.resourceType === "source" ? getDisplayName(node) : node.name;
  return [...(project.readText(file) ?? "").matchAll(/[\p{L}\p{N}_.-]+/gu)]
    .filter(([word]) => `.${word}.`.includes(`.${name}.`))
    .map(({ 0: word, index }) =>
      createManualEditNote("a selector may reference the old name", {
        file,
        span: { start: index, end: index + word.length },
      }),
    );
}

export function findSharedFileEdits(project: Project, edits: readonly FileChange[]): RenameNote[] {
  return edits
    .filter(({ file }) => !isInside(project.root, file))
    .map(({ file }) =>
      createManualEditNote("other projects may share this file, and their references are not updated", {
        file,
        span: { start: 0, end: 0 },
      }),
    );
}

/** Reports qualifiers such as `orders.id` where `orders` can only be the table of `node`. */
export function findTableQualifiers({ project, file, text, kind }: Document, node: ProjectNode): RenameNote[] {
  const table = node.name.toLowerCase();
  if (kind !== "sql" || node.resourceType === "source" || node.config.alias) return [];
  const sql = maskJinja(text);
  const tokens = tokenize(sql, project.adapter.dialect);
  const matchingTokens = [...tokens.entries()].filter(
    ([, token]) => token.kind !== "string" && getTokenText(token, sql).toLowerCase() === table,
  );
  const isQualifier = matchingTokens.every(([index]) => tokens[index + 1]?.value === ".");
  return (isQualifier ? matchingTokens : []).map(([, { start, end }]) =>
    createManualEditNote("the SQL uses the table name as a qualifier", { file, span: { start, end } }),
  );
}

/** Reports files that contain the node's name and a syntax error, which may hide a reference. */
export function findUnparsableFiles(project: Project, node: ProjectNode): RenameNote[] {
  return project.listFiles().flatMap((file) => {
    const document = file.endsWith(".csv") ? undefined : new Document(project, file);
    if (!document?.text.includes(node.name)) return [];
    const span =
      document.kind === "yaml" ? document.tree.errors[0]?.span : document.kind === "sql" && document.template.errors[0];
    return span
      ? createManualEditNote("a syntax error may hide a reference", {
          file,
          span: { start: span.start, end: span.end },
        })
      : [];
  });
}
