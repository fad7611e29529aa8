import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { AthenaEmulator, AwsServiceError } from "../../harness/athena.ts";
import { listenOnLoopback } from "../../harness/ports.ts";
import { dbtCommand, describeWithTools } from "../../harness/tools.ts";
import { createUniqueName, getTrinoHarness } from "../../harness/trino.ts";
import { plumblineCommand, runProgram } from "../../support/cli.ts";
import { createTempDirectory, writeProject } from "../../support/temp.ts";

const GLUE_TYPES = [
  ...["string", "varchar(3)", "char(2)", "int", "bigint", "float", "double", "decimal(9,2)", "binary", "timestamp"],
  ...["array<string>", "array<array<binary>>", "array<timestamp>", "map<string,int>", "struct<Id:int,at:timestamp>"],
];

const COLUMNS_MODEL = `
{% for name in ['hive', 'iceberg'] %}
{% for c in adapter.get_columns_in_relation(source('lake', name)) %}
{{ c }} {{ c.dtype }} {{ c.data_type }} {{ c.quoted_hive }} {{ c.char_size }} {{ c.numeric_precision }}
{{ c.table_type }} {{ c.table_type.value }} {{ c.timestamp_type() }} {{ c.array_inner_type() if c.is_array() }}
{{ [c.is_string(), c.is_integer(), c.is_float(), c.is_numeric(), c.is_binary(), c.is_timestamp(), c.is_iceberg()] }}
{% endfor %}
{% endfor %}
{{ adapter.get_columns_in_relation(source('lake', 'delta')) | map(attribute='name') | list }}
{% if execute %}
{% for c in adapter.get_column_schema_from_query("select 'a' as a, 1.5 as b, real '1' as c, localtimestamp as d") %}
{{ c.dtype }} {{ c.data_type }}
{% endfor %}
{% endif %}`;

function forwardToPort(socket: Socket, port: number): void {
  pipeline(socket, connect(port, "127.0.0.1"), socket, () => {});
}

