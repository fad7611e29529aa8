export {
  createMutableMap,
  isMutableMap,
  type MutableYamlMap,
  type MutableYamlValue,
  toMutableYaml,
} from "./mutable-value.ts";
export { editYaml, type YamlOperation } from "./operations.ts";
export { getUneditableReason, MutableYamlDocument, type YamlEdit } from "./rewrite.ts";
export { formatInlineScalar } from "./scalar-text.ts";
