import { execaSync } from "execa";

/** Prints and runs `command`, which may be in `node_modules/.bin`. Exits with code 1 if it fails. */
export function runStep(command: string, ...args: string[]): void {
  console.log(`\n> ${[command, ...args].join(" ")}`);
  const result = execaSync(command, args, { stdio: "inherit", preferLocal: true, reject: false });
  if (!result.failed) return;
  console.error(result.shortMessage);
  process.exit(1);
}
