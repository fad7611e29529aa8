import * as vscode from "vscode";
import { l10n } from "vscode";
import {
  checkSetupRequest,
  formatSetupCheck,
  type SetupCheck,
  setupProgressNotification,
} from "../../../server/src/protocol/setup.ts";
import type { App } from "../app.ts";
import { getErrorMessage } from "../messages.ts";
import type { CurrentUriGetter } from "./status-bar.ts";

export function registerCheckSetup(app: App, getCurrentUri: CurrentUriGetter): void {
  let outputChannel: vscode.OutputChannel | undefined;
  let latestRunId = 0;
  let completedChecks: readonly SetupCheck[] = [];
  const writeReport = (...trailingLines: string[]): void =>
    outputChannel?.replace(`${[...completedChecks.map(formatSetupCheck), ...trailingLines].join("\n")}\n`);
  app.context.subscriptions.push(
    { dispose: () => outputChannel?.dispose() },
    app.client.onNotification(setupProgressNotification, ({ runId, done, current }) => {
      if (runId !== latestRunId) return;
      completedChecks = done;
      writeReport(`… ${current}`);
    }),
  );

  app.registerCommand("plumbline.checkSetup", async () => {
    const uri = await getCurrentUri();
    if (!uri) return;
    const runId = ++latestRunId;
    completedChecks = [];
    outputChannel ??= vscode.window.createOutputChannel(l10n.t("Plumbline setup"));
    writeReport("…");
    outputChannel.show(true);
    const checks = await app.withProgress(l10n.t("Checking the dbt setup"), (token) =>
      app.request(checkSetupRequest, { uri, runId }, token).catch((error: unknown) => {
        if (runId === latestRunId)
          writeReport(token.isCancellationRequested ? l10n.t("Cancelled.") : `✗ ${getErrorMessage(error)}`);
        throw error;
      }),
    );
    if (runId !== latestRunId) return;
    completedChecks = checks;
    writeReport();
    const failedCheck = checks.find(({ status }) => status === "error");
    if (failedCheck) app.showError(new Error(failedCheck.detail));
  });
}
