import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getCodeServerCommand, getCodeServerEnvironment } from "../../scripts/code-server.ts";
import { isInstalled } from "../../scripts/tools.ts";
import { packageExtension } from "../../scripts/vsix.ts";

/** Vitest global setup: packages the build, and installs the `.vsix` once for all editor tests of the run. */
export async function setup(): Promise<() => void> {
  if (!isInstalled("code-server")) return () => {};
  const directory = mkdtempSync(join(tmpdir(), "plumbline-extension-"));
  const vsix = join(directory, "plumbline.vsix");
  await packageExtension(vsix);
  process.env.PLUMBLINE_EXTENSIONS = join(directory, "extensions");
  const [node, entry] = getCodeServerCommand();
  const args = [entry, "--extensions-dir", process.env.PLUMBLINE_EXTENSIONS, "--install-extension", vsix];
  execFileSync(node, args, { env: { ...process.env, ...getCodeServerEnvironment(directory) } });
  return () => rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
}
