import type { MacroInfo } from "../api.ts";
import { toText } from "../fields.ts";
import type { SchemaIndex } from "../schema/schema-index.ts";
import type { DocIndex } from "./doc-index.ts";
import type { ProjectMacro } from "./macro-file.ts";

interface DescriptionSources {
  readonly schemas: Pick<SchemaIndex, "getEntries">;
  readonly docs: Pick<DocIndex, "renderDescription">;
}

/** Parses `macro` lazily, on the first access to its parameters. */
export function createMacroInfo(environment: DescriptionSources, macro: ProjectMacro): MacroInfo {
  return {
    name: macro.macroName,
    packageName: macro.pkg.name,
    location: macro.location,
    get parameters() {
      return (macro.definition?.parameters ?? []).map(({ name, default: value }) => ({
        name,
        default: value && macro.fileText.slice(value.start, value.end),
      }));
    },
    get takesKwargs() {
      return macro.definition?.usesKwargs ?? false;
    },
    get description() {
      const entry = environment.schemas.getEntries("macros", macro.macroName).find(({ pkg }) => pkg === macro.pkg);
      return environment.docs.renderDescription(toText(entry?.fields.description) ?? "", macro.pkg);
    },
  };
}
