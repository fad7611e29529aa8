import { expect, test } from "vitest";
import { findProxy } from "../../../server/src/warehouse/proxy.ts";

const PROXY = "http://proxy:1/";

test.each<[string, Record<string, string>, string | undefined]>([
  ["https://db.corp", { HTTPS_PROXY: "proxy:1" }, PROXY],
  ["http://db.corp", { HTTPS_PROXY: PROXY }, undefined],
  ["http://db.corp", { http_proxy: PROXY, HTTP_PROXY: "http://other" }, PROXY],
  ["http://db.corp", { http_proxy: "", HTTP_PROXY: PROXY }, undefined],
  ["https://db.corp", { ALL_PROXY: PROXY }, PROXY],
])("the proxy for %s with %j is %s", (url, variables, expected) => {
  expect(findProxy(new URL(url), variables, "all_proxy")?.href).toBe(expected);
});

test.each([
  ["db.corp", "*", true],
  ["db.corp", "other, CORP", true],
  ["db.corp", ".db.corp", true],
  ["db.corp", "b.corp", false],
  ["db.corp", "db.corp:443", true],
  ["db.corp:8443", "db.corp:443", false],
  ["10.1.2.3", "10.0.0.0/8", true],
  ["11.1.2.3", "10.0.0.0/8,11.0.0.0/99,", false],
  ["[::1]", "::1", true],
])("%s with NO_PROXY=%s bypasses the proxy: %s", (host, NO_PROXY, isBypassed) => {
  expect(findProxy(new URL(`https://${host}`), { HTTPS_PROXY: PROXY, NO_PROXY })?.href).toBe(
    isBypassed ? undefined : PROXY,
  );
});

test("an unsupported proxy is an error that omits its URL", () => {
  expect(() => findProxy(new URL("https://db.corp"), { https_proxy: "socks5://me:secret@proxy" })).toThrow(
    /^HTTPS_PROXY must be an http:\/\/ or https:\/\/ URL\.$/,
  );
});
