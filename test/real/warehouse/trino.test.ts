import { createSign } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createConnection } from "node:net";
import { pipeline } from "node:stream";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { openBridge } from "../../../server/src/warehouse/bridge/index.ts";
import { listenOnLoopback } from "../../harness/ports.ts";
import { dbtPython, describeWithTools } from "../../harness/tools.ts";
import { createUniqueName, getTrinoHarness, TRINO_PASSWORD, type TrinoHarness } from "../../harness/trino.ts";
import { buildFixtureSql, defineConformanceTests, type WarehouseUnderTest } from "./conformance.ts";
import { connectWarehouse, createDbtProject, createRelation, expectWarehouseError, queryFirstCell } from "./support.ts";
import { createTrinoFixture } from "./trino-fixture.ts";

describeWithTools(["trino", "dbt"], "Trino", () => {
  const schema = createUniqueName("shop");
  let harness: TrinoHarness;
  let backend: WarehouseUnderTest;
  const connectTrino = (fields: object, env = {}) =>
    connectWarehouse(harness.createTarget("memory", schema, fields), { env });
  const connectWithTls = (fields: object, env = {}) =>
    connectTrino({ port: harness.tlsPort, cert: harness.getKeyPath("server.crt"), ...fields }, env);

  beforeAll(async () => {
    harness = await getTrinoHarness();
    for (const sql of buildFixtureSql(`"td-presto".${schema}`)) await harness.runSql(sql);
    await harness.runSql(`create table "td-presto".${schema}.secret (a integer)`);
    const warehouse = await connectWarehouse(harness.createTarget("td-presto", schema));
    backend = { warehouse, database: '"td-presto"', schema, ...createTrinoFixture(harness, schema) };
  });

  defineConformanceTests(() => backend);

  describe("on a service such as Treasure Data", () => {
    test.each(["td-presto", '"td-presto"'])("the catalog %s is found while table comments are denied", async (name) => {
      const warehouse = await connectWarehouse(harness.createTarget(name, schema, { user: "restricted" }));
      const table = await warehouse.getTable(createRelation(name, schema, "orders", false));
      expect([table.comment, table.columns[2]?.comment]).toEqual([undefined, "備考"]);
      expect(await queryFirstCell(warehouse, "select count(*) from orders")).toBe("3");
    });

    test("reports a denied table as a permission error, not as missing", async () => {
      const warehouse = await connectTrino({ user: "restricted" });
      const error = await expectWarehouseError(warehouse.getTable(createRelation("td-presto", schema, "secret")));
      expect([error.kind, error.message]).toEqual(["permission", expect.stringContaining("Access Denied")]);
    });

    test("reads metadata when the system catalog is denied", async () => {
      const warehouse = await connectTrino({ user: "nosystem" });
      expect((await warehouse.getTable(createRelation("td-presto", schema, "orders"))).columns).toHaveLength(4);
    });
  });

  test("a missing catalog is a missing relation", async () => {
    expect((await expectWarehouseError(backend.warehouse.getTable(createRelation("nowhere", "a", "b")))).kind).toBe(
      "missing-relation",
    );
  });

  test("lists each partition key once, and normalizes nested types", async () => {
    await harness.runSql(`create schema hive.${schema}`);
    await harness.runSql(`create table hive.${schema}.visits (
      who row(id bigint, "order" decimal(9,2), tags array(varchar)), seen map(varchar, varbinary), day varchar
    ) with (partitioned_by = array['day'])`);
    const visits = createRelation("hive", schema, "visits");
    const { columns } = await backend.warehouse.getTable(visits);
    expect(columns.map(({ name, isPartitionKey }) => [name, isPartitionKey])).toEqual([
      ["who", undefined],
      ["seen", undefined],
      ["day", true],
    ]);
    const types = columns.map(({ type }) => type);
    expect((await backend.warehouse.describe(`select * from ${visits.sql}`)).map(({ type }) => type)).toEqual(types);
    await harness.runSql(`select ${types.map((type) => `cast(null as ${type})`).join(", ")}`);
  });

  test("timestamps and nested bigints retain their precision", async () => {
    const { rows } = await backend.warehouse.query(
      "select timestamp '2024-01-02 03:04:05.123456789', array[9007199254740993], nan()",
      { limit: 1 },
    );
    expect(rows).toEqual([["2024-01-02 03:04:05.123456789", "[9007199254740993]", "NaN"]]);
  });

  test("session properties, the time zone and client tags reach the server", async () => {
    const session_properties = { query_max_run_time: "17m", "hive.bucket_execution_enabled": false };
    const warehouse = await connectTrino({ session_properties, timezone: "Asia/Tokyo", client_tags: ["a", "b"] });
    expect(await queryFirstCell(warehouse, "select current_timezone()")).toBe("Asia/Tokyo");
    const { rows } = await warehouse.query("show session like 'query_max_run_time'", { limit: 1 });
    expect(rows[0]?.[1]).toBe("17m");
  });

  test.each([
    [":/usr/share/zoneinfo/Asia/Tokyo", /^Asia\/Tokyo$/],
    ["", /^(?!Etc\/Unknown)\w/],
  ])("TZ=%j gives a time zone that Trino accepts", async (TZ, expected) => {
    vi.stubEnv("TZ", TZ);
    const warehouse = await connectTrino({}).finally(() => vi.unstubAllEnvs());
    expect(await queryFirstCell(warehouse, "select current_timezone()")).toMatch(expected);
  });

  test.each([
    "select format('%d', orderkey) as settings, 1 top from tpch.sf100000.orders",
    "select orderkey from tpch.sf100000.orders offset 2 rows",
    "(select orderkey from tpch.sf100000.orders fetch first 1000000000 rows only)",
    "table tpch.sf100000.orders",
  ])("the server itself stops %s at the row limit", async (sql) => {
    const marker = createUniqueName("limited");
    const { rows, truncated } = await backend.warehouse.query(`/* ${marker} */ ${sql}`, { limit: 3 });
    expect([rows.length, truncated]).toEqual([3, true]);
    const [[received] = []] = await harness.runSql(
      `select query from system.runtime.queries where query like '/* ${marker}%'`,
    );
    expect(await harness.runSql(String(received))).toHaveLength(4);
  });

  describe("authentication", () => {
    const ldap = { method: "ldap", user: "alice", password: "{{ env_var('PW') }}" };
    const queryCurrentUser = async (warehouse: ReturnType<typeof connectTrino>) =>
      queryFirstCell(await warehouse, "select current_user");

    test("accepts a password from the environment, with or without impersonation", async () => {
      const env = { PW: TRINO_PASSWORD };
      expect(await queryCurrentUser(connectWithTls(ldap, env))).toBe("alice");
      expect(await queryCurrentUser(connectWithTls({ ...ldap, impersonation_user: "bob" }, env))).toBe("bob");
      expect(
        (await expectWarehouseError(queryCurrentUser(connectWithTls({ ...ldap, impersonation_user: "eve" }, env))))
          .kind,
      ).toBe("permission");
    });

    test("rejects a wrong password, and omits it from the error", async () => {
      const error = await expectWarehouseError(queryCurrentUser(connectWithTls(ldap, { PW: "canary-9f3a" })));
      expect(error.kind).toBe("credentials");
      expect(JSON.stringify([error, error.stack, error.cause])).not.toContain("canary");
    });

    test("accepts a valid JWT, and rejects an expired one", async () => {
      const createJwt = (seconds: number) => {
        const claims = { sub: "dora", exp: Math.round(Date.now() / 1000) + seconds };
        const signed = [{ alg: "RS256" }, claims].map((part) =>
          Buffer.from(JSON.stringify(part)).toString("base64url"),
        );
        const key = readFileSync(harness.getKeyPath("jwt.key"));
        return [...signed, createSign("RSA-SHA256").update(signed.join(".")).sign(key, "base64url")].join(".");
      };
      expect(await queryCurrentUser(connectWithTls({ method: "jwt", user: null, jwt_token: createJwt(600) }))).toBe(
        "dora",
      );
      const error = await expectWarehouseError(
        queryCurrentUser(connectWithTls({ method: "jwt", user: null, jwt_token: createJwt(-600) })),
      );
      expect([error.kind, error.message]).toEqual(["credentials", expect.stringContaining("expired")]);
    });

    test("accepts a client certificate", async () => {
      const files = {
        client_certificate: harness.getKeyPath("client.crt"),
        client_private_key: harness.getKeyPath("client.key"),
      };
      expect(await queryCurrentUser(connectWithTls({ method: "certificate", user: null, ...files }))).toBe("carol");
    });

    test("tunnels through a proxy without exposing the Authorization header", async () => {
      const tunnels: unknown[] = [];
      const proxy = createServer().on("connect", (request, client) => {
        tunnels.push([request.url, request.headers.authorization]);
        client.write("HTTP/1.1 200 OK\r\n\r\n");
        pipeline(client, createConnection(harness.tlsPort, "127.0.0.1"), client, () => {});
      });
      const https_proxy = `http://127.0.0.1:${await listenOnLoopback(proxy)}`;
      const warehouse = connectWithTls(ldap, { PW: TRINO_PASSWORD, https_proxy, no_proxy: "", NO_PROXY: "" });
      expect(await queryCurrentUser(warehouse)).toBe("alice");
      expect(tunnels[0]).toEqual([`127.0.0.1:${harness.tlsPort}`, undefined]);
      proxy.close();
    });

    test("the server's certificate is checked unless cert is false", async () => {
      const env = { PW: TRINO_PASSWORD };
      expect(
        (await expectWarehouseError(queryCurrentUser(connectWithTls({ ...ldap, cert: null }, env)))).message,
      ).toMatch(/not trusted.*"cert".*CA/);
      expect(await queryCurrentUser(connectWithTls({ ...ldap, cert: false }, env))).toBe("alice");
    });
  });

  test("the bridge, used for Kerberos and OAuth, returns the same results through dbt-trino", async () => {
    const dbt = createDbtProject(harness.createTarget("td-presto", schema));
    const bridge = openBridge(dbt, dbt.getConnection("dev"), dbtPython, { response: 0, idle: 60_000, lock: 0 });
    try {
      const orders = createRelation("td-presto", schema, "orders");
      expect(await bridge.getTable(orders)).toEqual(await backend.warehouse.getTable(orders));
      expect(await bridge.describe(`select * from ${orders.sql}`)).toEqual(
        await backend.warehouse.describe(`select * from ${orders.sql}`),
      );
      expect((await expectWarehouseError(bridge.getTable({ ...orders, identifier: "gone" }))).kind).toBe(
        "missing-relation",
      );
    } finally {
      await bridge.close();
    }
  });
});
