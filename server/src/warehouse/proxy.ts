import { BlockList, isIPv4 } from "node:net";
import type { Variables } from "../dbt/variables.ts";
import { WarehouseError } from "./warehouse.ts";

/**
 * Selects the proxy for `url` by the rules of Python's `requests` and `botocore`. `fallbackVariable` is read when
 * the scheme has no proxy variable: `all_proxy` for `requests`, none for `botocore`.
 */
export function findProxy(url: URL, variables: Variables, fallbackVariable?: string): URL | undefined {
  const getValue = (name: string): string | undefined => variables[name] ?? variables[name.toUpperCase()];
  const name = [`${url.protocol.slice(0, -1)}_proxy`, fallbackVariable ?? []].flat().find(getValue);
  if (!name || matchesNoProxy(url, variables.no_proxy || variables.NO_PROXY || "")) return undefined;
  const value = getValue(name)?.trim() ?? "";
  const proxy = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (proxy?.protocol === "http:" || proxy?.protocol === "https:") return proxy;
  // The value is omitted because it can contain a password.
  throw new WarehouseError("connection", `${name.toUpperCase()} must be an http:// or https:// URL.`);
}

function matchesNoProxy(url: URL, noProxy: string): boolean {
  if (noProxy.trim() === "*") return true;
  const hostname = url.hostname.replace(/^\[|\]$/g, "");
  const names = [hostname, `${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`];
  return noProxy
    .split(",")
    .map((entry) => entry.trim().toLowerCase().replace(/^\.+/, ""))
    .filter(Boolean)
    .some((entry) => isInSubnet(hostname, entry) || names.some((name) => `.${name}`.endsWith(`.${entry}`)));
}

function isInSubnet(hostname: string, cidr: string): boolean {
  const [, network = "", prefixLength] = /^(.+)\/(\d+)$/.exec(cidr) ?? [];
  if (!isIPv4(hostname) || !isIPv4(network) || Number(prefixLength) > 32) return false;
  const subnet = new BlockList();
  subnet.addSubnet(network, Number(prefixLength));
  return subnet.check(hostname);
}
