import type { DbtEnvironment } from "../dbt/api.ts";
import type { FileSystem, Project, Workspace } from "../project/api.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import type { Settings } from "./settings.ts";

/** What features need beyond a `Project`: its settings, dbt environment and warehouse. Implemented in service/. */
export interface Session {
  readonly options: { readonly trusted: boolean; readonly fileSystem: FileSystem };
  readonly workspace: Workspace;
  /** Returns the project that contains `file`. Throws a `UserError` if there is none. */
  getProject(file: string): Project;
  getSettings(project: Pick<Project, "root">): Settings;
  getDbtEnvironment(project: Pick<Project, "root">): DbtEnvironment;
  /**
   * Returns `project` evaluated with the `plumbline.metadataTarget` target. Sync and Generate model pass the result to
   * `getWarehouse` to read metadata.
   */
  getMetadataProject(project: Project): Project;
  /** Opens a connection on first use. Call it only for an explicit user command, never in response to typing. */
  getWarehouse(project: Project): Promise<Warehouse>;
  selectTarget(root: string, target: string): void;
  /** Invalidates everything that was computed from `files`. */
  onFilesChanged(files: readonly string[]): void;
}
