// npm runs this after an install. A global install from git does not install devDependencies in its clone.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

if (!existsSync("node_modules/esbuild")) {
  // npm would leave a link to the clone, and then delete the clone.
  if (process.env.npm_config_global && !process.env.npm_config_install_links) {
    throw new Error("Add --install-links to install Plumbline globally from git, or run `npm ci` in a checkout first.");
  }
  execSync("npm ci --global=false --prefix=. --include=dev --ignore-scripts", { stdio: "inherit" });
}
await import("./build.ts");
