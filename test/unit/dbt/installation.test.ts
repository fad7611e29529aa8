import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { selectRoute } from "../../../server/src/warehouse/route.ts";
import { createTestHost, PROFILE } from "./disk.ts";

const LAUNCHER_IMPORT = "from dbt.cli.main import cli\n";

function createPackageFiles(site: string, version = "1.9.4", adapters = ["duckdb"]) {
  return Object.fromEntries([
    [`${site}/dbt_core-${version}.dist-info/METADATA`, ""],
    ...["global_project", ...adapters].map((name) => [`${site}/dbt/include/${name}/dbt_project.yml`, ""]),
    ...adapters.map((name) => [
      `${site}/dbt/adapters/${name}/__init__.py`,
      name === "redshift" ? 'dependencies=["postgres"],' : "",
    ]),
  ]);
}

function createVenvFiles(directory: string, version?: string, adapters?: string[]) {
  return {
    [`${directory}/pyvenv.cfg`]: "include-system-site-packages = false",
    [`${directory}/bin/python`]: "",
    [`${directory}/bin/dbt`]: `#!@/${directory}/bin/python\n${LAUNCHER_IMPORT}`,
    ...createPackageFiles(`${directory}/lib/python3.12/site-packages`, version, adapters),
  };
}

const profileFiles = { "repo/shop/profiles.yml": PROFILE };

