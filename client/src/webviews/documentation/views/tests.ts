import * as l10n from "@vscode/l10n";
import { html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import type { TestUse } from "../../../../../server/src/protocol/documentation.ts";
import {
  type Content,
  renderCheckbox,
  renderIcon,
  renderIconButton,
  renderLinkButton,
  renderStatusIcon,
} from "../../shared/controls.ts";
import type { DisplayResult, TestAction } from "../messages.ts";
import { addTest, editTest, removeTest, restoreTest } from "../state/actions.ts";
import {
  copyWithKey,
  findSignature,
  formatArgument,
  getParameters,
  parseArgument,
  type TestParameter,
} from "../state/arguments.ts";
import type { Editor } from "../state/editor.ts";
import { type EditState, type FormRow, isRetained, type TestRow, toTestUse } from "../state/form-state.ts";
import { getSlotKey } from "../state/pending-edits.ts";
import { getInputValue, renderAddInput, renderFormRow, renderTextField } from "./fields.ts";
import { renderLazyList } from "./lazy-list.ts";

const COMMON_CONFIG_KEYS = ["where", "warn_if", "error_if", "store_failures", "tags"];

export function renderStateBadge(state: EditState): Content {
  if (state === "new") return html`<span class="mark">${l10n.t("new")}</span>`;
  return state === "changed" ? html`<span class="visually-hidden">${l10n.t("edited")}</span>` : nothing;
}

export function getDeclaredTests(editor: Editor): readonly { readonly row: FormRow; readonly test: TestRow }[] {
  const { node, columns } = editor.form;
  return [node, ...columns].filter(isRetained).flatMap((row) => row.tests.map((test) => ({ row, test })));
}

export function renderTestToolbar(editor: Editor): Content {
  const declaredIds = getDeclaredTests(editor).flatMap(({ test }) => getRunnableId(test) ?? []);
  const ids = [...declaredIds, ...editor.documentation.otherTests.map((test) => test.id)];
  if (ids.length === 0) return nothing;
  const excludedCount = ids.filter((id) => editor.excludedTestIds.has(id)).length;
  const onToggle = (): void =>
    editor.toggle(editor.excludedTestIds, ...(excludedCount > 0 ? editor.excludedTestIds : ids));
  return renderCheckbox(l10n.t("Include all in the run"), excludedCount === 0, onToggle, {
    mixed: excludedCount > 0 && excludedCount < ids.length,
  });
}

export function renderTestList(editor: Editor): TemplateResult {
  const { otherTests, resourceType } = editor.documentation;
  const tests = getDeclaredTests(editor);
  const renderOtherTest = ({ id, name }: { id: string; name: string }): TemplateResult => {
    const result = editor.host.context.results[id];
    return html`<div class="row test-row">
      ${renderRunCheckbox(editor, id, name)}
      <div class="test">
        <div class="line">
          ${renderStatusIcon(result?.status ?? "none", result?.summary)}<span class="code clip grow">${name}</span>
          ${renderRunButton(editor, id, name)}
        </div>
        ${renderResult(editor, id, result)}
      </div>
    </div>`;
  };
  return html`
    ${renderLazyList({
      label: l10n.t("Tests"),
      items: tests,
      rowHeight: 31,
      getKey: ({ test }) => test.slot,
      renderRow: ({ row, test }) => html`<div class="row test-row ${test.state}">
        ${renderRunCheckbox(editor, getRunnableId(test), formatTestName(editor, row, test), isRetained(test))}${renderTestItem(editor, row, test, true)}
      </div>`,
    })}
    ${otherTests.map(renderOtherTest)}
    ${tests.length + otherTests.length === 0 ? html`<p class="empty">${l10n.t("No tests yet.")}</p>` : nothing}
    ${resourceType === "test" ? nothing : html`<div class="after-list">${renderAddTestInput(editor, editor.form.node)}</div>`}
  `;
}

function getRunnableId(test: TestRow): string | undefined {
  return test.state === "saved" ? test.saved?.id : undefined;
}

function formatTestName(editor: Editor, row: FormRow, test: TestRow): string {
  return l10n.t("{0} on {1}", test.name, row.column ?? editor.documentation.label);
}

/** An unsaved test has no `id` and cannot be excluded from the run, so its checkbox is disabled. */
function renderRunCheckbox(editor: Editor, id: string | undefined, name: string, isRun = true): TemplateResult {
  const checked = isRun && !editor.excludedTestIds.has(id ?? "");
  const options = { context: l10n.t("Include {0} in the run", name), disabled: id === undefined };
  return renderCheckbox("", checked, () => editor.toggle(editor.excludedTestIds, id ?? ""), options);
}

function renderRunButton(editor: Editor, id: string, name: string): TemplateResult {
  return renderIconButton("play", l10n.t("Run {0}", name), () =>
    editor.sendCommand({ type: "test", action: "run", id }),
  );
}

export function renderAddTestInput(editor: Editor, row: FormRow): TemplateResult {
  const onAdd = (name: string): void => {
    const test = { name, arguments: {}, config: {} };
    const patch = addTest(editor.form, row, test);
    const slot = patch[0]?.[0] ?? "";
    const signature = findSignature(editor.host.context.catalog.tests, name);
    const [first] = getParameters(signature, test, row.column !== undefined);
    if (first) editor.expandedSlots.add(slot);
    editor.applyEdit(patch, first && `${slot} ${first.name}`);
  };
  const label = l10n.t("Add a test to {0}", row.column ?? editor.documentation.label);
  return renderAddInput(label, onAdd, row.column === undefined ? "node-tests" : "column-tests");
}

export function renderTestItem(editor: Editor, row: FormRow, test: TestRow, withColumn = false): TemplateResult {
  const name = formatTestName(editor, row, test);
  const title = html`${withColumn && row.column ? html`<span class="quiet">${row.column} · </span>` : nothing}${test.name}`;
  if (!isRetained(test)) {
    return html`<div class="test line">
      <del class="code clip grow">${title}</del>
      ${renderIconButton("discard", l10n.t("Keep {0}", name), () => editor.applyEdit(restoreTest(test), test.slot), test.slot)}
    </div>`;
  }
  const id = getRunnableId(test);
  const result = editor.getResult(test);
  const isOpen = editor.expandedSlots.has(test.slot);
  const values = Object.entries({ ...test.arguments, ...test.config }).map(
    ([key, value]) => `${key}: ${formatArgument(value)}`,
  );
  const onRemove = (): void =>
    editor.applyEdit(
      removeTest(editor.form, row, test),
      test.saved ? test.slot : withColumn ? "tab tests" : getSlotKey(row.column, "details"),
    );
  return html`<div class="test">
    <div class="line">
      ${renderStatusIcon(result?.status ?? "none", result?.summary)}
      <button
        class="line grow opener"
        aria-label=${l10n.t("Edit {0}", name)}
        aria-expanded=${isOpen}
        data-focus=${test.slot}
        @click=${() => editor.toggle(editor.expandedSlots, test.slot)}
      >
        <span class="code clip">${title}</span>${renderStateBadge(test.state)}
        <span class="clip grow quiet aside">${isOpen ? nothing : values.join("; ")}</span>
        ${renderIcon(isOpen ? "chevron-up" : "edit")}
      </button>
      ${id ? renderRunButton(editor, id, name) : nothing}${renderIconButton("close", l10n.t("Remove {0}", name), onRemove)}
    </div>
    ${renderResult(editor, id, result)}${isOpen ? renderTestForm(editor, row, test, name) : nothing}
  </div>`;
}

function renderResult(editor: Editor, id: string | undefined, result: DisplayResult | undefined): Content {
  if (!id || !result || result.status === "running") return nothing;
  const titles: Record<TestAction, string> = {
    run: l10n.t("Run"),
    runDraft: l10n.t("Test draft"),
    failingRows: l10n.t("Show failing rows"),
    sql: l10n.t("Show SQL"),
    build: l10n.t("Build"),
  };
  return html`<div class="outcome">
    <div class="line wrap">
      <span class="quiet">${result.summary}</span>
      ${result.actions.map((action) => renderLinkButton(titles[action], () => editor.sendCommand({ type: "test", action, id })))}
    </div>
    ${result.tablesRead ? html`<div class="quiet clip" title=${result.tablesRead}>${result.tablesRead}</div>` : nothing}
    ${result.message ? html`<div class="message">${result.message}</div>` : nothing}
  </div>`;
}

function renderTestForm(editor: Editor, row: FormRow, test: TestRow, name: string): TemplateResult {
  const { tests: signatures } = editor.host.context.catalog;
  const signature = findSignature(signatures, test.name);
  const updateTest = (change: Partial<TestUse>): void =>
    editor.applyEdit(editTest(editor.form, row, test, { ...toTestUse(test), ...change }));
  const renderField = (
    part: "arguments" | "config",
    { name: key, isList, required, default: fallback }: TestParameter,
  ): TemplateResult => {
    const input = renderTextField({
      label: l10n.t("{0} of {1}", key, name),
      text: formatArgument(test[part][key], isList),
      normalize: (inputText) => formatArgument(parseArgument(inputText, isList), isList),
      placeholder: required ? (isList ? l10n.t("Required: a, b, c") : l10n.t("Required")) : fallback,
      invalid: required && test[part][key] === undefined,
      suggestions: key === "to" || key.endsWith("model") ? "relations" : undefined,
      focus: `${test.slot} ${key}`,
      onInput: (text) => updateTest({ [part]: copyWithKey(test[part], key, parseArgument(text, isList)) }),
    });
    return renderFormRow(key, input);
  };
  const severity = formatArgument(test.config.severity);
  const severitySelect = html`<select
    aria-label=${l10n.t("{0} of {1}", "severity", name)}
    @change=${(event: Event) => updateTest({ config: copyWithKey(test.config, "severity", parseArgument(getInputValue(event))) })}
  >
    ${[...new Set(["", "error", "warn", severity])].map(
      (value) =>
        html`<option value=${value} .selected=${live(value === severity)}>${value || l10n.t("default")}</option>`,
    )}
  </select>`;
  const configKeys = new Set([...COMMON_CONFIG_KEYS, ...Object.keys({ ...test.saved?.config, ...test.config })]);
  configKeys.delete("severity");
  const mergedTest = { ...test, arguments: { ...test.saved?.arguments, ...test.arguments } };
  const description = signature?.description ?? l10n.t("The project has no test macro of this name.");
  return html`${description ? html`<div class="outcome quiet message">${description}</div>` : nothing}
    <div class="form nested">
      ${getParameters(signature, mergedTest, row.column !== undefined).map((parameter) => renderField("arguments", parameter))}
      ${renderFormRow("severity", severitySelect)}
      ${[...configKeys].map((key) => renderField("config", { name: key, required: false, isList: key === "tags" }))}
    </div>`;
}
