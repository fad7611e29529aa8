export { findDefinition } from "./definition.ts";
export { findReferences } from "./references.ts";
