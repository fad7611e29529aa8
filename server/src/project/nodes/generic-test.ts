import { quoteName } from "../../adapters/definition.ts";
import { hasJinja, NO_KWARGS, renderPlain, type Template, type Value } from "../../jinja/index.ts";
import type { GenericTestInfo, ProjectDiagnostic, YamlLocation } from "../api.ts";
import type { NodeContext } from "../context/node-context.ts";
import type { Evaluation } from "../context/parse-context.ts";
import { getCachedTemplate } from "../context/templates.ts";
import {
  type Fields,
  mapLeaves,
  mergeFields,
  NO_FIELDS,
  toDataMap,
  toList,
  toText,
  toTexts,
  toValue,
} from "../fields.ts";
import {
  getColumnItems,
  getItemName,
  getItemTags,
  type ModelVersion,
  type SchemaEntry,
  type YamlItem,
} from "../schema/entry.ts";
import { appendYamlPath, createYamlDiagnostic, renderYaml } from "../yaml-file.ts";
import type { BaseNode, NodeEnvironment } from "./base-node.ts";
import type { ReferenceCall } from "./reference-call.ts";
import { TemplateNode } from "./template-node.ts";
import {
  generateTestName,
  getTestMacroName,
  hashTest,
  readTestSpec,
  type TestDeprecation,
  type TestSpec,
} from "./test-spec.ts";

/** The model, seed, snapshot or source table that generic tests are declared on. */
export interface TestTarget {
  readonly entry: SchemaEntry;
  /** The entry itself, or a source's table. */
  readonly owner: YamlItem;
  readonly version?: ModelVersion;
  readonly source?: BaseNode;
  readonly quotesColumns: boolean;
  getTags?(): readonly string[];
}

const KWARGS = "_dbt_generic_test_kwargs";
const BARE_CALL = /^\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*$/;
/** dbt special-cases these two built-in tests and does not evaluate them during parsing. */
const BUILT_IN_TESTS = new Map(["not_null", "unique"].map((testName) => [testName, getTestMacroName({ testName })]));

export class GenericTestNode extends TemplateNode {
  readonly testTarget: TestTarget;
  private readonly spec: TestSpec;
  private readonly column: YamlItem | undefined;
  readonly resourceType = "test";
  readonly name: string;
  readonly fqn: readonly string[];
  readonly properties: YamlItem;
  protected readonly initialFqn: readonly string[];
  private readonly shortName: string | undefined;
  private cachedId: string | undefined;
  readonly targetCall: ReferenceCall;

  constructor(
    environment: NodeEnvironment,
    testTarget: TestTarget,
    spec: TestSpec,
    yamlLocation: YamlLocation,
    column: YamlItem | undefined,
  ) {
    const { entry, source, version } = testTarget;
    super(environment, entry.pkg, entry.yamlLocation.file);
    this.testTarget = testTarget;
    this.spec = spec;
    this.column = column;
    const targetName = source
      ? `${entry.name}_${source.name}`
      : version
        ? `${entry.name}_v${version.label}`
        : entry.name;
    const { name, alias } = generateTestName(spec, targetName, source !== undefined);
    this.name = name;
    this.shortName = alias;
    this.fqn = [entry.pkg.name, ...getTestFqnDirectories(entry), name];
    this.initialFqn = this.fqn;
    this.targetCall = source
      ? { kind: "source", args: [entry.name, source.name], version: undefined, isImplicit: true }
      : { kind: "ref", args: [entry.name], version: version?.label, isImplicit: true };
    this.properties = { fields: NO_FIELDS, yamlLocation };
  }

  override get id(): string {
    this.cachedId ??= `${super.id}.${hashTest(this.name, this.metadata)}`;
    return this.cachedId;
  }

  /** dbt's `test_metadata`. */
  get metadata(): Fields {
    const { testName: name, namespace = null, args } = this.spec;
    return { name, kwargs: mergeFields(args, { model: this.modelArgument }), namespace };
  }

