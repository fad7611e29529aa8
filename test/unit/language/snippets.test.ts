import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import manifest from "../../../package.json" with { type: "json" };
import { parseTemplate } from "../../../server/src/jinja/index.ts";
import { loadYaml } from "../../../server/src/yaml/index.ts";

test.each([...new Set(manifest.contributes.snippets.map(({ path }) => path))])(
  "each snippet of %s parses after its placeholders are substituted",
  (path) => {
    const snippets: { body: string[] }[] = Object.values(JSON.parse(readFileSync(path, "utf8")));
    expect(snippets.length).toBeGreaterThan(0);
    for (const { body } of snippets) {
      const text = body.join("\n").replace(/\$\d|\$\{\d[^}]*\}/g, "a");
      expect((path.includes("yaml") ? loadYaml(text) : parseTemplate(text)).errors, text).toEqual([]);
    }
  },
);
