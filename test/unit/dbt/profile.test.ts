import { describe, expect, test } from "vitest";
import { createTestHost, PROFILE } from "./disk.ts";

const createProfileWithSchema = (schema: string) =>
  PROFILE.replace("{type: duckdb}", `{type: duckdb, schema: ${schema}}`);

function openWithOutput(fields: string, options = {}) {
  const output = `type: postgres\ndbname: d\nschema: s\n${fields}`.replaceAll("\n", "\n      ");
  const text = `shop:\n  target: dev\n  outputs:\n    other: {type: "{{ env_var('UNSET') }}"}\n    dev:\n      ${output}`;
  return createTestHost({ "repo/shop/profiles.yml": text }, options).openEnvironment();
}

describe("profiles.yml", () => {
  const files = {
    "repo/shop/config/profiles.yml": createProfileWithSchema("config"),
    "home/.dbt/profiles.yml": createProfileWithSchema("home"),
    "repo/profiles.yml": createProfileWithSchema("repo"),
    "home/mine/profiles.yml": createProfileWithSchema("mine"),
  };

  test.each([
    ["home", {}, {}],
    ["own", { "repo/shop/profiles.yml": `\uFEFF${createProfileWithSchema("own")}\r\n` }, {}],
    ["config", { "repo/shop/.env": "DBT_PROFILES_DIR=config" }, {}],
    ["mine", { "repo/shop/.env": "DBT_PROFILES_DIR=config" }, { env: { DBT_PROFILES_DIR: "@/home/mine" } }],
    ["mine", {}, { env: { DBT_PROFILES_DIR: "config", DBT_ENGINE_PROFILES_DIR: "@/home/mine" } }],
    ["mine", {}, { profilesDir: "~/mine", env: { DBT_PROFILES_DIR: "config" } }],
    ["repo", {}, { env: { HOME: "@/empty" } }],
    ["live", {}, { env: { DBT_TARGET: "prod" } }],
    ["home", {}, { target: "dev", env: { DBT_TARGET: "prod" } }],
  ])("resolves the schema %s with %j and %j", (schema, extraFiles, options) => {
    expect(
      createTestHost({ ...files, ...extraFiles }, options)
        .openEnvironment()
        .getSetup().target.schema,
    ).toBe(schema);
  });

  test("strips the trailing newline of a block scalar, as dbt does", () => {
    const { fields } = openWithOutput("password: |\n  one\n  two\nuser: u").getConnection("dev");
    expect(fields.password).toBe("one\ntwo");
  });

  test("watches every candidate path and the .env files", () => {
    const { expandPath, openEnvironment } = createTestHost({ "repo/.env": "" });
    const watched = ["shop/profiles.yml", "../home/.dbt/profiles.yml", "profiles.yml", ".env", "shop/.env"];
    expect(openEnvironment().getWatchedFiles()).toEqual(
      watched.map((file) => expandPath(`@/repo/${file}`).replace("repo/../", "")),
    );
  });

  test("the profile's name and its target may be Jinja", () => {
    const { openEnvironment } = createTestHost(
      {
        "repo/shop/dbt_project.yml": `profile: "{{ env_var('P', 'shop') }}"`,
        "repo/shop/profiles.yml": PROFILE.replace("target: dev", `target: "{{ var('where') }}"`),
      },
      { vars: { where: "prod" } },
    );
    expect([openEnvironment().getSetup().target.name, openEnvironment().getTargetNames()]).toEqual([
      "prod",
      ["dev", "prod"],
    ]);
  });

  test.each([
    [undefined, /No profile was found at .*shop\/profiles.yml or /],
    ["other: {}", /has no profile shop/],
    ["shop: {target: qa, outputs: {dev: {}}}", /has no target qa. Available targets: dev/],
    ["shop: {target: dev, outputs: {dev: {schema: s}}}", /has no type/],
    ["shop:\n  password: canary: x\n", /is not valid YAML at line 2\.$/],
  ])("%j results in a fallback target and an error message", (text, expectedError) => {
    const { target, targetError } = createTestHost(text ? { "repo/shop/profiles.yml": text } : {})
      .openEnvironment()
      .getSetup();
    expect(targetError).toMatch(expectedError);
    expect(target).toMatchObject({ name: expect.any(String), type: expect.any(String), schema: expect.any(String) });
  });

  test("an unset variable in a password does not invalidate the target, and is reported on connection", () => {
    const dbt = openWithOutput(`password: "{{ env_var('PW') }}"`);
    expect(dbt.getSetup()).toMatchObject({
      target: { database: "d", dbname: "d", schema: "s" },
      targetError: undefined,
    });
    expect(() => dbt.getConnection("dev")).toThrow(/"password" in .* needs the environment variable PW/);
  });

  test("an unset variable in the schema preserves the adapter type, and is reported as the target error", () => {
    const { target, targetError } = openWithOutput(`schema: "{{ env_var('WHO') }}"`).getSetup();
    expect([target.type, target.database, targetError]).toEqual(["postgres", "d", expect.stringContaining("WHO")]);
  });

  test("values keep their types, and a Windows path its backslashes", () => {
    const fields = `port: "{{ env_var('PORT') | as_number }}"\nsslcert: "{{ env_var('CERT') }}"\nsslkey: C:\\git\\analytics\\new`;
    const dbt = openWithOutput(fields, { env: { PORT: "5433", CERT: "C:\\a\\new" } });
    expect(dbt.getConnection("dev").fields).toMatchObject({
      port: 5433,
      sslcert: "C:\\a\\new",
      sslkey: "C:\\git\\analytics\\new",
    });
  });

  test("exposes BigQuery fields under both their alias and their canonical name", () => {
    const text = "shop: {target: a, outputs: {a: {type: bigquery, project: p, dataset: d, keyfile_json: {x: canary}}}}";
    const { target } = createTestHost({ "repo/shop/profiles.yml": text }).openEnvironment().getSetup();
    expect(target).toMatchObject({ project: "p", database: "p", dataset: "d", schema: "d" });
    expect(target).not.toHaveProperty("keyfile_json");
  });
});

