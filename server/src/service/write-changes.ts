import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { applyEdits, type FileChange } from "../base/edits.ts";
import { getErrorMessage, UserError } from "../base/user-error.ts";
import { WriteConflictError } from "../semantic/properties/write-conflict.ts";
import { withWriteLock } from "./write-lock.ts";

const BOM = "\uFEFF";
const WRITE_PERMISSIONS = 0o222;

/** Applies one change, and pushes its rollback steps onto `undoSteps`. */
type Write = (undoSteps: (() => void)[]) => void;

/**
 * Applies all of `changes` or none. Throws a WriteConflictError if another writer has changed one of the files.
 * The writes are synchronous, so that no signal handler runs between two of them.
 */
export async function writeChanges(changes: readonly FileChange[], signal?: AbortSignal): Promise<void> {
  if (changes.length === 0) return;
  try {
    await withWriteLock(() => commitWrites(changes.map(prepareWrite)), signal);
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof UserError ? error : new UserError(getErrorMessage(error));
  }
}

function commitWrites(writes: readonly Write[]): void {
  const undoSteps: (() => void)[] = [];
  try {
    for (const write of writes) write(undoSteps);
  } catch (error) {
    const failures: string[] = [];
    for (const undo of undoSteps.toReversed()) {
      try {
        undo();
      } catch (failure) {
        failures.push(getErrorMessage(failure));
      }
    }
    if (failures.length > 0)
      throw new UserError(`${getErrorMessage(error)}\nThe rollback failed:\n${failures.join("\n")}`);
    throw error instanceof UserError ? error : new UserError(`Nothing was written: ${getErrorMessage(error)}`);
  }
}

function prepareWrite(change: FileChange): Write {
  const { file } = change;
  if (change.kind === "edit") {
    const original = readBytes(file);
    if (original && !isUtf8(original)) throw new UserError(`${file} is not UTF-8, so nothing was written.`);
    const bom = [BOM, ""].find((prefix) => original?.equals(Buffer.from(prefix + change.before)));
    if (!original || bom === undefined) throw createConflictError(file);
    assertWritable(file);
    const updated = Buffer.from(bom + applyEdits(change.before, change.edits));
    return (undoSteps) => {
      replaceContent(file, original, updated);
      undoSteps.push(() => replaceContent(file, updated, original));
    };
  }
  const destination = change.kind === "rename" ? change.to : file;
  assertAbsent(destination);
  return (undoSteps) => {
    createDirectory(dirname(destination), undoSteps);
    assertAbsent(destination);
    if (change.kind === "rename") {
      fs.renameSync(file, destination);
      undoSteps.push(() => fs.renameSync(destination, file));
      return;
    }
    const descriptor = fs.openSync(file, "wx");
    undoSteps.push(() => fs.rmSync(file));
    try {
      fs.writeFileSync(descriptor, change.text);
    } finally {
      fs.closeSync(descriptor);
    }
  };
}

function createDirectory(directory: string, undoSteps: (() => void)[]): void {
  if (fs.existsSync(directory)) return;
  createDirectory(dirname(directory), undoSteps);
  fs.mkdirSync(directory);
  undoSteps.push(() => fs.rmdirSync(directory));
}

/** Compare-and-swap: the comparison with `expected` is the last step before the file changes. */
function replaceContent(file: string, expected: Buffer, content: Buffer): void {
  const target = fs.realpathSync(file);
  const { mode, uid, gid, nlink } = fs.statSync(target);
  const assertUnchanged = (): void => {
    if (!readBytes(target)?.equals(expected)) throw createConflictError(file);
  };
  // The name is fixed, so that the next write removes a temporary file left by a killed process.
  const temporary = join(dirname(target), ".plumbline.tmp");
  try {
    fs.rmSync(temporary, { force: true });
    fs.writeFileSync(temporary, content, { flag: "wx", mode, flush: true });
    fs.chmodSync(temporary, mode);
    const created = fs.statSync(temporary);
    assertUnchanged();
    // A rename would detach the other hard links, or change the owner.
    if (nlink > 1 || created.uid !== uid || created.gid !== gid) overwriteInPlace(target, expected, content);
    else fs.renameSync(temporary, target);
  } catch (error) {
    throw error instanceof UserError ? error : new Error(`cannot write ${basename(file)}: ${getErrorMessage(error)}`);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/** Truncates only after the write, so that `original` can be restored on a full disk. */
function overwriteInPlace(file: string, original: Buffer, content: Buffer): void {
  const overwriteFile = (bytes: Buffer): void => {
    fs.writeFileSync(file, bytes, { flag: "r+" });
    fs.truncateSync(file, bytes.length);
  };
  try {
    overwriteFile(content);
  } catch (error) {
    overwriteFile(original);
    throw error;
  }
}

function readBytes(file: string): Buffer | undefined {
  return fs.existsSync(file) ? fs.readFileSync(file) : undefined;
}

function assertWritable(file: string): void {
  const error = new UserError(`${file} is read-only, so nothing was written.`);
  // The superuser passes the access check on any file.
  if ((fs.statSync(file).mode & WRITE_PERMISSIONS) === 0) throw error;
  try {
    fs.accessSync(file, fs.constants.W_OK);
  } catch {
    throw error;
  }
}

function assertAbsent(file: string): void {
  if (fs.existsSync(file)) throw new WriteConflictError(`${file} exists already, so nothing was written.`);
}

function createConflictError(file: string): WriteConflictError {
  return new WriteConflictError(`${file} was changed by another process, so nothing was written.`);
}
