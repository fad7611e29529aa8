import { readFileSync } from "node:fs";
import { getFileStart } from "../../base/span.ts";
import type { ProjectNode } from "../../project/api.ts";
import { getDisplayName } from "../../semantic/nodes.ts";
import type { SqlDialect } from "../../sql/dialect.ts";
import { DraftError } from "./draft/definition.ts";

/** Throws if the SQL file of `node` starts with a BOM. Indexing strips it, but dbt sends it to the warehouse. */
export function rejectByteOrderMark(node: ProjectNode, { byteOrderMark }: SqlDialect): void {
  const isWholeFile = node.resourceType === "model" || (node.resourceType === "test" && !node.genericTest);
  if (byteOrderMark === "ignored" || !isWholeFile || !startsWithByteOrderMark(node.file)) return;
  const message = `The file of ${getDisplayName(node)} starts with a byte order mark, which dbt leaves in the SQL. Save it as UTF-8 without a BOM.`;
  throw new DraftError(byteOrderMark === "rejected" ? "error" : "skipped", message, getFileStart(node.file));
}

function startsWithByteOrderMark(file: string): boolean {
  try {
    return readFileSync(file, "utf8").startsWith("\uFEFF");
  } catch {
    // The file may exist only in the editor.
    return false;
  }
}
