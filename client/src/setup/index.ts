import type { App } from "../app.ts";
import { registerCheckSetup } from "./check-setup.ts";
import { showStatusBar } from "./status-bar.ts";
import { registerTargets } from "./targets.ts";

export function registerSetup(app: App): void {
  const getCurrentUri = showStatusBar(app);
  registerTargets(app, getCurrentUri);
  registerCheckSetup(app, getCurrentUri);
}