  private get modelArgument(): string {
    const { kind, args, version } = this.targetCall;
    const argumentText = `'${args.join("', '")}'${version === undefined ? "" : `, version='${version}'`}`;
    return `{{ get_where_subquery(${kind}(${argumentText})) }}`;
  }

  get attachedTo(): string {
    const { entry, source } = this.testTarget;
    const target = source ?? this.environment.resolver.resolve(this.targetCall, this.pkg).target;
    return target?.id ?? `${entry.section.slice(0, -1)}.${this.pkg.name}.${entry.name}`;
  }

  get genericTest(): GenericTestInfo {
    const { testName, namespace, args } = this.spec;
    const columnName = this.column ? getItemName(this.column) : toText(args.column_name);
    return { testName, namespace, columnName, attachedTo: this.attachedTo, arguments: toDataMap(args) };
  }

  override getManifestFields(): Fields {
    const { entry, source } = this.testTarget;
    return {
      test_metadata: this.metadata,
      column_name: this.column ? this.spec.args.column_name : null,
      file_key_name: `${entry.section}.${entry.name}`,
      attached_node: source ? null : this.attachedTo,
    };
  }

  get deprecations(): readonly TestDeprecation[] {
    return this.environment.nestsTestArguments ? this.spec.findDeprecations() : [];
  }

  override get path(): string {
    return `${this.shortName ?? this.name}.sql`;
  }

  override get rawDescription(): string {
    return this.spec.description;
  }

  override get tags(): readonly string[] {
    const inherited = [...(this.testTarget.getTags?.() ?? []), ...(this.column ? getItemTags(this.column) : [])];
    return [...new Set([...[...inherited, ...toTexts(this.renderDeclaredConfig().tags)].sort(), ...super.tags])];
  }

  private renderDeclaredConfig(): Fields {
    if (Object.keys(this.spec.config).length === 0) return this.shortName ? { alias: this.shortName } : NO_FIELDS;
    const rendered = renderYaml(
      this.spec.config,
      this.environment.createYamlContext(this.pkg),
      (path) => path.length > 1,
    );
    const nonNullEntries = Object.entries(rendered).filter(([, value]) => value !== null);
    return Object.fromEntries(this.shortName ? [["alias", this.shortName], ...nonNullEntries] : nonNullEntries);
  }

  private get macroCall(): string {
    return `{{ ${getTestMacroName(this.spec)}(**${KWARGS}) }}`;
  }

  override get rawCode(): string {
    return this.macroCall;
  }

  getTemplate(): Template {
    return getCachedTemplate(this.macroCall);
  }

  /** Renders the test's arguments, in which `ref('a')` is valid without braces. */
  override prepareContext(context: NodeContext): void {
    const args = mapLeaves(this.spec.args, (leaf, path) => {
      if (typeof leaf !== "string" || (path.length === 1 && path[0] === "column_name")) return leaf;
      const text = BARE_CALL.test(leaf) ? `{{ ${leaf} }}` : leaf;
      if (!hasJinja(text)) return renderPlain(text);
      context.yamlLocation = appendYamlPath(
        this.properties.yamlLocation,
        ...this.spec.getArgumentPath(String(path[0])),
        ...path.slice(1),
      );
      return context.renderValue(text);
    }) as Fields;
    context.yamlLocation = undefined;
    context.define(KWARGS, toValue(mergeFields(args, { model: this.resolveModelArgument(context) })));
  }

  /** During parsing, `where` is not applied, nor is a project's override of `ref` or `source`. */
  private resolveModelArgument(context: NodeContext): Value {
    const { targetCall } = this;
    if (!context.executes) return context.resolveCall(targetCall);
    const { kind, args, version } = targetCall;
    const relation = context.callMacro(kind, args, version === undefined ? NO_KWARGS : new Map([["version", version]]));
    return context.callMacro("get_where_subquery", [relation]);
  }

