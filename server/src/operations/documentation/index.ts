export { toEntryChanges } from "../../semantic/properties/proposal.ts";
export { getDocumentationCatalog } from "./catalog.ts";
export { checkContract } from "./contract.ts";
export { findDocCalls } from "./doc-calls.ts";
export { getDownstreamColumns } from "./downstream.ts";
export { saveDocumentation } from "./save.ts";
export { proposeSync } from "./sync.ts";
export { getSyncStatus, type NodeSync, syncNodes } from "./sync-many.ts";
export { findDocumentableNode, getDocumentation, isDocumentable } from "./view.ts";
