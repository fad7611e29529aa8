import { normalizePath } from "../server/src/base/paths.ts";
import type { Project } from "../server/src/project/api.ts";
import { diskFileSystem } from "../server/src/project/disk.ts";
import { Settings } from "../server/src/semantic/settings.ts";
import { type SessionOptions, WorkspaceSession } from "../server/src/service/workspace-session.ts";

interface Options extends Partial<Pick<SessionOptions, "env" | "profilesDir" | "target" | "vars">> {
  readonly editorPython?: string;
}

/** Loads the project in `directory` in the current process. */
export function loadProjectSession(
  directory: string,
  { editorPython, ...options }: Options,
): { session: WorkspaceSession; project: Project } {
  const path = normalizePath(directory);
  const session = new WorkspaceSession({ fileSystem: diskFileSystem, trusted: true, env: process.env, ...options });
  session.setFolders([{ path, settings: new Settings(), editorPython }]);
  return { session, project: session.getProject(`${path}/dbt_project.yml`) };
}
