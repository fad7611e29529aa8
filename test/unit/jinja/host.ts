import {
  createModules,
  type Dict,
  jsonLoads,
  Macro,
  parseTemplate,
  type RenderOptions,
  renderTemplate,
  scanBlocks,
  TemplateError,
  type Value,
} from "../../../server/src/jinja/index.ts";

const modules = createModules(() => new Date("2024-02-29T12:34:56.789Z"));

export interface HostOptions extends Partial<RenderOptions> {
  /** The text of a macro file, macros.sql. */
  macros?: string;
  /** A JSON object of variables. */
  data?: string;
  values?: Record<string, Value>;
}

export function createRenderOptions({
  macros = "",
  data = "{}",
  values = {},
  ...options
}: HostOptions = {}): RenderOptions {
  const names = new Map<Value, Value>([
    ["modules", modules],
    ...(jsonLoads(data) as Dict).entries(),
    ...Object.entries(values),
  ]);
  for (const block of scanBlocks(macros).blocks) names.set(block.name.name, new Macro("macros.sql", macros, block));
  return { resolve: (name) => names.get(name), ...options };
}

export function renderSource(source: string, host?: HostOptions): string {
  return renderTemplate(parseTemplate(source, "model.sql"), createRenderOptions(host)).text;
}

export function getRenderError(source: string, host?: HostOptions): TemplateError {
  try {
    renderSource(source, host);
  } catch (error) {
    if (error instanceof TemplateError) return error;
    throw error;
  }
  throw new Error(`Expected a TemplateError from rendering: ${source}`);
}
