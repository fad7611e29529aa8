export { createSelectorFormatter } from "../../semantic/exact-selector.ts";
export { addMissingParents, findSelectableNodes, runDbtCommand } from "./dbt-commands.ts";
