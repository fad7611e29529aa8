export { generateModels, getSourceTables } from "./models.ts";
export { generateSources, listSchemaTables } from "./sources.ts";
