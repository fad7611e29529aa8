import { UserError } from "../base/user-error.ts";
import { getProjectStatus, switchTarget } from "../operations/setup/status.ts";
import type { ProjectStatus, SetupCheck } from "../protocol/setup.ts";
import { OperationGroup } from "./operation-runner.ts";
import type { ExitStatus } from "./types.ts";

export interface SetupListeners {
  readonly onBegin?: (checkName: string) => Promise<void>;
  readonly onCheck: (check: SetupCheck) => void;
}

/** Projects, their targets and Check Setup. */
export class SetupOperations extends OperationGroup {
  listProjects(): { readonly root: string; readonly name: string }[] {
    return this.workspace.session.workspace.listProjects().map(({ root, name }) => ({ root, name }));
  }

  findProjectRoot(file: string): string | undefined {
    return this.workspace.session.workspace.findProject(file)?.root;
  }

  /** Returns the status of the project of `file`, or of the first project if `file` is undefined. */
  getStatus(file: string | undefined): (ProjectStatus & { readonly root: string }) | undefined {
    const { session } = this.workspace;
    const project = file ? session.workspace.findProject(file) : session.workspace.listProjects()[0];
    return project && { ...getProjectStatus(session, project), root: project.root };
  }

  /** Selects a stored `target` without validating it, so that the project need not be loaded. */
  restoreTarget(root: string, target: string): void {
    this.workspace.session.selectTarget(root, target);
  }

  switchTarget(file: string, target: string, signal?: AbortSignal): Promise<void> {
    return this.runner.run({ file, signal }, ({ session, project }) => {
      switchTarget(session, project, target);
      this.workspace.notifyChanged();
    });
  }

  /** The fallback target covers a missing profile, but must not replace the explicit `target` option. */
  validateTargetOption(file: string): void {
    const { session } = this.workspace;
    const targetError = session.options.target && session.getProject(file).setup.targetError;
    if (targetError) throw new UserError(targetError);
  }

  checkSetup(file: string, { onBegin, onCheck }: SetupListeners, signal?: AbortSignal): Promise<ExitStatus> {
    return this.runner.run({ file, signal }, async ({ session, project, signal }) => {
      const { checkSetup } = await import("../operations/setup/check.ts");
      let status: ExitStatus = 0;
      for await (const check of checkSetup(session, project, signal, onBegin)) {
        onCheck(check);
        if (check.status === "error") status = 1;
      }
      return status;
    });
  }
}
