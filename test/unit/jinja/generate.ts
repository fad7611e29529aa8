import * as fc from "fast-check";

/** The variables that generated templates read. */
export const DATA = JSON.stringify({
  n: 7,
  f: 2.5,
  s: " Hello, wor ld ",
  xs: [3, 1, 2],
  words: ["b", "A", "c", "a"],
  d: { a: 1, b: [1, 2], items: "shadowed" },
  rows: [
    { id: 2, name: "x", on: true },
    { id: 1, name: "Y", on: false },
  ],
});

const oneOf = (choices: string) => fc.constantFrom(...choices.split(/ +¦ +|\n\s*/));
const interpolate = (strings: TemplateStringsArray, ...parts: fc.Arbitrary<string>[]) =>
  fc.tuple(...parts).map((values) => String.raw({ raw: strings }, ...values));

const variable = oneOf("a ¦ b ¦ n");
const atom =
  oneOf(`0 ¦ 1 ¦ 2 ¦ 3 ¦ (-1) ¦ (-7) ¦ 0.5 ¦ 2.0 ¦ 1e3 ¦ (-2.25) ¦ true ¦ false ¦ none ¦ '' ¦ 'a' ¦ 'a,b' ¦ '12'
  "it's" ¦ '日本😀' ¦ [] ¦ {} ¦ () ¦ n ¦ f ¦ s ¦ xs ¦ words ¦ d ¦ rows ¦ a ¦ b ¦ nope ¦ range(3)`);
const operator = oneOf("+ ¦ - ¦ * ¦ / ¦ // ¦ % ¦ ~ ¦ == ¦ != ¦ < ¦ >= ¦ in ¦ not in ¦ and ¦ or");
const filter =
  oneOf(`length ¦ list ¦ string ¦ lower ¦ upper ¦ trim ¦ title ¦ capitalize ¦ int ¦ float ¦ abs ¦ round ¦ round(1)
  first ¦ last ¦ min ¦ max ¦ sum ¦ sort ¦ sort(reverse=true) ¦ unique|list ¦ reverse|list ¦ join ¦ join(', ') ¦ dictsort
  default('z') ¦ default(1, true) ¦ replace('a', 'bb') ¦ map('string')|list ¦ map(attribute='id')|list ¦ select|list
  reject('none')|list ¦ selectattr('on')|list ¦ batch(2)|list ¦ slice(2)|list ¦ center(9) ¦ wordcount ¦ items|list`);
const test = oneOf(`defined ¦ none ¦ string ¦ number ¦ integer ¦ float ¦ mapping ¦ iterable ¦ sequence ¦ boolean ¦ odd
  not lower ¦ divisibleby(2) ¦ eq(1) ¦ true`);
const suffix =
  oneOf(`.a ¦ .id ¦ [0] ¦ [-1] ¦ ['b'] ¦ [1:] ¦ [:-1] ¦ [::-1] ¦ [5:0:-2] ¦ .split() ¦ .split(',') ¦ .strip() ¦ .upper()
  .title() ¦ .find('l') ¦ .count(1) ¦ .get('a') ¦ .keys() ¦ .items() ¦ .startswith('a') ¦ .zfill(4) ¦ .partition(',')`);
const space = oneOf(" x ¦ , ¦ y").chain((word) => fc.constantFrom(word, ` ${word}\n`, `\r\n\t${word} `, "\n", "  "));
const whitespaceControl = fc.constantFrom("", "", "-");
const generateTag = (content: fc.Arbitrary<string> | string) =>
  interpolate`{%${whitespaceControl} ${typeof content === "string" ? fc.constant(content) : content} ${whitespaceControl}%}`;

