import { applyEdits, type FileChange } from "../../server/src/base/edits.ts";
import type { FileSystem } from "../../server/src/project/api.ts";
import { Settings } from "../../server/src/semantic/settings.ts";
import { WorkspaceSession } from "../../server/src/service/workspace-session.ts";
import type { Warehouse } from "../../server/src/warehouse/warehouse.ts";
import { parseFixture } from "./fixture.ts";

const ROOT = "/project";

/** Reads `files` on each call, so a test may mutate it. */
export function createMemoryFileSystem(files: Map<string, string>): FileSystem {
  return {
    readText: (file) => files.get(file)?.replace(/^\uFEFF/, ""),
    listDirectory(directory) {
      const prefix = directory.replace(/\/?$/, "/");
      const entries = new Map<string, boolean>();
      for (const file of files.keys()) {
        if (!file.startsWith(prefix)) continue;
        const [name, ...below] = file.slice(prefix.length).split("/");
        entries.set(name, below.length > 0);
      }
      return [...entries].map(([name, isDirectory]) => ({ name, isDirectory }));
    },
  };
}

interface Options {
  adapter?: string;
  settings?: Record<string, unknown>;
  warehouse?: Partial<Warehouse>;
  env?: Record<string, string>;
  trusted?: boolean;
}

/** A session over a project in memory, with no dbt installed. See `parseFixture` for the text. */
export function openProject(text: string, { adapter, settings, warehouse, env = {}, trusted = true }: Options = {}) {
  const fixture = parseFixture(text, adapter);
  const path = (relative: string) => `${ROOT}/${relative.replace(/^\//, "")}`;
  const files = new Map([...fixture.files].map(([relative, body]) => [path(relative), body]));
  const session = new WorkspaceSession({
    fileSystem: createMemoryFileSystem(files),
    trusted,
    env,
    openWarehouse: warehouse && (async () => warehouse as Warehouse),
  });
  session.setFolders([{ path: ROOT, settings: new Settings(settings) }]);

  /** Returns the text of each changed file after `changes`, by relative path. */
  function getTextAfter(changes: readonly FileChange[]): Record<string, string> {
    const after: Record<string, string> = {};
    const toRelativePath = (file: string) => file.slice(ROOT.length + 1);
    for (const change of changes) {
      if (change.kind === "create") after[toRelativePath(change.file)] = change.text;
      else if (change.kind === "edit") after[toRelativePath(change.file)] = applyEdits(change.before, change.edits);
      else {
        after[toRelativePath(change.to)] =
          after[toRelativePath(change.file)] ?? session.workspace.readText(change.file);
        delete after[toRelativePath(change.file)];
      }
    }
    return after;
  }

  return {
    session,
    project: session.getProject(path("dbt_project.yml")),
    files,
    file: fixture.cursor ? path(fixture.cursor.path) : "",
    offset: fixture.cursor?.offset ?? 0,
    path,
    getTextAfter,
  };
}
