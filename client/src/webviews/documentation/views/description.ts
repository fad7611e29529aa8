import * as l10n from "@vscode/l10n";
import { html, nothing, type TemplateResult } from "lit";
import { guard } from "lit/directives/guard.js";
import { unsafeHTML } from "lit/directives/unsafe-html.js";
import { type Content, renderIcon, renderLinkButton } from "../../shared/controls.ts";
import { resolveConflict } from "../state/actions.ts";
import { formatArgument } from "../state/arguments.ts";
import {
  type DocSuggestion,
  fromDisplayDescription,
  hasFormatting,
  markdownToHtml,
  resolveDocs,
  suggestDocs,
  toDisplayDescription,
} from "../state/descriptions.ts";
import type { Editor } from "../state/editor.ts";
import type { FormRow } from "../state/form-state.ts";
import { getSlotKey } from "../state/pending-edits.ts";
import { formatOrigin } from "../state/review.ts";
import { bindText } from "./fields.ts";

/** State of the `doc()` completion list. Only the focused input can have one. */
let completion: { readonly slot: string; readonly items: readonly DocSuggestion[]; selectedIndex: number } | undefined;

export function renderDescriptionInput(
  editor: Editor,
  row: FormRow,
  moveFocus?: (delta: number) => void,
): TemplateResult {
  const slot = getSlotKey(row.column, "description");
  const text = toDisplayDescription(row.description, row.saved.description);
  const activeCompletion = completion?.slot === slot ? completion : undefined;
  const closeCompletion = (): void => {
    if (!completion) return;
    completion = undefined;
    // Deferred, because removing the input during a render also fires `blur`.
    queueMicrotask(() => editor.host.redraw());
  };

  const onInput = (event: InputEvent): void => {
    const textArea = event.target as HTMLTextAreaElement;
    const items = suggestDocs(textArea.value, textArea.selectionStart, editor.host.context.catalog.docs);
    completion = items.length > 0 && !event.isComposing ? { slot, items, selectedIndex: 0 } : undefined;
    editor.setFieldValue(row, {
      field: "description",
      value: fromDisplayDescription(textArea.value, row.saved.description),
    });
  };

  const onKey = (event: KeyboardEvent): void => {
    const delta = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (delta && event.altKey && moveFocus) moveFocus(delta);
    else if (!activeCompletion) return;
    else if (delta) {
      activeCompletion.selectedIndex =
        (activeCompletion.selectedIndex + delta + activeCompletion.items.length) % activeCompletion.items.length;
      editor.host.redraw();
      document.getElementById("doc-selected")?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" || event.key === "Tab")
      acceptSuggestion(activeCompletion.items[activeCompletion.selectedIndex]);
    else if (event.key === "Escape") closeCompletion();
    else {
      if (/^(Arrow|Home|End|Page)/.test(event.key)) closeCompletion();
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  };

  return html`<div class="description">
    <textarea
      rows=${Math.min(text.split("\n").length, 12)}
      aria-label=${l10n.t("Description of {0}", row.column ?? editor.documentation.label)}
      aria-autocomplete="list"
      aria-controls=${activeCompletion ? "doc-suggestions" : nothing}
      aria-activedescendant=${activeCompletion ? "doc-selected" : nothing}
      placeholder=${l10n.t("Description")}
      data-focus=${slot}
      ${bindText(text)}
      @input=${onInput}
      @keydown=${onKey}
      @click=${closeCompletion}
      @blur=${closeCompletion}
    ></textarea>
    ${activeCompletion ? renderSuggestionList(activeCompletion.items, activeCompletion.selectedIndex) : nothing}
  </div>`;
}

function acceptSuggestion(suggestion: DocSuggestion | undefined): void {
  if (!suggestion || !(document.activeElement instanceof HTMLTextAreaElement)) return;
  document.activeElement.setSelectionRange(suggestion.start, suggestion.end);
  // `execCommand` is the only insertion method that preserves the textarea's undo stack.
  document.execCommand("insertText", false, suggestion.call);
}

function renderSuggestionList(items: readonly DocSuggestion[], selectedIndex: number): TemplateResult {
  return html`<div id="doc-suggestions" role="listbox" tabindex="-1" aria-label=${l10n.t("Docs blocks")}>
    ${items.map(
      (item, index) => html`<div
        class="line"
        role="option"
        id=${index === selectedIndex ? "doc-selected" : nothing}
        aria-selected=${index === selectedIndex}
        @mousedown=${(event: Event) => {
          event.preventDefault();
          acceptSuggestion(item);
        }}
      >
        ${renderIcon("book")}<span class="code">${item.name}</span><span class="clip aside">${item.text}</span>
      </div>`,
    )}
  </div>`;
}

/** Renders the Markdown preview, the origin and the conflicts of `row` below its description. */
export function renderDescriptionNotes(editor: Editor, row: FormRow, withPreview: boolean): TemplateResult {
  const { docs } = editor.host.context.catalog;
  const parsed = editor.parsedDescriptions.getLatest(getSlotKey(row.column, "description"), row.description);
  const isPreviewVisible = parsed.calls.length > 0 || (withPreview && hasFormatting(row.description));
  const renderPreview = (): unknown => unsafeHTML(markdownToHtml(resolveDocs(parsed, docs)));
  const label = l10n.t("Preview of {0}", row.column ?? editor.documentation.label);
  return html`
    ${isPreviewVisible ? html`<div class="preview" role="note" aria-label=${label}>${guard([parsed.text, parsed.calls.length, docs], renderPreview)}</div>` : nothing}
    ${row.origin === undefined ? nothing : html`<div class="note quiet">${renderIcon("arrow-small-right")} ${formatOrigin(row.origin)}</div>`}
    ${row.conflicts.map((field): Content => {
      const savedValue = row.saved[field];
      const text = typeof savedValue === "string" ? savedValue.trim() : formatArgument(savedValue);
      return html`<div class="note conflict" role="status">
        ${renderIcon("warning")} ${l10n.t("This field changed in the file after you edited it. Its saved value is “{0}”.", text)}
        ${renderLinkButton(l10n.t("Keep mine"), () => editor.applyEdit(resolveConflict(row, field, "mine"), getSlotKey(row.column, "description")))}
        ${renderLinkButton(l10n.t("Use saved value"), () => editor.applyEdit(resolveConflict(row, field, "file"), getSlotKey(row.column, "description")))}
      </div>`;
    })}
  `;
}