describeWithTools(["trino", "dbt"], "the command line on emulated Athena", () => {
  const schema = createUniqueName("lake");
  let emulator: AthenaEmulator;

  const writeAthenaProject = (files: string, fields: object = {}): string =>
    writeProject(`//- /profiles.yml
${JSON.stringify({ shop: { target: "dev", outputs: { dev: emulator.createTarget(schema, fields) } } })}
//- /models/sources.yml
sources: [{name: lake, schema: ${schema}, tables: [{name: hive}, {name: iceberg}, {name: delta}]}]
${files}`);
  const runPlumbline = (root: string, env: object, ...args: string[]) =>
    runProgram(process.execPath, [plumblineCommand, ...args], root, env);

  beforeAll(async () => {
    const harness = await getTrinoHarness();
    await harness.runSql(`create schema awsdatacatalog.${schema}`);
    await harness.runSql(`create table awsdatacatalog.${schema}.delta (id bigint, name varchar)`);
    emulator = await AthenaEmulator.start(harness);
    const common = { TableType: "EXTERNAL_TABLE", DatabaseName: schema };
    const StorageDescriptor = { Columns: GLUE_TYPES.map((Type, index) => ({ Name: `c${index}`, Type })) };
    emulator.glueTables.set(schema, [
      { ...common, Name: "hive", StorageDescriptor, PartitionKeys: [{ Name: "day", Type: "date" }] },
      { ...common, Name: "iceberg", StorageDescriptor, Parameters: { table_type: "ICEBERG" } },
      { ...common, Name: "delta", StorageDescriptor: { Columns: [{ Name: "col", Type: "array<string>" }] } },
    ]);
  });
  afterEach(() => emulator.reset());
  afterAll(() => emulator.stop());

  test("templates get the same columns as in dbt-athena", async () => {
    const root = writeAthenaProject(`//- /models/columns.sql\n${COLUMNS_MODEL}`);
    const dbt = await runProgram(dbtCommand, ["compile"], root, emulator.env);
    expect(dbt.status, dbt.stdout).toBe(0);
    const expected = readFileSync(join(root, "target/compiled/shop/models/columns.sql"), "utf8");
    expect(expected).toContain("timestamp(6)");
    const { records, stderr } = await runPlumbline(root, emulator.env, "compile", "--introspect", "--json");
    expect(records, stderr).toEqual([{ unique_id: "model.shop.columns", compiled_code: expected }]);
  });

  test("sync keeps a Delta table's columns, and adds no `col`", async () => {
    const root = writeAthenaProject("");
    const path = join(root, "models/sources.yml");
    writeFileSync(
      path,
      `sources:\n  - name: lake\n    schema: ${schema}\n    tables:\n      - name: delta\n        columns:\n          - name: id\n`,
    );
    expect(await runPlumbline(root, emulator.env, "sync")).toMatchObject({ status: 0 });
    expect(readFileSync(path, "utf8").match(/(?<= {10}- name: )\w+/g)).toEqual(["id", "name"]);
  });

  test("sync removes nothing when the query for a Delta table's columns fails", async () => {
    const root = writeAthenaProject("");
    const path = join(root, "models/sources.yml");
    const text = `sources:\n  - {name: lake, schema: ${schema}, tables: [{name: delta, columns: [{name: id}]}]}\n`;
    writeFileSync(path, text);
    emulator.overrideResponse(
      "StartQueryExecution",
      new AwsServiceError("InvalidRequestException", "Unsupported Delta version"),
      9,
    );
    const { status, stdout, stderr } = await runPlumbline(root, emulator.env, "sync");
    expect(status).not.toBe(0);
    expect(stdout + stderr).toContain("Unsupported Delta version");
    expect(readFileSync(path, "utf8")).toBe(text);
  });

  test("`debug` passes under Lake Formation, with the profile, CA bundle and proxy of `.env`", async () => {
    const directory = createTempDirectory();
    const [keyPath, certPath] = [join(directory, "key.pem"), join(directory, "cert.pem")];
    const options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=emulator -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", [...options.split(" "), "-keyout", keyPath, "-out", certPath], { stdio: "ignore" });
    const tlsServer = createTlsServer({ key: readFileSync(keyPath), cert: readFileSync(certPath) }, (socket) =>
      forwardToPort(socket, Number(new URL(emulator.url).port)),
    );
    const tlsPort = await listenOnLoopback(tlsServer);
    const tunnelTargets: unknown[] = [];
    const proxy = createHttpServer().on("connect", (request, socket) => {
      tunnelTargets.push(request.url);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      forwardToPort(socket as Socket, tlsPort);
    });
    const root = writeAthenaProject(
      `//- /aws.ini
[profile team]
aws_access_key_id = of-team
aws_secret_access_key = dummy
endpoint_url = https://127.0.0.1:${tlsPort}
//- /.env
AWS_CONFIG_FILE=aws.ini
AWS_DEFAULT_PROFILE=team
HTTPS_PROXY=http://127.0.0.1:${await listenOnLoopback(proxy)}
`,
      { endpoint_url: `https://127.0.0.1:${tlsPort}` },
    );
    // The process's variables would override those of `.env`.
    const inherited = Object.keys(process.env).filter((name) => /^AWS_|_PROXY$|_CA_BUNDLE$/i.test(name));
    const env = {
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      AWS_EC2_METADATA_DISABLED: "true",
    };
    emulator.usesLakeFormation = true;
    try {
      const untrusted = await runPlumbline(root, env, "debug");
      expect([untrusted.status, untrusted.stdout]).toEqual([1, expect.stringContaining("Set AWS_CA_BUNDLE")]);
      expect(emulator.calls).toEqual([]);

      writeFileSync(join(root, ".env"), `\nAWS_CA_BUNDLE=${certPath}\n`, { flag: "a" });
      const trusted = await runPlumbline(root, env, "debug");
      // An empty standard error also excludes Node's deprecation warnings.
      expect([trusted.status, trusted.stderr], trusted.stdout).toEqual([0, ""]);
      expect(emulator.calls.map(({ action }) => action)).toContain("GetTables");
      expect(new Set(emulator.calls.map(({ accessKey }) => accessKey))).toEqual(new Set(["of-team"]));
      expect(new Set(tunnelTargets)).toEqual(new Set([`127.0.0.1:${tlsPort}`]));
    } finally {
      proxy.close();
      tlsServer.close();
    }
  });
});
