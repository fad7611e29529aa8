import { isYamlFile } from "../../base/paths.ts";
import type { Span } from "../../base/span.ts";
import type { YamlPath } from "../../yaml/index.ts";
import type { Binding } from "./bindings.ts";

interface RefSymbol {
  readonly kind: "ref";
  readonly packageName: string | undefined;
  readonly version: string | number | undefined;
}

interface SourceSymbol {
  readonly kind: "source";
  readonly sourceName: string;
  readonly sourceSpan: Span;
}

/** The kind of symbol that a name refers to, determined from syntax only. */
export type SymbolReference =
  | RefSymbol
  | SourceSymbol
  /** A call that only evaluation resolves, such as `ref(prefix ~ name)`. */
  | { readonly kind: "computed" }
  | { readonly kind: "this" }
  /** The YAML entry at this path. */
  | { readonly kind: "entry"; readonly path: YamlPath }
  /** A key of dbt_project.yml that names a node or a directory. */
  | { readonly kind: "configured"; readonly path: YamlPath }
  | { readonly kind: "block"; readonly tag: "snapshot" | "macro" | "test" | "docs" }
  /** A macro or a dbt built-in function. A generic test's name omits the `test_` prefix of its macro. */
  | { readonly kind: "macro"; readonly namespace: string | undefined; readonly isTest?: boolean }
  | { readonly kind: "dispatch" }
  | { readonly kind: "doc"; readonly packageName: string | undefined }
  | { readonly kind: "var"; readonly scope?: string | undefined }
  | { readonly kind: "column"; readonly owner: Occurrence }
  | { readonly kind: "local"; readonly binding: Binding }
  /** A key of `config()` or of a YAML file. */
  | { readonly kind: "key"; readonly path?: YamlPath };

/** An occurrence of a symbol's name in a file's Jinja or YAML. */
export interface Occurrence {
  readonly name: string;
  /** The name alone, without quotes. */
  readonly span: Span;
  /** The range in which a cursor selects this occurrence, such as the entire call. */
  readonly enclosingSpan: Span;
  readonly symbol: SymbolReference;
  readonly isDeclaration?: boolean;
  /** Set if the name is an entire YAML value. */
  readonly valuePath?: YamlPath;
}

export type FileKind = "sql" | "yaml" | "markdown" | "python" | "other";

export function getFileKind(file: string): FileKind {
  if (/\.sql(\.j2|\.jinja2?)?$/i.test(file)) return "sql";
  if (/\.md(\.j2|\.jinja2?)?$/i.test(file)) return "markdown";
  if (isYamlFile(file)) return "yaml";
  return file.endsWith(".py") ? "python" : "other";
}

export function isProjectFile(file: string): boolean {
  return file.endsWith("/dbt_project.yml");
}

/** Whether `file` is a dbt YAML file that contains no resource properties. */
export function isSettingsFile(file: string): boolean {
  return /\/(profiles|packages|dependencies|selectors|package-lock|vars)\.yml$/.test(file);
}
