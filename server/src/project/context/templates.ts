import { parseTemplate, type Template } from "../../jinja/index.ts";

const MAX_CACHED_TEMPLATES = 2000;
const templateCache = new Map<string, Template>();

/** Parses the Jinja string `text` (a hook, var or YAML value). Cached, since such strings recur across a project. */
export function getCachedTemplate(text: string): Template {
  let template = templateCache.get(text);
  if (!template) {
    if (templateCache.size >= MAX_CACHED_TEMPLATES) templateCache.clear();
    template = parseTemplate(text);
    templateCache.set(text, template);
  }
  return template;
}
