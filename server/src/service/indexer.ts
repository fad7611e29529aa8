import { setTimeout as sleep } from "node:timers/promises";
import { SLICE_MILLISECONDS, waitForTimeSlice } from "../base/time-slicer.ts";
import type { Project } from "../project/api.ts";

/** Idle time required before a slice, so that the diagnostics and preview for a keystroke run first. */
const IDLE_DELAY_MS = 25;
/** Maximum delay between slices, so that continuous messages cannot starve indexing. */
const MAX_SLICE_DELAY_MS = 200;
/** Idle time required before reindexing, which is not urgent because requests compute their results on demand. */
const REINDEX_DEBOUNCE_MS = 400;
/** Reindexing is reported as busy only after this much work. */
const BUSY_THRESHOLD_MS = 500;

interface IndexJob {
  readonly waiters: Set<{ resolve(): void; reject(error: unknown): void }>;
  elapsedMs: number;
}

/** Indexes the active projects, in time slices between client messages. */
export class Indexer {
  private readonly events: { onBusyChanged(): void; onError(error: unknown): void };
  private readonly jobs = new Map<Project, IndexJob>();
  private readonly indexedRevisions = new WeakMap<Project, number>();
  private isWorking = false;
  private lastMessageAt = 0;
  private lastSliceAt = 0;

  constructor(events: { onBusyChanged(): void; onError(error: unknown): void }) {
    this.events = events;
  }

  /** Whether the client should show an indexing indicator. */
  get isBusy(): boolean {
    return [...this.jobs].some(
      ([project, { elapsedMs }]) => !this.indexedRevisions.has(project) || elapsedMs > BUSY_THRESHOLD_MS,
    );
  }

  recordMessage(): void {
    this.lastMessageAt = performance.now();
  }

  /** Starts indexing `projects`, and cancels the job of any other project unless a request is waiting for it. */
  setActiveProjects(projects: ReadonlySet<Project>): void {
    for (const [project, { waiters }] of this.jobs) {
      if (!projects.has(project) && waiters.size === 0) this.jobs.delete(project);
    }
    for (const project of projects) if (!this.isCurrent(project)) this.startJob(project);
  }

  async waitUntilIndexed(project: Project, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    if (this.isCurrent(project)) return;
    const wasBusy = this.isBusy;
    const { waiters } = this.startJob(project);
    if (this.isBusy !== wasBusy) this.events.onBusyChanged();
    await new Promise<void>((resolve, reject) => {
      const waiter = { resolve, reject };
      waiters.add(waiter);
      signal?.addEventListener("abort", () => waiters.delete(waiter) && reject(signal.reason), { once: true });
    });
  }

  private isCurrent(project: Project): boolean {
    return this.indexedRevisions.get(project) === project.revision;
  }

  private startJob(project: Project): IndexJob {
    const job = this.jobs.get(project) ?? { waiters: new Set(), elapsedMs: 0 };
    this.jobs.set(project, job);
    if (!this.isWorking) void this.processJobs();
    return job;
  }

  private async processJobs(): Promise<void> {
    this.isWorking = true;
    this.lastSliceAt = performance.now();
    while (this.jobs.size > 0) {
      await waitForTimeSlice();
      const jobs = [...this.jobs];
      const urgent =
        jobs.find(([, job]) => job.waiters.size > 0) ?? jobs.find(([project]) => !this.indexedRevisions.has(project));
      const dueAt = urgent
        ? Math.min(this.lastMessageAt + IDLE_DELAY_MS, this.lastSliceAt + MAX_SLICE_DELAY_MS)
        : this.lastMessageAt + REINDEX_DEBOUNCE_MS;
      const next = urgent ?? jobs[0];
      const delayMs = dueAt - performance.now();
      if (delayMs > 0) await sleep(Math.min(delayMs, IDLE_DELAY_MS));
      else if (next) this.runSlice(...next);
    }
    this.isWorking = false;
  }

  private runSlice(project: Project, job: IndexJob): void {
    const [wasBusy, start] = [this.isBusy, performance.now()];
    try {
      if (project.indexWithinBudget(SLICE_MILLISECONDS)) {
        this.finishJob(project);
        for (const waiter of job.waiters) waiter.resolve();
      }
    } catch (error) {
      this.finishJob(project);
      for (const waiter of job.waiters) waiter.reject(error);
      this.events.onError(error);
    }
    this.lastSliceAt = performance.now();
    job.elapsedMs += this.lastSliceAt - start;
    if (this.isBusy !== wasBusy) this.events.onBusyChanged();
  }

  /** Marks `project` as indexed. Also called after an error, which would otherwise repeat until the next edit. */
  private finishJob(project: Project): void {
    this.jobs.delete(project);
    this.indexedRevisions.set(project, project.revision);
  }
}
