export { getOutline, type OutlineSymbol } from "./outline.ts";
export { searchSymbols } from "./search.ts";
