import * as l10n from "@vscode/l10n";
import { html, nothing, svg, type TemplateResult } from "lit";
import { guard } from "lit/directives/guard.js";
import { repeat } from "lit/directives/repeat.js";
import type { LineageColumnRef, LineageDirection } from "../../../../server/src/protocol/lineage.ts";
import { type Content, renderIcon, renderIconButton, renderStatusIcon } from "../shared/controls.ts";
import { getNodeCodicon, getNodeKind } from "../shared/node-icon.ts";
import type { Card, GraphGeometry } from "./geometry.ts";
import type { Box } from "./layout.ts";
import type { Badge, FromLineage, VisibleGraph } from "./messages.ts";

export interface RenderContext {
  readonly graph: VisibleGraph;
  readonly geometry: GraphGeometry;
  readonly badges: Readonly<Record<string, Badge>>;
  readonly send: (message: FromLineage) => void;
}

function formatPositionStyle({ x, y, height }: Box): string {
  return `left: ${x}px; top: ${y}px; height: ${height}px`;
}

export function renderGraph(context: RenderContext): TemplateResult {
  const { geometry, graph } = context;
  const renderEdges = (): unknown =>
    Object.entries(geometry.lines).map(
      ([kind, paths]) => svg`<g class=${kind}>${paths.map((data) => svg`<path d=${data} />`)}</g>`,
    );
  const moreButtons = geometry.moreButtons.map(
    ({ id, direction, hidden, box }) => html`<button
      class="more link"
      .style=${formatPositionStyle(box)}
      @click=${() => context.send({ type: "showAll", id, direction })}
    >${l10n.t("Show {0} more", hidden)}</button>`,
  );
  return html`<svg class=${graph.path ? "has-path" : ""} width=${geometry.width} height=${geometry.height} aria-hidden="true">
      ${guard([geometry], renderEdges)}
    </svg>
    ${repeat(
      geometry.cards,
      (cardGeometry) => cardGeometry.node.id,
      (cardGeometry) => renderCard(context, cardGeometry),
    )}${moreButtons}`;
}

function renderCard(context: RenderContext, { node, box, columns }: Card): TemplateResult {
  const { graph, send } = context;
  const { id, label } = node;
  const badge = context.badges[id];
  const states = [
    id === graph.rootId && "root",
    id === graph.listed.id && "listed",
    graph.path && columns.length === 0 && "dim",
  ];
  return html`<div class="card ${states.filter(Boolean).join(" ")}" role="group" aria-label=${label} .style=${formatPositionStyle(box)}>
    ${box.layer <= 0 ? renderExpander(context, id, label, "parents", node.parentCount) : nothing}
    <div class="head">
      <button class="line open" title=${label} aria-label=${l10n.t("Open {0}", label)} @click=${() => send({ type: "open", id })}>
        ${renderIcon(getNodeCodicon(node))}<span class="clip">${label}</span>
      </button>
      <div class="line facts">
        <span class="quiet clip">${getNodeKind(node)}</span>
        ${badge ? html`<span class="line badge quiet">${renderStatusIcon(badge.status, badge.summary)}${badge.count}</span>` : nothing}
        <span class="grow"></span>
        ${renderIconButton("list-flat", l10n.t("List the columns of {0}", label), () => send({ type: "listColumns", id }))}
        ${id === graph.rootId ? nothing : renderIconButton("target", l10n.t("Center on {0}", label), () => send({ type: "center", id }))}
      </div>
    </div>
    ${columns.map((column) => renderColumnButton(context, { id, column }, html`<span class="code clip">${column}</span>`))}
    ${box.layer >= 0 ? renderExpander(context, id, label, "children", node.childCount) : nothing}
  </div>`;
}

function renderExpander(
  context: RenderContext,
  id: string,
  label: string,
  direction: LineageDirection,
  count: number,
): Content {
  if (count === 0) return nothing;
  const isOpen = context.graph.branches.some((branch) => branch.id === id && branch.direction === direction);
  const name =
    direction === "parents"
      ? l10n.t("Parents of {0} ({1})", label, count)
      : l10n.t("Children of {0} ({1})", label, count);
  return html`<button
    class="expander ${direction}"
    title=${name}
    aria-label=${name}
    aria-expanded=${isOpen}
    @click=${() => context.send({ type: "toggle", id, direction })}
  >${isOpen ? "−" : `+${count}`}</button>`;
}

function renderColumnButton(
  { graph, send }: RenderContext,
  address: LineageColumnRef,
  content: TemplateResult,
  title?: string,
): TemplateResult {
  const isSelected =
    graph.path?.selectedColumn.id === address.id && graph.path.selectedColumn.column === address.column;
  return html`<button
    class="line column"
    title=${title || address.column}
    aria-label=${address.column}
    aria-pressed=${isSelected}
    @click=${() => send({ type: "chooseColumn", column: isSelected ? null : address })}
  >${content}</button>`;
}

export function renderColumnList(
  context: RenderContext,
  filter: string,
  setFilter: (text: string) => void,
): TemplateResult {
  const { id, columns, incompleteBecause } = context.graph.listed;
  const title = l10n.t("Columns of {0}", context.graph.nodes.find((node) => node.id === id)?.label ?? "");
  const visibleColumns = columns.filter((column) => column.name.toLowerCase().includes(filter.trim().toLowerCase()));
  const onKey = (event: KeyboardEvent): void => {
    const current = event.target as Element;
    const next = { ArrowDown: current.nextElementSibling, ArrowUp: current.previousElementSibling }[event.key];
    if (!(next instanceof HTMLButtonElement)) return;
    event.preventDefault();
    next.focus();
  };
  return html`<h2 class="clip" title=${title}>${title}</h2>
    <input
      aria-label=${l10n.t("Filter columns")}
      placeholder=${l10n.t("Filter columns")}
      spellcheck="false"
      @input=${(event: Event) => setFilter((event.target as HTMLInputElement).value)}
    />
    <div class="columns" role="group" aria-label=${title} @keydown=${onKey}>
      ${visibleColumns.map(({ name, dataType, description }) => {
        const content = html`<span class="code clip grow">${name}</span><span class="clip type">${dataType}</span>`;
        return renderColumnButton(context, { id, column: name }, content, description);
      })}
      ${incompleteBecause ? html`<p class="quiet">${l10n.t("The column list may be incomplete: {0}", incompleteBecause)}</p>` : nothing}
    </div>`;
}

export function renderLegend({ graph: { path }, send }: RenderContext): Content {
  if (!path) return nothing;
  const note = path.truncated
    ? l10n.t("The path is truncated to the nearest nodes.")
    : path.edges.length === 0
      ? l10n.t("No column lineage found.")
      : "";
  return html`<span class="code clip">${path.selectedColumn.column}</span>
    <span class="key">${l10n.t("copied")}</span><span class="key derived">${l10n.t("computed")}</span>
    ${note ? html`<span class="quiet">${note}</span>` : nothing}
    ${renderIconButton("close", l10n.t("Clear the column's path"), () => send({ type: "chooseColumn", column: null }))}`;
}
