import { css } from "lit";
import { COLUMN_HEIGHT, HEAD_HEIGHT } from "./geometry.ts";
import { CARD_WIDTH } from "./layout.ts";

export const styles = css`
  body {
    --accent: var(--vscode-contrastActiveBorder, var(--vscode-textLink-foreground));
    --edge: var(--vscode-contrastBorder, color-mix(in srgb, var(--vscode-foreground) 35%, var(--surface)));
    --surface: var(--vscode-editor-background);
    display: flex;
    flex-direction: column;
  }
  .panes { flex: 1; min-height: 0; }
  .panes:not([hidden]) { display: flex; }
  .stage { position: relative; flex: 1; min-width: 0; container-type: size; }
  #scroller { height: 100%; overflow: auto; overflow-anchor: none; scroll-padding: 40px; cursor: grab; user-select: none; will-change: scroll-position; scrollbar-width: none; }
  #frame { box-sizing: content-box; padding: 90cqh 90cqw; overflow: clip; }
  #canvas { position: relative; width: 0; transform-origin: 0 0; }
  .corner { position: absolute; z-index: 1; top: 2px; padding: 1px 3px; border-radius: 5px; background: var(--vscode-panel-background); }
  .zoom { right: 8px; gap: 2px; }
  .legend { left: 16px; max-width: calc(100% - 120px); gap: 10px; font-size: 12px; }
  .key { color: var(--quiet); white-space: nowrap; }
  .key::before { content: ""; display: inline-block; width: 16px; margin-right: 4px; border-top: 2px solid var(--accent); vertical-align: middle; }
  .key.derived::before { border-top-style: dashed; }

  svg { position: absolute; overflow: visible; fill: none; pointer-events: none; }
  svg .nodes { stroke: var(--edge); }
  svg.has-path .nodes { stroke: color-mix(in srgb, var(--edge) 45%, var(--surface)); }
  svg :is(.copied, .derived) { stroke: var(--accent); stroke-width: 1.6; }
  svg .derived { stroke-dasharray: 5 3; }

  .card, .more { position: absolute; width: ${CARD_WIDTH}px; border-radius: 5px; }
  .card { background: var(--surface); box-shadow: 0 0 0 1px var(--edge); cursor: default; }
  .card.root { box-shadow: 0 0 0 2px var(--vscode-focusBorder); }
  .card.dim:not(:hover, :focus-within) > .head { opacity: 0.55; }
  .head { height: ${HEAD_HEIGHT}px; padding: 3px 12px 0 14px; }
  .open { width: 100%; height: 20px; gap: 6px; font-weight: 600; }
  .open:hover .clip { color: var(--vscode-textLink-foreground); text-decoration: underline; }
  .facts { height: 21px; gap: 0; padding-left: 22px; font-size: 11px; }
  .badge { gap: 3px; margin-left: 8px; }
  .facts .codicon[class*="codicon-"] { font-size: 13px; }
  .card:not(:hover, :focus-within) .facts .icon { opacity: 0; }
  .more { border: 1px dashed var(--edge); font-size: 12px; text-align: center; }
  .expander {
    position: absolute;
    top: ${HEAD_HEIGHT / 2 - 9}px;
    min-width: 18px;
    padding: 0 4px;
    border: 1px solid var(--edge);
    border-radius: 9px;
    background: var(--surface);
    font-size: 11px;
    line-height: 16px;
    text-align: center;
  }
  .expander:hover { border-color: var(--vscode-focusBorder); }
  .expander.parents { right: calc(100% - 9px); }
  .expander.children { left: calc(100% - 9px); }
  .column { width: 100%; height: ${COLUMN_HEIGHT}px; padding: 0 12px; }
  .column:hover { background: var(--vscode-list-hoverBackground); }
  .card .column { padding-left: 36px; background: color-mix(in srgb, var(--accent) 14%, transparent); }
  :is(.card, aside) .column[aria-pressed="true"] {
    background: var(--vscode-list-activeSelectionBackground);
    color: var(--vscode-list-activeSelectionForeground);
    outline: 1px dashed var(--vscode-contrastActiveBorder, transparent);
    outline-offset: -1px;
  }
  :is(.card, aside) .column:focus-visible { outline: 1px solid var(--vscode-focusBorder); }

  aside { display: flex; flex-direction: column; gap: 4px; width: min(240px, 35%); border-left: 1px solid var(--line); }
  h2 { flex: none; margin: 2px 12px 0; font-size: 12px; font-weight: 600; }
  aside input { flex: none; margin: 0 12px; }
  aside p { margin: 6px 12px; font-size: 12px; overflow-wrap: anywhere; }
  aside .column { height: 22px; }
  .columns { overflow: hidden auto; }
  .type { max-width: 40%; font-size: 11px; opacity: 0.75; }
`;
