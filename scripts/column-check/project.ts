import type { Project, ProjectNode } from "../../server/src/project/api.ts";
import { isSqlModel } from "../../server/src/semantic/nodes.ts";
import { loadProjectSession } from "../open-project.ts";
import { dbtPython } from "../tools.ts";

export function openProjectDirectory(directory: string, target?: string): ReturnType<typeof loadProjectSession> {
  return loadProjectSession(directory, { target, editorPython: dbtPython });
}

export function getSqlModels(project: Project): ProjectNode[] {
  return project.listNodes().filter(isSqlModel);
}
