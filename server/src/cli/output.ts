import { fstatSync, writeFileSync } from "node:fs";

/** Small enough to fit in a pipe buffer, so that the consumer can process output concurrently. */
const MAX_BUFFERED_LINES = 200;

let hasFailed = false;

/**
 * After a write error the command continues, so that its exit status still reports diagnostics. Only status 0 becomes 2.
 */
export function watchStandardOutput(): void {
  process.stdout.on("error", recordWriteError);
  process.once("exit", (status) => {
    if (hasFailed && status === 0) process.exitCode = 2;
  });
}

function recordWriteError({ code, message }: NodeJS.ErrnoException): void {
  // A reader such as `head` closes the pipe on purpose.
  if (!hasFailed && code !== "EPIPE") console.error(`plumbline: cannot write to standard output: ${message}`);
  hasFailed = true;
}

/** Standard output. Lines printed in one event-loop tick are written together. */
export class Output {
  private lines: string[] = [];
  private readonly isFile = fstatSync(process.stdout.fd).isFile();

  printLine(text: string): void {
    if (this.lines.push(text) === 1) setImmediate(() => this.flush());
    else if (this.lines.length >= MAX_BUFFERED_LINES) this.flush();
  }

  flush(): void {
    const { lines } = this;
    this.lines = [];
    if (lines.length === 0 || hasFailed) return;
    const text = [...lines, ""].join("\n");
    try {
      // `process.stdout` ignores a short write, which is how a file's disk first reports that it is full.
      if (this.isFile) writeFileSync(process.stdout.fd, text);
      else process.stdout.write(text);
    } catch (error) {
      recordWriteError(error as NodeJS.ErrnoException);
    }
  }
}
