import { setMaxListeners } from "node:events";
import { type ClientRequest, Agent as HttpAgent, type RequestOptions } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { isIP, isIPv6, type Socket } from "node:net";
import { unescape as decodeUrlComponent } from "node:querystring";
import { type ConnectionOptions, createSecureContext, type SecureContextOptions } from "node:tls";
import { HttpsProxyAgent } from "https-proxy-agent";
import type { Variables } from "../dbt/variables.ts";
import { getDefaultCertificates } from "./certificates.ts";
import { findProxy } from "./proxy.ts";

declare module "node:http" {
  interface Agent {
    /** Node's entry point for a request, which its type declarations omit. */
    addRequest(request: ClientRequest, options: RequestOptions): void;
  }
}

export interface HttpAgentOptions {
  /** The project's environment variables, from which proxies are selected. */
  readonly variables: Variables;
  /** Base directory of relative paths in `variables`. */
  readonly root: string;
  /** Without `ca`, the default certificates are trusted, including the operating system's. */
  readonly tls?: Pick<SecureContextOptions, "ca" | "cert" | "key"> & { readonly rejectUnauthorized?: boolean };
  /** See `findProxy`. */
  readonly fallbackProxyVariable?: string;
}

export interface HttpAgents {
  readonly http: HttpAgent;
  readonly https: HttpAgent;
}

/** Creates keep-alive agents that select a proxy for each request, so redirects and other endpoints follow NO_PROXY. */
export function createHttpAgents(options: HttpAgentOptions): HttpAgents {
  return { http: new RoutingAgent("http:", options), https: new RoutingAgent("https:", options) };
}

class RoutingAgent extends HttpAgent {
  readonly protocol: string;
  readonly defaultPort: number;
  private readonly config: HttpAgentOptions;
  /** One connection pool for each route. */
  private readonly delegates = new Map<string, HttpAgent>();
  private tlsOptions: ConnectionOptions | undefined;

  constructor(protocol: "http:" | "https:", config: HttpAgentOptions) {
    super({ keepAlive: true });
    this.protocol = protocol;
    this.defaultPort = protocol === "https:" ? 443 : 80;
    this.config = config;
  }

  override addRequest(request: ClientRequest, options: RequestOptions): void {
    const host = options.host ?? "";
    const url = new URL(`${this.protocol}//${isIPv6(host) ? `[${host}]` : host}:${options.port}`);
    const proxy = findProxy(url, this.config.variables, this.config.fallbackProxyVariable);
    if (this.protocol === "https:") {
      const tlsOptions = this.getTlsOptions();
      const createAgent = (): HttpAgent =>
        proxy ? new TunnelAgent(proxy, tlsOptions) : new HttpsAgent({ keepAlive: true });
      const delegate = this.getDelegate(`tls ${proxy ?? ""}`, createAgent);
      delegate.addRequest(request, { ...options, ...tlsOptions, protocol: "https:" } as RequestOptions);
    } else if (proxy) this.forwardRequest(request, url, proxy);
    else this.getDelegate("tcp", () => new HttpAgent({ keepAlive: true })).addRequest(request, options);
  }

  override destroy(): void {
    for (const delegate of this.delegates.values()) delegate.destroy();
    this.delegates.clear();
  }

  /** Plain HTTP uses an absolute request target, because proxies usually allow CONNECT only to port 443. */
  private forwardRequest(request: ClientRequest, url: URL, proxy: URL): void {
    request.path = url.origin + request.path;
    for (const [name, value] of Object.entries(getProxyHeaders(proxy))) request.setHeader(name, value);
    const isSecure = proxy.protocol === "https:";
    const host = proxy.hostname.replace(/^\[|\]$/g, "");
    const tlsOptions = isSecure ? { ...this.getTlsOptions(), servername: isIP(host) ? "" : host } : {};
    const delegate = this.getDelegate(
      `forward ${proxy}`,
      () => new (isSecure ? HttpsAgent : HttpAgent)({ keepAlive: true }),
    );
    delegate.addRequest(request, { ...tlsOptions, host, port: proxy.port || (isSecure ? 443 : 80) } as RequestOptions);
  }

  private getDelegate(key: string, createAgent: () => HttpAgent): HttpAgent {
    const delegate = this.delegates.get(key) ?? createAgent();
    this.delegates.set(key, delegate);
    return delegate;
  }

  /** Lazy and cached, because parsing the system's trust store is slow. */
  private getTlsOptions(): ConnectionOptions {
    if (this.tlsOptions) return this.tlsOptions;
    const { variables, root, tls: { ca, cert, key, rejectUnauthorized = true } = {} } = this.config;
    this.tlsOptions = {
      rejectUnauthorized,
      secureContext: createSecureContext({
        cert,
        key,
        ca: rejectUnauthorized ? (ca ?? getDefaultCertificates(variables, root)) : undefined,
      }),
    };
    return this.tlsOptions;
  }
}

class TunnelAgent extends HttpsProxyAgent<string> {
  private readonly abortController = new AbortController();

  constructor(proxy: URL, tlsOptions: ConnectionOptions) {
    super(proxy.origin, { ...tlsOptions, keepAlive: true, headers: getProxyHeaders(proxy) });
    // A socket that awaits the CONNECT response is in no pool, and would keep the process alive after `destroy`.
    const { signal } = this.abortController;
    setMaxListeners(0, signal);
    Object.assign(this.connectOpts, { signal });
  }

  override async connect(...args: Parameters<HttpsProxyAgent<string>["connect"]>): Promise<Socket> {
    const socket = await super.connect(...args);
    // Node 26 destroys a socket that has unread bytes when it is assigned to a request. On a new tunnel those bytes
    // are the server's TLS handshake, so the check is suspended until the assignment.
    const handle = (socket as { _handle?: { hasPendingRead?: () => boolean } })._handle ?? {};
    handle.hasPendingRead = () => false;
    args[0].once("socket", () => delete handle.hasPendingRead);
    return socket;
  }

  override destroy(): void {
    super.destroy();
    this.abortController.abort();
  }
}

/** Unlike `decodeURIComponent`, this decoding accepts a password with a literal `%`, as Python does. */
function getProxyHeaders({ username, password }: URL): Record<string, string> {
  const credentials = Buffer.from(decodeUrlComponent(`${username}:${password}`)).toString("base64");
  return username || password ? { "Proxy-Authorization": `Basic ${credentials}` } : {};
}
