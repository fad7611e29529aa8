import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { applyEditorProxy } from "../../../server/src/dbt/proxy-variables.ts";
import { findSecrets, getProxySecrets, maskSecrets, removeSecrets } from "../../../server/src/dbt/secrets.ts";

const TOKEN = createHash("shake256", { outputLength: 300 }).update("seed").digest("base64url");
const encodeBase64 = (text: string): string => Buffer.from(text).toString("base64");

describe("mask", () => {
  test("masks every substring of 16 or more characters", async () => {
    const property = fc.property(fc.nat(TOKEN.length - 16), fc.integer({ min: 16, max: 400 }), (start, length) => {
      expect(maskSecrets(`bad token: ${TOKEN.slice(start, start + length)} (401)`, [TOKEN])).toBe(
        "bad token: ***** (401)",
      );
    });
    await fc.assert(property, { seed: 1 });
  });

  test.each(["", "...", "… (truncated)", "\n"])("masks a short prefix before %j", (suffix) => {
    expect(maskSecrets(`token ${TOKEN.slice(0, 7)}${suffix}`, [TOKEN])).toBe(`token *****${suffix}`);
  });

  test("masks a secret that is wrapped and indented", () => {
    expect(maskSecrets(`<${TOKEN.replace(/.{7}/g, "$&\r\n  ")}>`, [TOKEN])).toBe("<*****>");
  });

  test("masks each line of a multi-line secret", () => {
    expect(maskSecrets("read line-two here", ["line-one\r\nline-two\n"])).toBe("read ***** here");
  });

  test.each(["a", "ab", "abc"])("masks Basic credentials of the user %s", (user) => {
    expect(maskSecrets(`got Basic ${encodeBase64(`${user}:pw42`)}.`, ["pw42"])).toBe("got Basic *****.");
  });

  test.each([
    "p%20%C3%A9%27%2F%26",
    "p+%C3%A9%27%2F%26",
    "p%20%C3%A9%27/%26",
    "p \\u00e9'/&",
    "p é'\\/&",
    "p é\\'/&",
    "p é''/&",
    "p é&#39;/&amp;",
  ])("masks the encoding %s", (encoded) => expect(maskSecrets(`[${encoded}]`, ["p é'/&"])).toBe("[*****]"));

  test("masks a truncated secret that contains another secret", () => {
    expect(maskSecrets(`[${TOKEN.slice(0, 20)}]`, [TOKEN, TOKEN.slice(8, 13)])).toBe("[*****]");
  });

  test("keeps a name that shares a short substring with a secret", () => {
    const message = "Table analytics.orders does not exist";
    expect(maskSecrets(message, ["analytics-2027-x7Qp9", "\ud800abc"])).toBe(message);
  });
});

describe("secretsIn", () => {
  test.each([
    [{ "X-Trino-Extra-Credential": "a=first-value, b=second%2Bvalue" }, "first-value second+value"],
    [{ Cookie: "a=first-value; b=second-value" }, "first-value second-value"],
    [
      { Authorization: `basic ${encodeBase64("me:first-value")}`, "X-Auth": "second-value" },
      "first-value second-value",
    ],
    [{ extra_credentials: { a: "first-value" }, url: "https://u:p%40ss@word@host/" }, "first-value p@ss@word"],
  ])("finds the secrets of %j", (fields, message) =>
    expect(maskSecrets(message, findSecrets(fields))).toBe("***** *****"),
  );

  test("excludes routing headers and the public fields of a service account key", () => {
    const keyfile = { client_email: "dbt@long-project-name.iam.example", private_key_id: "abcd1234" };
    const secrets = findSecrets({ keyfile_json: keyfile, http_headers: { "X-Trino-Routing-Group": "adhoc" } });
    expect([...new Set(secrets)]).toEqual(["abcd1234"]);
  });
});

test("withoutSecrets keeps a value that is only a fragment of a secret", () => {
  const fields = { location: "s3://company-data-bucket/dev" };
  expect(removeSecrets(fields, ["s3://company-data-bucket/prod"])).toEqual(fields);
});

test.each(["http://me:p%40ss-1@proxy:3128", "me:p@ss-1@proxy:3128"])("masks the password of the proxy %s", (url) => {
  const secrets = getProxySecrets({ https_proxy: url });
  expect(maskSecrets(`p@ss-1 Basic ${encodeBase64("me:p@ss-1")}`, secrets)).toBe("***** Basic *****");
});

describe("applyEditorProxy", () => {
  const editor = { PLUMBLINE_EDITOR_PROXY: "http://proxy:1", PLUMBLINE_EDITOR_NO_PROXY: "*.corp,db:8080" };

  test("sets the standard variables and merges the exclusions", () => {
    const noProxy = "10.0.0.0/8,.corp,db:8080,localhost,127.0.0.1,::1";
    expect(applyEditorProxy({ ...editor, no_proxy: "10.0.0.0/8" })).toEqual({
      HTTP_PROXY: "http://proxy:1",
      HTTPS_PROXY: "http://proxy:1",
      NO_PROXY: noProxy,
      no_proxy: noProxy,
    });
  });

  test.each<Record<string, string>>([{ https_proxy: "http://other:2" }, { HTTPS_PROXY: "" }, { NO_PROXY: "*" }])(
    "does not override %j",
    (variables) => expect(applyEditorProxy({ ...editor, ...variables })).toEqual(variables),
  );
});