const { expression } = fc.letrec<{ expression: string }>((tie) => {
  const inner = tie("expression");
  return {
    expression: fc.oneof(
      { maxDepth: 3, depthSize: "medium" },
      atom,
      interpolate`(${inner} ${operator} ${inner})`,
      interpolate`${atom} ${operator} ${atom} ${operator} ${atom}`,
      interpolate`(${inner})|${filter}`,
      interpolate`(${inner} is ${test})`,
      interpolate`(${fc.oneof(oneOf("s ¦ xs ¦ d ¦ rows ¦ words"), interpolate`(${inner})|default(s)`)})${suffix}`,
      interpolate`(not ${inner})`,
      interpolate`(${inner} if ${inner} else ${inner})`,
      interpolate`[${inner}, ${inner}]`,
      interpolate`(${inner},)`,
      interpolate`{${oneOf("1 ¦ 1.0 ¦ true ¦ none ¦ 'k' ¦ (1, n) ¦ s ¦ xs")}: ${inner}, 'k': ${atom} }`,
    ),
  };
});

const { body } = fc.letrec<{ body: string; statement: string }>((tie) => {
  const inner = tie("body");
  const iterable = oneOf("xs ¦ d ¦ range(2) ¦ [] ¦ 'ab' ¦ nope ¦ xs if a != 1");
  const loopPart =
    oneOf(`{{ loop.index }} ¦ {{ loop.revindex0 }} ¦ {{ loop.last }} ¦ {{ loop.previtem }} ¦ {{ loop.length }}
    {% if loop.first %}{% continue %}{% endif %} ¦ {% if loop.index == 2 %}{% break %}{% endif %}`);
  return {
    body: fc.array(tie("statement"), { minLength: 1, maxLength: 3 }).map((parts) => parts.join("")),
    statement: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        space,
        interpolate`{{${whitespaceControl} ${variable} ${whitespaceControl}}}`,
        interpolate`{#${whitespaceControl} note ${whitespaceControl}#}`,
      ),
      generateTag(interpolate`set ${variable} = ${fc.oneof(atom, interpolate`${variable} ~ 'i'`)}`),
      interpolate`{{ ${atom} }}`,
      interpolate`${generateTag(interpolate`if ${atom}`)}${inner}${generateTag(interpolate`elif ${atom}`)}${inner}${generateTag("else")}${inner}${generateTag("endif")}`,
      interpolate`${generateTag(interpolate`for ${variable} in ${iterable}`)}${loopPart}${inner}${generateTag("else")}${inner}${generateTag("endfor")}`,
      interpolate`${generateTag(interpolate`set ${variable} | upper`)}${inner}${generateTag("endset")}`,
      interpolate`${generateTag("filter trim")}${inner}${generateTag("endfilter")}`,
      interpolate`${generateTag(interpolate`with ${variable} = ${atom}`)}${inner}${generateTag("endwith")}`,
      interpolate`${generateTag("raw")}${space}{{ a }}${space}${generateTag("endraw")}`,
    ),
  };
});

export const expressionTemplates = interpolate`{{ ${expression} }}`;
export const statementTemplates = interpolate`${body}{{ a }}{{ n }}${body}`;

const number = oneOf(
  "0 ¦ 5 ¦ -42 ¦ 1234567 ¦ 0.5 ¦ 2.5 ¦ -0.125 ¦ 1234.5678 ¦ 1e-7 ¦ 1e21 ¦ 100.0 ¦ true ¦ 'ab' ¦ 2**70",
);
const generateOptional = (choices: string) => fc.oneof(fc.constant(""), oneOf(choices));
export const formatTemplates = fc.oneof(
  interpolate`{{ '%${generateOptional("- ¦ + ¦ 0 ¦ +0")}${generateOptional("3 ¦ 12")}${generateOptional(".0 ¦ .2")}${oneOf("s ¦ r ¦ d ¦ f ¦ e ¦ g ¦ x")}' % (${number}) }}`,
  interpolate`{{ '{:${generateOptional("< ¦ *^ ¦ > ¦ =")}${generateOptional("+")}${generateOptional("9 ¦ 012")}${generateOptional(",")}${generateOptional(".0 ¦ .3")}${generateOptional("s ¦ d ¦ f ¦ e ¦ g ¦ %")}}'.format(${number}) }}`,
);
