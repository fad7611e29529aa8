import { expect, test } from "vitest";
import { findFreePort } from "../../harness/ports.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { runPlumbline } from "../../support/cli.ts";
import { startServer } from "../../support/lsp-client.ts";
import { createDbtProject, listAllBridges, listChildBridges } from "./support.ts";

describeWithTools(["dbt"], "the built command", () => {
  test.each(["trino", "athena"])("debug reports that %s is unreachable, and prints no secret", async (type) => {
    const port = await findFreePort();
    const trino = { method: "ldap", host: "127.0.0.1", port, user: "me", password: "canary-9f3a" };
    const athena = {
      region_name: "eu-west-1",
      endpoint_url: `http://127.0.0.1:${port}`,
      aws_access_key_id: "dummy",
      aws_secret_access_key: "canary-9f3a",
    };
    const { root } = createDbtProject({ type, database: "c", schema: "s", ...(type === "trino" ? trino : athena) });
    const { status, stdout, stderr, records } = await runPlumbline(root, "debug", "--json");
    expect(records.map(({ check, status }) => `${check} ${status}`)).toEqual([
      "Project ok",
      "dbt ok",
      "Profile ok",
      "Connection error",
    ]);
    expect([status, records[3].detail, stderr]).toEqual([1, expect.stringContaining("ECONNREFUSED"), ""]);
    expect(stdout).not.toContain("canary");
  });

  test("the server starts Python on demand, and Python exits with the server", async () => {
    const server = await startServer(createDbtProject({ type: "duckdb" }).root);
    const { uri } = await server.request("plumbline/projectStatus", {});
    expect(listChildBridges(server.child.pid)).toEqual([]);
    const checks = await server.request("plumbline/checkSetup", { uri });
    expect(checks.map(({ status }) => status)).toEqual(Array(5).fill("ok"));
    const [{ pid }] = listChildBridges(server.child.pid);
    server.child.kill("SIGKILL");
    await expect.poll(() => listAllBridges().map((bridge) => bridge.pid), { timeout: 20_000 }).not.toContain(pid);
  });
});
