import { render } from "lit";
import type { NodeRequestParams } from "../../../../server/src/protocol/documentation.ts";
import { connectToHost } from "../host.ts";
import { adoptStyles } from "../shared/styles.ts";
import type { EditorContext, FromEditor, ToEditor } from "./messages.ts";
import { Editor, type EditorHost, EMPTY_CONTEXT } from "./state/editor.ts";
import { styles } from "./styles.ts";
import { focusControl, preserveFocus } from "./views/lazy-list.ts";
import { renderPage } from "./views/page.ts";

const extension = connectToHost<FromEditor, ToEditor, NodeRequestParams>();
let editor: Editor | undefined;

const host: EditorHost & { context: EditorContext } = {
  context: EMPTY_CONTEXT,
  post: extension.post,
  redraw(focus) {
    render(renderPage(editor), document.body);
    if (focus !== undefined && document.hasFocus()) focusControl(focus);
  },
};

function handleMessage(message: ToEditor): void {
  if (message.type === "show") {
    const { uri, nodeId } = message.documentation;
    extension.setState({ uri, nodeId });
    editor = new Editor(message.documentation, message.pendingEdits, host);
    host.redraw();
  } else if (message.type === "context") {
    host.context = { ...host.context, ...message.values };
    host.redraw();
  } else preserveFocus(() => editor?.handleMessage(message));
}

// Messages are queued during IME composition, because re-rendering could move or replace the input element.
let queuedMessages: ToEditor[] | undefined;
window.addEventListener("compositionstart", () => {
  queuedMessages ??= [];
});
for (const type of ["compositionend", "focusout"]) {
  window.addEventListener(type, () => {
    const messages = queuedMessages ?? [];
    queuedMessages = undefined;
    queueMicrotask(() => messages.forEach(handleMessage));
  });
}
extension.onMessage((message) => (queuedMessages ? queuedMessages.push(message) : handleMessage(message)));

// Uses the capture phase to run before VS Code's listener forwards the key to the workbench.
window.addEventListener(
  "keydown",
  (event) => {
    if (event.isComposing) return event.stopPropagation();
    if (!(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey || !["s", "f"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "s") editor?.save();
    else editor?.showTab("columns", "filter");
  },
  { capture: true },
);

adoptStyles(styles);
host.redraw();
extension.post({ type: "ready", restore: extension.getState() });
