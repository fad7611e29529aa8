import * as vscode from "vscode";
import {
  type DbtInvocation,
  type DbtOutput,
  dbtOutputNotification,
  runDbtRequest,
} from "../../../server/src/protocol/query.ts";
import type { App } from "../app.ts";
import { getErrorMessage } from "../messages.ts";

const COLORS: Readonly<Record<string, number>> = { command: 1, error: 31, warn: 33 };
const EXIT_CODE_START_FAILURE = 2;
const EXIT_CODE_CANCELLED = 130;

/** Creates task pseudoterminals that run dbt through the language server. */
export class DbtTerminals {
  private readonly app: App;
  private readonly listeners = new Map<number, (output: DbtOutput) => void>();
  private lastId = 0;

  constructor(app: App) {
    this.app = app;
    app.context.subscriptions.push(
      app.client.onNotification(dbtOutputNotification, (output) => this.listeners.get(output.taskId)?.(output)),
    );
  }

  create(uri: string, invocation: DbtInvocation): vscode.Pseudoterminal {
    const writeEmitter = new vscode.EventEmitter<string>();
    const closeEmitter = new vscode.EventEmitter<number>();
    const cancellation = new vscode.CancellationTokenSource();
    const writeOutput = ({ level, text }: Pick<DbtOutput, "level" | "text">): void =>
      writeEmitter.fire(`\x1b[${COLORS[level] ?? 0}m${text.replace(/\r?\n/g, "\r\n")}\x1b[0m\r\n`);
    return {
      onDidWrite: writeEmitter.event,
      onDidClose: closeEmitter.event,
      open: async () => closeEmitter.fire(await this.run(uri, invocation, writeOutput, cancellation)),
      close: () => cancellation.cancel(),
      handleInput: (input) => {
        if (input === "\x03") cancellation.cancel();
      },
    };
  }

  private async run(
    uri: string,
    invocation: DbtInvocation,
    writeOutput: (output: Pick<DbtOutput, "level" | "text">) => void,
    cancellation: vscode.CancellationTokenSource,
  ): Promise<number> {
    const taskId = ++this.lastId;
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: `dbt ${invocation.command}`,
      cancellable: true,
    };
    try {
      return await vscode.window.withProgress(options, (progress, token) => {
        token.onCancellationRequested(() => cancellation.cancel());
        this.listeners.set(taskId, (output) => {
          writeOutput(output);
          const { done, total } = output.progress ?? {};
          if (done && total)
            progress.report({ increment: 100 / total, message: vscode.l10n.t("{0} of {1}", done, total) });
        });
        return this.app.request(runDbtRequest, { ...invocation, uri, taskId }, cancellation.token);
      });
    } catch (error) {
      const isCancelled = cancellation.token.isCancellationRequested;
      writeOutput({ level: "error", text: isCancelled ? vscode.l10n.t("Cancelled.") : getErrorMessage(error) });
      return isCancelled ? EXIT_CODE_CANCELLED : EXIT_CODE_START_FAILURE;
    } finally {
      this.listeners.delete(taskId);
    }
  }
}
