import { createServer, request as sendRequest } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { listenOnLoopback } from "./ports.ts";

const CANCELLED = { success: false, code: "000604", message: "SQL execution canceled", data: { sqlState: "57014" } };

export interface SnowflakeProxy {
  readonly port: number;
  readonly state: { loginCount: number; cancelCount: number; isRunning: boolean };
  readonly stop: () => void;
}

/**
 * Counts logins to fakesnow, and mocks the cancellation that it lacks: a query that contains `endless` runs until
 * `system$cancel_all_queries` has been called `requiredCancelCount` times.
 */
export async function startSnowflakeProxy(fakesnowPort: number, requiredCancelCount: number): Promise<SnowflakeProxy> {
  const state = { loginCount: 0, cancelCount: 0, isRunning: false };
  const cancellation = Promise.withResolvers<void>();
  const server = createServer(async (request, response) => {
    const { url: path, method, headers } = request;
    const body = await buffer(request);
    const text = String(headers["content-encoding"] === "gzip" ? gunzipSync(body) : body);
    if (path?.includes("login-request")) state.loginCount++;
    if (text.includes("system$cancel_all_queries") && ++state.cancelCount === requiredCancelCount) {
      cancellation.resolve();
    }
    if (text.includes("endless")) {
      state.isRunning = true;
      await cancellation.promise;
      state.isRunning = false;
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(CANCELLED));
      return;
    }
    sendRequest({ host: "127.0.0.1", port: fakesnowPort, path, method, headers }, (upstreamResponse) => {
      upstreamResponse.pipe(response.writeHead(upstreamResponse.statusCode ?? 502, upstreamResponse.headers));
    })
      .on("error", () => response.destroy())
      .end(body);
  });
  return { port: await listenOnLoopback(server), state, stop: () => void server.close() };
}
