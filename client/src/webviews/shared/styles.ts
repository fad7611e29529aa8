import { type CSSResult, css } from "lit";

const base = css`
  *, *::before, *::after { box-sizing: border-box; }
  body {
    --line: var(--vscode-contrastBorder, var(--vscode-panel-border));
    --quiet: var(--vscode-descriptionForeground);
    color: var(--vscode-foreground);
    font: var(--vscode-font-size) / 1.4 var(--vscode-font-family);
    overflow: hidden;
  }
  :focus-visible { outline: 1px solid var(--vscode-focusBorder); outline-offset: -1px; }
  .code { font-family: var(--vscode-editor-font-family); font-size: 12px; }
  .quiet { color: var(--quiet); }
  .clip { min-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
  .grow { flex: 1; min-width: 0; }
  .line { display: flex; align-items: center; gap: 4px 8px; }
  .wrap { flex-wrap: wrap; }
  .visually-hidden { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap; }
  .empty { margin: 0; padding: 24px 16px; color: var(--quiet); text-align: center; }
  .progress { flex: none; height: 2px; }
  .codicon { flex: none; vertical-align: text-bottom; }
  .codicon-modifier-spin { animation: spin 1.5s steps(30) infinite; }
  @keyframes spin { to { transform: rotate(360deg); } }
  @media (prefers-reduced-motion) { .codicon-modifier-spin { animation: none; } }

  button { padding: 0; border: 0; background: none; color: inherit; font: inherit; text-align: start; cursor: pointer; }
  button.icon { flex: none; display: inline-flex; padding: 3px; border-radius: 5px; color: var(--vscode-icon-foreground); }
  button.icon:hover { background: var(--vscode-toolbar-hoverBackground); outline: 1px dashed var(--vscode-toolbar-hoverOutline, transparent); }
  .link { color: var(--vscode-textLink-foreground); }
  button.link:hover { color: var(--vscode-textLink-activeForeground); text-decoration: underline; }
  button.link:focus-visible { outline-offset: 1px; }
  vscode-button, vscode-checkbox { flex: none; }
  vscode-button[aria-disabled="true"] { opacity: 0.4; pointer-events: none; }
  vscode-checkbox { position: relative; }

  input, textarea, select {
    min-width: 0;
    min-height: 24px;
    padding: 2px 6px;
    border: 1px solid var(--vscode-input-border, transparent);
    border-radius: 4px;
    background: var(--vscode-input-background);
    color: var(--vscode-input-foreground);
    font: inherit;
  }
  select {
    border-color: var(--vscode-dropdown-border);
    background: var(--vscode-dropdown-background);
    color: var(--vscode-dropdown-foreground);
  }
  ::placeholder { color: var(--vscode-input-placeholderForeground); }
  [aria-invalid="true"] { border-color: var(--vscode-inputValidation-errorBorder); }

  .test-status { color: var(--vscode-testing-iconUnset); }
  .test-status.pass { color: var(--vscode-testing-iconPassed); }
  .test-status.fail, .test-status.outdated-failure { color: var(--vscode-testing-iconFailed); }
  .test-status.error { color: var(--vscode-testing-iconErrored); }
  .test-status.warn, .test-status.outdated-warning { color: var(--vscode-editorWarning-foreground); }
`;

/** Uses constructed style sheets, because the content security policy forbids style elements. */
export function adoptStyles(pageStyles: CSSResult): void {
  document.adoptedStyleSheets = [base, pageStyles].flatMap((styles) => styles.styleSheet ?? []);
}
