import { css } from "lit";

export const styles = css`
  body { display: flex; flex-direction: column; background: var(--vscode-editor-background); }
  body > .empty { animation: late 0.6s step-end; }
  @keyframes late { from { visibility: hidden; } }
  header { justify-content: space-between; padding: 10px 14px 4px 16px; }
  .title { min-width: 0; }
  h1 { margin: 0; font-size: 16px; font-weight: 600; }
  h2 { margin: 0; font-size: inherit; font-weight: 600; outline: none; }
  main { flex: 1; min-height: 0; overflow: hidden auto; position: relative; scroll-padding: 48px 0 16px; container-type: inline-size; }
  footer { min-height: 50px; padding: 6px 14px 6px 16px; border-top: 1px solid var(--line); }
  .save-location { gap: 12px; }
  .save-location button { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
  .status { font-size: 12px; }
  .alert {
    align-items: start;
    max-height: 30%;
    padding: 6px 16px;
    overflow: auto;
    border-top: 1px solid var(--vscode-inputValidation-errorBorder);
    background: var(--vscode-inputValidation-errorBackground);
  }
  .alert .codicon { margin-top: 1px; color: var(--vscode-editorError-foreground); }
  .message { white-space: pre-wrap; overflow-wrap: anywhere; }
  list-block { display: block; }

  .tools {
    position: sticky;
    top: 0;
    z-index: 2;
    min-height: 35px;
    padding: 0 14px 0 16px;
    border-bottom: 1px solid var(--line);
    background: var(--vscode-editor-background);
  }
  [role="tablist"] { gap: 16px; margin-right: auto; padding-right: 8px; }
  [role="tab"] { gap: 6px; height: 34px; border-bottom: 1px solid transparent; color: var(--vscode-panelTitle-inactiveForeground); }
  [role="tab"][aria-selected="true"] { border-color: var(--vscode-panelTitle-activeBorder); color: var(--vscode-panelTitle-activeForeground); }
  .count { color: var(--quiet); font-size: 12px; font-weight: normal; }
  .filter { flex: 1 1 90px; max-width: 220px; margin: 4px 0; }
  .coverage { padding: 2px 6px; border: 1px solid transparent; border-radius: 4px; color: var(--quiet); font-size: 12px; }
  .coverage:hover { background: var(--vscode-toolbar-hoverBackground); }
  .coverage[aria-pressed="true"] {
    border-color: var(--vscode-inputOption-activeBorder);
    background: var(--vscode-inputOption-activeBackground);
    color: var(--vscode-inputOption-activeForeground);
  }
  progress { width: 36px; height: 4px; border-radius: 2px; overflow: hidden; appearance: none; }
  progress::-webkit-progress-bar { background: color-mix(in srgb, currentColor 25%, transparent); }
  progress::-webkit-progress-value { background: var(--vscode-progressBar-background); }

  .row { padding: 4px 14px 7px 6px; border-left: 3px solid transparent; border-bottom: 1px solid color-mix(in srgb, var(--line) 55%, transparent); }
  .row.changed { border-left-color: var(--vscode-editorGutter-modifiedBackground); }
  .row.new { border-left-color: var(--vscode-editorGutter-addedBackground); }
  .row.removed { border-left-color: var(--vscode-editorGutter-deletedBackground); }
  .row.removed.line { padding: 4px 14px 4px 30px; }
  .row.node { padding: 2px 14px 0 13px; border-bottom: 0; }
  .row.node > .chips { margin-top: 2px; }
  .row.node > .chips > .icon { align-items: center; gap: 2px; margin-left: -7px; padding-right: 6px; color: var(--quiet); font-size: 12px; }
  .row.node textarea { min-height: 43px; }
  .head { display: grid; grid-template-columns: 22px minmax(0, 1fr) auto auto; align-items: center; gap: 0 2px; margin-bottom: 1px; }
  .column { font-weight: 600; }
  .mark { color: var(--vscode-gitDecoration-addedResourceForeground); font: 11px var(--vscode-font-family); }
  .type { min-width: 130px; max-width: 32cqw; field-sizing: content; color: var(--quiet); text-overflow: ellipsis; }
  .type:not(:hover, :focus) { border-color: transparent; background: none; }
  .type:focus { color: var(--vscode-input-foreground); }
  .test-checkboxes { display: flex; align-items: center; gap: 3px; margin-left: 8px; }
  .test-checkboxes vscode-checkbox { --vscode-font-size: 12px; }
  .test-checkboxes vscode-checkbox:not([checked]) { --vscode-foreground: var(--quiet); }
  .result { display: flex; width: 16px; margin-right: 6px; }
  .result:last-child { margin-right: 0; }
  .result .test-status { cursor: pointer; }
  .body { margin-left: 24px; }
  @container (max-width: 600px) {
    .type { min-width: 60px; text-align: end; }
  }
  @container (max-width: 440px) {
    .head { grid-template-columns: 22px minmax(0, 1fr) auto; }
    .test-checkboxes { grid-column: 2 / -1; margin-left: 0; }
  }

  .description { position: relative; }
  textarea { display: block; width: 100%; max-height: 30vh; resize: none; field-sizing: content; }
  #doc-suggestions {
    position: absolute;
    z-index: 3;
    width: min(100%, 460px);
    max-height: 180px;
    overflow: auto;
    border: 1px solid var(--vscode-editorSuggestWidget-border);
    background: var(--vscode-editorSuggestWidget-background);
    color: var(--vscode-editorSuggestWidget-foreground);
    box-shadow: 0 2px 8px var(--vscode-widget-shadow);
  }
  [role="option"] { padding: 2px 6px; cursor: pointer; }
  [role="option"] .aside { opacity: 0.8; }
  #doc-selected {
    background: var(--vscode-editorSuggestWidget-selectedBackground);
    color: var(--vscode-editorSuggestWidget-selectedForeground);
    outline: 1px dashed var(--vscode-contrastActiveBorder, transparent);
    outline-offset: -1px;
  }
  .aside { font-size: 12px; }
  .preview { max-height: 16vh; margin-top: 4px; padding: 0 8px; overflow: auto; overflow-wrap: anywhere; border-left: 2px solid var(--vscode-textBlockQuote-border); color: var(--quiet); }
  .preview :is(p, ul, ol, pre, table, h1, h2, h3, h4) { margin: 2px 0; font-size: inherit; }
  .preview :is(th, td) { padding: 0 12px 0 0; text-align: start; }
  .note { margin-top: 3px; font-size: 12px; overflow-wrap: anywhere; }
  .note button { margin-left: 6px; }
  .conflict .codicon { color: var(--vscode-editorWarning-foreground); }
  .chips { margin-top: 5px; gap: 4px; }
  .chip { display: inline-flex; align-items: center; gap: 4px; padding: 0 7px 0 4px; border: 1px solid var(--line); border-radius: 10px; color: var(--quiet); font-size: 11px; line-height: 17px; }
  .chip.tag { padding-left: 7px; }
  .chip .codicon[class*="codicon-"] { font-size: 12px; }
  button.chip:hover { background: var(--vscode-toolbar-hoverBackground); }

  .form { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 4px 10px; }
  .form > .name { max-width: 180px; color: var(--quiet); font-size: 12px; line-height: 24px; }
  .value { display: flex; flex-direction: column; gap: 2px; }
  .value > select { align-self: start; }
  .details { margin-top: 8px; }
  .nested { margin: 4px 0 6px 24px; }
  .offers { min-height: 24px; gap: 0 10px; font-size: 12px; }
  .actions { gap: 4px 16px; margin-top: 8px; font-size: 12px; }
  .adder { width: min(100%, 260px); }
  .after-list { padding: 10px 14px 16px 33px; }

  .test-row { display: flex; align-items: start; gap: 2px; padding: 3px 14px 3px 13px; }
  .test-row > .test { flex: 1; min-width: 0; }
  .test > .line:first-child, .test.line { min-height: 24px; }
  .test > .line > .icon + .icon { margin-left: -6px; }
  .opener { align-self: stretch; }
  .opener > .codicon { opacity: 0; }
  .opener:is(:hover, :focus-visible, [aria-expanded="true"]) > .codicon { opacity: 1; }
  .outcome { margin: 0 0 2px 24px; font-size: 12px; }
  .outcome.message, .outcome .message { max-height: 120px; overflow: auto; }

  .intro { padding: 6px 16px 4px; }
  .intro p { margin: 2px 0; overflow-wrap: anywhere; }
  .group { margin-top: 8px; padding: 2px 16px; border-bottom: 1px solid var(--line); --vscode-font-weight: 600; }
  .change { display: grid; grid-template-columns: fit-content(65%) minmax(0, 1fr); align-items: baseline; gap: 8px; padding: 1px 14px 1px 32px; overflow-wrap: anywhere; }
  .change vscode-checkbox { min-width: 35cqw; --vscode-font-family: var(--vscode-editor-font-family); --vscode-font-size: 12px; }
  .change .column-name { min-width: 35cqw; font-family: var(--vscode-editor-font-family); font-size: 12px; }
  .group strong { font-weight: 600; }
  .change .quiet { font-size: 12px; }
  .change :is(ins, del) { padding: 0 3px; border-radius: 2px; white-space: pre-wrap; }
  .change ins { background: var(--vscode-diffEditor-insertedTextBackground); outline: 1px dashed var(--vscode-diffEditor-insertedTextBorder, transparent); text-decoration: none; }
  .change del { background: var(--vscode-diffEditor-removedTextBackground); }
`;
