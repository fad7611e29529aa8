import { chmodSync } from "node:fs";
import type { DbtOptions } from "../../../server/src/dbt/api.ts";
import { createDbtEnvironment } from "../../../server/src/dbt/environment.ts";
import { diskFileSystem } from "../../../server/src/project/disk.ts";
import { createTempDirectory, writeFiles } from "../../support/temp.ts";

export const PROFILE = "shop: {target: dev, outputs: {dev: {type: duckdb}, prod: {type: duckdb, schema: live}}}";

/**
 * Writes `files` to a temporary directory, which `@` denotes in `files` and `options`. The project is `@/repo/shop`,
 * the workspace folder `@/repo`, and the home directory `@/home`.
 */
export function createTestHost(files: Record<string, string>, options: Partial<DbtOptions> = {}) {
  const base = createTempDirectory();
  const expandPath = (text: string) => text.replaceAll("@/", `${base}/`);
  for (const [name, text] of Object.entries({ "repo/shop/dbt_project.yml": "name: shop\nprofile: shop", ...files })) {
    writeFiles(base, [[name, expandPath(text)]]);
    chmodSync(expandPath(`@/${name}`), 0o755);
  }
  const mergedOptions = {
    workspaceFolder: "@/repo",
    trusted: true,
    ...options,
    env: { HOME: "@/home", ...options.env },
  };
  const openEnvironment = (root = "@/repo/shop") =>
    createDbtEnvironment(expandPath(root), {
      ...JSON.parse(expandPath(JSON.stringify(mergedOptions))),
      fileSystem: diskFileSystem,
    });
  return { expandPath, openEnvironment };
}
