const PROGRESS_INTERVAL_MILLISECONDS = 2000;

/** Returns a progress callback that logs at most once per `PROGRESS_INTERVAL_MILLISECONDS`, so a short job logs nothing. */
export function createProgressLogger(
  logMessage: (text: string) => void,
  label: string,
): (completedCount: number, total: number) => void {
  let lastLogTime = performance.now();
  return (completedCount, total) => {
    if (completedCount === total || performance.now() - lastLogTime < PROGRESS_INTERVAL_MILLISECONDS) return;
    lastLogTime = performance.now();
    logMessage(`${label}: ${completedCount} of ${total}`);
  };
}
