import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";

/** A layer imports only from the rows below its own. */
const ROWS = [
  ["cli"],
  ["lsp"],
  ["service"],
  ["ide"],
  ["operations"],
  ["semantic"],
  ["warehouse"],
  ["dbt"],
  ["project"],
  ["adapters"],
  ["jinja", "yaml", "sql"],
  ["protocol", "base"],
];
const LAYERS_WITHOUT_IO = ["adapters", "jinja", "yaml", "sql", "base", "protocol"];
/** Each directory of these layers is a feature, which must not import its siblings. */
const FEATURE_LAYERS = ["ide", "operations"];
const FRONT_ENDS = ["cli", "lsp"];
/** The layers whose code a front end may run. It may import types from any lower layer. */
const FRONT_END_DEPENDENCIES = ["service", "protocol", "base"];

const getRow = (layer: string) => ROWS.findIndex((row) => row.includes(layer));
const getLayer = (file: string) => (file.startsWith("client/") ? "client" : file.split("/")[2]);
const getFeature = (file: string) => file.split("/")[3];

function findViolation(file: string, specifier: string, isTypeOnly = false): string | undefined {
  const layer = getLayer(file);
  if (specifier === "vscode" && (layer !== "client" || file.includes("/webviews/"))) {
    return "only the client imports vscode";
  }
  if (specifier.startsWith("vscode-languageserver") && !["lsp", "protocol", "client"].includes(layer)) {
    return "only lsp, protocol and the client import LSP";
  }
  if (/^(node:(fs|child_process|net|https?)|execa)/.test(specifier) && LAYERS_WITHOUT_IO.includes(layer)) {
    return "this layer does no I/O";
  }
  if (!specifier.startsWith(".")) return undefined;
  const imported = posix.join(posix.dirname(file), specifier);
  const target = getLayer(imported);
  if (imported === "package.json") return undefined;
  if (target === layer) {
    const isSibling = FEATURE_LAYERS.includes(layer) && getFeature(imported) !== getFeature(file);
    return isSibling ? "sibling features do not import each other" : undefined;
  }
  if (layer === "client") return target === "protocol" ? undefined : "the client imports only the protocol";
  if (getRow(layer) < 0 || getRow(target) <= getRow(layer)) return "imports point down";
  // The command line starts the language server.
  const isAllowed = isTypeOnly || target === "lsp" || FRONT_END_DEPENDENCIES.includes(target);
  return FRONT_ENDS.includes(layer) && !isAllowed ? "front ends call only the service" : undefined;
}

test.each([
  ["server/src/jinja/a.ts", "../project/api.ts", "imports point down"],
  ["server/src/sql/a.ts", "../yaml/index.ts", "imports point down"],
  ["server/src/protocol/a.ts", "../base/span.ts", "imports point down"],
  ["server/src/ide/hover/a.ts", "../completion/index.ts", "sibling features do not import each other"],
  ["server/src/cli/a.ts", "../operations/testing/index.ts", "front ends call only the service"],
  ["client/src/a.ts", "../../server/src/service/session.ts", "the client imports only the protocol"],
  ["server/src/ide/a.ts", "vscode", "only the client imports vscode"],
  ["server/src/yaml/a.ts", "node:fs", "this layer does no I/O"],
])("rejects an import in %s of %s", (file, specifier, reason) => {
  expect(findViolation(file, specifier)).toBe(reason);
});

test("every import follows the layer rules", () => {
  const files = ["client/src", "server/src"].flatMap((root) =>
    readdirSync(root, { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith(".ts"))
      .map((file) => `${root}/${file.replaceAll("\\", "/")}`),
  );
  const importPattern = /(?:^(?:import|export) (type )?[^";]*?from |(typeof )?import\(\s*|^import )"([^"]+)"/gm;
  const violations = files.flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(importPattern)].flatMap(([, type, typeQuery, specifier]) => {
      const reason = findViolation(file, specifier, Boolean(type ?? typeQuery));
      return reason ? `${file} imports ${specifier}: ${reason}` : [];
    }),
  );
  expect(files.length).toBeGreaterThan(100);
  expect(violations).toEqual([]);
});
