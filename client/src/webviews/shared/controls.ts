import "@vscode-elements/elements/dist/vscode-button";
import "@vscode-elements/elements/dist/vscode-checkbox";
import "@vscode-elements/elements/dist/vscode-progress-bar";
import * as l10n from "@vscode/l10n";
import { html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import type { DisplayStatus } from "./display-status.ts";

export type Content = TemplateResult | typeof nothing;

export function renderIcon(name: string): TemplateResult {
  return html`<span class="codicon codicon-${name}" aria-hidden="true"></span>`;
}

export function renderIconButton(name: string, label: string, onClick: () => void, focus?: string): TemplateResult {
  return html`<button class="icon" aria-label=${label} title=${label} data-focus=${focus ?? nothing} @click=${onClick}>${renderIcon(name)}</button>`;
}

export function renderLinkButton(text: string, onClick: () => void, label?: string): TemplateResult {
  return html`<button class="link" aria-label=${label ?? nothing} @click=${onClick}>${text}</button>`;
}

/** Sets `aria-disabled` instead of `disabled`, which would remove focus from a button that was just pressed. */
export function renderButton(
  text: string,
  onClick: () => void,
  options: { icon?: string; title?: string; primary?: boolean; disabled?: boolean } = {},
): TemplateResult {
  const { primary, disabled } = options;
  return html`<vscode-button
    ?secondary=${!primary}
    aria-disabled=${disabled ? "true" : "false"}
    aria-label=${text}
    title=${options.title ?? nothing}
    icon=${options.icon ?? nothing}
    @click=${() => disabled || onClick()}
  >${text}</vscode-button>`;
}

/** Screen readers announce `context` after `text`, to distinguish checkboxes with the same label. */
export function renderCheckbox(
  text: string,
  checked: boolean,
  toggle: () => void,
  options: { context?: string; disabled?: boolean; mixed?: boolean } = {},
): TemplateResult {
  return html`<vscode-checkbox
    .checked=${live(checked)}
    .indeterminate=${live(options.mixed ?? false)}
    ?disabled=${options.disabled}
    @change=${toggle}
  >${text}<span class="visually-hidden"> ${options.context}</span></vscode-checkbox>`;
}

export function renderProgressBar(label: string | undefined): TemplateResult {
  const bar = label ? html`<vscode-progress-bar aria-label=${label} indeterminate></vscode-progress-bar>` : nothing;
  return html`<div class="progress">${bar}</div>`;
}

const STATUS_ICONS: Readonly<Record<DisplayStatus, string>> = {
  running: "loading codicon-modifier-spin",
  error: "issues",
  fail: "error",
  warn: "warning",
  "outdated-failure": "history",
  "outdated-warning": "history",
  outdated: "history",
  none: "circle-large-outline",
  pass: "pass",
};

export function renderStatusIcon(status: DisplayStatus, label = l10n.t("Not run")): TemplateResult {
  return html`<span
    class="codicon codicon-${STATUS_ICONS[status]} test-status ${status}"
    role="img"
    aria-label=${label}
    title=${label}
  ></span>`;
}
