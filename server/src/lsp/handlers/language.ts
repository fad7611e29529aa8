import type { ServerContext } from "../server-context.ts";
import { registerCompletion } from "./language/completion.ts";
import { registerDiagnostics } from "./language/diagnostics.ts";
import { registerFormatting } from "./language/formatting.ts";
import { registerNavigation } from "./language/navigation.ts";
import { registerRename } from "./language/rename.ts";

export function registerLanguage(context: ServerContext): void {
  registerCompletion(context);
  registerNavigation(context);
  registerRename(context);
  registerFormatting(context);
  registerDiagnostics(context);
}
