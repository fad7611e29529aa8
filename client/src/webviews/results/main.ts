import * as l10n from "@vscode/l10n";
import { html, nothing, render, type TemplateResult } from "lit";
import { keyed } from "lit/directives/keyed.js";
import type { FromResults, ResultsState } from "../../results/messages.ts";
import { formatBytes, formatDuration } from "../../results/units.ts";
import { connectToHost } from "../host.ts";
import { type Content, renderIconButton, renderLinkButton, renderProgressBar } from "../shared/controls.ts";
import { adoptStyles } from "../shared/styles.ts";
import { Grid } from "./grid.ts";
import { styles } from "./styles.ts";

const host = connectToHost<FromResults, ResultsState>();
const locale = document.documentElement.lang;
let resultsState: ResultsState = { kind: "empty", title: "" };
let grid: Grid | undefined;

function redraw(): void {
  render(renderPage(), document.body);
  grid?.applyLayout();
}

function renderPage(): TemplateResult {
  switch (resultsState.kind) {
    case "empty":
      return html`<p class="empty">${l10n.t("Press Ctrl+Enter (Cmd+Enter on macOS) in a model to preview it.")}</p>`;
    case "running": {
      const { state = l10n.t("Running"), bytesScanned } = resultsState.progress ?? {};
      const cancel = renderLinkButton(l10n.t("Cancel"), () => host.post({ kind: "cancel" }));
      return html`${renderHeader([state, formatBytesScanned(bytesScanned)], cancel)}${renderProgressBar(l10n.t("Running"))}`;
    }
    case "cancelled":
      return renderHeader([l10n.t("Cancelled")]);
    case "error": {
      const locationLink = resultsState.location
        ? renderLinkButton(resultsState.location, () => host.post({ kind: "goToError" }))
        : nothing;
      return html`${renderHeader([], locationLink, resultsState.hasSql ? renderSqlButton() : nothing)}
        <pre class="failure code" role="alert">${resultsState.message}</pre>`;
    }
    case "rows":
      return html`${keyed(grid, grid ? renderTable(resultsState, grid) : nothing)}`;
  }
}

function renderTable(result: Extract<ResultsState, { kind: "rows" }>, grid: Grid): TemplateResult {
  const { rows, truncated, milliseconds, bytesScanned, notes } = result;
  const total = rows.length.toLocaleString(locale);
  const fetched = truncated
    ? l10n.t("First {0} rows", total)
    : rows.length === 1
      ? l10n.t("1 row")
      : l10n.t("{0} rows", total);
  const matching = grid.rowCount < rows.length ? l10n.t("{0} shown", grid.rowCount.toLocaleString(locale)) : "";
  const more = truncated ? renderLinkButton(l10n.t("Fetch more"), () => host.post({ kind: "fetchMore" })) : nothing;
  const tools = html`
    <input type="search" placeholder=${l10n.t("Filter rows")} aria-label=${l10n.t("Filter rows")}
      @input=${(event: InputEvent) => grid.setFilter((event.target as HTMLInputElement).value)}>
    ${renderIconButton("copy", l10n.t("Copy all rows"), () => host.post({ kind: "copy", selection: grid.allCells, withHeader: true }))}
    ${renderIconButton("export", l10n.t("Export as CSV"), () => host.post({ kind: "export", selection: grid.allCells }))}
    ${renderSqlButton()}`;
  return html`${renderHeader([fetched, matching, formatDuration(milliseconds, locale), formatBytesScanned(bytesScanned)], more, tools)}
    ${notes.length > 0 ? html`<p class="note quiet">${notes.join(" ")}</p>` : nothing}
    ${grid.render()}`;
}

function renderHeader(
  statusParts: readonly string[],
  action: Content = nothing,
  tools: Content = nothing,
): TemplateResult {
  return html`<header class="line wrap">
    <h1 class="clip">${resultsState.title}</h1>
    <span class="quiet" role="status">${statusParts.filter(Boolean).join(" · ")}</span>
    ${action}<span class="grow"></span>${tools}
  </header>`;
}

function renderSqlButton(): TemplateResult {
  return renderIconButton("code", l10n.t("Show SQL"), () => host.post({ kind: "showSql" }));
}

function formatBytesScanned(bytes: number | undefined): string {
  return bytes === undefined ? "" : l10n.t("{0} scanned", formatBytes(bytes, locale));
}

host.onMessage((message) => {
  resultsState = message;
  grid =
    message.kind === "rows"
      ? new Grid(message, redraw, (selection, withHeader) => host.post({ kind: "copy", selection, withHeader }))
      : undefined;
  redraw();
});
window.addEventListener("resize", redraw);
adoptStyles(styles);
redraw();
host.post({ kind: "ready" });
