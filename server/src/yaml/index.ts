export { getYamlCursor, type YamlCursor } from "./cursor.ts";
export { dumpYaml } from "./dump.ts";
export { YAML_LIMITS } from "./events.ts";
export { type LoadedYaml, loadYaml } from "./load.ts";
export type { ScalarNode, YamlEntry, YamlNode } from "./nodes.ts";
export { isCollection } from "./nodes.ts";
export { InexactScalar } from "./scalars.ts";
export { parseYamlTree, type YamlTree } from "./tree.ts";
export type { YamlError, YamlMap, YamlPath, YamlValue } from "./values.ts";
export {
  getOrderedKeys,
  getSourceKeys,
  getYamlList,
  getYamlString,
  getYamlValue,
  isList,
  isMap,
  isSameYamlValue,
  startsWithPath,
} from "./values.ts";
