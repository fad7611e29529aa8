import { unescape as decodeUrlComponent } from "node:querystring";
import type { Data } from "../project/api.ts";
import { isList, isMap } from "../yaml/index.ts";
import { isProxyVariable } from "./proxy-variables.ts";
import { SecretMatcher } from "./secret-matcher.ts";

const SECRET_KEY =
  /^pass$|^pwd$|password|passphrase|secret|token|(?:private|access|account|encryption|api)[_-]?key|keyfile_json|authorization|cookie|connection_string|extra[_-]?credential|^credentials?$|^[a-z]+-(?:.*-)?(?:auth\w*|key|jwt|signature|credentials?)(?:-|$)/i;
/** Headers whose value is a list of `name=secret` pairs. */
const SECRET_PAIRS_KEY = /cookie|credential/i;
/** The fields of a Google service account key that are public, and that occur in relation names and errors. */
const PUBLIC_KEYFILE_KEY = /^(?:type|project_id|client_email|universe_domain|\w+_ur[il])$/;
/** Secrets inside other values: a URL's password, a parameter of a connection string, a Treasure Data key. */
const SECRET_PARTS = [
  /(?<=:\/\/[^\s:/@]{0,200}:)[^\s/]+(?=@)/g,
  /(?<=(?:token|password|pwd|secret|accountkey)=)[^\s&;'"]+/gi,
  /(?<=(?:token|password|pwd|secret)=(['"]))(?:(?!\1).)+/gi,
  /\b\d+\/[0-9a-f]{40}\b/g,
];

const matchers = new WeakMap<readonly string[], SecretMatcher>();

export function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(key);
}

/** Returns every string in `value` that is nested under a secret key or matches `SECRET_PARTS`. */
export function findSecrets(value: Data | undefined, underSecretKey = false, parentKey = ""): string[] {
  if (isList(value)) return value.flatMap((item) => findSecrets(item, underSecretKey, parentKey));
  if (isMap(value)) {
    return Object.entries(value)
      .filter(([key]) => parentKey !== "keyfile_json" || !PUBLIC_KEYFILE_KEY.test(key))
      .flatMap(([key, item]) => findSecrets(item, underSecretKey || isSecretKey(key), key));
  }
  if (typeof value !== "string" && typeof value !== "number") return [];
  const text = String(value);
  const embedded = SECRET_PARTS.flatMap((pattern) => text.match(pattern) ?? []);
  if (!underSecretKey) return embedded.flatMap(getUrlDecodings);
  const pairValues = SECRET_PAIRS_KEY.test(parentKey) ? Array.from(text.matchAll(/=([^,;]+)/g), ([, v = ""]) => v) : [];
  const [, scheme, token = text] = /^(Bearer|Basic|Token) +(.*)$/is.exec(text) ?? [];
  const basicPassword = scheme?.toLowerCase() === "basic" ? /:(.*)/s.exec(Buffer.from(token, "base64").toString()) : [];
  return [text, token, ...(basicPassword?.slice(1) ?? []), ...[...embedded, ...pairValues].flatMap(getUrlDecodings)];
}

/** Returns the passwords in the proxy URLs of `variables`. The scheme of such a URL is optional. */
export function getProxySecrets(variables: Readonly<Record<string, string>>): string[] {
  return Object.entries(variables)
    .filter(([name]) => isProxyVariable(name))
    .flatMap(([, url]) => /^[^:]*:(.+)@/.exec(url.replace(/^\w+:\/\//, ""))?.slice(1) ?? [])
    .flatMap(getUrlDecodings);
}

function getUrlDecodings(secret: string): string[] {
  return [secret, decodeUrlComponent(secret), decodeUrlComponent(secret.replaceAll("+", " "))];
}

/** Masks `secrets` in a message, including their encodings and fragments. */
export function maskSecrets(text: string, secrets: readonly string[]): string {
  const matcher = matchers.get(secrets) ?? new SecretMatcher(secrets);
  matchers.set(secrets, matcher);
  return matcher.maskAll(text);
}

/** Returns a copy of `value` without secret keys, and with secrets inside other values masked. */
export function removeSecrets(value: Data, secrets: readonly string[]): Data {
  // Fragments are not masked: templates read these values, and a name can share a substring with a secret.
  if (typeof value === "string") return new SecretMatcher([...secrets, ...findSecrets(value)]).maskComplete(value);
  if (isList(value)) return value.map((item) => removeSecrets(item, secrets));
  if (!isMap(value)) return value;
  const publicEntries = Object.entries(value).filter(([key]) => !isSecretKey(key));
  return Object.fromEntries(publicEntries.map(([key, item]) => [key, removeSecrets(item ?? null, secrets)]));
}
