// JavaScript, because it must run on the versions of Node that cannot strip types.
import { readFileSync } from "node:fs";

const { engines } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));
const requiredMajor = Number(engines.node.replace(">=", ""));

if (Number.parseInt(process.versions.node, 10) < requiredMajor) {
  console.error(`Plumbline requires Node ${requiredMajor} or later, but ${process.execPath} is ${process.version}.`);
  console.error("Install a newer Node and run the command again.");
  process.exit(1);
}
