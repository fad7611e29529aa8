import * as l10n from "@vscode/l10n";
import { html, nothing, type TemplateResult } from "lit";
import { guard } from "lit/directives/guard.js";
import { keyed } from "lit/directives/keyed.js";
import {
  type Content,
  renderButton,
  renderIcon,
  renderIconButton,
  renderLinkButton,
  renderProgressBar,
  renderStatusIcon,
} from "../../shared/controls.ts";
import { getWorstStatus } from "../../shared/display-status.ts";
import type { Editor } from "../state/editor.ts";
import { filterColumns, isRetained } from "../state/form-state.ts";
import { getSlotKey } from "../state/pending-edits.ts";
import { renderColumnList, renderColumnToolbar } from "./columns.ts";
import { renderDescriptionInput, renderDescriptionNotes } from "./description.ts";
import {
  hasDetailsOpen,
  renderCheckContractButton,
  renderChips,
  renderDetails,
  renderDetailsToggle,
} from "./details.ts";
import { renderDatalist } from "./fields.ts";
import { renderReviewPage } from "./review.ts";
import { getDeclaredTests, renderTestList, renderTestToolbar } from "./tests.ts";

export function renderPage(editor: Editor | undefined): unknown {
  if (!editor) {
    return html`<p class="empty">${l10n.t("Open a model, seed, snapshot or singular test, or put the cursor in a YAML entry.")}</p>`;
  }
  const content = editor.review
    ? renderReviewPage(editor, editor.review)
    : html`${renderForm(editor)}${renderFooter(editor)}`;
  return keyed(
    editor,
    html`${renderHeader(editor)}${renderProgressBar(editor.host.context.activity ?? undefined)}${content}${renderDatalists(editor)}`,
  );
}

function renderHeader(editor: Editor): TemplateResult {
  const { label, resourceType, materialized, contractEnforced } = editor.documentation;
  const { activity, results } = editor.host.context;
  const disabled = activity !== null || editor.review !== undefined;
  const isRunning = Object.values(results).some((result) => result.status === "running");
  const sync = renderButton(l10n.t("Sync with the database"), () => editor.sendCommand({ type: "sync" }), {
    icon: "sync",
    disabled,
  });
  const run = isRunning
    ? renderButton(l10n.t("Stop tests"), () => editor.sendCommand({ type: "cancel" }), { icon: "debug-stop" })
    : renderButton(l10n.t("Run tests"), () => editor.runTests(), {
        title: l10n.t("Save any changes, then run the tests selected on the Tests tab"),
        icon: "run-all",
        disabled: disabled || getTestStatuses(editor).length === 0,
      });
  const kind = resourceType === "model" && materialized ? `${resourceType} · ${materialized}` : resourceType;
  return html`<header class="line wrap">
    <div class="line title">
      <h1 class="clip" title=${label}>${label}</h1>
      <span class="quiet clip">${kind}</span>
      ${renderIconButton("go-to-file", l10n.t("Open {0}", label), () => editor.sendCommand({ type: "openNode" }))}
    </div>
    <div class="line wrap">
      ${resourceType === "test" ? nothing : sync}
      ${contractEnforced ? renderCheckContractButton(editor) : nothing}${run}
    </div>
  </header>`;
}

function getTestStatuses(editor: Editor): Parameters<typeof getWorstStatus>[0] {
  const { results } = editor.host.context;
  const declaredTests = getDeclaredTests(editor).filter(({ test }) => isRetained(test));
  return [
    ...declaredTests.map(({ test }) => editor.getResult(test)),
    ...editor.documentation.otherTests.map(({ id }) => results[id]),
  ].map((result) => result?.status ?? "none");
}

function renderForm(editor: Editor): TemplateResult {
  const { node } = editor.form;
  const hasColumns = editor.documentation.resourceType !== "test";
  const tab = hasColumns ? editor.tab : "tests";
  const isOpen = hasDetailsOpen(editor, node);
  const focusFirstColumn = (delta: number): void => {
    const first = filterColumns(editor.form.columns, editor.filter).find(isRetained);
    if (first && delta > 0) editor.showTab("columns", getSlotKey(first.column, "description"));
  };
  return html`<main>
    <section class="row node ${node.state}">
      ${renderDescriptionInput(editor, node, focusFirstColumn)}${renderDescriptionNotes(editor, node, isOpen)}
      <div class="line wrap chips">${renderDetailsToggle(editor, node)}${isOpen ? nothing : renderChips(editor, node)}</div>
      ${isOpen ? renderDetails(editor, node) : nothing}
    </section>
    <div class="line wrap tools">
      ${hasColumns ? renderTabs(editor) : nothing}${tab === "columns" ? renderColumnToolbar(editor) : renderTestToolbar(editor)}
    </div>
    <div role=${hasColumns ? "tabpanel" : nothing} aria-labelledby=${hasColumns ? `tab-${tab}` : nothing}>
      ${tab === "columns" ? renderColumnList(editor) : renderTestList(editor)}
    </div>
  </main>`;
}

