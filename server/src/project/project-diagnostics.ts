import { joinPath } from "../base/paths.ts";
import type { Project, ProjectDiagnostic } from "./api.ts";
import type { Engine } from "./engine.ts";
import { collectFileDiagnostics, getNodesInFile, visitDescriptions } from "./file-diagnostics.ts";
import type { BaseNode } from "./nodes/base-node.ts";
import { TemplateNode } from "./nodes/template-node.ts";
import { DEPENDENCY_FILES, LOCK_FILE } from "./packages/load.ts";
import { createDuplicateDiagnostic, getUnsetVariableDiagnostics, type ParseDiagnostic } from "./parse-diagnostic.ts";
import { getEngine } from "./project.ts";
import { appendYamlPath, createDiagnostic, readYaml, resolveYamlLocation } from "./yaml-file.ts";

/** The YAML files beside dbt_project.yml that dbt loads on every command. */
const ROOT_YAML_FILES = [...DEPENDENCY_FILES, LOCK_FILE, "vars.yml"];

/** Yields all of dbt's parse diagnostics for the project and its packages, in batches so that callers can pause. */
export function* iterateParseDiagnostics(project: Project): Generator<readonly ParseDiagnostic[]> {
  const engine = getEngine(project);
  const { files, graph, packages, root, schemas } = engine;
  if (packages.notInstalledDiagnostic) yield [{ ...packages.notInstalledDiagnostic, severity: "error" }];
  else if (packages.installMismatch) yield [packages.installMismatch];
  for (const name of ROOT_YAML_FILES) yield readYaml(files, joinPath(root.root, name)).diagnostics;
  for (const pkg of packages.projectPackages) {
    yield [...pkg.diagnostics, ...pkg.unsetVariables];
    for (const file of pkg.listFiles()) yield collectFileDiagnostics(engine, file, getNodesInFile(engine, file));
  }
  for (const file of schemas.listFiles()) yield file.content.get().unsetVariables;
  for (const entry of schemas.listEntries()) {
    const diagnostics: ProjectDiagnostic[] = [];
    visitDescriptions(entry, (text, { yamlLocation }) =>
      engine.docs.renderDescription(text, entry.pkg, undefined, ({ uncertainty }) =>
        diagnostics.push(
          ...getUnsetVariableDiagnostics(uncertainty, () =>
            resolveYamlLocation(files, appendYamlPath(yamlLocation, "description")),
          ),
        ),
      ),
    );
    yield diagnostics;
  }
  for (const node of graph.listNodes()) {
    if (node instanceof TemplateNode) yield node.unsetVariables;
  }
  yield findCollisions(engine);
}

/** Enabled nodes of different files that share an id or a table. */
function findCollisions({ graph, setup }: Engine): ProjectDiagnostic[] {
  // With a fallback target, both `enabled` and the relation names may differ from dbt's.
  if (setup.targetError) return [];
  const byId = new Map<string, BaseNode>();
  const byRelation = new Map<string, BaseNode>();
  const diagnostics: ProjectDiagnostic[] = [];
  for (const node of graph.listEnabledNodes()) {
    if (node.uncertainty) continue;
    const isRelational = ["model", "seed", "snapshot"].includes(node.resourceType);
    const relation = isRelational ? node.relation?.sql : undefined;
    const duplicate = byId.get(node.id);
    const other = relation === undefined ? undefined : byRelation.get(relation);
    byId.set(node.id, node);
    if (relation !== undefined) byRelation.set(relation, node);
    if (duplicate && duplicate.file !== node.file) {
      const duplicatePath = node.pkg.getRelativePath(duplicate.file);
      const message = `The ${node.resourceType} '${node.name}' is also defined in ${duplicatePath}. Rename or remove one.`;
      diagnostics.push(createDuplicateDiagnostic(node.resourceType, node.name, message, node.defaultLocation));
    } else if (other && (other.pkg !== node.pkg || other.name !== node.name)) {
      const message = `${other.id} and ${node.id} both build ${relation}. Change the alias or schema of one.`;
      diagnostics.push(createDiagnostic("duplicate-relation", message, node.defaultLocation));
    }
  }
  return diagnostics;
}
