import { readdirSync, readFileSync, writeFileSync } from "node:fs";

/** The licenses of the bundled libraries require their notices to be distributed with the bundle. */
export function writeNotices(bundledFiles: readonly string[]): void {
  const directories = bundledFiles.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  const notices = [...new Set([...directories, "node_modules/@vscode/codicons"])].sort().map((directory) => {
    const { name, version, license } = JSON.parse(readFileSync(`${directory}/package.json`, "utf8"));
    const file = readdirSync(directory).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(`${directory}/${file}`, "utf8") : ""}`;
  });
  writeFileSync("dist/third-party-notices.txt", notices.join(`\n${"-".repeat(80)}\n`));
}
