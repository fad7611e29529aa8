import { UserError } from "../../base/user-error.ts";

/** A file was modified after its change was computed. Nothing was written. */
export class WriteConflictError extends UserError {}
