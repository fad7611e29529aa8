import { cpSync, existsSync, globSync, readdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, resolve } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { writeNotices } from "./notices.ts";

const isRelease = process.argv.includes("--release");
const commonOptions: BuildOptions = {
  bundle: true,
  minify: isRelease,
  sourcemap: !isRelease,
  metafile: isRelease,
  logLevel: "warning",
};

/** Maps an import specifier to its own bundle in `dist/`: the server, and its large, rarely used libraries. */
const SPLIT_BUNDLES = new Map([
  ["./main.ts", { in: "server/src/cli/main.ts", out: "server" }],
  ["./aws-sdk.ts", { in: "server/src/warehouse/athena/aws-sdk.ts", out: "aws-sdk" }],
  ["./http-library.ts", { in: "server/src/warehouse/trino/http-library.ts", out: "http-library" }],
  ["execa", { in: "execa", out: "execa" }],
]);

const splitBundles: Plugin = {
  name: "split-bundles",
  setup(bundler) {
    for (const [specifier, { out }] of SPLIT_BUNDLES) {
      bundler.onResolve({ filter: new RegExp(`^${specifier.replaceAll(".", "\\.")}$`) }, ({ kind }) =>
        kind === "entry-point" ? undefined : { path: `./${out}.cjs`, external: true },
      );
    }
  },
};

/** Re-exports the LSP library from one module; otherwise esbuild copies its 300 exports for each importer. */
const dedupeLsp: Plugin = {
  name: "dedupe-lsp",
  setup(bundler) {
    const library = "vscode-languageserver/node";
    bundler.onResolve({ filter: /^vscode-languageserver(-protocol|\/node)?$/, namespace: "file" }, ({ importer }) =>
      importer.startsWith(resolve("server")) ? { path: library, namespace: "once" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "once" }, () => ({
      contents: `export { ${Object.keys(createRequire(import.meta.url)(library))} } from "${library}";`,
      resolveDir: ".",
    }));
  },
};

const webviews = readdirSync("client/src/webviews").filter((name) => existsSync(`client/src/webviews/${name}/main.ts`));

rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([
  build({
    ...commonOptions,
    entryPoints: [{ in: "server/src/cli/launcher.ts", out: "plumbline" }, ...SPLIT_BUNDLES.values()],
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    platform: "node",
    target: "node22",
    mainFields: ["module", "main"],
    plugins: [splitBundles, dedupeLsp],
    // The split bundles are CommonJS, so they are loaded with `require`.
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__url" },
    banner: { js: '"use strict";var __url=require("node:url").pathToFileURL(__filename).href;' },
  }),
  build({
    ...commonOptions,
    entryPoints: ["client/src/extension.ts"],
    outfile: "dist/extension.cjs",
    platform: "node",
    target: "node22",
    external: ["vscode"],
  }),
  build({
    ...commonOptions,
    entryPoints: webviews.map((name) => ({ in: `client/src/webviews/${name}/main.ts`, out: name })),
    outdir: "dist/webviews",
    format: "esm",
    target: "chrome134",
  }),
  // esbuild has already printed the errors.
]).catch(() => process.exit(1));

// These assets are loaded with `new URL("./name", import.meta.url)`, in both the source tree and the bundle.
for (const file of globSync("server/src/**/*.{py,jinja}")) cpSync(file, `dist/${basename(file)}`);
for (const file of ["codicon.css", "codicon.ttf"]) {
  cpSync(`node_modules/@vscode/codicons/dist/${file}`, `dist/webviews/${file}`);
}
cpSync("client/src/webviews/page.css", "dist/webviews/page.css");

if (isRelease) writeNotices(results.flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {})));