describe("finding dbt", () => {
  const allEnvironments = {
    ...createVenvFiles("set", "1.1.0"),
    ...createVenvFiles("editor", "1.2.0"),
    ...createVenvFiles("active", "1.5.0"),
    ...createVenvFiles("onpath", "1.6.0"),
  };
  const env = { VIRTUAL_ENV: "@/active", PATH: "@/onpath/bin" };
  const projectEnvironments = {
    ...createVenvFiles("repo/shop/.venv", "1.3.0"),
    ...createVenvFiles("repo/.venv", "1.4.0"),
  };

  test.each([
    [
      "the setting",
      projectEnvironments,
      { python: "@/set/bin/python", editorPython: "@/editor/bin/python", env },
      "1.1.0",
    ],
    ["a directory in the setting", {}, { python: `$\{workspaceFolder}/../set` }, "1.1.0"],
    ["the editor's interpreter", projectEnvironments, { editorPython: "@/editor/bin/python", env }, "1.2.0"],
    [
      "the project's .venv, when the editor's has no dbt",
      { ...projectEnvironments, "bare/bin/python": "" },
      { editorPython: "@/bare/bin/python", env },
      "1.3.0",
    ],
    ["the workspace's .venv", createVenvFiles("repo/.venv", "1.4.0"), { env }, "1.4.0"],
    ["VIRTUAL_ENV", {}, { env }, "1.5.0"],
    ["PATH", {}, { env: { PATH: "@/nothing:@/onpath/bin" } }, "1.6.0"],
  ])("by %s", (_, files, options, version) => {
    expect(
      createTestHost({ ...allEnvironments, ...files }, options)
        .openEnvironment()
        .getSetup().dbtVersion,
    ).toBe(version);
  });

  test.each([
    ["pipx or Homebrew", `#!@/my/libexec/bin/python -E\n${LAUNCHER_IMPORT}`, "my/libexec"],
    [
      "pip, with a space in the path",
      `#!/bin/sh\n'''exec' "@/my env/bin/python" "$0" "$@"\n' '''\n${LAUNCHER_IMPORT}`,
      "my env",
    ],
    ["uv tool", `#!/bin/sh\n'''exec' '@/uv tools/bin/python' "$0" "$@"\n' '''\n${LAUNCHER_IMPORT}`, "uv tools"],
  ])("through the launcher of %s", (_, launcher, directory) => {
    const { expandPath, openEnvironment } = createTestHost(
      { ...createVenvFiles(directory), "bin/dbt": launcher },
      { env: { PATH: "@/bin" } },
    );
    expect(openEnvironment().getInstallation()).toMatchObject({
      command: [expandPath("@/bin/dbt")],
      python: { interpreter: expandPath(`@/${directory}/bin/python`) },
      adapters: ["duckdb"],
    });
  });

  test("through a link in ~/.local/bin, which is not on PATH", () => {
    const { expandPath, openEnvironment } = createTestHost({
      ...createVenvFiles("tool"),
      "tool/bin/dbt": `#!/bin/sh\n${LAUNCHER_IMPORT}`,
      "home/.local/bin/other": "",
    });
    symlinkSync(expandPath("@/tool/bin/dbt"), expandPath("@/home/.local/bin/dbt"));
    expect(openEnvironment().getSetup().dbtVersion).toBe("1.9.4");
  });

  test("after pip install --user on a system Python", () => {
    const files = {
      "usr/bin/python3.12": "",
      "home/.local/bin/dbt": `#!@/usr/bin/python3.12\n${LAUNCHER_IMPORT}`,
      ...createPackageFiles("home/.local/lib/python3.10/site-packages", "1.0.0"),
      ...createPackageFiles("home/.local/lib/python3.12/site-packages"),
    };
    expect(createTestHost(files).openEnvironment().getSetup().dbtVersion).toBe("1.9.4");
  });

  test.each([
    [{ "pyenv/version": "3.11.2\n" }, "1.7.0"],
    [{ "pyenv/version": "3.11.2\n", "repo/.python-version": "3.12\r\n" }, "1.8.0"],
    [{ "pyenv/version": "system\n" }, "1.9.4"],
  ])("behind a pyenv shim with %j", (versionFiles, version) => {
    const files = {
      "pyenv/shims/dbt": '#!/usr/bin/env bash\nexec "pyenv" exec "$program" "$@"',
      ...createVenvFiles("pyenv/versions/3.11.2", "1.7.0"),
      ...createVenvFiles("pyenv/versions/3.12.10", "1.8.0"),
      ...createVenvFiles("system"),
    };
    const { openEnvironment } = createTestHost(
      { ...files, ...versionFiles },
      { env: { PATH: "@/pyenv/shims:@/system/bin" } },
    );
    expect(openEnvironment().getSetup().dbtVersion).toBe(version);
  });

  test.each([
    ["a virtual environment", "repo/shop/.venv/Scripts/python.exe", {}],
    ["conda", "repo/shop/.venv/python.exe", {}],
  ])("in the Windows layout of %s", (_, interpreter, options) => {
    const files = {
      [interpreter]: "",
      "repo/shop/.venv/Scripts/dbt.exe": "MZ",
      ...createPackageFiles("repo/shop/.venv/Lib/site-packages"),
    };
    const { expandPath, openEnvironment } = createTestHost(files, options);
    expect(openEnvironment().getInstallation()).toMatchObject({
      command: [expandPath("@/repo/shop/.venv/Scripts/dbt.exe")],
      version: "1.9.4",
    });
  });

  test("by the interpreter named inside a Windows launcher", () => {
    const files = {
      "bin/dbt.exe": `MZ\0\0#!"@/a b/Scripts/python.exe"\r\nPK${LAUNCHER_IMPORT}`,
      "a b/Scripts/python.exe": "",
      ...createPackageFiles("a b/Lib/site-packages"),
    };
    expect(
      createTestHost(files, { command: ["@/bin/dbt.exe"] })
        .openEnvironment()
        .getSetup().dbtVersion,
    ).toBe("1.9.4");
  });

  test("loads macros from the adapter, then its dependencies, then dbt", () => {
    const files = {
      ...createVenvFiles("repo/.venv", "1.9.4", ["duckdb", "postgres", "redshift"]),
      "repo/shop/profiles.yml": PROFILE.replace("duckdb", "redshift"),
    };
    const directories = createTestHost(files).openEnvironment().getSetup().libraryDirectories;
    expect(directories.map((directory) => directory.split("/").at(-1))).toEqual([
      "redshift",
      "postgres",
      "global_project",
    ]);
  });

  test("without dbt, computes the setup and throws an actionable error for a command", () => {
    const dbt = createTestHost(profileFiles).openEnvironment();
    expect(dbt.getSetup()).toMatchObject({ libraryDirectories: [], target: { type: "duckdb" } });
    expect(() => dbt.createCommandLine(["run"])).toThrow(/dbt was not found.*plumbline.dbtCommand/);
  });

  test("throws for a nonexistent dbtPythonPathOverride instead of falling back to another dbt", () => {
    const dbt = createTestHost(createVenvFiles("repo/.venv"), { python: "gone/python" }).openEnvironment();
    expect(() => dbt.getInstallation()).toThrow(/dbtPythonPathOverride is set to gone\/python/);
  });

  test("an untrusted workspace reads no installation, variable or profile outside the project", () => {
    const files = { ...createVenvFiles("repo/shop/.venv"), "home/.dbt/profiles.yml": PROFILE, "repo/shop/.env": "A=1" };
    const dbt = createTestHost(files, { trusted: false, profilesDir: "@/home/.dbt" }).openEnvironment();
    expect(dbt.getSetup()).toMatchObject({ libraryDirectories: [], targetError: expect.stringContaining("untrusted") });
    expect(dbt.getSetup().env).toEqual({});
    expect(() => dbt.createCommandLine(["run"])).toThrow("not trusted");
  });
});

