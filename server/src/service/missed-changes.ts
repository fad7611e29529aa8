import { existsSync, statSync } from "node:fs";
import { getAncestorDirectories, isInside, joinPath } from "../base/paths.ts";
import { TimeSlicer } from "../base/time-slicer.ts";
import type { Project } from "../project/api.ts";

/** File system timestamps have a coarser resolution than `Date.now()`. */
const CLOCK_TOLERANCE_MS = 20;

/** Detects unreported file changes by ctime, since the client's file watcher may be delayed or absent. */
export class MissedChangeDetector {
  private readonly startedAt = Date.now();
  private readonly checkedAt = new WeakMap<Project, number>();
  private readonly reportedAt = new Map<string, number>();

  recordReportedFiles(files: readonly string[]): void {
    for (const file of files) this.reportedAt.set(file, Date.now());
  }

  /** Returns the changed files of `project`. `externalFiles` are its inputs outside the project directories. */
  async findChangedFiles(project: Project, externalFiles: readonly string[]): Promise<string[]> {
    const since = (this.checkedAt.get(project) ?? this.startedAt) - CLOCK_TOLERANCE_MS;
    const now = Date.now();
    const timeSlicer = new TimeSlicer();
    const directories = new Set([project.root, ...Object.values(project.paths).flat()]);
    const isUnchanged = (file: string): boolean =>
      getChangeTime(file) <= Math.max(since, this.reportedAt.get(file) ?? 0);
    const changed = externalFiles.filter((file) => !isUnchanged(file) && existsSync(file));
    for (const file of project.listFiles()) {
      if (timeSlicer.isSliceExpired) await timeSlicer.pause();
      if (!isUnchanged(file)) changed.push(file);
      for (const directory of getAncestorDirectories(file))
        if (isInside(project.root, directory)) directories.add(directory);
    }
    // Reporting `directory/*` only lists the directory again. Reporting the directory itself would also reread its files.
    for (const directory of directories) if (getChangeTime(directory) >= since) changed.push(joinPath(directory, "*"));
    this.checkedAt.set(project, now);
    return changed;
  }
}

/** Returns the ctime of `path` in milliseconds, or NaN if it does not exist. */
function getChangeTime(path: string): number {
  try {
    return Math.floor(statSync(path).ctimeMs);
  } catch {
    return Number.NaN;
  }
}