describe("secrets", () => {
  const tdKey = `12/${"ab".repeat(20)}`;

  test.each([
    ["pass: canary", "canary"],
    ['password: "{{ canary"', "{{ canary"],
    [`host: "{{ env_var('DBT_ENV_SECRET_HOST') }}"`, "canary.internal"],
    [`host: "{{ env_var('DBT_ENV_SECRETHOST') }}"`, "canary.joined"],
    [`type: trino\nuser: ${tdKey}`, tdKey],
    ["type: duckdb\nsettings: {s3_secret_access_key: canary}", "canary"],
    ["type: duckdb\npath: md:d?motherduck_token=canary", "canary"],
    ["type: duckdb\nattach: [{path: 'postgres://me:canary@db/x'}]", "canary"],
    [`type: duckdb\nattach: [{path: "dbname=x password='can ary'"}]`, "can ary"],
    ["type: duckdb\nattach: [{path: x.db, options: {encryption_key: canary}}]", "canary"],
    ["type: duckdb\nfilesystems: [{fs: abfs, account_key: canary}]", "canary"],
    ["type: other\nodbc: UID=me;PWD=canary;", "canary"],
    ["type: other\nstorage: AccountName=a;AccountKey=canary", "canary"],
    ["type: other\nhttp_headers: {Authorization: Bearer canary}", "canary"],
  ])("%j is exposed only to the connection", (fields, secret) => {
    const dbt = openWithOutput(fields, {
      env: { DBT_ENV_SECRET_HOST: "canary.internal", DBT_ENV_SECRETHOST: "canary.joined" },
    });
    expect(JSON.stringify(dbt.getConnection("dev"))).toContain(secret);
    expect(JSON.stringify(dbt.getSetup())).not.toContain(secret);
    expect(dbt.redact(`<${secret}> <${encodeURIComponent(secret)}>`)).toBe("<*****> <*****>");
  });

  test("Jinja that fails in a secret is not quoted", () => {
    expect(() => openWithOutput('token: "{{ canary.x }}"').getConnection("dev")).toThrow(
      /rendered. Check its Jinja\.$/,
    );
  });
});

describe(".env", () => {
  test("a project's file overrides the workspace's, and the process environment overrides both", () => {
    const { openEnvironment } = createTestHost(
      {
        "repo/.env": "A=repo\nB=repo\nC=repo",
        "repo/shop/.env": `\uFEFFexport B="$\{A}-shop"\r\nC=shop`,
        "repo/eu/.env": "B=eu",
      },
      { env: { C: "real" } },
    );
    expect(openEnvironment().getSetup().env).toMatchObject({ A: "repo", B: "repo-shop", C: "real" });
    expect(openEnvironment("@/repo/eu").getSetup().env.B).toBe("eu");
  });

  test.each([
    ["above the workspace folder", { ".env": "A=top" }, {}, { A: "top" }],
    ["only up to the nearest file", { ".env": "A=top\nB=top", "repo/shop/.env": "B=shop" }, {}, { B: "shop" }],
    ["past a directory named .env", { ".env": "A=top", "repo/shop/.env/pyvenv.cfg": "" }, {}, { A: "top" }],
    ["unless PYTHON_DOTENV_DISABLED is set", { "repo/shop/.env": "A=shop" }, { PYTHON_DOTENV_DISABLED: "Yes" }, {}],
  ])("is searched for %s", (_, files, env, expected) => {
    const { A, B } = createTestHost(files, { env }).openEnvironment().variables;
    expect({ A, B }).toEqual(expected);
  });

  test("may be a directory", () => {
    const { openEnvironment } = createTestHost({ "repo/shop/.env/bin/python": "", "repo/shop/profiles.yml": PROFILE });
    expect(openEnvironment().getSetup().targetError).toBeUndefined();
  });
});