describe("command lines", () => {
  test("uv run dbt preserves its arguments, and loads macros from the project's environment", () => {
    const files = { ...profileFiles, ...createVenvFiles("repo/shop/.venv"), "bin/uv": "" };
    const { expandPath, openEnvironment } = createTestHost(files, {
      command: ["uv", "run", "dbt"],
      env: { PATH: "@/bin", DBT_PROJECT_DIR: "elsewhere" },
    });
    const line = openEnvironment().createCommandLine(["test"]);
    expect(line).toMatchObject({
      command: expandPath("@/bin/uv"),
      args: ["run", "dbt", "test"],
      cwd: expandPath("@/repo/shop"),
    });
    expect(line.env).not.toHaveProperty("DBT_PROJECT_DIR");
    expect(openEnvironment().getSetup().libraryDirectories).toHaveLength(2);
  });

  test("the target, vars and a profiles directory with a space and a trailing backslash are one argument each", () => {
    const files = { ...createVenvFiles("repo/.venv"), "a b/new/profiles.yml": PROFILE };
    const { expandPath, openEnvironment } = createTestHost(files, {
      profilesDir: "@/a b\\new\\",
      target: "prod",
      vars: { a: "x y" },
    });
    const flags = ["--profiles-dir", expandPath("@/a b/new"), "--target", "prod", "--vars", '{"a":"x y"}'];
    expect(openEnvironment().createCommandLine(["run"]).args).toEqual(["run", ...flags]);
    expect(openEnvironment().createCommandLine(["run", "-t", "dev"]).args).not.toContain("prod");
  });

  test("resolves a tool from dbt's Python environment", () => {
    const { expandPath, openEnvironment } = createTestHost({
      ...createVenvFiles("repo/.venv"),
      "repo/.venv/bin/sqlfluff": "",
    });
    expect(openEnvironment().createToolCommandLine("sqlfluff", ["fix"])?.command).toBe(
      expandPath("@/repo/.venv/bin/sqlfluff"),
    );
    expect(openEnvironment().createToolCommandLine("sqlfmt", [])).toBeUndefined();
  });
});

describe("the route to a warehouse", () => {
  const createProfileFile = (output: string) => ({ "repo/shop/profiles.yml": `shop: {outputs: {dev: {${output}}}}` });
  const cloudCli = { "bin/dbt": "\x7fELF" };

  test.each([
    ["trino", createProfileFile("type: trino, method: ldap")],
    ["athena", createProfileFile("type: athena")],
    ["bridge", { ...createProfileFile("type: trino, method: kerberos"), ...createVenvFiles("repo/.venv") }],
    ["bridge", { ...createProfileFile("type: snowflake"), ...createVenvFiles("repo/.venv") }],
    ["command", { ...createProfileFile("type: snowflake"), ...cloudCli }],
    ["command", cloudCli],
  ])("is %s", (kind, files) => {
    expect(selectRoute(createTestHost(files, { env: { PATH: "@/bin" } }).openEnvironment(), "dev").kind).toBe(kind);
  });

  test("is the bridge for Trino behind a SOCKS proxy", () => {
    const files = { ...createProfileFile("type: trino, method: ldap"), ...createVenvFiles("repo/.venv") };
    expect(
      selectRoute(createTestHost(files, { env: { SOCKS_PROXY: "127.0.0.1:1080" } }).openEnvironment(), "dev").kind,
    ).toBe("bridge");
  });

  test("throws for a Python dbt without a profile", () => {
    expect(() => selectRoute(createTestHost(createVenvFiles("repo/.venv")).openEnvironment(), "dev")).toThrow(
      "No profile was found",
    );
  });
});
