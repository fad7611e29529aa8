import * as l10n from "@vscode/l10n";
import { html, nothing, type TemplateResult } from "lit";
import type { Constraint } from "../../../../../server/src/protocol/documentation.ts";
import {
  type Content,
  renderButton,
  renderCheckbox,
  renderIcon,
  renderIconButton,
  renderLinkButton,
} from "../../shared/controls.ts";
import { addTest } from "../state/actions.ts";
import { copyWithKey, formatArgument, parseArgument, parseNames } from "../state/arguments.ts";
import { getConstraintKeys, getConstraintTypes, suggestTests } from "../state/constraints.ts";
import type { Editor } from "../state/editor.ts";
import type { FormRow } from "../state/form-state.ts";
import { getSlotKey } from "../state/pending-edits.ts";
import { renderFormRow, renderTextField } from "./fields.ts";
import { renderAddTestInput, renderTestItem } from "./tests.ts";

export function renderDetailsToggle(editor: Editor, row: FormRow): TemplateResult {
  const slot = getSlotKey(row.column, "details");
  const isOpen = editor.expandedSlots.has(slot);
  const label = l10n.t("Details of {0}", row.column ?? editor.documentation.label);
  return html`<button
    class="icon"
    aria-label=${label}
    title=${label}
    aria-expanded=${isOpen}
    data-focus=${slot}
    @click=${() => editor.toggle(editor.expandedSlots, slot)}
  >${renderIcon(isOpen ? "chevron-down" : "chevron-right")}${row.column === undefined ? l10n.t("Details") : nothing}</button>`;
}

export function hasDetailsOpen(editor: Editor, row: FormRow): boolean {
  return editor.expandedSlots.has(getSlotKey(row.column, "details"));
}

export function renderDetails(editor: Editor, row: FormRow): TemplateResult {
  const { resourceType, label } = editor.documentation;
  const name = row.column ?? label;
  const isModel = resourceType === "model";
  const tags = renderTextField({
    label: l10n.t("Tags of {0}", name),
    text: row.tags.join(", "),
    normalize: (inputText) => parseNames(inputText).join(", "),
    placeholder: l10n.t("Separated by commas"),
    className: "",
    focus: getSlotKey(row.column, "tags"),
    onInput: (text) => editor.setFieldValue(row, { field: "tags", value: parseNames(text) }),
  });
  const renderTests = (): TemplateResult =>
    html`${row.tests.map((test) => renderTestItem(editor, row, test))}${renderAddTestInput(editor, row)}`;
  return html`<div class="form details">
    ${renderFormRow(l10n.t("Tags"), tags)}
    ${isModel && row.column === undefined ? renderFormRow(l10n.t("Contract"), renderContract(editor, row)) : nothing}
    ${isModel ? renderFormRow(l10n.t("Constraints"), renderConstraints(editor, row, name)) : nothing}
    ${row.column === undefined ? nothing : renderFormRow(l10n.t("Tests"), renderTests())}
  </div>`;
}

function renderContract(editor: Editor, row: FormRow): TemplateResult {
  const onToggle = (): void => editor.setFieldValue(row, { field: "contractEnforced", value: !row.contractEnforced });
  const untypedCount = editor.form.columns.filter(
    (column) => column.state !== "removed" && column.dataType === "",
  ).length;
  const warning = html`<div class="note conflict">
    ${renderIcon("warning")} ${l10n.t("A contract requires a data_type on every column. Columns without one: {0}.", untypedCount)}
  </div>`;
  return html`<div class="line wrap">
      ${renderCheckbox(l10n.t("Enforce the contract"), row.contractEnforced, onToggle)}
      ${row.saved.contractEnforced ? nothing : renderCheckContractButton(editor)}
    </div>
    ${row.contractEnforced && untypedCount > 0 ? warning : nothing}`;
}

export function renderCheckContractButton(editor: Editor): TemplateResult {
  const disabled = editor.host.context.activity !== null || editor.review !== undefined;
  return renderButton(l10n.t("Check contract"), () => editor.sendCommand({ type: "checkContract" }), {
    icon: "law",
    disabled,
  });
}

