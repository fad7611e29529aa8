import * as vscode from "vscode";

interface InputOptions extends Pick<vscode.InputBoxOptions, "prompt" | "value" | "valueSelection"> {
  /** Returns an error message if `text` is invalid. */
  readonly validate?: (text: string) => string | undefined;
}

/**
 * Shows each prompt before disposing of the previous one. When a prompt closes, VS Code refocuses the editor. A
 * webview receives focus asynchronously, which can close the next prompt and silently abort the command.
 */
export class PromptSequence {
  private readonly title: string;
  private current: vscode.QuickInput | undefined;

  constructor(title: string) {
    this.title = title;
  }

  /** Returns undefined if the user cancels. */
  promptText({ prompt, value = "", valueSelection, validate }: InputOptions): Promise<string | undefined> {
    const inputBox = Object.assign(vscode.window.createInputBox(), { prompt, value, valueSelection });
    const isValid = (): boolean => {
      inputBox.validationMessage = validate?.(inputBox.value);
      return inputBox.validationMessage === undefined;
    };
    inputBox.onDidChangeValue(isValid);
    return this.showPrompt(inputBox, () => (isValid() ? inputBox.value : undefined));
  }

  pickOne<Item extends vscode.QuickPickItem>(items: readonly Item[], placeholder?: string): Promise<Item | undefined> {
    const pick = Object.assign(vscode.window.createQuickPick<Item>(), { items, placeholder });
    return this.showPrompt(pick, () => pick.selectedItems[0]);
  }

  pickMany<Item extends vscode.QuickPickItem>(
    items: readonly Item[],
    placeholder: string,
  ): Promise<readonly Item[] | undefined> {
    const pick = Object.assign(vscode.window.createQuickPick<Item>(), { items, placeholder, canSelectMany: true });
    return this.showPrompt(pick, () => pick.selectedItems);
  }

  dispose(): void {
    this.current?.dispose();
  }

  /** `getResult` returns undefined while the input is invalid. */
  private showPrompt<Result>(
    input: vscode.InputBox | vscode.QuickPick<vscode.QuickPickItem>,
    getResult: () => Result | undefined,
  ): Promise<Result | undefined> {
    return new Promise((resolve) => {
      input.title = this.title;
      input.ignoreFocusOut = true;
      input.onDidAccept(() => {
        const result = getResult();
        if (result === undefined) return;
        input.busy = true;
        resolve(result);
      });
      input.onDidHide(() => resolve(undefined));
      input.show();
      this.current?.dispose();
      this.current = input;
    });
  }
}

/** Closes the last prompt when `runSequence` settles. */
export async function runPrompts<Result>(
  title: string,
  runSequence: (prompts: PromptSequence) => Promise<Result>,
): Promise<Result> {
  const prompts = new PromptSequence(title);
  try {
    return await runSequence(prompts);
  } finally {
    prompts.dispose();
  }
}
