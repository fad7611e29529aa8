import * as l10n from "@vscode/l10n";
import { html, nothing, type TemplateResult } from "lit";
import type { SyncNote } from "../../../../../server/src/protocol/documentation.ts";
import { type Content, renderButton, renderCheckbox, renderIcon } from "../../shared/controls.ts";
import type { Editor, Review } from "../state/editor.ts";
import type { ReviewGroup, ReviewItem } from "../state/review.ts";
import { renderLazyList } from "./lazy-list.ts";

const GROUPS: readonly ReviewGroup[] = ["added", "retyped", "gone", "described", "downstream"];

function getGroupLabels(group: ReviewGroup): { readonly title: string; readonly verb: string } {
  switch (group) {
    case "added":
      return { title: l10n.t("New columns"), verb: l10n.t("add") };
    case "retyped":
      return { title: l10n.t("Changed types"), verb: l10n.t("retype") };
    case "gone":
      return { title: l10n.t("Missing columns: select to remove"), verb: l10n.t("remove") };
    case "described":
      return { title: l10n.t("Descriptions found"), verb: l10n.t("describe") };
    case "downstream":
      return { title: l10n.t("Downstream columns"), verb: l10n.t("describe") };
  }
}

function getHeading(review: Review): {
  readonly title: string;
  readonly description: string;
  readonly emptyText: string;
} {
  if (review.kind === "downstream") {
    return {
      title: l10n.t("Push the description of {0} downstream", review.column),
      description: l10n.t(
        "These columns copy this column's value. An existing description is replaced only if you select it.",
      ),
      emptyText: l10n.t("No downstream column needs this description."),
    };
  }
  const { origin, relation = "" } = review.proposal;
  const description = {
    table: l10n.t("Compared with {0}.", relation),
    query: l10n.t("Compared with the database's description of the compiled SQL."),
    inferred: l10n.t("Inferred from the project, without the database."),
  }[origin];
  return { title: l10n.t("Review the sync"), description, emptyText: l10n.t("Nothing to change.") };
}

export function renderReviewPage(editor: Editor, review: Review): TemplateResult {
  const { title, description, emptyText } = getHeading(review);
  const notice = review.kind === "sync" ? review.proposal.notice : undefined;
  const isEmpty = review.items.length === 0;
  const apply = review.kind === "sync" ? l10n.t("Apply") : l10n.t("Save downstream");
  const onKey = (event: KeyboardEvent): void => {
    if (event.key === "Escape") editor.closeReview(false);
  };
  return html`<main class="review" aria-label=${title} @keydown=${onKey}>
      <div class="intro">
        <h2 tabindex="-1" data-focus="review">${title}</h2>
        <p class="quiet">${description}</p>
        ${notice ? html`<p class="note conflict message">${renderIcon("warning")} ${notice}</p>` : nothing}
      </div>
      ${GROUPS.map((group) => renderSection(editor, review, group))}
      ${review.kind === "sync" ? renderNotes(review.proposal.notes) : nothing}
      ${isEmpty ? html`<p class="empty">${emptyText}</p>` : nothing}
    </main>
    <footer class="line" @keydown=${onKey}>
      <span class="grow quiet">${isEmpty ? nothing : l10n.t("{0} of {1} selected", review.checkedIds.size, review.items.length)}</span>
      ${renderButton(isEmpty ? l10n.t("Close") : l10n.t("Cancel"), () => editor.closeReview(false))}
      ${isEmpty ? nothing : renderButton(apply, () => editor.closeReview(true), { primary: true, disabled: review.checkedIds.size === 0 })}
    </footer>`;
}

function renderNotes(notes: readonly SyncNote[]): Content[] {
  const groups = [
    { title: l10n.t("The SQL and the table differ"), kind: "disagreement", symbol: "warning" },
    { title: l10n.t("The SQL does not match the contract"), kind: "contract-mismatch", symbol: "error" },
    { title: l10n.t("Retained: may still exist"), kind: "kept", symbol: "info" },
    { title: l10n.t("Not verified: left unchanged"), kind: "unverified", symbol: "question" },
  ];
  const renderRow = ({ column, message }: SyncNote): TemplateResult =>
    html`<div class="change"><span class="column-name">${column}</span><div class="quiet">${message}</div></div>`;
  return groups.map(({ title, kind, symbol }) => {
    const items = notes.filter((note) => note.kind === kind);
    if (items.length === 0) return nothing;
    return html`<section>
      <div class="line group">${renderIcon(symbol)}<strong>${title}</strong><span class="count">${items.length}</span></div>
      ${renderLazyList({ label: title, items, rowHeight: 26, getKey: ({ column }) => column, renderRow })}
    </section>`;
  });
}

function renderSection(editor: Editor, { items: allItems, checkedIds }: Review, group: ReviewGroup): Content {
  const items: readonly ReviewItem[] = allItems.filter((item) => item.group === group);
  if (items.length === 0) return nothing;
  const { title, verb } = getGroupLabels(group);
  const count = items.filter((item) => checkedIds.has(item.id)).length;
  const toggleAll = (): void => editor.toggle(checkedIds, ...items.map((item) => item.id));
  const renderRow = ({ id, name, before, after, note }: ReviewItem): TemplateResult => html`<div class="change">
    ${renderCheckbox(name, checkedIds.has(id), () => editor.toggle(checkedIds, id), { context: `(${verb})` })}
    <div class=${group === "added" || group === "retyped" ? "code" : nothing}>
      ${before ? html`<del>${before.trim()}</del> ${renderIcon("arrow-small-right")} ` : nothing}${after ? html`<ins>${after.trim()}</ins>` : nothing}${note ? html`<div class="quiet">${note}</div>` : nothing}
    </div>
  </div>`;
  return html`<section class=${group}>
    <div class="line group">
      ${renderCheckbox(title, count === items.length, toggleAll, { mixed: count > 0 && count < items.length })}
      <span class="count">${items.length}</span>
    </div>
    ${renderLazyList({ label: title, items, rowHeight: 26, getKey: (item) => item.id, renderRow })}
  </section>`;
}
