import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { packageExtension } from "../../../scripts/vsix.ts";
import { runProgram } from "../../support/cli.ts";
import { createTempDirectory } from "../../support/temp.ts";

async function installAndList(source: string) {
  const prefix = createTempDirectory();
  const install = await runProgram(
    "npm",
    ["install", "--prefer-offline", "--no-audit", "--prefix", prefix, source],
    prefix,
  );
  expect(install.status, install.stderr).toBe(0);
  return runProgram(
    join(prefix, "node_modules/.bin/plumbline"),
    ["compile", "-s", "stg_orders"],
    resolve("examples/shop"),
  );
}

test("the command runs when installed from `npm pack`", async () => {
  const directory = createTempDirectory();
  const pack = await runProgram("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", directory], ".");
  const { stdout } = await installAndList(join(directory, pack.stdout.trim()));
  expect(stdout).toContain('from "shop"."main_raw"."raw_orders"');
});

test("the .vsix is under 5 MB", async () => {
  const vsix = join(createTempDirectory(), "plumbline.vsix");
  await packageExtension(vsix);
  expect(statSync(vsix).size).toBeLessThan(5_000_000);
});
