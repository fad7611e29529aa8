import { createHash } from "node:crypto";
import { Socket } from "node:net";
import { join } from "node:path";
import { GetQueryExecutionCommand } from "@aws-sdk/client-athena";
import { GetTableCommand } from "@aws-sdk/client-glue";
import { GetCallerIdentityCommand } from "@aws-sdk/client-sts";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { type AwsClients, createClients } from "../../../server/src/warehouse/athena/clients.ts";
import { AthenaEmulator } from "../../harness/athena.ts";
import { dbtPython, describeWithTools } from "../../harness/tools.ts";
import { getTrinoHarness } from "../../harness/trino.ts";
import { createTempDirectory, writeFiles } from "../../support/temp.ts";
import { IDENTITY_CASES, type IdentityCase, SSO_START_URL } from "./athena-identity-cases.ts";

const TARGET_DEFAULTS = {
  database: "awsdatacatalog",
  schema: "main",
  region_name: "us-east-2",
  num_retries: 5,
  assume_role_session_name: "dbt-athena",
  assume_role_duration_seconds: 3600,
};

/** Writes the case's files to a new directory, which is both the home directory and the project root. */
function writeCase({ fields, variables, config = "", credentials = "", files }: IdentityCase, emulatorUrl: string) {
  const root = createTempDirectory();
  const token = JSON.stringify({ accessToken: "dummy", expiresAt: new Date(Date.now() + 3_600_000) });
  const tokenFiles = [SSO_START_URL, "company"].map((key) => [
    `.aws/sso/cache/${createHash("sha1").update(key).digest("hex")}.json`,
    token,
  ]);
  const contents: Record<string, string> = {
    ...{ ".aws/config": config, ".aws/credentials": credentials, "a.pem": "", "b.pem": "" },
    ...Object.fromEntries(tokenFiles),
    ...files,
  };
  writeFiles(
    root,
    Object.entries(contents).map(([path, text]) => [path, text.replaceAll("$EMULATOR", emulatorUrl)]),
  );
  const entries = Object.entries({ HOME: root, AWS_EC2_METADATA_DISABLED: "true", ...variables });
  return {
    root,
    fields: { ...TARGET_DEFAULTS, ...fields },
    variables: Object.fromEntries(entries.map(([name, value]) => [name, value.replace("$EMULATOR", emulatorUrl)])),
  };
}

/** Signs `command` and returns its destination and identity, without sending it. */
async function captureRequest(client: AwsClients["athena" | "glue" | "sts"], command: object) {
  const { promise, resolve, reject } = Promise.withResolvers<object>();
  vi.spyOn(client.config.requestHandler, "handle").mockImplementation(({ protocol, hostname, port, headers }) => {
    const [accessKey, , region] = headers.authorization.split("Credential=")[1].split("/");
    const origin = `${protocol}//${hostname}${port ? `:${port}` : ""}`;
    resolve({ origin, accessKey, region, token: headers["x-amz-security-token"] ?? "" });
    throw new Error("Intercepted");
  });
  client.send(command).catch(reject);
  return promise;
}

describeWithTools(["trino", "dbt"], "AWS identity and endpoints, compared with dbt-athena and boto3", () => {
  let emulator: AthenaEmulator;
  let inputs: ReturnType<typeof writeCase>[];
  let expectedResults: { error?: string }[];

  beforeAll(async () => {
    emulator = await AthenaEmulator.start(await getTrinoHarness());
    inputs = IDENTITY_CASES.map((testCase) => writeCase(testCase, emulator.url));
    const script = join(import.meta.dirname, "athena-identity.py");
    expectedResults = JSON.parse((await execa(dbtPython, [script], { input: JSON.stringify(inputs) })).stdout);
    // Credential providers create clients of their own, which `captureRequest` does not intercept.
    // oxlint-disable-next-line typescript/unbound-method -- It is called with `apply`.
    const connect = Socket.prototype.connect;
    vi.spyOn(Socket.prototype, "connect").mockImplementation(function (this: Socket, ...args) {
      expect([args[0]].flat()[0]).toMatchObject({ host: "127.0.0.1" });
      return connect.apply(this, args);
    });
    // This process's own settings must not apply: only the project's variables do.
    vi.stubEnv("AWS_ENDPOINT_URL", "http://127.0.0.1:1");
    vi.stubEnv("AWS_USE_FIPS_ENDPOINT", "true");
    vi.stubEnv("AWS_PROFILE", "of-process");
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    vi.restoreAllMocks();
    await emulator.stop();
  });

  async function resolveCase({ fields, ...environment }: (typeof inputs)[number]) {
    // The SDK locates the SSO token cache through this process's home directory.
    vi.stubEnv("HOME", environment.root);
    const clients = createClients(fields, environment, 10_000);
    try {
      return {
        athena: await captureRequest(clients.athena, new GetQueryExecutionCommand({ QueryExecutionId: "1" })),
        glue: await captureRequest(clients.glue, new GetTableCommand({ DatabaseName: "d", Name: "t" })),
        sts: await captureRequest(clients.sts, new GetCallerIdentityCommand({})),
        caBundle: clients.session.caBundlePath ?? null,
        maxAttempts: await clients.athena.config.maxAttempts(),
      };
    } finally {
      clients.destroy();
    }
  }

  for (const [index, { title, expectedError }] of IDENTITY_CASES.entries()) {
    test(title, async () => {
      if (expectedError === undefined) {
        expect(await resolveCase(inputs[index])).toEqual(expectedResults[index]);
      } else {
        expect(expectedResults[index]).toHaveProperty("error");
        await expect(resolveCase(inputs[index])).rejects.toThrow(expectedError);
      }
    });
  }
});
