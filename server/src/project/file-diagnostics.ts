import { getFileStart, type Location } from "../base/span.ts";
import { parseTemplate, scanBlocks } from "../jinja/index.ts";
import type { ProjectDiagnostic } from "./api.ts";
import { DbtError } from "./context/errors.ts";
import type { Engine } from "./engine.ts";
import { toText } from "./fields.ts";
import type { BaseNode } from "./nodes/base-node.ts";
import { toSyntaxDiagnostics } from "./nodes/failure.ts";
import { SECTION_BY_NODE_TYPE } from "./nodes/file-node.ts";
import { createGenericTests, getTestTargets } from "./nodes/generic-test.ts";
import { SourceNode } from "./nodes/source.ts";
import { createDuplicateDiagnostic, createParseWarning } from "./parse-diagnostic.ts";
import { getChildItems, type SchemaEntry, type YamlItem } from "./schema/entry.ts";
import {
  appendYamlPath,
  createDiagnostic,
  createYamlDiagnostic,
  deduplicateDiagnostics,
  resolveYamlLocation,
} from "./yaml-file.ts";

const DESCRIBING_SECTIONS: readonly string[] = Object.values(SECTION_BY_NODE_TYPE);

export function collectLoadDiagnostics({ packages, schemas }: Engine): ProjectDiagnostic[] {
  return [
    ...packages.projectPackages.flatMap((pkg) => pkg.diagnostics),
    ...schemas.listFiles().flatMap((file) => file.content.get().diagnostics),
  ];
}

/** The nodes that `file` defines or describes, disabled ones included. */
export function getNodesInFile({ nodes, schemas }: Engine, file: string): readonly BaseNode[] {
  const entries = schemas.findFile(file)?.content.get().entries;
  if (!entries) return nodes.getNodesInFile(file);
  return entries.flatMap((entry) => [...nodes.getDescribedNodes(entry), ...nodes.listYamlNodes([entry])]);
}

/** Returns every diagnostic that dbt would report for `file` during parsing. */
export function collectFileDiagnostics(engine: Engine, file: string, nodes: readonly BaseNode[]): ProjectDiagnostic[] {
  const { files, packages, schemas } = engine;
  const isSeed = nodes.some((node) => node.file === file && node.resourceType === "seed");
  const readError = isSeed ? undefined : files.getReadError(file);
  if (readError) return [createDiagnostic("unreadable", readError, getFileStart(file))];
  const yaml = schemas.findFile(file)?.content.get();
  const diagnostics = [
    ...packages.projectPackages.flatMap((pkg) => pkg.diagnostics),
    ...(packages.notInstalledDiagnostic ? [packages.notInstalledDiagnostic] : []),
    ...(yaml?.diagnostics ?? []),
    ...(yaml?.entries.flatMap((entry) => getEntryDiagnostics(engine, entry)) ?? []),
    ...getBlockDiagnostics(engine, file),
    ...nodes.flatMap((node) => (node.file === file || node.yamlLocation?.file === file ? node.diagnostics : [])),
    ...findDuplicateNodes(
      engine,
      nodes.filter((node) => node.file === file),
    ),
  ].filter((diagnostic) => diagnostic.location.file === file);
  return deduplicateDiagnostics(diagnostics);
}

/** Returns the diagnostics of a macro, snapshot or docs `file`. */
function getBlockDiagnostics({ files, macros, docs, packages }: Engine, file: string): ProjectDiagnostic[] {
  const hasRole = (role: "macro" | "genericTest" | "snapshot" | "docs"): boolean =>
    packages.projectPackages.some((pkg) => pkg.hasFile(role, file));
  if (!/\.(sql|md)\b/i.test(file)) return [];
  const text = files.getText(file) ?? "";
  const reportDuplicate = (kind: string, name: string, location: Location): ProjectDiagnostic =>
    createDuplicateDiagnostic(kind, name, `Another ${kind} of this package is named '${name}'. Rename one.`, location);
  if (/\.md\b/i.test(file) && hasRole("docs")) {
    const isRepeated = (name: string, packageName: string): boolean =>
      docs.findByName(name).filter((other) => other.packageName === packageName).length > 1;
    return [
      ...toSyntaxDiagnostics(file, text.includes("docs ") ? scanBlocks(text).errors : []),
      ...docs
        .getBlocksInFile(file)
        .flatMap(({ name, packageName, location }) =>
          isRepeated(name, packageName) ? reportDuplicate("docs block", name, location) : [],
        ),
    ];
  }
  if (hasRole("snapshot")) return toSyntaxDiagnostics(file, scanBlocks(text).errors);
  if (!hasRole("macro") && !hasRole("genericTest")) return [];
  const fileMacros = macros.getMacrosInFile(file);
  return [
    // dbt ignores text outside the blocks.
    ...toSyntaxDiagnostics(file, [
      ...scanBlocks(text).errors,
      ...fileMacros.flatMap(({ block }) => (block.closed ? parseTemplate(text, file, block).errors : [])),
    ]),
    ...fileMacros.flatMap(({ macroName, pkg, location }) =>
      macros.findByName(macroName).filter((other) => other.pkg === pkg).length > 1
        ? reportDuplicate("macro", macroName, location)
        : [],
    ),
  ];
}

