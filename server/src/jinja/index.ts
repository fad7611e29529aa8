export { fromJs, toJs } from "./convert";
export { filters } from "./library/filters";
export { tests } from "./library/tests";
export { utcDateTime } from "./modules/datetime/moment";
export { createModules } from "./modules/modules";
export { getAttribute, getItem } from "./python/access";
export { Dict, PyIterator, PySet, Tuple } from "./python/collections";
export * from "./python/errors";
export { type JsonOptions, jsonDumps, jsonLoads } from "./python/json";
export { LIMITS } from "./python/limits";
export { literalEval } from "./python/literal";
export { Module, PyClass } from "./python/module";
export {
  compare,
  contains,
  entriesOf,
  equals,
  isIterable,
  isMapping,
  iterate,
  length,
  truthy,
} from "./python/protocols";
export { repr, str } from "./python/repr";
export { type Bound, bind, expectInt, expectString, fn, MethodTable } from "./python/signature";
export * from "./python/values";
export type { EvaluationOptions } from "./runtime/evaluator";
export { Macro } from "./runtime/macro";
export { renderNative } from "./runtime/native";
export { callValue, type Rendered, type RenderOptions, render } from "./runtime/render";
export { type Segment, SourceMap } from "./runtime/source-map";
export type * from "./syntax/ast";
export { type Block, type BlockScan, scanBlocks } from "./syntax/blocks";
export { hasJinja } from "./syntax/characters";
export { parseExpression, parseTemplate, scanTags } from "./syntax/parser";
export { childrenOf, nodesAt, walk } from "./syntax/walk";
