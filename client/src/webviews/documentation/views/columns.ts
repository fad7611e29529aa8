import * as l10n from "@vscode/l10n";
import { html, nothing, type TemplateResult } from "lit";
import { renderCheckbox, renderIconButton, renderLinkButton, renderStatusIcon } from "../../shared/controls.ts";
import { findCheckboxTest, removeColumn, restoreColumn, toggleTest } from "../state/actions.ts";
import type { Editor } from "../state/editor.ts";
import {
  computeCoverage,
  type FormRow,
  filterColumns,
  isDescribed,
  isRetained,
  type TestRow,
} from "../state/form-state.ts";
import { getColumnPrefix, getSlotKey } from "../state/pending-edits.ts";
import { renderDescriptionInput, renderDescriptionNotes } from "./description.ts";
import { hasDetailsOpen, renderChips, renderDetails, renderDetailsToggle } from "./details.ts";
import { renderAddInput, renderTextField } from "./fields.ts";
import { renderLazyList } from "./lazy-list.ts";
import { renderStateBadge } from "./tests.ts";

const CHECKBOX_TESTS = ["unique", "not_null"];

export function renderColumnToolbar(editor: Editor): TemplateResult {
  const { described, total } = computeCoverage(editor.form);
  const { text, undescribedOnly } = editor.filter;
  const label = l10n.t("Filter columns");
  const toggleLabel = l10n.t("Show only columns without a description");
  return html`
    ${renderTextField({ label, placeholder: label, text, className: "filter", focus: "filter", onInput: (text) => editor.setFilter({ text }) })}
    <button
      class="coverage line"
      title=${toggleLabel}
      aria-description=${toggleLabel}
      aria-pressed=${undescribedOnly}
      @click=${() => editor.setFilter({ undescribedOnly: !undescribedOnly })}
    >
      <progress aria-hidden="true" max=${total || 1} .value=${described}></progress>
      ${l10n.t("{0} of {1} described", described, total)}
    </button>
  `;
}

export function renderColumnList(editor: Editor): TemplateResult {
  const rows = filterColumns(editor.form.columns, editor.filter);
  const moveFocus = (index: number, delta: number): void => {
    const next = delta > 0 ? rows.slice(index + 1).find(isRetained) : rows.slice(0, index).findLast(isRetained);
    if (next || delta < 0) editor.host.redraw(getSlotKey(next?.column, "description"));
  };
  const emptyText =
    editor.form.columns.length > 0
      ? l10n.t("No column matches the filter.")
      : l10n.t("No columns are declared. Use Sync with the database to add them.");
  return html`
    ${renderLazyList({
      label: l10n.t("Columns"),
      items: rows,
      rowHeight: 61,
      getKey: (row) => getColumnPrefix(row.column),
      renderRow: (row, index) =>
        isRetained(row)
          ? renderColumnRow(editor, row, (delta) => moveFocus(index, delta))
          : renderRemovedRow(editor, row),
    })}
    ${rows.length === 0 ? html`<p class="empty">${emptyText}</p>` : nothing}
    <div class="after-list">${renderAddInput(l10n.t("Add a column"), (name) => editor.addColumn(name))}</div>
  `;
}

function renderColumnRow(editor: Editor, row: FormRow, moveFocus: (delta: number) => void): TemplateResult {
  const column = row.column ?? "";
  const isOpen = hasDetailsOpen(editor, row);
  const type = renderTextField({
    label: l10n.t("Type of {0}", column),
    text: row.dataType,
    normalize: (inputText) => inputText.trim(),
    placeholder: l10n.t("type"),
    className: "code type",
    suggestions: "types",
    focus: getSlotKey(column, "dataType"),
    title: row.dataType,
    onInput: (text) => editor.setFieldValue(row, { field: "dataType", value: text.trim() }),
  });
  const checkboxTests = CHECKBOX_TESTS.map((name) => findCheckboxTest(row, name));
  const otherTests = row.tests.filter((test) => isRetained(test) && !checkboxTests.includes(test));
  const summary = [...otherTests.map((test) => renderTestChip(editor, row, test)), ...renderChips(editor, row)];
  return html`<div class="row ${row.state}" role="group" aria-label=${column}>
    <div class="head">
      ${renderDetailsToggle(editor, row)}
      <span class="column clip code" title=${column}>${column} ${renderStateBadge(row.state)}</span>
      ${type}
      <span class="test-checkboxes">${CHECKBOX_TESTS.map((name) => renderTestCheckbox(editor, row, name))}</span>
    </div>
    <div class="body">
      ${renderDescriptionInput(editor, row, moveFocus)} ${renderDescriptionNotes(editor, row, isOpen)}
      ${isOpen ? html`${renderDetails(editor, row)}${renderColumnActions(editor, row, column)}` : nothing}
      ${!isOpen && summary.length > 0 ? html`<div class="line wrap chips">${summary}</div>` : nothing}
    </div>
  </div>`;
}

function renderTestCheckbox(editor: Editor, row: FormRow, name: string): TemplateResult {
  const test = findCheckboxTest(row, name);
  const result = test && editor.getResult(test);
  const onToggle = (): void => editor.applyEdit(toggleTest(editor.form, row, name));
  const context = l10n.t("test on {0}", row.column ?? "");
  return html`${renderCheckbox(name, test !== undefined && isRetained(test), onToggle, { context })}
    <span class="result" @click=${() => test && openTest(editor, row, test)}>
      ${result ? renderStatusIcon(result.status, `${name}: ${result.summary}`) : nothing}
    </span>`;
}

function openTest(editor: Editor, row: FormRow, test: TestRow): void {
  editor.expandedSlots.add(getSlotKey(row.column, "details")).add(test.slot);
  editor.host.redraw(test.slot);
}

function renderTestChip(editor: Editor, row: FormRow, test: TestRow): TemplateResult {
  const result = editor.getResult(test);
  const statusIcon = renderStatusIcon(result?.status ?? "none", result && `${test.name}: ${result.summary}`);
  return html`<button class="chip" tabindex="-1" @click=${() => openTest(editor, row, test)}>${statusIcon}${test.name}</button>`;
}

function renderColumnActions(editor: Editor, row: FormRow, column: string): TemplateResult {
  const pushDownstream = (): void => editor.sendCommand({ type: "downstream", column });
  const onRemove = (): void =>
    editor.applyEdit(removeColumn(editor.form, row), row.state === "new" ? "filter" : getColumnPrefix(column));
  return html`<div class="line wrap actions">
    ${isDescribed(row) ? renderLinkButton(l10n.t("Push description downstream…"), pushDownstream, l10n.t("Push description downstream from {0}", column)) : nothing}
    ${renderLinkButton(l10n.t("Remove column"), onRemove, l10n.t("Remove column {0}", column))}
  </div>`;
}

function renderRemovedRow(editor: Editor, row: FormRow): TemplateResult {
  const onRestore = (): void => editor.applyEdit(restoreColumn(row), getSlotKey(row.column, "details"));
  return html`<div class="row removed line">
    <del class="code clip">${row.column}</del>
    <span class="grow quiet">${l10n.t("Removed on save")}</span>
    ${renderIconButton("discard", l10n.t("Keep column {0}", row.column ?? ""), onRestore, getSlotKey(row.column, "restore"))}
  </div>`;
}