function findDuplicateNodes(engine: Engine, nodes: readonly BaseNode[]): ProjectDiagnostic[] {
  const inFile = new Map<string, BaseNode>();
  return nodes.flatMap((node) => {
    if (!node.isEnabledByConfig || node.configUncertainty) return [];
    const duplicate =
      findSameNameNodes(engine, node).find(
        (other) => other !== node && other.pkg === node.pkg && other.isEnabledByConfig,
      ) ?? inFile.get(node.id);
    inFile.set(node.id, node);
    if (!duplicate) return [];
    // With a fallback target, `enabled` may be wrong for one of two mutually exclusive nodes.
    if (engine.setup.targetError && [node, duplicate].some(mayConfigureEnabled)) return [];
    const duplicatePath = duplicate.file === node.file ? "this file" : node.pkg.getRelativePath(duplicate.file);
    return createDuplicateDiagnostic(
      duplicate.resourceType,
      duplicate.name,
      `The ${duplicate.resourceType} '${duplicate.name}' is also defined in ${duplicatePath}. Rename or remove one.`,
      node.defaultLocation,
    );
  });
}

function mayConfigureEnabled({ environment, pkg, resourceType, fqn, localConfigs, rawCode }: BaseNode): boolean {
  // A branch that was not taken, or a macro, may call `config()`.
  const mayCallConfig = /\benabled\b|\{\{-?\s*(?!(ref|source|config|var|env_var)\b)[\w.]+\s*\(/.test(rawCode);
  return mayCallConfig || "enabled" in environment.configs.getUnrenderedConfig(pkg, resourceType, fqn, localConfigs);
}

function findSameNameNodes({ nodes }: Engine, node: BaseNode): readonly BaseNode[] {
  if (node instanceof SourceNode) return nodes.findSourceTables(node.sourceName, node.name);
  if (!["model", "seed", "snapshot"].includes(node.resourceType)) return [];
  return nodes.getRefTargets(node.name).filter((other) => other.versionEntry?.label === node.versionEntry?.label);
}

function getEntryDiagnostics(engine: Engine, entry: SchemaEntry): ProjectDiagnostic[] {
  const diagnostics: ProjectDiagnostic[] = [];
  const { defined } = engine.nodes.getEntryNodes(entry);
  const tables = defined.filter((node) => node instanceof SourceNode);
  const testTargets = ["models", "seeds", "snapshots"].includes(entry.section)
    ? getTestTargets(entry)
    : tables.map((table) => table.toTestTarget());
  for (const testTarget of testTargets)
    createGenericTests(engine, testTarget, (diagnostic) => diagnostics.push(diagnostic));

  visitDescriptions(entry, (text, { yamlLocation }) =>
    engine.docs.renderDescription(text, entry.pkg, (error) => {
      const { code, details } = error instanceof DbtError ? error : { code: "evaluation", details: undefined };
      diagnostics.push({
        ...details,
        ...createYamlDiagnostic(engine.files, appendYamlPath(yamlLocation, "description"), code, error.message),
      });
    }),
  );

  if (DESCRIBING_SECTIONS.includes(entry.section) && defined.length === 0)
    diagnostics.push(...getUnmatchedEntryDiagnostics(engine, entry));
  return diagnostics;
}

export function visitDescriptions(item: YamlItem, visit: (text: string, item: YamlItem) => void): void {
  visit(toText(item.fields.description) ?? "", item);
  for (const key of ["tables", "versions", "columns", "arguments"]) {
    for (const child of getChildItems(item, key)) visitDescriptions(child, visit);
  }
}

/** Reports `entry` if it is a duplicate, or if it or one of its versions matches no file. */
function getUnmatchedEntryDiagnostics(engine: Engine, entry: SchemaEntry): ProjectDiagnostic[] {
  const { files, schemas, nodes, packages } = engine;
  const described = nodes.getDescribedNodes(entry);
  const { name, section, pkg } = entry;
  const [first] = schemas.getEntries(section, name).filter((other) => other.pkg === pkg && other.name === name);
  if (first && first !== entry) {
    const message = `'${name}' is also described in ${pkg.getRelativePath(first.yamlLocation.file)}. dbt allows one entry: merge them.`;
    return [createYamlDiagnostic(files, entry.yamlLocation, "duplicate-entry", message)];
  }
  const isInWrongSection = ["models", "seeds", "snapshots"].includes(section) && nodes.getRefTargets(name).length > 0;
  const createUnmatchedWarning = (item: YamlItem, stem: string): ProjectDiagnostic =>
    createParseWarning(
      "unknown-entry",
      isInWrongSection && item === entry
        ? ["WrongResourceSchemaFile"]
        : ["NoNodeForYamlKey", ...(nodes.getEntryNodes(entry).getTests().length > 0 ? ["NodeNotFoundOrDisabled"] : [])],
      `No file under \`${section}\` matches '${stem}', so dbt ignores this entry.`,
      resolveYamlLocation(files, item.yamlLocation),
      { unresolved: { kind: "entry", name: stem } },
    );
  if (entry.versions.length > 0) {
    return entry.versions.flatMap((version) =>
      described.some((node) => node.versionEntry === version) ? [] : createUnmatchedWarning(version, version.stem),
    );
  }
  return described.length > 0 || packages.notInstalledDiagnostic ? [] : [createUnmatchedWarning(entry, name)];
}
