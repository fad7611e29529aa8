import type { KeySchemas } from "../../yaml/key-schema.ts";
import { getConfigKeys } from "../dbt-reference/config.ts";
import type { Document } from "./document.ts";
import { findEnclosingNode } from "./targets.ts";

/** Returns the `config()` keys valid at `offset`. In a macro, they default to a model's keys. */
export function getConfigKeysAtOffset(document: Document, offset: number): KeySchemas {
  const isTestMacro = /\{%-?\s*test\s/.test(document.text);
  const type = findEnclosingNode(document, offset)?.resourceType ?? (isTestMacro ? "test" : "model");
  return getConfigKeys(type, document.project.setup.target.type);
}
