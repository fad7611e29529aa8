import * as fc from "fast-check";
import { isList, isMap } from "../../../server/src/yaml/index.ts";

/** Generates schema files in varied formatting styles. A random integer array determines every layout choice. */
export const schemaFile = fc.array(fc.nat(719), { minLength: 300, maxLength: 300 }).map(generateSchemaFile);

export const edgeCaseString = fc.oneof(
  fc.constantFrom("", "no", "1e3", "010", "1:30", "2024-01-01", "~", "<<", "a: b", "a #b", "- a", "'", '"', " a", "a "),
  fc.constantFrom(
    '{{ doc("a") }}',
    "a\n",
    "a\n\n",
    "\na",
    "a\n  b\n# c\n",
    "a\r\nb",
    "a\u0085b\u2028",
    "注文 🧾",
    "a\tb",
  ),
  fc.string({ unit: fc.constantFrom(..."ab  \n\n:#-'\"\\,[]{}&*!|>%") }),
);

function generateSchemaFile(choices) {
  let next = 0;
  const pick = (...options) => options[choices[next++ % choices.length] % options.length];
  const step = pick(2, 2, 4, 3);
  const listStep = pick(step, 0);
  const dash = pick("- ", "- ", "-   ");
  const createIndent = (column) => " ".repeat(column);
  const anchors = [];
  const pickTrailingComment = () => pick("", "", "", " # note", "  ");
  const pickSeparatorLines = (column) => pick([], [], [], [""], [`${createIndent(column)}# between`], ["# margin", ""]);

  const generateDescription = (column) => {
    const inner = createIndent(column + step);
    const [head, ...body] = pick(
      [`Plain words${pickTrailingComment()}`],
      [`"Double"${pickTrailingComment()}`],
      [`'{{ doc("a") }}'${pickTrailingComment()}`],
      [`|${pickTrailingComment()}`, `${inner}# Heading`, "", `${inner}text`],
      [">-", `${inner}folded over`, `${inner}two lines`],
      [">", `${inner}folded`, `${inner}  deeper`],
      ['"goes on', 'at the margin"'],
      ["plain over", `${inner}two lines`],
      ["", `${inner}below the key`],
      [""],
    );
    return [`${createIndent(column)}description: ${head}`, ...body];
  };
  const generateTests = (column) => {
    const key = `${createIndent(column)}data_tests:`;
    const item = createIndent(column + listStep) + dash;
    return pick(
      [`${key} [unique, "not_null"]${pickTrailingComment()}`],
      [`${key} []`],
      [`${key} [`, "unique, # first", `${createIndent(column + 1)}not_null${pick("", ",")}`, "]"],
      [
        key + pickTrailingComment(),
        `${item}unique${pickTrailingComment()}`,
        `${createIndent(column + listStep + 4)}# - was_here`,
      ],
      [key, `${item}accepted_values:`, `${createIndent(item.length + step)}values: [1.0, 2024-01-01]`, `${item}unique`],
    );
  };
  const generateColumn = (column, name) => {
    const start = createIndent(column) + dash;
    const generateKeys = () => [
      ...pick([], generateDescription(start.length), generateDescription(start.length)),
      ...pick([], generateTests(start.length)),
    ];
    const shape = pick("block", "block", "block", "flow", "anchor", "alias", "merge");
    if (shape === "flow") return [`${start}{name: ${name}, data_type: int}${pickTrailingComment()}`];
    if (shape === "alias" && anchors.length > 0) return [`${start}*${pick(...anchors)}${pickTrailingComment()}`];
    if (shape === "merge" && anchors.length > 0) return [`${start}<<: *${pick(...anchors)}`, ...generateKeys()];
    if (shape !== "anchor") return [`${start}name: ${name}${pickTrailingComment()}`, ...generateKeys()];
    anchors.push(name);
    return [`${start}&${name}`, `${createIndent(start.length)}name: ${name}`, ...generateKeys()];
  };
  const generateModel = (name) => {
    const column = listStep + dash.length;
    const names = ["a", "b", "c"].slice(pick(0, 1, 2)).map((suffix) => `${name}_${suffix}`);
    return [
      ...pickSeparatorLines(listStep),
      `${createIndent(listStep)}${dash}name: ${name}`,
      ...pick([], generateDescription(column)),
      `${createIndent(column)}columns:`,
      ...names.flatMap((columnName) => [
        ...pickSeparatorLines(column + listStep),
        ...generateColumn(column + listStep, columnName),
      ]),
    ];
  };
  const lineBreak = pick("\n", "\n", "\r\n");
  const lines = [...pick([], ["# header"], ["---"]), "version: 2", "models:", ...["m", "n"].flatMap(generateModel)];
  return lines.join(lineBreak) + pick(lineBreak, lineBreak, "");
}

export function listPaths(value, path = []) {
  const steps = isList(value) ? [...value.keys()] : isMap(value) ? Object.keys(value) : [];
  return steps.flatMap((step) => [[...path, step], ...listPaths(value[step], [...path, step])]);
}

const newValue = fc.oneof(
  edgeCaseString,
  fc.constantFrom(null, true, 7, 1e21, [], {}, ["a", "b"]),
  fc.record({ name: fc.constant("new"), description: edgeCaseString, data_tests: fc.constant(["unique"]) }),
);

/** Generates a schema file and one operation that is valid for it. */
export const generateFileAndOperation = (parseYaml) =>
  fc.tuple(schemaFile, fc.nat(), fc.nat(4), newValue).map(([text, pathIndex, kind, value]) => {
    const root = parseYaml(text);
    const paths = listPaths(root);
    const path = paths[pathIndex % paths.length];
    const old = path.reduce((parent, step) => parent[step], root);
    if (kind === 0) return { text, operation: { kind: "remove", path } };
    if (kind < 4 && isList(old))
      return { text, operation: { kind: "add", path, value, before: kind === 1 ? 0 : undefined } };
    return { text, operation: { kind: "set", path: kind < 4 && isMap(old) ? [...path, "added"] : path, value } };
  });
