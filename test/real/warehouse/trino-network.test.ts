import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, expect, test } from "vitest";
import { CLEAN_NETWORK_ENVIRONMENT, startProxy } from "../../harness/proxy.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { getTrinoHarness, TRINO_PASSWORD, type TrinoHarness } from "../../harness/trino.ts";
import { createTempDirectory } from "../../support/temp.ts";
import { connectWarehouse, createDbtProject, expectWarehouseError, queryFirstCell } from "./support.ts";

describeWithTools(["trino", "dbt"], "Trino's proxies and certificates", () => {
  let harness: TrinoHarness;
  let ldap: object;
  beforeAll(async () => {
    harness = await getTrinoHarness();
    ldap = { method: "ldap", user: "alice", password: TRINO_PASSWORD, port: harness.tlsPort };
  });

  const queryUser = async (fields: object, env: object) => {
    const options = { env: { ...CLEAN_NETWORK_ENVIRONMENT, ...env } };
    return queryFirstCell(
      await connectWarehouse(harness.createTarget("memory", "default", fields), options),
      "select current_user",
    );
  };

  test("HTTP is forwarded through HTTP_PROXY, which resolves the host", async () => {
    const { address, requests } = await startProxy("me:p@ss");
    expect(await queryUser({ host: "trino.localhost" }, { HTTP_PROXY: `http://me:p%40ss@${address}` })).toBe("tester");
    expect(requests[0]).toBe(`POST http://trino.localhost:${harness.port}/v1/statement`);
    expect(requests.at(-1)).toMatch(/^GET http:\/\/trino\.localhost/);
  });

  test("HTTPS is tunneled through HTTPS_PROXY, and the certificate is still verified", async () => {
    const { address, requests } = await startProxy("me:100%");
    const env = { HTTPS_PROXY: `me:100%@${address}` };
    expect(await queryUser({ ...ldap, cert: harness.getKeyPath("server.crt") }, env)).toBe("alice");
    // The number of tunnels depends on whether a pooled connection is free for the next request.
    expect([...new Set(requests)]).toEqual([`CONNECT 127.0.0.1:${harness.tlsPort}`]);
    expect((await expectWarehouseError(queryUser(ldap, env))).message).toContain("not trusted");
  });

  test("NO_PROXY bypasses the proxy", async () => {
    const { address, requests } = await startProxy();
    expect(await queryUser({}, { http_proxy: address, NO_PROXY: "127.0.0.0/8" })).toBe("tester");
    expect(requests).toEqual([]);
  });

  test("the editor's proxy applies when no variable sets one", async () => {
    const { address, requests } = await startProxy();
    expect(await queryUser({ host: "trino.invalid" }, { PLUMBLINE_EDITOR_PROXY: `http://${address}` })).toBe("tester");
    expect(requests[0]).toContain("POST http://trino.invalid");
  });

  test("a rejected proxy password is reported and masked", async () => {
    const { address } = await startProxy("me:right");
    const env = { ALL_PROXY: `http://me:canary-9f3a@${address}` };
    expect((await expectWarehouseError(queryUser({}, env))).message).toMatch(/proxy.*HTTP 407: rejected Basic \*{5}\)/);
    expect((await expectWarehouseError(queryUser(ldap, env))).message).toMatch(/proxy.*HTTP 407/);
  });

  test("a SOCKS proxy is an error, not a direct connection", async () => {
    expect((await expectWarehouseError(queryUser({}, { ALL_PROXY: "socks5://127.0.0.1:1" }))).message).toMatch(
      /^ALL_PROXY must/,
    );
  });

  test.each(["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"])("%s is trusted", async (name) => {
    expect(await queryUser(ldap, { [name]: harness.getKeyPath("server.crt") })).toBe("alice");
    expect((await expectWarehouseError(queryUser(ldap, { [name]: "missing.pem" }))).message).toMatch(
      `missing.pem, set by ${name}`,
    );
    expect(await queryUser({}, { [name]: "missing.pem" })).toBe("tester");
  });

  test("cert can be a certificate directory", async () => {
    const directory = createTempDirectory();
    copyFileSync(harness.getKeyPath("server.crt"), join(directory, "0123abcd.0"));
    expect(await queryUser({ ...ldap, cert: directory }, {})).toBe("alice");
  });

  // SSL_CERT_FILE replaces the system's trust store on Linux only.
  test.runIf(process.platform === "linux")(
    "the built command uses .env's proxy and the system's certificates",
    async () => {
      const { address, requests } = await startProxy();
      const { root } = createDbtProject(harness.createTarget("memory", "default", ldap));
      writeFileSync(join(root, ".env"), `HTTPS_PROXY=http://${address}\n`);
      const env = { ...CLEAN_NETWORK_ENVIRONMENT, SSL_CERT_FILE: harness.getKeyPath("server.crt") };
      const command = join(import.meta.dirname, "../../../dist/plumbline.cjs");
      const { stdout, stderr } = await execa(process.execPath, [command, "debug", "--json"], {
        cwd: root,
        env,
        reject: false,
      });
      const checks = stdout.split("\n").map((line) => JSON.parse(line));
      expect([checks.find(({ check }) => check === "Connection")?.status, stderr]).toEqual(["ok", ""]);
      expect(requests[0]).toBe(`CONNECT 127.0.0.1:${harness.tlsPort}`);
    },
  );
});
