import { groupByKeys } from "../../base/collections.ts";
import type { YamlPath } from "../../yaml/values.ts";
import type { ProjectDiagnostic } from "../api.ts";
import type { ProjectEnvironment } from "../environment.ts";
import { isFields, toList, toText } from "../fields.ts";
import { areItemsEqual, Memo } from "../memo.ts";
import type { Package, PackageFile } from "../packages/package.ts";
import { getUnsetVariableDiagnostics } from "../parse-diagnostic.ts";
import { appendYamlPath, createYamlDiagnostic, readYaml, renderYaml, resolveYamlLocation } from "../yaml-file.ts";
import { readVersions, type SchemaEntry, SECTIONS, type Section } from "./entry.ts";

export type SchemaEnvironment = Pick<ProjectEnvironment, "memos" | "files" | "packages" | "createYamlContext">;

interface SchemaFileContent {
  readonly entries: readonly SchemaEntry[];
  /** The entries of all sections, by lookup name. */
  readonly byName: ReadonlyMap<string, readonly SchemaEntry[]>;
  readonly diagnostics: readonly ProjectDiagnostic[];
  /** Separate from `diagnostics`, since the editor does not report unknown values. */
  readonly unsetVariables: readonly ProjectDiagnostic[];
}

/** Matches a computed or escaped name, which a text search cannot find. */
const NON_LITERAL_NAME =
  /(?:name|defined_in|model)["']? *:\s*(?:["'][^\n"]*(?:\{[{%]|\\|\w'')|[>|*&!#]|[^\s"']+\{[{%])/;
const RENDERED_LATER = new Set(["tests", "data_tests", "description", "loaded_at_query", "pre_hook", "post_hook"]);

function isRenderedLater(section: Section, path: YamlPath): boolean {
  if (section === "metrics" || section === "saved_queries")
    return path.includes("filter") || path.includes("where") || path.includes("description");
  // From dbt 1.12, a model's entry may define metrics.
  if (path[0] === "metrics" && path.slice(-2).includes("filter")) return true;
  // Within `meta`, dbt defers such a key only if it is directly under the `meta` of an entry or a table.
  const metaIndex = path.indexOf("meta");
  const isDeferrable = metaIndex < 0 || (metaIndex === (path[0] === "tables" ? 2 : 0) && path.length === metaIndex + 2);
  return isDeferrable && path.some((key) => RENDERED_LATER.has(String(key)));
}

/** The names by which an entry is looked up. */
function getLookupNames({ section, name, fields, versions }: SchemaEntry): string | string[] {
  if (section === "unit_tests") return toText(fields.model) ?? "";
  return versions.length === 0 ? name : [...new Set([name, ...versions.map(({ stem }) => stem)])];
}

/** A properties file. It is reparsed only when its text changes. */
export class SchemaFile {
  private readonly environment: SchemaEnvironment;
  readonly pkg: Package;
  readonly source: PackageFile;
  readonly content: Memo<SchemaFileContent>;
  readonly names: Memo<readonly string[]>;
  readonly hasNonLiteralNames: Memo<boolean>;

  constructor(environment: SchemaEnvironment, pkg: Package, source: PackageFile) {
    this.environment = environment;
    this.pkg = pkg;
    this.source = source;
    this.content = new Memo(environment.memos, () => this.readContent());
    this.names = new Memo<readonly string[]>(
      environment.memos,
      () => [...this.content.get().byName.keys()],
      areItemsEqual,
    );
    this.hasNonLiteralNames = new Memo(environment.memos, () =>
      NON_LITERAL_NAME.test(this.environment.files.getText(this.source.file) ?? ""),
    );
  }

  private readContent(): SchemaFileContent {
    const { environment, pkg, source } = this;
    const { files } = environment;
    const { file } = source;
    const { fields: document, diagnostics } = readYaml(files, file);
    const context = environment.createYamlContext(pkg);
    const reportInvalidYaml = (path: YamlPath, message: string): void => {
      diagnostics.push(createYamlDiagnostic(files, { file, path }, "invalid-yaml", message));
    };

    const entries: SchemaEntry[] = [];
    const unsetVariables: ProjectDiagnostic[] = [];
    for (const section of SECTIONS) {
      const items = document[section];
      if (items && !Array.isArray(items))
        reportInvalidYaml([section], `\`${section}\` must be a list. Start each entry with \`- name:\`.`);
      for (const [index, rawEntry] of toList(items).entries()) {
        const yamlLocation = { file, path: [section, index] };
        if (!isFields(rawEntry) || toText(rawEntry.name) === undefined) {
          reportInvalidYaml(yamlLocation.path, `This \`${section}\` entry needs a \`name\`.`);
          continue;
        }
        const fields = renderYaml(
          rawEntry,
          context,
          (path) => isRenderedLater(section, path),
          (path, { message }) =>
            diagnostics.push(createYamlDiagnostic(files, appendYamlPath(yamlLocation, ...path), "evaluation", message)),
          (path, { uncertainty }) =>
            unsetVariables.push(
              ...getUnsetVariableDiagnostics(uncertainty, () =>
                resolveYamlLocation(files, appendYamlPath(yamlLocation, ...path)),
              ),
            ),
        );
        const versions = section === "models" ? readVersions({ fields, yamlLocation }) : [];
        entries.push({ pkg, source, section, name: toText(fields.name) ?? "", fields, yamlLocation, versions });
      }
    }
    return { entries, byName: groupByKeys(entries, getLookupNames), diagnostics, unsetVariables };
  }
}
