import { posix } from "node:path";
import { getAncestorDirectories, isInside } from "../../base/paths.ts";
import type { Project, ResourceType } from "../api.ts";
import type { ProjectEnvironment } from "../environment.ts";
import type { Package } from "../packages/package.ts";
import type { SchemaEntry } from "../schema/entry.ts";
import type { SchemaIndex } from "../schema/schema-index.ts";
import type { NodeIndex } from "./node-index.ts";

interface RefNameEnvironment extends Pick<ProjectEnvironment, "files" | "packages"> {
  readonly schemas: SchemaIndex;
  readonly nodes: Pick<NodeIndex, "listFileNodes">;
}

type RefName = ReturnType<Project["listRefNames"]>[number];

/** Derives names from directory listings. Only versioned models and snapshots require reading files. */
export function collectRefNames(environment: RefNameEnvironment): RefName[] {
  const entries = getAvailableEntries(environment);
  const names = new Map<string, RefName>();
  const addName = (pkg: Package, name: string, resourceType: ResourceType): void => {
    names.set(`${pkg.name}.${name}`, { name, packageName: pkg.name, resourceType });
  };
  for (const pkg of environment.packages.projectPackages) {
    const packageEntries = entries.filter((entry) => entry.pkg === pkg);
    const versioned = new Map(
      packageEntries.flatMap(({ name, versions }) => versions.map(({ stem }) => [stem, name] as const)),
    );
    for (const { stem } of pkg.getFilesByRole("model")) addName(pkg, versioned.get(stem) ?? stem, "model");
    for (const { stem } of pkg.getFilesByRole("seed")) addName(pkg, stem, "seed");
    for (const { section, name, fields } of packageEntries)
      if (section === "snapshots" && fields.relation) addName(pkg, name, "snapshot");
  }
  for (const { pkg, stem } of environment.nodes.listFileNodes("snapshot")) addName(pkg, stem, "snapshot");
  return [...names.values()];
}

/** Until all YAML is loaded, reads only YAML in snapshot paths or in ancestor directories of a file such as `a_v2`. */
function getAvailableEntries({ schemas, packages, files }: RefNameEnvironment): SchemaEntry[] {
  if (schemas.isFullyLoaded) return schemas.listEntries();
  const versions = packages.projectPackages.flatMap((pkg) =>
    pkg.getFilesByRole("model").filter(({ stem }) => /_v\d+$/.test(stem)),
  );
  const directories = new Set(versions.flatMap(({ file }) => getAncestorDirectories(file)));
  return schemas.listFiles().flatMap(({ pkg, source: { file }, content }) => {
    const mayDeclareVersions = directories.has(posix.dirname(file)) && files.getText(file)?.includes("versions");
    return mayDeclareVersions || pkg.paths.snapshot.some((path) => isInside(path, file)) ? content.get().entries : [];
  });
}
