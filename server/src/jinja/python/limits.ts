import { TemplateError } from "./errors.ts";

export const LIMITS = {
  /** Statements executed, calls made and items processed per render. */
  steps: 10_000_000,
  /** Macro call depth. Python reaches its recursion limit earlier. */
  depth: 200,
  characters: 32_000_000,
  items: 2_000_000,
  /** As in Jinja's sandbox. */
  range: 100_000,
  /** Python cannot convert an int of more than 4,300 digits to a string. */
  intBits: 16_384,
} as const;

const CHARACTERS_PER_STEP = 32;
/** One render may trigger a render of every node, so the steps of nested renders are divided by this factor. */
const NESTED_RENDER_STEP_DIVISOR = 16;

/** The number of steps between cancellation checks: about a millisecond. */
const CANCELLATION_INTERVAL = 10_000;

// Evaluation is synchronous, so the budget is module state instead of a parameter of every operation.
const stepBudget = { remaining: 0, running: false, nextCheckAt: 0 };
let cancellationCheck: (() => void) | undefined;

export function throwLimitError(message: string): never {
  throw new TemplateError(message, "limit");
}

function formatCount(amount: number): string {
  return amount.toLocaleString("en-US");
}

export function consumeSteps(steps: number): void {
  if (!stepBudget.running) return;
  stepBudget.remaining -= steps;
  if (stepBudget.remaining < stepBudget.nextCheckAt) checkStepBudget();
}

function checkStepBudget(): void {
  cancellationCheck?.();
  stepBudget.nextCheckAt = Math.max(0, stepBudget.remaining - CANCELLATION_INTERVAL);
  if (stepBudget.remaining < 0) {
    throwLimitError(
      `Template exceeds the limit of ${formatCount(LIMITS.steps)} steps. Check for an unbounded loop or recursion.`,
    );
  }
}

export function consumeTextSteps(length: number): void {
  if (length > CHARACTERS_PER_STEP) consumeSteps(Math.floor(length / CHARACTERS_PER_STEP));
}

export function runWithStepBudget<Result>(callback: () => Result): Result {
  cancellationCheck?.();
  const { remaining, running, nextCheckAt } = stepBudget;
  stepBudget.nextCheckAt = LIMITS.steps - CANCELLATION_INTERVAL;
  stepBudget.remaining = LIMITS.steps;
  stepBudget.running = true;
  try {
    return callback();
  } finally {
    stepBudget.remaining = running
      ? remaining - Math.floor((LIMITS.steps - stepBudget.remaining) / NESTED_RENDER_STEP_DIVISOR)
      : 0;
    stepBudget.running = running;
    stepBudget.nextCheckAt = nextCheckAt;
  }
}

/** Runs `callback`, and calls `check` before and during each of its renders. An error from `check` propagates. */
export function runWithCancellation<Result>(check: (() => void) | undefined, callback: () => Result): Result {
  const outerCheck = cancellationCheck;
  cancellationCheck = check ?? outerCheck;
  try {
    return callback();
  } finally {
    cancellationCheck = outerCheck;
  }
}

export function checkTextLength(length: number): void {
  if (length > LIMITS.characters) {
    throwLimitError(`String exceeds the limit of ${formatCount(LIMITS.characters)} characters. Reduce its length.`);
  }
}

/** Checks the limit and consumes steps. Call it before allocating a string of `length` characters. */
export function reserveText(length: number): void {
  checkTextLength(length);
  consumeTextSteps(length);
}

export function checkItemCount(itemCount: number): void {
  if (itemCount > LIMITS.items) {
    throwLimitError(`Collection exceeds the limit of ${formatCount(LIMITS.items)} items. Reduce its size.`);
  }
}

/** Checks the limit and consumes steps. Call it before allocating a collection of `itemCount` items. */
export function reserveItems(itemCount: number): void {
  checkItemCount(itemCount);
  if (itemCount > 0) consumeSteps(itemCount);
}

/** Consumes one step per 32 items: copying or comparing an item is much cheaper than executing a statement. */
export function consumeScanSteps(itemCount: number): void {
  consumeSteps(itemCount >> 5);
}
