import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout } from "node:timers/promises";

const SQLITE_BUSY = 5;
const POLL_INTERVAL_MILLISECONDS = 20;
const TIMEOUT_MILLISECONDS = 60_000;

/**
 * Runs `action` while no other Plumbline process of this user writes. SQLite is Node's only access to the operating
 * system's file locks, which are released when their process dies and so are never stale.
 */
export async function withWriteLock(action: () => void, signal?: AbortSignal): Promise<void> {
  const file = join(tmpdir(), `plumbline-${process.getuid?.() ?? "user"}.lock`);
  const deadline = performance.now() + TIMEOUT_MILLISECONDS;
  while (!tryWithLock(file, action)) {
    if (performance.now() > deadline) throw new Error(`Timed out waiting for another process to unlock ${file}.`);
    await setTimeout(POLL_INTERVAL_MILLISECONDS, undefined, { signal });
  }
}

function tryWithLock(file: string, action: () => void): boolean {
  let database: DatabaseSync | undefined;
  try {
    database = new DatabaseSync(file);
    database.exec("pragma journal_mode = memory; begin exclusive");
  } catch (error) {
    database?.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return false;
    throw new Error(`Cannot lock ${file}, so nothing was written. Set TMPDIR to a writable directory.`);
  }
  try {
    action();
  } finally {
    database.close();
  }
  return true;
}
