import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { describeWithTools, getToolDirectory } from "../../harness/tools.ts";

interface Contribution {
  scopeName: string;
  path: string;
  injectTo?: string[];
}

const root = join(import.meta.dirname, "../../..");
const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

function readGrammars(extension: string): Contribution[] {
  const grammars: Contribution[] = readJson(extension, "package.json").contributes.grammars;
  return grammars.map((grammar) => ({ ...grammar, path: join(extension, grammar.path) }));
}

const onigLib = oniguruma
  .loadWASM(readFileSync(createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm")))
  .then(() => oniguruma);

/** Tokenizes `text` as VS Code does, with its built-in grammars and those of `extensions`. */
async function tokenize(scope: string, text: string, extensions = [root]) {
  const builtIn = join(getToolDirectory("code-server"), "share/code-server/lib/vscode/extensions");
  const grammars = [...["sql", "yaml", "markdown-basics"].map((name) => join(builtIn, name)), ...extensions].flatMap(
    readGrammars,
  );
  const registry = new textmate.Registry({
    onigLib,
    loadGrammar: async (name) => {
      const path = grammars.find(({ scopeName }) => scopeName === name)?.path;
      return path ? readJson(path) : null;
    },
    getInjections: (name) =>
      grammars
        .filter(({ injectTo }) => injectTo?.some((target) => `${name}.`.startsWith(`${target}.`)))
        .map(({ scopeName }) => scopeName),
  });
  const grammar = await registry.loadGrammar(scope);
  let state = textmate.INITIAL;
  return text.split("\n").flatMap((line) => {
    const { tokens = [], ruleStack = state } = grammar?.tokenizeLine(line, state) ?? {};
    state = ruleStack;
    return tokens.map(({ startIndex, endIndex, scopes }) => ({ text: line.slice(startIndex, endIndex), scopes }));
  });
}

/** `expected` maps a token's text to a prefix of the innermost scope of its first occurrence. */
async function expectScopes(scope: string, text: string, expected: Record<string, string>) {
  const tokens = await tokenize(scope, text);
  const actual = Object.entries(expected).map(([word, prefix]) => {
    const innermost = tokens.find((token) => token.text.trim() === word)?.scopes.at(-1);
    return [word, innermost?.startsWith(prefix) ? prefix : innermost];
  });
  expect(Object.fromEntries(actual)).toEqual(expected);
}

test("registers only Jinja file extensions, and a configuration for every language", () => {
  const { languages } = readJson(root, "package.json").contributes;
  expect(languages).toHaveLength(3);
  for (const { extensions = [], configuration } of languages) {
    for (const extension of extensions) expect(extension).toMatch(/\.(jinja2?|j2)$/);
    expect(readJson(root, configuration).comments.blockComment).toEqual(["{#", "#}"]);
  }
});

describeWithTools(["code-server"], "grammars", () => {
  test.each(["source.sql", "source.sql.dbt"])("tokenizes mixed Jinja and SQL in %s", (scope) =>
    expectScopes(
      scope,
      "{% macro cents(a=1.5) -%}\nselect {{ ref('x').name | upper if a is not none }}\nfrom t {# why #}",
      {
        macro: "keyword.control.jinja",
        cents: "entity.name.function",
        "1.5": "constant.numeric.jinja",
        "-%}": "punctuation.definition.template-expression.end",
        select: "keyword.other",
        ref: "entity.name.function",
        x: "string.quoted.single.jinja",
        name: "variable.other.property",
        upper: "support.function.filter",
        none: "support.function.test",
        from: "keyword.other",
        why: "comment.block.jinja",
      },
    ),
  );

  test.each([
    "'a{{ var('x') }}b'",
    '"a{{ var("x") }}"',
    "`{{ var('x') }}`.t",
    "a[{{ var('x') }}]",
    "-- {{ var('x') }}",
    "/* {{ var('x') }} */",
    "{{ var({'a': {'b': '}}'}}) }}",
    "{{ var(\n'x'\n) }}",
    "{{ var(\n{% endif %}",
  ])("resumes SQL scopes after embedded Jinja: %j", (sql) =>
    expectScopes("source.sql", `${sql}\nfrom t`, { var: "entity.name.function.jinja", from: "keyword.other" }),
  );

  test("does not tokenize Jinja in a raw block", () =>
    expectScopes("source.sql", "{% raw %}{{ a }}{% endraw %}{{ b }}", {
      "{{ a }}": "meta.raw",
      b: "variable.other.jinja",
    }));

  test.each(["where a like '{%' and b = '{%}'", "select '{{1,2},{3,4}}', '{#', 1"])(
    "assigns no Jinja scope to plain SQL: %s",
    async (sql) => {
      const tokens = await tokenize("source.sql", `${sql}\nfrom t`);
      expect(tokens.filter(({ scopes }) => scopes.join().includes("jinja"))).toEqual([]);
      expect(tokens.find(({ text }) => text === "from")?.scopes.at(-1)).toMatch(/^keyword/);
    },
  );

  test.each(["source.yaml", "source.yaml.dbt"])("tokenizes Jinja in the values of %s", (scope) =>
    expectScopes(
      scope,
      `a: "{{ doc('x') }}"\nb: x{{ var('y') }}\nc: |\n  {% if z %}\nd: '{{ env_var("k") }}'\nlast: 1`,
      {
        doc: "entity.name.function.jinja",
        var: "entity.name.function.jinja",
        if: "keyword.control.jinja",
        env_var: "entity.name.function.jinja",
        last: "entity.name.tag.yaml",
      },
    ),
  );

  test("does not change the tokens of a GitHub workflow", async () => {
    const workflow = `if: \${{ github.ref == 'main' }}\nrun: |\n  echo "\${{ secrets.A }}" \${#list}\nwith: { a: { b: 1 }}\n# {{ a }}`;
    expect(await tokenize("source.yaml", workflow)).toEqual(await tokenize("source.yaml", workflow, []));
  });

  test("resumes YAML scopes after non-Jinja template syntax", () =>
    expectScopes("source.yaml", "a: x {{/* it's */}}\nlast: 1", { last: "entity.name.tag.yaml" }));

  test("tokenizes docs blocks in Markdown", () =>
    expectScopes("text.html.markdown.dbt", "{% docs orders %}\n# Title\n{% enddocs %}", {
      orders: "entity.name.function.jinja",
      Title: "entity.name.section",
      enddocs: "keyword.control.jinja",
    }));
});
