import type { CommandRegistry } from "../command-registry.ts";
import { registerCheck } from "./check.ts";
import { registerColumns } from "./columns.ts";
import { registerCompile } from "./compile.ts";
import { registerDebug } from "./debug.ts";
import { registerGenerate } from "./generate.ts";
import { registerLs } from "./ls.ts";
import { registerSync } from "./sync.ts";
import { registerTest } from "./test.ts";

export const commands: readonly ((registry: CommandRegistry) => void)[] = [
  registerLs,
  registerCompile,
  registerColumns,
  registerCheck,
  registerGenerate,
  registerSync,
  registerTest,
  registerDebug,
];
