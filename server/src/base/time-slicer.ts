export const SLICE_MILLISECONDS = 2;
/** Event-loop ticks that a request takes from the pipe to its handler, or a response from the handler to the pipe. */
const TICKS_PER_MESSAGE = 3;

const resumeQueue: (() => void)[] = [];
let ticksToSkip = 0;

/** Suspends all time-sliced work for `TICKS_PER_MESSAGE` ticks, so that a message is handled first. */
export function deferSlicedWork(): void {
  ticksToSkip = TICKS_PER_MESSAGE;
}

/** Yields between two time slices. One caller resumes per tick, so concurrent jobs never block for several slices. */
export function waitForTimeSlice(): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  if (resumeQueue.push(resolve) === 1) setImmediate(resumeNextJob);
  return promise;
}

function resumeNextJob(): void {
  if (ticksToSkip > 0) ticksToSkip--;
  else resumeQueue.shift()?.();
  if (resumeQueue.length > 0) setImmediate(resumeNextJob);
}

/** Divides a long loop into time slices, so that requests are handled between them. */
export class TimeSlicer {
  private sliceStart = performance.now();

  get isSliceExpired(): boolean {
    return performance.now() - this.sliceStart > SLICE_MILLISECONDS;
  }

  async pause(): Promise<void> {
    await waitForTimeSlice();
    this.sliceStart = performance.now();
  }
}
