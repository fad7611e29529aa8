import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { SettingChangeQueue } from "../../client/src/shell/setting-changes.ts";

test("a second toggle reads the result of the first, and pending waits for both", async () => {
  const changes = new SettingChangeQueue();
  const values = [false];
  const toggleSetting = async () => {
    const shouldEnable = !values.at(-1);
    await setImmediate();
    values.push(shouldEnable);
  };
  void changes.enqueue(toggleSetting);
  void changes.enqueue(toggleSetting);
  await changes.pending;
  expect(values).toEqual([false, true, false]);
  expect(changes.pending).toBeUndefined();
});

test("a failed change rejects its caller and does not block the queue", async () => {
  const changes = new SettingChangeQueue();
  const failed = changes.enqueue(() => Promise.reject(new Error("Read-only.")));
  const next = changes.enqueue(async () => {});
  await expect(failed).rejects.toThrow("Read-only.");
  await expect(next).resolves.toBeUndefined();
});
