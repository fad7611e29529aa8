import * as fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdits } from "../../../server/src/base/edits.ts";
import { editYaml } from "../../../server/src/yaml/edit/index.ts";
import { getYamlCursor, getYamlValue, loadYaml, parseYamlTree } from "../../../server/src/yaml/index.ts";
import { edgeCaseString, generateFileAndOperation, listPaths, schemaFile } from "./generated-yaml.ts";

const runOptions = { seed: 20, numRuns: Number(process.env.PROPERTY_RUNS ?? 200) };
const loadAsJson = (text) => JSON.parse(JSON.stringify(loadYaml(text).value));
const extractComments = (text) => text.match(/# (note|between|margin|header|first)/g) ?? [];

function computeExpectedValue(text, { kind, path, value, before }) {
  const root = loadAsJson(text);
  const [parent, step] = [getYamlValue(root, path.slice(0, -1)), path.at(-1)];
  if (kind === "set") parent[step] = value;
  else if (kind === "add") parent[step].splice(before ?? Infinity, 0, value);
  else if (Array.isArray(parent)) parent.splice(step, 1);
  else delete parent[step];
  return root;
}

test("an edit produces the expected value, and changes no other path outside alsoChanges", async () => {
  await fc.assert(
    fc.property(generateFileAndOperation(loadAsJson), ({ text, operation }) => {
      const result = editYaml(text, [operation]);
      expect(result).toMatchObject({ ok: true });
      expect(applyEdits(text, result.edits)).toBe(result.text);
      expect(loadYaml(result.text).errors).toEqual([]);
      const [actual, expected] = [loadAsJson(result.text), computeExpectedValue(text, operation)];
      for (const path of result.alsoChanges) {
        for (const root of [actual, expected]) getYamlValue(root, path.slice(0, -1))[path.at(-1)] = "named";
      }
      expect(actual).toEqual(expected);
      if (text.includes("\r\n")) expect(result.text).not.toMatch(/[^\r]\n/);
      if (operation.kind === "add") expect(extractComments(result.text)).toEqual(extractComments(text));
    }),
    runOptions,
  );
});

test("a batch sets every column's description and is idempotent", async () => {
  await fc.assert(
    fc.property(schemaFile, fc.array(edgeCaseString, { minLength: 1 }), (text, texts) => {
      const operations = listPaths(loadAsJson(text))
        .filter((path) => path.at(-2) === "columns")
        .map((path, index) => ({ kind: "set", path: [...path, "description"], value: texts[index % texts.length] }));
      const result = editYaml(text, operations);
      expect(result).toMatchObject({ ok: true });
      // Setting a path to its current value is a no-op, so an edited anchor may still change it.
      const reportedPaths = result.alsoChanges.map(String);
      for (const { path, value } of operations.filter((operation) => !reportedPaths.includes(String(operation.path)))) {
        expect(getYamlValue(loadAsJson(result.text), path)).toBe(value);
      }
      expect(extractComments(result.text)).toEqual(extractComments(text));
      if (reportedPaths.length === 0) expect(editYaml(result.text, operations)).toMatchObject({ ok: true, edits: [] });
    }),
    runOptions,
  );
});

test("an unshared key does not propagate to other columns", async () => {
  await fc.assert(
    fc.property(schemaFile, fc.nat(), (text, randomIndex) => {
      const columns = listPaths(loadAsJson(text)).filter((path) => path.at(-2) === "columns");
      const operation = { kind: "set", path: [...columns[randomIndex % columns.length], "data_type"], value: "own" };
      const result = editYaml(text, [operation], { unsharedKeys: ["data_type"] });
      expect(result).toMatchObject({ ok: true, alsoChanges: [] });
      expect(loadAsJson(result.text)).toEqual(computeExpectedValue(text, operation));
      expect(extractComments(result.text)).toEqual(extractComments(text));
    }),
    runOptions,
  );
});

test("a batch of removals preserves the other entries", async () => {
  await fc.assert(
    fc.property(schemaFile, fc.array(fc.nat(), { maxLength: 8 }), (source, picks) => {
      const text = source.replace(/[&*]\w+/g, (word) => (word.startsWith("*") ? "{name: x}" : ""));
      const expected = loadAsJson(text);
      const candidatePaths = listPaths(expected).filter((path) => path.length > 3);
      const paths = candidatePaths.filter((_, index) => picks.some((pick) => pick % candidatePaths.length === index));
      for (const path of paths.toReversed()) {
        const parent = getYamlValue(expected, path.slice(0, -1));
        if (Array.isArray(parent)) parent.splice(path.at(-1), 1);
        else delete parent[path.at(-1)];
      }
      const result = editYaml(
        text,
        paths.map((path) => ({ kind: "remove", path })),
      );
      expect(result.ok ? loadAsJson(result.text) : result.reason).toEqual(expected);
    }),
    runOptions,
  );
});

test("corrupted text never throws, and its error and label spans are in bounds", async () => {
  const noise = fc.string({ unit: fc.constantFrom(..."\n\t :-#'\"[]{},&*!|>?%a\0\uFEFF") });
  await fc.assert(
    fc.property(schemaFile, fc.nat(), fc.nat(20), noise, (validText, randomIndex, deleteCount, inserted) => {
      const offset = randomIndex % validText.length;
      const text = validText.slice(0, offset) + inserted + validText.slice(offset + deleteCount);
      const tree = parseYamlTree(text);
      const spans = [
        ...tree.errors.map(({ span }) => span),
        ...listPaths(tree.value).map((path) => tree.getLabelSpan(path)),
      ];
      expect(spans.filter(({ start, end }) => !(0 <= start && start <= end && end <= text.length))).toEqual([]);
      getYamlCursor(text, Math.min(text.length, offset + inserted.length));
      const result = editYaml(text, [{ kind: "set", path: ["models", 1, "description"], value: "x" }]);
      if (result.ok) expect(getYamlValue(loadAsJson(result.text), ["models", 1, "description"])).toBe("x");
    }),
    runOptions,
  );
});
