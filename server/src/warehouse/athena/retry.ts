import { setTimeout as sleep } from "node:timers/promises";
import type { DataMap } from "../../project/api.ts";
import { WarehouseError } from "../warehouse.ts";
import { isTransientError } from "./errors.ts";

const BASE_DELAY = 1000;
const MAX_DELAY = 100_000;

export interface RetryCounts {
  /** Retries of one HTTP request, made by the SDK. */
  readonly requestRetries: number;
  /** Retries of an API call that is still throttled after `requestRetries`. */
  readonly callRetries: number;
}

/** As in dbt-athena, `num_boto3_retries: 0` counts as unset. */
export function getRetryCounts(fields: DataMap): RetryCounts {
  const getCount = (key: string): number => {
    const count = Number(fields[key] ?? 0);
    if (Number.isInteger(count) && count >= 0) return count;
    throw new WarehouseError(
      "connection",
      `${key} in profiles.yml must be a non-negative integer, not ${fields[key]}.`,
    );
  };
  const callRetries = getCount("num_retries");
  return { requestRetries: getCount("num_boto3_retries") || callRetries, callRetries };
}

/** Repeats `send` after a transient error, at most `retryCount` times, with exponential backoff and full jitter. */
export async function retryTransientErrors<T>(
  send: () => Promise<T>,
  retryCount: number,
  signal: AbortSignal | undefined,
): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await send();
    } catch (error) {
      if (attempt >= retryCount || !isTransientError(error)) throw error;
    }
    await sleep(Math.random() * Math.min(BASE_DELAY * 2 ** attempt, MAX_DELAY), undefined, { signal });
  }
}
