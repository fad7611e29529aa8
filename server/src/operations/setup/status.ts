import { UserError } from "../../base/user-error.ts";
import type { Project } from "../../project/api.ts";
import type { ProjectStatus } from "../../protocol/setup.ts";
import type { Session } from "../../semantic/session.ts";
import { findProjectFileError } from "./diagnostics.ts";

export function getProjectStatus(session: Session, project: Project): ProjectStatus {
  const { target, targetError } = project.setup;
  const metadataTarget = session.getSettings(project).get("plumbline.metadataTarget");
  return {
    name: project.name,
    adapter: target.type,
    target: target.name,
    targets: session.getDbtEnvironment(project).getTargetNames(),
    metadataTarget: metadataTarget && metadataTarget !== target.name ? metadataTarget : undefined,
    errorMessage: findProjectFileError(project)?.message ?? targetError,
  };
}

export function switchTarget(session: Session, project: Project, target: string): void {
  const targets = session.getDbtEnvironment(project).getTargetNames();
  if (!targets.includes(target)) {
    throw new UserError(
      `The profile of ${project.name} has no target ${target}. Available targets: ${targets.join(", ") || "none"}.`,
    );
  }
  if (target !== project.setup.target.name) session.selectTarget(project.root, target);
}
