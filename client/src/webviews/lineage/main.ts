import * as l10n from "@vscode/l10n";
import { html, nothing, render, type TemplateResult } from "lit";
import { connectToHost } from "../host.ts";
import { renderIconButton, renderProgressBar } from "../shared/controls.ts";
import { adoptStyles } from "../shared/styles.ts";
import { computeGeometry, type GraphGeometry, HEAD_HEIGHT } from "./geometry.ts";
import { CARD_WIDTH, type Point } from "./layout.ts";
import type { FromLineage, LineageState } from "./messages.ts";
import { styles } from "./styles.ts";
import { Viewport } from "./viewport.ts";
import { type RenderContext, renderColumnList, renderGraph, renderLegend } from "./views.ts";

const MIN_READABLE_ZOOM = 0.75;
const ZOOM_STEP = 1.25;

const extension = connectToHost<FromLineage, LineageState>();
let state: LineageState = {};
let geometry: GraphGeometry | undefined;
let filter = "";
/** ID of the card last acted on. Its screen position is preserved when the layout changes. */
let anchorId: string | undefined;

function sendMessage(message: FromLineage): void {
  if ("id" in message) anchorId = message.id;
  extension.post(message);
}

function setFilter(text: string): void {
  filter = text;
  redraw();
}

function getCardCenter(id: string | undefined): Point | undefined {
  const box = geometry?.cards.find((card) => card.node.id === id)?.box;
  return box && { x: box.x + CARD_WIDTH / 2, y: box.y + HEAD_HEIGHT / 2 };
}

function fitToPanel(minZoom?: number): void {
  const focus = getCardCenter(state.graph?.path?.selectedColumn.id ?? state.graph?.rootId);
  if (focus) viewport.fit(focus, minZoom);
}

function renderPage(): TemplateResult {
  const { graph, badges = {}, isLoading, error } = state;
  const scene: RenderContext | undefined = graph && geometry && { graph, geometry, badges, send: sendMessage };
  const hint = l10n.t("Open a model, seed or snapshot, or put the cursor on a source table, to see its lineage.");
  return html`${renderProgressBar(isLoading ? l10n.t("Loading the lineage") : undefined)}
    ${error ? html`<p class="empty" role="alert">${error}</p>` : scene ? nothing : html`<p class="empty">${isLoading ? l10n.t("Waiting for the project to be indexed…") : hint}</p>`}
    <div class="panes" ?hidden=${!scene}>
      <div class="stage">
        <div class="line corner legend" role="status">${scene && renderLegend(scene)}</div>
        <div class="line corner zoom">
          ${renderIconButton("zoom-out", l10n.t("Zoom out"), () => viewport.zoomBy(1 / ZOOM_STEP))}
          ${renderIconButton("zoom-in", l10n.t("Zoom in"), () => viewport.zoomBy(ZOOM_STEP))}
          ${renderIconButton("screen-full", l10n.t("Fit to the panel"), () => fitToPanel())}
        </div>
        <main id="scroller" tabindex="0" aria-label=${l10n.t("Lineage graph")}>
          <div id="frame"><div id="canvas">${scene && renderGraph(scene)}</div></div>
        </main>
      </div>
      <aside>${scene && renderColumnList(scene, filter, setFilter)}</aside>
    </div>`;
}

function redraw(): void {
  render(renderPage(), document.body);
}

function handleMessage(update: LineageState): void {
  const previousGraph = state.graph;
  const pinnedId = [anchorId, previousGraph?.rootId].find(
    (id) => getCardCenter(id) && update.graph?.nodes.some((node) => node.id === id),
  );
  const pinnedPoint = getCardCenter(pinnedId);
  const screenPosition = pinnedPoint && viewport.toScreen(pinnedPoint);
  state = { ...state, ...update };
  if (update.graph) geometry = computeGeometry(update.graph);
  redraw();
  if (!update.graph || !geometry) return;
  viewport.resize(geometry);
  const point = getCardCenter(pinnedId);
  const hasNewPath =
    update.graph.path &&
    JSON.stringify(update.graph.path.selectedColumn) !== JSON.stringify(previousGraph?.path?.selectedColumn);
  if (point && screenPosition && previousGraph?.rootId === update.graph.rootId && !hasNewPath)
    viewport.scrollPointTo(point, screenPosition);
  else fitToPanel(MIN_READABLE_ZOOM);
}

adoptStyles(styles);
redraw();
const getElement = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
const viewport = new Viewport(getElement("scroller"), getElement("frame"), getElement("canvas"));
extension.onMessage(handleMessage);
window.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing && state.graph?.path)
    sendMessage({ type: "chooseColumn", column: null });
});
sendMessage({ type: "ready" });
