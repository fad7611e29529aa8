import type { ServerContext } from "../server-context.ts";
import { registerCompiled } from "./compiled.ts";
import { registerDocumentation } from "./documentation.ts";
import { registerGenerate } from "./generate.ts";
import { registerLanguage } from "./language.ts";
import { registerLineage } from "./lineage.ts";
import { registerProjects } from "./projects.ts";
import { registerQuery } from "./query.ts";
import { registerSetup } from "./setup.ts";
import { registerTesting } from "./testing.ts";

export const handlers: readonly ((context: ServerContext) => void)[] = [
  registerLanguage,
  registerCompiled,
  registerDocumentation,
  registerGenerate,
  registerLineage,
  registerProjects,
  registerQuery,
  registerSetup,
  registerTesting,
];
