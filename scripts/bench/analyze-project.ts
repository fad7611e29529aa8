import { groupByKeys } from "../../server/src/base/collections.ts";
import { isInside } from "../../server/src/base/paths.ts";
import { scanBlocks } from "../../server/src/jinja/index.ts";
import type { Project } from "../../server/src/project/api.ts";
import { getColumns } from "../../server/src/semantic/columns/index.ts";
import { isSqlModel } from "../../server/src/semantic/nodes.ts";
import type { Session } from "../../server/src/semantic/session.ts";
import { createEnvironmentWithDbt } from "../../test/support/cli.ts";
import { reportFatalError } from "../command.ts";
import { loadProjectSession } from "../open-project.ts";
import type { BenchmarkProject, HubModel, SharedMacro } from "./benchmark-project.ts";

/** Size percentiles of the models that the benchmark edits. */
const SIZE_PERCENTILES = [0.5, 0.25, 0.75, 0.95];
const MAX_MACRO_CANDIDATES = 20;

function analyzeProject(directory: string): BenchmarkProject {
  const { session, project } = loadProjectSession(directory, { env: createEnvironmentWithDbt() });
  const { root } = project;
  const getFileSize = (file: string): number => project.readText(file)?.length ?? 0;
  const listFilesBySize = (extensionPattern: RegExp): string[] =>
    project
      .listFiles()
      .filter((file) => extensionPattern.test(file) && project.paths.model.some((path) => isInside(path, file)))
      .map((file) => ({ file, size: getFileSize(file) }))
      .sort((a, b) => a.size - b.size)
      .map(({ file }) => file);
  const modelFiles = listFilesBySize(/\.sql$/);
  const findCompilableModel = (percentile: number): string[] => {
    const modelFile = modelFiles
      .slice(Math.floor(modelFiles.length * percentile))
      .find((file) => compileFile(project, file) !== undefined);
    return modelFile ? [modelFile] : [];
  };
  const [first, ...others] = new Set(SIZE_PERCENTILES.flatMap(findCompilableModel));
  const models = first ? ([first, ...others] as const) : undefined;
  const targetFile = modelFiles.find((file) => !models?.includes(file) && hasNoParentModel(project, file));
  const target = targetFile && project.getNodesInFile(targetFile)[0]?.name;
  if (!models || !target) throw new Error(`Cannot benchmark ${root}: too few models compile without a warehouse.`);
  const macro = findSharedMacro(session, project, modelFiles);
  return {
    root,
    modelCount: modelFiles.length,
    models,
    target,
    hub: findHubModel(project),
    yaml: listFilesBySize(/\.ya?ml$/).at(-1),
    macro,
  };
}

function findHubModel(project: Project): HubModel {
  const models = project.listNodes().filter((node) => isSqlModel(node) && node.packageName === project.name);
  const [hub] = models.sort((a, b) => project.getChildren(b).length - project.getChildren(a).length);
  if (!hub) throw new Error(`The root project in ${project.root} has no SQL model.`);
  const column = getColumns(project, hub).columns[0]?.name ?? "id";
  return { id: hub.id, name: hub.name, file: hub.file, column, childCount: project.getChildren(hub).length };
}

function compileFile(project: Project, file: string): string | undefined {
  const [node] = project.getNodesInFile(file);
  const result = node?.enabled ? project.compile(node) : undefined;
  return result?.status === "compiled" ? result.sql : undefined;
}

/** A `ref` to a model with no parent model cannot create a cycle. */
function hasNoParentModel(project: Project, file: string): boolean {
  const [node] = project.getNodesInFile(file);
  return node?.enabled === true && !node.dependsOn.some((id) => id.startsWith("model."));
}

function findSharedMacro(session: Session, project: Project, models: readonly string[]): SharedMacro | undefined {
  const findCalledNames = (file: string): string[] => [...new Set(project.readText(file)?.match(/\w+(?=\()/g))];
  const callers = groupByKeys(models, findCalledNames);
  const projectFiles = new Set(project.listFiles());
  const candidates = project
    .listMacros()
    .filter(({ name, location }) => callers.has(name) && projectFiles.has(location.file))
    .map(({ name, location }) => ({ name, file: location.file, calledFrom: callers.get(name) ?? [] }))
    .sort((a, b) => b.calledFrom.length - a.calledFrom.length);
  for (const { name, file, calledFrom } of candidates.slice(0, MAX_MACRO_CANDIDATES)) {
    const text = project.readText(file) ?? "";
    const offset = scanBlocks(text).blocks.find((block) => block.name.name === name)?.body.start ?? 0;
    const marker = "/* a trial edit */";
    session.workspace.setText(file, text.slice(0, offset) + marker + text.slice(offset));
    const caller = calledFrom
      .slice(0, MAX_MACRO_CANDIDATES)
      .find((model) => compileFile(project, model)?.includes(marker));
    session.workspace.setText(file, undefined);
    if (caller) return { name, file, offset, callerCount: calledFrom.length, caller };
  }
  return undefined;
}

try {
  console.log(JSON.stringify(analyzeProject(process.argv[2] ?? ".")));
} catch (error) {
  reportFatalError(error);
}
