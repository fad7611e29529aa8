import { spawn } from "node:child_process";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { listenOnLoopback } from "../harness/ports.ts";
import { describeWithTools } from "../harness/tools.ts";
import { findDescendants, isAlive } from "../support/processes.ts";
import { writeProject } from "../support/temp.ts";
import { startTestServer } from "../support/test-server.ts";

type Server = Awaited<ReturnType<typeof startTestServer>>;

const ORDERS = "//- /models/orders.sql\nselect 1 as id\n";
const TERMINATIONS: Record<string, (server: Server) => unknown> = {
  "a shutdown": (server) => server.stop(),
  "its input closing": (server) => server.child.stdin.end(),
  SIGTERM: (server) => server.child.kill("SIGTERM"),
};

const requestPreview = (server: Server, path: string) =>
  server.request("plumbline/preview", { uri: server.uri(path), queryId: 1 });

async function waitForChild(server: Server, commandFragment: string): Promise<number> {
  const findChildren = () => findDescendants(server.child.pid, commandFragment);
  await expect.poll(findChildren).toHaveLength(1);
  const [pid] = findChildren();
  onTestFinished(() => void (isAlive(pid) && process.kill(pid, "SIGKILL")));
  return pid;
}

describe.skipIf(process.platform === "win32")("server termination", () => {
  test("follows the exit of the editor process, even if the pipes stay open", async () => {
    const editor = spawn(process.execPath, ["-e", "process.stdin.resume()"]);
    const server = await startTestServer(writeProject(ORDERS), { initialize: { processId: editor.pid } });
    editor.kill();
    expect(await server.exited).toEqual([1, null]);
  });

  test.each(Object.keys(TERMINATIONS))("by %s terminates a hanging dbt process", async (termination) => {
    const root = writeProject(`${ORDERS}//- /dbt\n#!/bin/sh\nexec sleep 600\n`);
    chmodSync(join(root, "dbt"), 0o755);
    const settings = { "plumbline.dbtCommand": [join(root, "dbt")] };
    const server = await startTestServer(root, { initializationOptions: { settings } });
    const run = server.request("plumbline/runDbt", { uri: server.uri("models/orders.sql"), taskId: 1, command: "run" });
    run.catch(() => {});
    const dbt = await waitForChild(server, "sleep 600");
    expect(await server.listCompletionLabels("models/new.sql")).toContain("orders");

    await TERMINATIONS[termination](server);
    await server.exited;
    await expect.poll(() => isAlive(dbt)).toBe(false);
  });

  test.each(Object.keys(TERMINATIONS))("by %s cancels a running query", async (termination) => {
    const methods: string[] = [];
    const trino = createServer((request, response) => {
      methods.push(request.method);
      const page = { id: "q", nextUri: `http://127.0.0.1:${port}/v1/statement/q/1`, stats: { state: "RUNNING" } };
      setTimeout(() => response.setHeader("content-type", "application/json").end(JSON.stringify(page)), 50);
    });
    const port = await listenOnLoopback(trino);
    onTestFinished(() => void trino.close().closeAllConnections());
    const dev = { type: "trino", method: "none", host: "127.0.0.1", port, user: "u", catalog: "c", schema: "s" };
    const profiles = JSON.stringify({ shop: { target: "dev", outputs: { dev } } });
    const server = await startTestServer(writeProject(`${ORDERS}//- /profiles.yml\n${profiles}`));
    requestPreview(server, "models/orders.sql").catch(() => {});
    await expect.poll(() => methods).toContain("GET");

    await TERMINATIONS[termination](server);
    await server.exited;
    expect(methods).toContain("DELETE");
  });
});

describeWithTools(["dbt"], "the bridge", () => {
  test("restarts after it is killed, and exits during a query when the server is killed", async () => {
    const endless = "//- /models/endless.sql\nselect max(hash(range)) from range(1000000000000)\n";
    const server = await startTestServer(writeProject(ORDERS + endless));
    expect((await requestPreview(server, "models/orders.sql")).rows).toEqual([["1"]]);
    const interrupted = requestPreview(server, "models/endless.sql").catch(({ message }) => ({ message }));
    process.kill(await waitForChild(server, "bridge.py"), "SIGKILL");
    expect((await interrupted).message).toContain("ended unexpectedly");
    expect((await requestPreview(server, "models/orders.sql")).rows).toEqual([["1"]]);

    requestPreview(server, "models/endless.sql").catch(() => {});
    await requestPreview(server, "models/orders.sql");
    const bridge = await waitForChild(server, "bridge.py");
    server.child.kill("SIGKILL");
    await expect.poll(() => isAlive(bridge)).toBe(false);
  });
});
