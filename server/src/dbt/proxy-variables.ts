/** The client passes the editor's `http.proxy` and `http.noProxy` settings in these variables. */
const EDITOR_PROXY_VARIABLE = "PLUMBLINE_EDITOR_PROXY";
const EDITOR_NO_PROXY_VARIABLE = "PLUMBLINE_EDITOR_NO_PROXY";

/** VS Code never sends these through `http.proxy`. */
const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "::1"];

export function isProxyVariable(name: string): boolean {
  return /^(https?|all|socks)_proxy$/i.test(name);
}

/**
 * Converts the editor's proxy settings to the standard variables, which the server, the bridge and dbt all read.
 * A proxy variable that is already set, even to an empty value, takes precedence: dbt in a terminal would use it.
 */
export function applyEditorProxy(variables: Readonly<Record<string, string>>): Record<string, string> {
  const { [EDITOR_PROXY_VARIABLE]: proxy, [EDITOR_NO_PROXY_VARIABLE]: editorNoProxy = "", ...result } = variables;
  if (!proxy || Object.keys(result).some(isProxyVariable)) return result;
  const hosts = `${result.no_proxy || result.NO_PROXY || ""},${editorNoProxy}`.split(",").map((host) => host.trim());
  if (hosts.includes("*")) return result;
  // Python matches domain suffixes and does not support wildcards.
  const noProxy = [...hosts.filter(Boolean).map((host) => host.replace(/^\*\./, ".")), ...LOOPBACK_HOSTS].join(",");
  const updatedNames = ["NO_PROXY", ...("no_proxy" in result ? ["no_proxy"] : [])];
  const exclusions = Object.fromEntries(updatedNames.map((name) => [name, noProxy]));
  return { ...result, HTTP_PROXY: proxy, HTTPS_PROXY: proxy, ...exclusions };
}
