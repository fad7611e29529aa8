import type { Editor } from "./editor.ts";

/** Page object for the documentation editor. It locates controls by their accessible names. */
export function createDocumentationEditorPage(vscode: Editor) {
  const frame = vscode.getWebviewPanel();
  const getButton = (name: string | RegExp) => frame.getByRole("button", { name, exact: true });
  const waitForHeading = (label: string) =>
    frame.getByRole("heading", { name: label, exact: true, level: 1 }).waitFor();
  return {
    frame,
    getButton,
    waitForHeading,
    getField: (label: string) => frame.getByLabel(label, { exact: true }),
    toggleCheckbox: (name: string) => frame.getByRole("checkbox", { name }).press("Space"),
    async open(label: string) {
      await vscode.runCommand("Plumbline: Open Documentation Editor");
      await waitForHeading(label);
    },
    async save() {
      await getButton("Save").click();
      await frame.getByText("Saved to").waitFor();
    },
  };
}
