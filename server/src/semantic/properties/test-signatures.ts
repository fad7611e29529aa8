import { uniqueBy } from "../../base/collections.ts";
import type { MacroInfo, Project } from "../../project/api.ts";
import type { TestSignature } from "../../protocol/documentation.ts";

const TEST_PREFIX = "test_";

function createSignature(project: Project, macro: MacroInfo): TestSignature {
  const isInstalledPackage = macro.packageName !== project.name && macro.packageName !== "dbt";
  const resolvedMacro = project.resolveMacro(macro.name);
  const isUnqualified = !isInstalledPackage || resolvedMacro?.location.file === macro.location.file;
  // An unqualified name resolves to the root project's override of a built-in test.
  const { parameters, description } = isUnqualified ? (resolvedMacro ?? macro) : macro;
  const column = parameters.find(({ name }) => name === "column_name");
  return {
    name: (isUnqualified ? "" : `${macro.packageName}.`) + macro.name.slice(TEST_PREFIX.length),
    description,
    column: !column ? "none" : column.default === undefined ? "required" : "optional",
    parameters: parameters
      .filter(({ name }) => name !== "model" && name !== "column_name")
      .map(({ name, default: fallback }) => ({ name, default: fallback })),
  };
}

/** Returns every generic test available in YAML: unqualified names first, then sorted by name. */
export function getTestSignatures(project: Project): TestSignature[] {
  const signatures = project
    .listMacros()
    .filter((macro) => macro.name.startsWith(TEST_PREFIX) && macro.parameters.some(({ name }) => name === "model"))
    .map((macro) => createSignature(project, macro));
  const hasPackage = ({ name }: TestSignature): number => Number(name.includes("."));
  return uniqueBy(signatures, ({ name }) => name).sort(
    (a, b) => hasPackage(a) - hasPackage(b) || a.name.localeCompare(b.name),
  );
}
