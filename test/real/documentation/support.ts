import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export function readYamlFiles(root: string) {
  const files = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".yml"));
  return Object.fromEntries(files.map((file) => [file, readFileSync(join(root, file), "utf8")]));
}
