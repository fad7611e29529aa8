import { isNumericType } from "../../../semantic/compilation/cells.ts";
import type { SqlDialect } from "../../../sql/dialect.ts";

const BOUNDED_TEXT = /^(varchar|character varying)\s*\((\d+)\)$/i;

const TYPE_CATEGORIES = Object.entries({
  text: /^(text|varchar|char|character( varying)?|bpchar)\s*(\(\d+\))?$/i,
  datetime: /^(date|timestamp[\w\s()]*)$/i,
  boolean: /^bool(ean)?$/i,
  json: /^jsonb?$/i,
  uuid: /^uuid$/i,
});

/** A cast to `varchar(n)` truncates, where an insert fails or dbt widens the column. */
export function removeTextLength(type: string): string {
  return type.replace(BOUNDED_TEXT, "$1");
}

/** Returns the maximum length of a value of `type`, if it is a bounded text type. */
export function getTextLength(type: string): number | undefined {
  const length = BOUNDED_TEXT.exec(type)?.[2];
  return length ? Number(length) : undefined;
}

/** Whether the warehouse is known to reject an insert of `sourceType` into `targetType`, though a cast may succeed. */
export function rejectsAssignment(sourceType: string, targetType: string, { assignmentCasts }: SqlDialect): boolean {
  const [source, target] = [getTypeCategory(sourceType), getTypeCategory(targetType)];
  if (!source || !target || source === target) return false;
  return assignmentCasts === "none" || (assignmentCasts === "to-text" && target !== "text");
}

function getTypeCategory(type: string): string | undefined {
  return isNumericType(type) ? "number" : TYPE_CATEGORIES.find(([, pattern]) => pattern.test(type))?.[0];
}