function renderTabs(editor: Editor): TemplateResult {
  const statuses = getTestStatuses(editor);
  const worst = getWorstStatus(statuses);
  const passed = l10n.t(
    "{0} of {1} passed",
    statuses.filter((testStatus) => testStatus === "pass").length,
    statuses.length,
  );
  const renderTab = (
    name: Editor["tab"],
    title: string,
    count: number,
    extra: Content = nothing,
  ): TemplateResult => html`<button
    class="line"
    role="tab"
    id="tab-${name}"
    data-focus="tab ${name}"
    aria-selected=${editor.tab === name}
    tabindex=${editor.tab === name ? 0 : -1}
    @click=${() => editor.showTab(name)}
  >${title} <span class="count">${count}</span>${extra}</button>`;
  const onKey = (event: KeyboardEvent): void => {
    const other = editor.tab === "columns" ? "tests" : "columns";
    if (event.key === "ArrowLeft" || event.key === "ArrowRight") editor.showTab(other, `tab ${other}`);
  };
  return html`<div class="line" role="tablist" @keydown=${onKey}>
    ${renderTab("columns", l10n.t("Columns"), editor.form.columns.filter(isRetained).length)}
    ${renderTab("tests", l10n.t("Tests"), statuses.length, worst === "none" ? nothing : renderStatusIcon(worst, passed))}
  </div>`;
}

function renderFooter(editor: Editor): TemplateResult {
  const { entry, readOnly } = editor.documentation;
  const { file, activity, notice, otherEditedNodeCount } = editor.host.context;
  const count = editor.form.changes.length;
  const error = editor.validationError ?? (notice?.kind === "error" ? notice.text : undefined) ?? readOnly;
  const createHandler = (type: "openYaml" | "chooseFile" | "otherDrafts" | "discard" | "undo" | "cancel") => () =>
    editor.sendCommand({ type });
  const renderStatus = (): unknown => {
    if (activity) return html`${activity} ${renderLinkButton(l10n.t("Cancel"), createHandler("cancel"))}`;
    if (notice?.kind === "info") {
      return html`${notice.text} ${notice.canUndo ? renderLinkButton(l10n.t("Undo"), createHandler("undo"), l10n.t("Undo the save")) : nothing}`;
    }
    return count === 0 ? nothing : count === 1 ? l10n.t("1 unsaved change") : l10n.t("{0} unsaved changes", count);
  };
  const fileLink = entry
    ? renderLinkButton(file, createHandler("openYaml"), l10n.t("Open {0}", file))
    : renderLinkButton(
        l10n.t("New entry in {0}", file),
        createHandler("chooseFile"),
        l10n.t("Choose the YAML file: {0}", file),
      );
  return html`${error ? html`<div class="line alert" role="alert">${renderIcon("error")}<span class="grow message">${error}</span></div>` : nothing}
    <footer class="line">
      <div class="grow">
        <div class="line save-location">
          ${fileLink}
          ${otherEditedNodeCount > 0 ? renderLinkButton(l10n.t("Other drafts: {0}", otherEditedNodeCount), createHandler("otherDrafts")) : nothing}
        </div>
        <div class="quiet status" role="status">${renderStatus()}</div>
      </div>
      ${count > 0 ? renderButton(l10n.t("Discard"), createHandler("discard"), { disabled: activity !== null }) : nothing}
      ${renderButton(l10n.t("Save"), () => editor.save(), { primary: true, disabled: count === 0 || activity !== null || readOnly !== undefined })}
    </footer>`;
}

function renderDatalists(editor: Editor): unknown {
  const { catalog } = editor.host.context;
  const { columns } = editor.documentation;
  return guard([catalog, columns], () => [
    renderDatalist("types", new Set(columns.map((column) => column.dataType).filter(Boolean))),
    renderDatalist("relations", catalog.relations),
    renderDatalist(
      "column-tests",
      catalog.tests.filter((test) => test.column !== "none").map((test) => test.name),
    ),
    renderDatalist(
      "node-tests",
      catalog.tests.map((test) => test.name),
    ),
  ]);
}
