import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { listenOnLoopback } from "../../harness/ports.ts";
import { CLEAN_NETWORK_ENVIRONMENT } from "../../harness/proxy.ts";
import { dbtPython, describeWithTools } from "../../harness/tools.ts";
import { getTrinoHarness } from "../../harness/trino.ts";
import { connectWarehouse } from "./support.ts";

/** Transport negotiation, and the spooling protocol, which Plumbline does not request. */
const IGNORED_HEADERS = /^(accept|accept-encoding|connection|content-length|x-trino-query-data-encoding)$/;

function normalizeRequest({ method, url, headers }: IncomingMessage): object {
  const compared = Object.entries(headers).filter(
    ([name, value]) => value && !IGNORED_HEADERS.test(name) && (name !== "content-type" || method === "POST"),
  );
  return { method, url, ...Object.fromEntries(compared) };
}

describeWithTools(["trino", "dbt"], "requests to a recording mock", () => {
  test("equal dbt-trino's", async () => {
    const harness = await getTrinoHarness();
    const cert = harness.getKeyPath("server.crt");
    const requests: object[] = [];
    const handleRequest = (request: IncomingMessage, response: ServerResponse): void => {
      requests.push(normalizeRequest(request));
      request.resume();
      if (request.headers["x-always-fail"]) return void response.writeHead(522).end();
      const nextUri = request.method === "POST" ? `https://127.0.0.1:${port}/next` : undefined;
      response.setHeader("Set-Cookie", ["route=node-2; Path=/; Secure", "other=1; Path=/ui"]);
      response.end(JSON.stringify({ id: "q", infoUri: "", stats: {}, nextUri }));
    };
    const pem = readFileSync(cert.replace(/crt$/, "pem"));
    const server = createServer({ key: pem, cert: pem }, handleRequest);
    const port = await listenOnLoopback(server);
    onTestFinished(() => server.close().closeAllConnections());

    const targets = [
      { http_scheme: "https", impersonation_user: "ignored" },
      { host: `https://127.0.0.1:${port}`, port: 1, http_scheme: "http", timezone: "Asia/Tokyo" },
      { method: "ldap", password: "pässword", impersonation_user: "bob", http_headers: { Authorization: "ignored" } },
      { method: "jwt", jwt_token: "a.b.c", user: null, http_headers: { Cookie: "fixed=1" } },
      {
        http_scheme: "https",
        client_tags: ["a", "b"],
        roles: { hive: "an alyst", system: "ALL" },
        session_properties: { a: "x,y=z", b: false, c: 3 },
        http_headers: { "X-Trino-Routing-Group": "etl", "X-Trino-Extra-Credential": "k=value" },
      },
    ].map((fields) => harness.createTarget("hive", "sales", { port, cert, ...fields }));
    const failing = harness.createTarget("hive", "sales", {
      ...targets[0],
      retries: 4,
      http_headers: { "X-Always-Fail": "1" },
    });
    const env = { ...process.env, ...CLEAN_NETWORK_ENVIRONMENT, TZ: "Asia/Kolkata" };

    const script = join(import.meta.dirname, "trino-requests.py");
    const dbtRun = promisify(execFile)(dbtPython, [script, JSON.stringify([...targets, failing])], { env });
    await expect(dbtRun).rejects.toThrow("error 522");
    const expected = requests.splice(0);
    expect(expected).toHaveLength(2 * targets.length + 4);

    for (const target of targets) await (await connectWarehouse(target, { env })).query("select 1", { limit: 1 });
    await expect((await connectWarehouse(failing, { env })).query("select 1", { limit: 1 })).rejects.toThrow(
      "HTTP 522",
    );
    expect(requests).toEqual(expected);
  });
});
