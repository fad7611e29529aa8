import { type CSSResult, css } from "lit";

export const ROW_HEIGHT = 22;

export const styles: CSSResult = css`
  body { display: flex; flex-direction: column; }
  header { flex: none; min-height: 34px; padding: 4px 12px; }
  header input { width: 180px; }
  h1 { margin: 0; font: inherit; font-weight: 600; }
  .note { flex: none; margin: 0; padding: 0 12px 6px; }
  .failure { margin: 0; padding: 8px 12px; overflow: auto; color: var(--vscode-errorForeground); white-space: pre-wrap; }

  .grid { flex: 1; min-height: 0; overflow: auto; overflow-anchor: none; scroll-padding: 42px 0 0 60px; border-top: 1px solid var(--line); user-select: none; }
  .grid:has(.cursor):focus-visible { outline: none; }
  .rows { height: var(--height); padding-top: var(--above); width: max-content; }
  .row { display: grid; grid-template-columns: var(--columns); width: max-content; height: ${ROW_HEIGHT}px; line-height: ${ROW_HEIGHT - 1}px; }
  .rows .row:hover { background: var(--vscode-list-hoverBackground); }
  .cell, .number { padding: 0 8px; border: solid var(--line); border-width: 0 1px 1px 0; }
  .cell { overflow: hidden; text-overflow: ellipsis; white-space: pre; }
  .numeric, .number { text-align: end; }
  .null { color: var(--quiet); font-style: italic; }
  .number { position: sticky; left: 0; color: var(--vscode-editorLineNumber-foreground); }
  .head { position: sticky; top: 0; z-index: 1; height: 42px; line-height: 18px; }
  .head, .number { background: var(--vscode-panel-background, var(--vscode-editor-background)); }
  .head .cell { padding-top: 3px; cursor: pointer; }
  .head .name { font-weight: 600; }
  .head .codicon { font-size: 12px; vertical-align: middle; }
  [aria-selected="true"] { background: var(--vscode-list-inactiveSelectionBackground); }
  .grid:focus [aria-selected="true"] { background: var(--vscode-list-activeSelectionBackground); color: var(--vscode-list-activeSelectionForeground); }
  .grid:focus .cursor { outline: 1px solid var(--vscode-focusBorder); outline-offset: -1px; }
`;
