import { expect, onTestFinished, test, vi } from "vitest";
import { BridgeProcess } from "../../../server/src/warehouse/bridge/process.ts";

const EXIT_MID_RESPONSE_SCRIPT = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  if (!JSON.parse(line).id) console.log('{"id": 0}');
  else process.stdout.write('{"id": 1, "rows": [["a', () => process.exit(9));
})`;

test("a bridge that exits mid-response rejects the call without an uncaught exception", async () => {
  const commandLine = { command: process.execPath, args: ["-e", EXIT_MID_RESPONSE_SCRIPT], cwd: ".", env: {} };
  const uncaught: unknown[] = [];
  const recordError = (error: unknown) => uncaught.push(error);
  process.on("uncaughtExceptionMonitor", recordError);
  await expect(new BridgeProcess(commandLine, {}, String).call({ sql: "select 1" }, undefined)).rejects.toThrow(
    /status 9/,
  );
  process.off("uncaughtExceptionMonitor", recordError);
  expect(uncaught).toEqual([]);
});

/** Starts a bridge that runs the Node `script` instead of Python, with fake timers. */
function startStubBridge(script: string) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  return new BridgeProcess({ command: process.execPath, args: ["-e", script], cwd: ".", env: {} }, {}, String);
}

test("kills a bridge after the two-minute startup timeout, and rejects the call", async () => {
  const bridge = startStubBridge("process.stdin.resume()");
  const call = bridge.call({ sql: "select 1" }, undefined);
  vi.advanceTimersByTime(119_999);
  expect(bridge.hasEnded).toBe(false);
  vi.advanceTimersByTime(1);
  await expect(call).rejects.toThrow(/SIGKILL.*Startup timed out after 120 s/);
});

const IGNORE_CANCEL_SCRIPT = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id = 0, sql, cancel } = JSON.parse(line);
  if (sql !== "slow" && !cancel) console.log(JSON.stringify({ id }));
})`;

test("stops a bridge that has not cancelled a query after five seconds", async () => {
  const bridge = startStubBridge(IGNORE_CANCEL_SCRIPT);
  const controller = new AbortController();
  const slowCall = bridge.call({ sql: "slow" }, controller.signal);
  // The response to this call proves that the slow query has been sent.
  await bridge.call({ sql: "quick" }, undefined);
  controller.abort();
  vi.advanceTimersByTime(4999);
  expect(bridge.hasEnded).toBe(false);
  vi.advanceTimersByTime(1);
  await expect(slowCall).rejects.toThrow(/Cancelling a query timed out/);
});

test.each([0, 200_000])("a long secret on stderr is masked before truncation, after %d characters", async (length) => {
  const secret = `${"canary".repeat(1000)}\ncanary-last-line`;
  const script = `process.stderr.write("x".repeat(${length}) + "bad token " + process.env.SECRET)`;
  const commandLine = { command: process.execPath, args: ["-e", script], cwd: ".", env: { SECRET: secret } };
  const bridge = new BridgeProcess(commandLine, {}, (text) => text.replaceAll(secret, "*****"));
  await expect(bridge.call({ sql: "select 1" }, undefined)).rejects.toThrow(/bad token \*{5}$/);
});
