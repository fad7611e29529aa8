import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { AthenaEmulator, AwsServiceError } from "../../harness/athena.ts";
import { findFreePort } from "../../harness/ports.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { createUniqueName, getTrinoHarness, type TrinoHarness } from "../../harness/trino.ts";
import {
  buildFixtureSql,
  defineConformanceTests,
  SPECIAL_COLUMN_NAMES,
  SPECIAL_TABLE_NAME,
  type WarehouseUnderTest,
} from "./conformance.ts";
import {
  connectWarehouse,
  createDbtProject,
  createRelation,
  expectWarehouseError,
  openTestWarehouse,
  queryFirstCell,
} from "./support.ts";
import { createTrinoFixture } from "./trino-fixture.ts";

describeWithTools(["trino", "dbt"], "Athena, emulated over Trino", () => {
  const schema = createUniqueName("lake");
  const getRelation = (table: string, database = schema) => createRelation("awsdatacatalog", database, table);
  let harness: TrinoHarness;
  let emulator: AthenaEmulator;
  let backend: WarehouseUnderTest;
  const connectAthena = (fields: object = {}, env = {}, responseTimeout?: number) =>
    connectWarehouse(
      emulator.createTarget(schema, fields),
      { env: { ...emulator.env, ...env } },
      responseTimeout ? { response: responseTimeout } : {},
    );
  const getActions = () => emulator.calls.map(({ action }) => action);
  const createGlueTable = (Name: string, Columns: object[], overrides = {}) => ({
    Name,
    StorageDescriptor: { Columns },
    ...overrides,
  });

  beforeAll(async () => {
    harness = await getTrinoHarness();
    emulator = await AthenaEmulator.start(harness);
    const qualifiedSchema = `awsdatacatalog.${schema}`;
    // The harness's Hive metastore rejects these names, which Glue accepts.
    emulator.glueTables.set(schema, [
      createGlueTable(
        SPECIAL_TABLE_NAME,
        SPECIAL_COLUMN_NAMES.map((Name) => ({ Name, Type: "int" })),
      ),
    ]);
    for (const sql of [
      ...buildFixtureSql(qualifiedSchema, { specialNames: false }),
      `create table ${qualifiedSchema}.visits (
        who row(id integer, "order" decimal(9,2), tags array(varchar)), seen map(varchar, varbinary),
        score real, code varchar(3), at timestamp(3), day varchar
      ) with (partitioned_by = array['day'])`,
      `create table ${qualifiedSchema}.secret (a integer)`,
    ]) {
      await harness.runSql(sql);
    }
    backend = {
      warehouse: await connectAthena(),
      database: "awsdatacatalog",
      schema,
      ...createTrinoFixture(harness, schema),
    };
  });
  afterEach(() => emulator.reset());
  afterAll(() => emulator.stop());

  defineConformanceTests(() => backend);

  describe("metadata", () => {
    const VISIT_TYPES = [
      'row(id integer, "order" decimal(9,2), tags array(varchar))',
      ...["map(varchar, varbinary)", "real", "varchar(3)", "timestamp", "varchar"],
    ];

    test("a table is read from Glue alone, with each partition key once", async () => {
      const { columns } = await backend.warehouse.getTable(getRelation("visits"));
      expect(columns.map(({ type }) => type)).toEqual(VISIT_TYPES);
      expect(columns.filter((column) => column.isPartitionKey).map(({ name }) => name)).toEqual(["day"]);
      expect(getActions()).toEqual(["GetTable"]);
    });

    test("describe returns the table's nested types, valid in a cast, and scans no data", async () => {
      const initialCount = emulator.executions.length;
      const columns = await backend.warehouse.describe(`select * from ${getRelation("visits").sql} cross join orders`);
      expect(columns.slice(0, 6).map(({ type }) => type)).toEqual(VISIT_TYPES);
      for (const execution of emulator.executions.slice(initialCount)) {
        expect(execution.getStatus()).toMatchObject({ Statistics: { DataScannedInBytes: 0 } });
      }
      await harness.runSql(`select ${VISIT_TYPES.map((type) => `cast(null as ${type})`).join(", ")}`);
    });

    test("a source without a database resolves in the profile's catalog", async () => {
      expect((await backend.warehouse.getTable(createRelation(undefined, schema, "orders"))).columns).toHaveLength(4);
      expect(emulator.calls[0]?.input).toEqual({ DatabaseName: schema, Name: "orders" });
    });

    test("omits an Iceberg table's dropped columns", async () => {
      const createIcebergColumn = (Name: string, isCurrent: string) => ({
        Name,
        Type: "int",
        Parameters: { "iceberg.field.current": isCurrent },
      });
      emulator.glueTables.set("ice", [
        createGlueTable("t", [createIcebergColumn("kept", "true"), createIcebergColumn("dropped", "false")]),
      ]);
      expect((await backend.warehouse.getTable(getRelation("t", "ice"))).columns).toMatchObject([
        { name: "kept", type: "integer" },
      ]);
    });

    test("a query's columns carry the types that Glue stores for the same table", async () => {
      const described = await backend.warehouse.describe(`select * from ${getRelation("visits").sql}`);
      const { columns } = await backend.warehouse.getTable(getRelation("visits"));
      const glueTypes = columns.map(({ adapterColumn }) => adapterColumn?.dtype);
      expect(glueTypes[0]).toBe("struct<id:int,order:decimal(9,2),tags:array<string>>");
      expect(described.map(({ adapterColumn }) => adapterColumn?.dtype)).toEqual(glueTypes);
    });

    test("lists 200 tables in two API calls", async () => {
      emulator.glueTables.set(
        "wide",
        Array.from({ length: 200 }, (_, n) => createGlueTable(`t${n}`, [{ Name: "a", Type: "int" }])),
      );
      expect(await backend.warehouse.listTables(getRelation("", "wide"))).toHaveLength(200);
      expect(getActions()).toEqual(["GetTables", "GetTables"]);
    });

    test("a federated catalog is read through Athena, in the workgroup", async () => {
      const warehouse = await connectAthena({ work_group: "analysts" });
      const nation = await warehouse.getTable(createRelation("tpch", "tiny", "nation"));
      expect(nation.columns[1]).toMatchObject({ name: "name", type: "varchar(25)" });
      expect(await warehouse.listTables(createRelation("tpch", "tiny"))).toContainEqual(nation);
      expect((await expectWarehouseError(warehouse.getTable(createRelation("tpch", "tiny", "gone")))).kind).toBe(
        "missing-relation",
      );
      expect(getActions()).toEqual(["GetDataCatalog", "GetTableMetadata", "ListTableMetadata", "GetTableMetadata"]);
      expect(emulator.calls.every(({ input }) => input.WorkGroup === "analysts")).toBe(true);
    });

    test("S3 Tables and another account's catalog get their Glue ids", async () => {
      emulator.glueTables.set("ns", [createGlueTable("t", [{ Name: "a", Type: "int" }])]);
      await backend.warehouse.getTable(createRelation("s3tablescatalog/bucket", "ns", "t"));
      emulator.overrideResponse("GetDataCatalog", async () => ({
        DataCatalog: { Type: "GLUE", Parameters: { "catalog-id": "42" } },
      }));
      await backend.warehouse.getTable(createRelation("partner", "ns", "t"));
      const ids = emulator.calls.flatMap(({ input }) => input.CatalogId ?? []);
      expect(ids).toEqual(["123456789012:s3tablescatalog/bucket", "42"]);
    });
  });

  describe("Delta tables registered by Spark", () => {
    const deltaSchema = createUniqueName("delta");
    const PLACEHOLDER = [{ Name: "col", Type: "array<string>", Comment: "from deserializer" }];
    const EXPECTED_COLUMNS = [
      { name: "id", type: "bigint", comment: "主キー" },
      { name: "tags", type: "array(varchar)" },
      { name: "day", type: "date", isPartitionKey: true },
    ];

    beforeAll(async () => {
      await harness.runSql(`create schema awsdatacatalog.${deltaSchema}`);
      for (const name of ["events", "bare"]) {
        await harness.runSql(
          `create table awsdatacatalog.${deltaSchema}.${name} (id bigint, tags array(varchar), day date)`,
        );
      }
      // Stale: the Delta log has since dropped one column and added two.
      const fields = [{ name: "ID", metadata: { comment: "主キー" } }, { name: "dropped" }];
      const json = JSON.stringify({ type: "struct", fields });
      const Parameters = {
        "spark.sql.sources.provider": "delta",
        "spark.sql.sources.schema.part.0": json.slice(0, 30),
        "spark.sql.sources.schema.part.1": json.slice(30),
      };
      emulator.glueTables.set(deltaSchema, [
        createGlueTable("events", PLACEHOLDER, { Parameters, PartitionKeys: [{ Name: "day", Type: "date" }] }),
        createGlueTable("bare", [], { Parameters: { "spark.sql.sources.schema": "{" } }),
        createGlueTable("unreadable", PLACEHOLDER, { Parameters }),
      ]);
    });

    test("the columns come from a query, and templates get Glue's as in dbt", async () => {
      const table = await backend.warehouse.getTable(getRelation("events", deltaSchema));
      expect(table.columns).toEqual(EXPECTED_COLUMNS);
      expect(table.templateColumns?.map(({ name }) => name)).toEqual(["col", "day"]);
    });

    test("a table that Athena cannot query is an error, and is neither missing nor `col`", async () => {
      const error = await expectWarehouseError(backend.warehouse.getTable(getRelation("unreadable", deltaSchema)));
      expect([error.kind, error.message]).toEqual(["sql", expect.stringContaining("has no column definitions")]);
    });

    test("a listing resolves each readable table", async () => {
      const tables = await backend.warehouse.listTables(getRelation("", deltaSchema));
      expect(tables.map(({ name, columns }) => [name, columns.length])).toEqual([
        ["bare", 3],
        ["events", 3],
      ]);
    });

    test("a listing fails when the credentials have expired", async () => {
      emulator.overrideResponse(
        "StartQueryExecution",
        new AwsServiceError("ExpiredTokenException", "The security token is expired"),
      );
      expect((await expectWarehouseError(backend.warehouse.listTables(getRelation("", deltaSchema)))).kind).toBe(
        "credentials",
      );
    });
  });

  describe("Lake Formation", () => {
    const DENIAL = new AwsServiceError(
      "AccessDeniedException",
      "Insufficient Lake Formation permission(s): Required Describe",
    );
    const getErrorKind = async (table: string, database = schema) =>
      (await expectWarehouseError(backend.warehouse.getTable(getRelation(table, database)))).kind;

    test("a denied table that the schema does not list is missing", async () => {
      emulator.usesLakeFormation = true;
      expect(await getErrorKind("order")).toBe("missing-relation");
      expect(getActions()).toEqual(["GetTable", "GetTables"]);
      expect(await getErrorKind("order.")).toBe("missing-relation");
      expect(await getErrorKind("orders", "no_such_schema")).toBe("missing-relation");
    });

    test.each(["orders", "ORDERS", SPECIAL_TABLE_NAME])(
      "reports a permission error for the listed table %s",
      async (name) => {
        emulator.overrideResponse("GetTable", DENIAL);
        expect(await getErrorKind(name)).toBe("permission");
      },
    );

    test("reports a permission error when the listing is denied too, or when IAM denies the action", async () => {
      emulator.usesLakeFormation = true;
      emulator.overrideResponse("GetTables", DENIAL);
      expect(await getErrorKind("never_built")).toBe("permission");
      emulator.overrideResponse(
        "GetTable",
        new AwsServiceError("AccessDeniedException", "not authorized to perform: glue:GetTable"),
      );
      expect(await getErrorKind("never_built")).toBe("permission");
    });

    test("distinguishes denied from missing tables in a federated catalog", async () => {
      emulator.overrideResponse("GetTableMetadata", new AwsServiceError("MetadataException", DENIAL.message), 2);
      const errors = [];
      for (const name of ["nation", "never_built"]) {
        errors.push(await expectWarehouseError(backend.warehouse.getTable(createRelation("tpch", "tiny", name))));
      }
      expect(errors.map(({ kind }) => kind)).toEqual(["permission", "missing-relation"]);
    });
  });

  describe("retries", () => {
    const THROTTLING = new AwsServiceError("ThrottlingException", "Rate exceeded");
    const getCalls = (name: string) => emulator.calls.filter(({ action }) => action === name);

    test.each([
      [{ num_retries: 0 }, 1],
      [{ num_retries: 0, num_boto3_retries: 2 }, 3],
      [{ num_retries: 1 }, 4],
    ])("with %o a throttled start is sent %i times, with one token", async (fields, attemptCount) => {
      emulator.overrideResponse("StartQueryExecution", THROTTLING, 10);
      expect((await expectWarehouseError(queryFirstCell(await connectAthena(fields), "select 1"))).message).toContain(
        "throttling",
      );
      const tokens = getCalls("StartQueryExecution").map(({ input }) => input.ClientRequestToken);
      expect([tokens.length, new Set(tokens).size]).toEqual([attemptCount, 1]);
    });

    test("retries throttled polling beyond the retry counts, and does not stop the query", async () => {
      emulator.overrideResponse("GetQueryExecution", THROTTLING, 8);
      emulator.overrideResponse(
        "GetQueryExecution",
        new AwsServiceError("InternalServerException", "Internal error", 500),
        2,
      );
      expect(await queryFirstCell(await connectAthena({ num_retries: 0 }), "select 1")).toBe("1");
      expect([getCalls("StartQueryExecution").length, getCalls("StopQueryExecution").length]).toEqual([1, 0]);
    });

    test("a cancellation during throttled polling stops the query, even if the stop is throttled", async () => {
      const controller = new AbortController();
      emulator.overrideResponse("GetQueryExecution", THROTTLING, 2);
      emulator.overrideResponse("GetQueryExecution", async () => {
        controller.abort("stop");
        throw THROTTLING;
      });
      emulator.overrideResponse("StopQueryExecution", THROTTLING);
      const warehouse = await connectAthena({ num_retries: 0 });
      await expect(warehouse.query(backend.endlessQuery, { limit: 1, signal: controller.signal })).rejects.toBe("stop");
      expect(emulator.executions.at(-1)?.state).toBe("CANCELLED");
    });

    test("num_retries: 0 does not repeat a retryable failure", async () => {
      const Status = { State: "FAILED", StateChangeReason: "Internal error", AthenaError: { Retryable: true } };
      emulator.overrideResponse("GetQueryExecution", async () => ({
        QueryExecution: { Status, SubstatementType: "SELECT" },
      }));
      await expectWarehouseError(queryFirstCell(await connectAthena({ num_retries: 0 }), "select 1"));
      expect(getCalls("StartQueryExecution")).toHaveLength(1);
    });
  });

  describe("queries", () => {
    test("the row limit is enforced while fetching a query that has a larger limit of its own", async () => {
      const result = await backend.warehouse.query("select * from tpch.tiny.orders limit 2500", { limit: 3 });
      expect([result.rows.length, result.truncated]).toEqual([3, true]);
      const pages = emulator.calls.filter(({ action }) => action === "GetQueryResults");
      expect(pages.map(({ input }) => Number(input.MaxResults))).toEqual([5]);
    });

    test("reports bytes scanned, and retains a data row that equals the header", async () => {
      const result = await backend.warehouse.query("select 'x' as x from orders where id = 2", { limit: 5 });
      expect(result.rows).toEqual([["x"]]);
      expect(result.bytesScanned).toBeGreaterThan(0);
    });

    test("retains the first row of SHOW, which has no header", async () => {
      expect((await backend.warehouse.query("show tables", { limit: 9 })).rows).toHaveLength(4);
    });

    test("the output location is sent only when the profile has one", async () => {
      await queryFirstCell(await connectAthena({ s3_staging_dir: null, work_group: "managed" }), "select 1");
      expect(emulator.calls[0]?.input).toMatchObject({ WorkGroup: "managed" });
      expect(emulator.calls[0]?.input).not.toHaveProperty("ResultConfiguration");
      const error = await expectWarehouseError(
        queryFirstCell(await connectAthena({ s3_staging_dir: null }), "select 1"),
      );
      expect(error.message).toContain("Set s3_staging_dir or work_group");
    });

    test("retries a retryable failure once, and never a missing table", async () => {
      const countStarts = () => getActions().filter((action) => action === "StartQueryExecution").length;
      await expectWarehouseError(queryFirstCell(backend.warehouse, "select * from never_built"));
      expect(countStarts()).toBe(1);
      const Status = { State: "FAILED", StateChangeReason: "Internal error", AthenaError: { Retryable: true } };
      emulator.overrideResponse(
        "GetQueryExecution",
        async () => ({ QueryExecution: { Status, SubstatementType: "SELECT" } }),
        2,
      );
      expect((await expectWarehouseError(queryFirstCell(backend.warehouse, "select 1"))).message).toBe(
        "Internal error",
      );
      expect(countStarts()).toBe(3);
    });

    test("reports a syntax error's offset, and rejects a query over Athena's size limit before sending", async () => {
      expect((await expectWarehouseError(queryFirstCell(backend.warehouse, "select 1 from from"))).offset).toBe(14);
      emulator.reset();
      expect(
        (await expectWarehouseError(queryFirstCell(backend.warehouse, `select '${"あ".repeat(90_000)}'`))).message,
      ).toContain("262144");
      expect(getActions()).toEqual([]);
    });

    test("a cancel while the query is being started still stops it", async () => {
      const controller = new AbortController();
      emulator.overrideResponse("StartQueryExecution", (getResponse) => {
        controller.abort("stop");
        return getResponse();
      });
      await expect(backend.warehouse.query(backend.endlessQuery, { limit: 1, signal: controller.signal })).rejects.toBe(
        "stop",
      );
      expect(emulator.executions.at(-1)?.state).toBe("CANCELLED");
    });
  });

  describe("credentials", () => {
    const getAccessKeyUsed = async (fields: object, env = {}) => {
      await (await connectAthena(fields, env)).getTable(getRelation("orders"));
      return emulator.calls.at(-1)?.accessKey;
    };
    const writeAwsConfig = (config: string) => {
      const home = createDbtProject({}).root;
      mkdirSync(join(home, ".aws/sso/cache"), { recursive: true });
      writeFileSync(join(home, ".aws/config"), config);
      vi.stubEnv("HOME", home);
      return {
        home,
        env: { AWS_CONFIG_FILE: join(home, ".aws/config"), AWS_SHARED_CREDENTIALS_FILE: join(home, "none") },
      };
    };

    test("the target's keys override a named profile, which overrides the environment", async () => {
      const { env } = writeAwsConfig("[profile team]\naws_access_key_id = of-team\naws_secret_access_key = dummy\n");
      const keys = { aws_access_key_id: "of-target", aws_secret_access_key: "dummy" };
      expect(await getAccessKeyUsed({ ...keys, aws_profile_name: "team" }, env)).toBe("of-target");
      expect(await getAccessKeyUsed({ aws_profile_name: "team" }, env)).toBe("of-team");
      expect(await getAccessKeyUsed({}, { ...env, AWS_ACCESS_KEY_ID: "of-project" })).toBe("of-project");
    });

    test("assumes assume_role_arn with the base credentials", async () => {
      const role = { assume_role_arn: "arn:aws:iam::123456789012:role/dbt", assume_role_external_id: "outer" };
      expect(await getAccessKeyUsed(role)).toBe("assumed-dbt");
      expect(emulator.calls[0]).toMatchObject({
        accessKey: "dummy",
        input: {
          Action: "AssumeRole",
          RoleArn: role.assume_role_arn,
          ExternalId: "outer",
          RoleSessionName: "dbt-athena",
        },
      });
    });

    test("reports how to renew an expired SSO session, and uses the renewed session on the next call", async () => {
      const portal = "https://portal.invalid/start";
      const { home, env } = writeAwsConfig(
        `[profile sso]\nsso_start_url = ${portal}\nsso_region = us-east-1\nsso_account_id = 1\nsso_role_name = dbt\n`,
      );
      const writeSsoToken = (expiresAt: Date) =>
        writeFileSync(
          join(home, ".aws/sso/cache", `${createHash("sha1").update(portal).digest("hex")}.json`),
          JSON.stringify({ accessToken: "dummy", expiresAt }),
        );
      const warehouse = await connectAthena({ aws_profile_name: "sso" }, env);
      writeSsoToken(new Date(0));
      const error = await expectWarehouseError(warehouse.getTable(getRelation("orders")));
      expect([error.kind, error.message]).toEqual([
        "credentials",
        expect.stringMatching(/session.*expired.*aws sso login/s),
      ]);
      writeSsoToken(new Date(Date.now() + 3_600_000));
      await warehouse.getTable(getRelation("orders"));
      expect(emulator.calls.at(-1)?.accessKey).toBe("from-sso");
    });
  });

  describe("error handling", () => {
    test("reports a refused connection", async () => {
      const warehouse = await connectAthena({ endpoint_url: `http://127.0.0.1:${await findFreePort()}` });
      const error = await expectWarehouseError(queryFirstCell(warehouse, "select 1"));
      expect([error.kind, error.message]).toEqual(["connection", expect.stringContaining("ECONNREFUSED")]);
    });

    test("a multi-line secret and an echoed session token are masked", async () => {
      const secret = "first-line\nsecond-line";
      emulator.overrideResponse(
        "GetTable",
        new AwsServiceError("ValidationException", `Bad ${secret} x-amz-security-token:of-sts\nend`),
      );
      const { message } = await expectWarehouseError(
        (await connectAthena({}, { DBT_ENV_SECRET_KEY: secret })).getTable(getRelation("orders")),
      );
      expect(message).toMatch(/Bad .*end/s);
      expect(message).not.toMatch(/first-line|second-line|of-sts/);
    });

    test("reports a request timeout", async () => {
      emulator.overrideResponse("GetTable", "hang", 6);
      expect(
        (await expectWarehouseError((await connectAthena({}, {}, 100)).getTable(getRelation("orders")))).message,
      ).toContain("timed out");
    });

    test("a truncated response neither starts a query twice nor loses a row", async () => {
      const initialCount = emulator.executions.length;
      emulator.overrideResponse("StartQueryExecution", "truncate");
      emulator.overrideResponse("GetQueryResults", "truncate");
      expect((await backend.warehouse.query(backend.sequenceQuery, { limit: 5000 })).rows).toHaveLength(2500);
      expect(emulator.executions).toHaveLength(initialCount + 1);
    });

    test("stops the query when credentials expire during polling", async () => {
      emulator.overrideResponse(
        "GetQueryExecution",
        new AwsServiceError("ExpiredTokenException", "The security token is expired"),
      );
      expect((await expectWarehouseError(queryFirstCell(backend.warehouse, backend.endlessQuery))).kind).toBe(
        "credentials",
      );
      expect(emulator.executions.at(-1)?.state).toBe("CANCELLED");
    });

    test("retries throttled requests", async () => {
      emulator.overrideResponse(
        "StartQueryExecution",
        new AwsServiceError("TooManyRequestsException", "Too many queries"),
      );
      emulator.overrideResponse("GetQueryResults", new AwsServiceError("ThrottlingException", "Rate exceeded"));
      expect(await queryFirstCell(backend.warehouse, "select 1")).toBe("1");
    });

    test("does not classify throttling in a metadata error as a missing table", async () => {
      emulator.overrideResponse(
        "GetTableMetadata",
        new AwsServiceError("MetadataException", "Rate exceeded (ThrottlingException)"),
      );
      expect(
        (await expectWarehouseError(backend.warehouse.getTable(createRelation("tpch", "tiny", "nation")))).message,
      ).toContain("throttling");
    });

    test("reports permission errors from IAM and from a query", async () => {
      emulator.overrideResponse(
        "GetTable",
        new AwsServiceError("AccessDeniedException", "not authorized to perform: glue:GetTable"),
      );
      const error = await expectWarehouseError(backend.warehouse.getTable(getRelation("orders")));
      expect([error.kind, error.message]).toEqual(["permission", expect.stringContaining("glue:GetTable")]);
      emulator.user = "restricted";
      expect((await expectWarehouseError(queryFirstCell(backend.warehouse, "select * from secret"))).kind).toBe(
        "permission",
      );
    });

    test("continues after an empty page, and after a running query is requeued", async () => {
      for (const State of ["RUNNING", "QUEUED"]) {
        emulator.overrideResponse("GetQueryExecution", async () => ({ QueryExecution: { Status: { State } } }));
      }
      emulator.overrideResponse("GetQueryResults", async () => ({ ResultSet: { Rows: [] }, NextToken: "0" }));
      emulator.overrideResponse("GetQueryResults", (getResponse) => getResponse());
      emulator.overrideResponse("GetQueryResults", async () => ({ ResultSet: { Rows: [] }, NextToken: "1000" }));
      expect((await backend.warehouse.query(backend.sequenceQuery, { limit: 5000 })).rows).toHaveLength(2500);
    });
  });

  test("dbt-athena runs tests on the emulator, and its contract check accepts the normalized types", async () => {
    const dbt = createDbtProject(emulator.createTarget(schema), { env: emulator.env });
    const { columns } = await (await openTestWarehouse(dbt)).getTable(getRelation("visits"));
    const contract = Object.fromEntries(columns.map(({ name, type }) => [name, { name, data_type: type }]));
    mkdirSync(join(dbt.root, "models"));
    mkdirSync(join(dbt.root, "tests"));
    const testedColumns = ["id", "amount"].map((name) => ({ name, data_tests: ["not_null"] }));
    writeFileSync(
      join(dbt.root, "models/sources.yml"),
      JSON.stringify({ sources: [{ name: "lake", schema, tables: [{ name: "orders", columns: testedColumns }] }] }),
    );
    writeFileSync(
      join(dbt.root, "tests/contract.sql"),
      `{% if execute %}
        {% set expected = get_column_schema_from_query(get_empty_schema_sql(${JSON.stringify(contract, null, 1)})) %}
        {% set actual = get_column_schema_from_query('select * from ${getRelation("visits").sql}') %}
      {% endif %}
      select 1 as differs where {{ expected != actual or expected | length != 6 }}`,
    );
    const { events } = await dbt.run(["test"]);
    const results = events
      .filter(({ info }) => info.name === "LogTestResult")
      .map(({ data }) => [data.name, data.status]);
    expect(Object.fromEntries(results), events.map(({ info }) => info.msg).join("\n")).toEqual({
      contract: "pass",
      source_not_null_lake_orders_amount: "fail",
      source_not_null_lake_orders_id: "pass",
    });
  });
});