function renderConstraints(editor: Editor, row: FormRow, name: string): TemplateResult {
  const setConstraints = (value: readonly Constraint[]): void =>
    editor.setFieldValue(row, { field: "constraints", value });
  const items = row.constraints.map((constraint, index) => {
    const fields = getConstraintKeys(row, constraint).map((key) => {
      const isList = key.endsWith("columns");
      const field = renderTextField({
        label: l10n.t("{0} of {1} on {2}", key, constraint.type, name),
        text: formatArgument(constraint[key], isList),
        normalize: (inputText) => formatArgument(parseArgument(inputText, isList), isList),
        suggestions: key === "to" ? "relations" : undefined,
        onInput: (text) =>
          setConstraints(row.constraints.with(index, copyWithKey(constraint, key, parseArgument(text, isList)))),
      });
      return renderFormRow(key, field);
    });
    const onRemove = (): void => {
      setConstraints(row.constraints.toSpliced(index, 1));
      editor.host.redraw(getSlotKey(row.column, "details"));
    };
    return html`<div class="line">
        <span class="code">${constraint.type}</span>
        <span class="grow quiet">${describeSupport(editor, constraint)} ${renderTestSuggestion(editor, row, constraint)}</span>
        ${renderIconButton("close", l10n.t("Remove constraint {0} from {1}", constraint.type, name), onRemove)}
      </div>
      ${fields.length > 0 ? html`<div class="form nested">${fields}</div>` : nothing}`;
  });
  const availableTypes = getConstraintTypes(row).filter(
    (type) =>
      getConstraintKeys(row, { type }).length > 0 || !row.constraints.some((existing) => existing.type === type),
  );
  const renderAddButton = (type: string): TemplateResult =>
    renderLinkButton(
      type,
      () => setConstraints([...row.constraints, { type }]),
      l10n.t("Add constraint {0} to {1}", type, name),
    );
  return html`${items}<div class="line wrap offers"><span class="quiet">${l10n.t("Add")}</span>${availableTypes.map(renderAddButton)}</div>`;
}

function describeSupport(editor: Editor, constraint: Constraint): string {
  const { platform, constraintSupport, materialized } = editor.documentation;
  if (!editor.form.node.contractEnforced) return l10n.t("Not applied without an enforced contract.");
  if (materialized === "view" || materialized === "ephemeral") return l10n.t("Applied to tables only.");
  switch (constraintSupport[constraint.type]) {
    case "enforced":
      return l10n.t("{0} enforces it.", platform);
    case "not-enforced":
      return l10n.t("{0} does not enforce it.", platform);
    case "not-supported":
      return l10n.t("{0} does not support it.", platform);
    default:
      return "";
  }
}

function isEnforced(editor: Editor, constraint: Constraint): boolean {
  const { constraintSupport, materialized } = editor.documentation;
  const isTable = materialized !== "view" && materialized !== "ephemeral";
  return editor.form.node.contractEnforced && isTable && constraintSupport[constraint.type] === "enforced";
}

function renderTestSuggestion(editor: Editor, row: FormRow, constraint: Constraint): Content {
  const suggestions = suggestTests(editor.form, row, constraint, editor.host.context.catalog.tests).filter(
    (suggestion) =>
      !suggestion.row.constraints.some(
        (existing) => existing.type === suggestion.test.name && isEnforced(editor, existing),
      ),
  );
  if (suggestions.length === 0 || isEnforced(editor, constraint)) return nothing;
  const names = [...new Set(suggestions.map((suggestion) => suggestion.test.name))].join(", ");
  const patch = suggestions.flatMap((suggestion) => addTest(editor.form, suggestion.row, suggestion.test));
  return html`${renderLinkButton(l10n.t("Test it with {0}", names), () => editor.applyEdit(patch, getSlotKey(row.column, "details")))}`;
}

/** Renders the constraints and tags of a collapsed row. A lock icon marks a constraint that the platform enforces. */
export function renderChips(editor: Editor, row: FormRow): readonly TemplateResult[] {
  const constraintChips = row.constraints.map((constraint) => {
    const title = `${l10n.t("Constraint {0}.", constraint.type)} ${describeSupport(editor, constraint)}`;
    const toggleDetails = (): void => editor.toggle(editor.expandedSlots, getSlotKey(row.column, "details"));
    return html`<button class="chip" tabindex="-1" title=${title} aria-label=${title} @click=${toggleDetails}>
      ${renderIcon(isEnforced(editor, constraint) ? "lock" : "unlock")}${constraint.type}
    </button>`;
  });
  return [...constraintChips, ...row.tags.map((tag) => html`<span class="chip tag">#${tag}</span>`)];
}
