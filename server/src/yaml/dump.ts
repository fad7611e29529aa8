import { dump } from "js-yaml";

/** Implements `toyaml` for templates. Formats like PyYAML's `safe_dump`, but does not wrap long strings. */
export function dumpYaml(value: unknown, { sortKeys = false } = {}): string {
  // js-yaml accepts only plain objects, and loaded mappings have a different prototype.
  return dump(structuredClone(value), { sortKeys, seqNoIndent: true, lineWidth: -1, noRefs: true });
}