  protected override evaluate(): Evaluation {
    const { testName, namespace } = this.spec;
    const { macros } = this.environment;
    const config = this.renderDeclaredConfig();
    const builtInMacro = namespace ? undefined : BUILT_IN_TESTS.get(testName);
    const isBuiltIn = builtInMacro && macros.findByName(builtInMacro).every(({ pkg }) => macros.isLibrary(pkg));
    if (isBuiltIn) return { calls: [this.targetCall], configs: config === NO_FIELDS ? [] : [config] };
    const evaluation = super.evaluate();
    const calls = evaluation.calls.some((call) => call.isImplicit)
      ? evaluation.calls
      : [...evaluation.calls, this.targetCall];
    return { ...evaluation, calls, configs: [...evaluation.configs, unescapeAsJinjaLiterals(config)] };
  }
}

/** dbt interpolates a test's config into a `config()` call, which unescapes backslashes a second time. */
function unescapeAsJinjaLiterals(config: Fields): Fields {
  return mapLeaves(config, (leaf, path) => {
    if (path.length > 1 || typeof leaf !== "string" || !leaf.includes("\\")) return leaf;
    const [statement] = getCachedTemplate(`{{ "${leaf.replaceAll('"', '\\"')}" }}`).body;
    return statement?.kind === "output" && statement.expression.kind === "string" ? statement.expression.value : leaf;
  }) as Fields;
}

const directoriesByFile = new WeakMap<SchemaEntry["source"], readonly string[]>();

/** For a test's fqn, dbt drops the first directory of the file's path, regardless of the resource path. */
export function getTestFqnDirectories({ pkg, source }: SchemaEntry): readonly string[] {
  const directories = directoriesByFile.get(source) ?? pkg.getRelativePath(source.file).split("/").slice(1, -1);
  directoriesByFile.set(source, directories);
  return directories;
}

function hasTests(fields: Fields): boolean {
  return Boolean(fields.tests || fields.data_tests);
}

/** Creates the column tests, then the table-level tests, of `testTarget`. Invalid tests go to `onDiagnostic`. */
export function createGenericTests(
  environment: NodeEnvironment,
  testTarget: TestTarget,
  onDiagnostic?: (diagnostic: ProjectDiagnostic) => void,
): GenericTestNode[] {
  const { owner, version } = testTarget;
  const tests: GenericTestNode[] = [];
  const reportInvalidTest = (yamlLocation: YamlLocation, message: string): void =>
    onDiagnostic?.(createYamlDiagnostic(environment.files, yamlLocation, "invalid-test", message));
  const readTests = ({ fields, yamlLocation }: YamlItem, column?: YamlItem): void => {
    if (!hasTests(fields)) return;
    if (fields.tests && fields.data_tests)
      reportInvalidTest(
        appendYamlPath(yamlLocation, "tests"),
        "dbt accepts `tests` or `data_tests`, not both. Merge them.",
      );
    const key = fields.data_tests ? "data_tests" : "tests";
    if (!Array.isArray(fields[key]))
      reportInvalidTest(appendYamlPath(yamlLocation, key), `\`${key}\` must be a list. Start each test with a dash.`);
    const name = column && getItemName(column);
    const columnName =
      name !== undefined && (fields.quote ?? testTarget.quotesColumns)
        ? quoteName(environment.adapterDefinition, name)
        : name;
    toList(fields[key]).forEach((rawTest, index) => {
      const spec = readTestSpec(rawTest, columnName, environment.nestsTestArguments);
      if (typeof spec === "string") reportInvalidTest(appendYamlPath(yamlLocation, key, index), spec);
      else
        tests.push(
          new GenericTestNode(environment, testTarget, spec, appendYamlPath(yamlLocation, key, index), column),
        );
    });
  };
  for (const column of getColumnItems(owner, version, hasTests)) readTests(column, column);
  readTests(version && (version.fields.data_tests ?? version.fields.tests) ? version : owner);
  return tests;
}

export function getTestTargets(entry: SchemaEntry): TestTarget[] {
  const testTarget = { entry, owner: entry, quotesColumns: entry.fields.quote_columns === true };
  return entry.versions.length === 0 ? [testTarget] : entry.versions.map((version) => ({ ...testTarget, version }));
}
