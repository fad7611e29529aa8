import { createServer, type IncomingMessage, request as sendRequest } from "node:http";
import { createConnection } from "node:net";
import { pipeline } from "node:stream";
import { onTestFinished } from "vitest";
import { listenOnLoopback } from "./ports.ts";

export interface LoopbackProxy {
  /** `host:port`, without credentials. */
  readonly address: string;
  /** The method and target of each accepted request. */
  readonly requests: string[];
}

/** Starts a forward proxy for the current test. It resolves every host name to 127.0.0.1. */
export async function startProxy(credentials?: string): Promise<LoopbackProxy> {
  const requests: string[] = [];
  const expected = credentials && `Basic ${Buffer.from(credentials).toString("base64")}`;
  const acceptRequest = ({ headers, method, url }: IncomingMessage): boolean => {
    const isAuthorized = headers["proxy-authorization"] === expected;
    if (isAuthorized) requests.push(`${method} ${url}`);
    return isAuthorized;
  };
  const server = createServer((request, response) => {
    const { method, headers, url = "" } = request;
    if (!acceptRequest(request)) return void response.writeHead(407).end(`rejected ${headers["proxy-authorization"]}`);
    const { port, pathname, search } = new URL(url);
    const upstream = sendRequest(
      { host: "127.0.0.1", port, path: pathname + search, method, headers },
      (upstreamResponse) => {
        pipeline(
          upstreamResponse,
          response.writeHead(upstreamResponse.statusCode ?? 502, upstreamResponse.headers),
          () => {},
        );
      },
    );
    pipeline(request, upstream, () => {});
  });
  server.on("connect", (request, client) => {
    if (!acceptRequest(request)) return void client.end("HTTP/1.1 407 Denied\r\nContent-Length: 0\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(client, createConnection(Number(request.url?.split(":").at(-1)), "127.0.0.1"), client, () => {});
  });
  const port = await listenOnLoopback(server);
  onTestFinished(() => server.close().closeAllConnections());
  return { address: `127.0.0.1:${port}`, requests };
}

/** Unsets the inherited variables that select a proxy or a CA bundle. */
export const CLEAN_NETWORK_ENVIRONMENT: Record<string, undefined> = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /_proxy$|_ca_bundle$/i.test(name))
    .map((name) => [name, undefined]),
);
