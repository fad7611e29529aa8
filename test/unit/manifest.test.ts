import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { generateReferencePage, REFERENCE_PAGE } from "../../scripts/reference.ts";

const readText = (file: string) => readFileSync(file, "utf8");
const readJson = (file: string): Record<string, string> => JSON.parse(readText(file));
const findPlaceholders = (text = "") => text.match(/\{\w+\}|\(command:[\w.]+\)/g)?.sort() ?? [];

test("the reference page is current (npm run reference)", () => {
  expect(readText(REFERENCE_PAGE)).toBe(generateReferencePage());
});

test("the manifest's text is all in package.nls.json, and translated", () => {
  const used = [...readText("package.json").matchAll(/"%([^"%]+)%"/g)].map(([, key]) => key);
  const [english, japanese] = [readJson("package.nls.json"), readJson("package.nls.ja.json")];
  expect(Object.keys(english).sort()).toEqual([...new Set(used)].sort());
  expect(Object.keys(japanese).sort()).toEqual(Object.keys(english).sort());
  expect(readText("package.json").match(/"(title|markdownDescription)": "(?!%|Plumbline").*/g)).toBeNull();
  for (const key of used) expect(findPlaceholders(japanese[key]), key).toEqual(findPlaceholders(english[key]));
});

test("each string of the client has a translation with the same placeholders", () => {
  const sources = readdirSync("client/src", { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".ts"),
  );
  const strings = sources.flatMap((file) =>
    [...readText(`client/src/${file}`).matchAll(/l10n\.t\(\s*("(?:[^"\\]|\\.)*")/g)].map(([, quoted]) =>
      JSON.parse(quoted),
    ),
  );
  const japanese = readJson("l10n/bundle.l10n.ja.json");
  expect(Object.keys(japanese).sort()).toEqual([...new Set(strings)].sort());
  for (const text of strings) expect(findPlaceholders(japanese[text]), text).toEqual(findPlaceholders(text));
});
