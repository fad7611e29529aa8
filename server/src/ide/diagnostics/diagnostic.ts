import type { FileChange, TextEdit } from "../../base/edits.ts";
import type { Project, ProjectDiagnostic } from "../../project/api.ts";
import { editYaml, type YamlOperation } from "../../yaml/edit/index.ts";

export interface Fix {
  readonly title: string;
  /** Whether the editor may apply this fix automatically, if it is the first of its diagnostic. */
  readonly isPreferred?: boolean;
  /** Computes the changes on demand. Returns an empty array if they cannot be made safely. */
  readonly computeChanges: () => FileChange[];
}

export interface Diagnostic extends ProjectDiagnostic {
  readonly fixes?: readonly Fix[];
  readonly isFromAncestry?: boolean;
}

export function createTextFix(title: string, { file, text }: { file: string; text: string }, edit: TextEdit): Fix {
  return { title, computeChanges: () => [{ kind: "edit", file, before: text, edits: [edit] }] };
}

/** Creates the preferred fix that replaces `edit.span` with the suggestion `edit.text`. */
export function createReplacementFix(document: { file: string; text: string }, edit: TextEdit, label = edit.text): Fix {
  return { ...createTextFix(`Change to ${label}`, document, edit), isPreferred: true };
}

export function createYamlFix(title: string, project: Project, file: string, operation: YamlOperation): Fix {
  const computeChanges = (): FileChange[] => {
    const before = project.readText(file) ?? "";
    const edit = editYaml(before, [operation]);
    return edit.ok && edit.alsoChanges.length === 0 ? [{ kind: "edit", file, before, edits: edit.edits }] : [];
  };
  return { title, computeChanges };
}
