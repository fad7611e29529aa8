import { execaSync } from "execa";
import { packageExtension } from "./vsix.ts";

execaSync(process.execPath, ["scripts/build.ts", "--release"], { stdio: "inherit" });
await packageExtension("plumbline.vsix");
