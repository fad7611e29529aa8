import { once } from "node:events";
import { createServer } from "node:http";
import { get } from "node:https";
import { expect, onTestFinished, test } from "vitest";
import { createHttpAgents } from "../../../server/src/warehouse/http-agents.ts";
import { listenOnLoopback } from "../../harness/ports.ts";

/** A fatal `handshake_failure` alert, used as an arbitrary first TLS record. */
const TLS_ALERT = Buffer.from([21, 3, 3, 0, 2, 2, 40]);

test("a TLS record that arrives before the request gets its tunnel is read, not discarded", async () => {
  const proxy = createServer();
  const port = await listenOnLoopback(proxy);
  const agents = createHttpAgents({ variables: { HTTPS_PROXY: `127.0.0.1:${port}` }, root: "/" });
  const request = get(`https://127.0.0.1:${port}`, { agent: agents.https });
  const [, tunnel] = await once(proxy, "connect");
  onTestFinished(() => void proxy.close());
  tunnel.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
  request.once("proxyConnect", () => tunnel.write(TLS_ALERT));
  const [error] = await once(request, "error");
  tunnel.destroy();
  expect(error.message).toContain("handshake failure");
});

test("destroy closes a connection to a proxy that never responds to CONNECT", async () => {
  const proxy = createServer();
  const port = await listenOnLoopback(proxy);
  onTestFinished(() => void proxy.close());
  const agents = createHttpAgents({ variables: { HTTPS_PROXY: `127.0.0.1:${port}` }, root: "/" });
  const requestError = once(get(`https://127.0.0.1:${port}`, { agent: agents.https }), "error");
  const [, tunnel] = await once(proxy, "connect");
  agents.https.destroy();
  await once(tunnel.resume(), "end");
  tunnel.destroy();
  expect((await requestError)[0].name).toBe("AbortError");
});
