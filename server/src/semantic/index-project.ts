import { waitForTimeSlice } from "../base/time-slicer.ts";
import type { Project } from "../project/api.ts";

const SLICE_MILLISECONDS = 20;

/** Evaluates the entire graph in time slices, so that `signal` can abort it. */
export async function indexProject(project: Project, signal?: AbortSignal): Promise<void> {
  while (!project.indexWithinBudget(SLICE_MILLISECONDS, () => signal?.throwIfAborted())) {
    await waitForTimeSlice();
    signal?.throwIfAborted();
  }
}
