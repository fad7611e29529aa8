import { join } from "node:path";
import { getToolDirectory } from "./tools.ts";

/** Uses the conda environment's `node`, because conda's wrapper script uses the first `node` on PATH. */
export function getCodeServerCommand(): [string, ...string[]] {
  const directory = getToolDirectory("code-server");
  return [join(directory, "bin", "node"), join(directory, "share", "code-server", "out", "node", "entry.js")];
}

export const LOOPBACK_FLAGS: readonly string[] = [
  "--bind-addr=127.0.0.1:0",
  "--disable-telemetry",
  "--disable-update-check",
  "--disable-getting-started-override",
  "--disable-proxy",
  "--ignore-last-opened",
];

/** Stores code-server's configuration and data in `directory`, and disables its extension gallery. */
export function getCodeServerEnvironment(directory: string): NodeJS.ProcessEnv {
  return { XDG_CONFIG_HOME: join(directory, "xdg"), XDG_DATA_HOME: join(directory, "xdg"), EXTENSIONS_GALLERY: "{}" };
}

/** Parses the URL from `output`, because code-server selects a free port itself. */
export function waitForAddress(output: NodeJS.ReadableStream): Promise<string> {
  return new Promise((resolve, reject) => {
    let printed = "";
    output.on("data", (chunk) => {
      printed += chunk;
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(printed)?.[1];
      if (address) resolve(address);
    });
    output.on("end", () => reject(new Error(`code-server exited before printing its address:\n${printed}`)));
  });
}
