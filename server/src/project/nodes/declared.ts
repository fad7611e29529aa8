import type { ResourceType } from "../api.ts";
import { type Fields, toFields, toList, toText, toTexts } from "../fields.ts";
import { getChildItems, getItemName, type SchemaEntry, type YamlItem } from "../schema/entry.ts";
import { appendYamlPath } from "../yaml-file.ts";
import type { NodeEnvironment } from "./base-node.ts";
import { BaseNode } from "./base-node.ts";
import { getTestFqnDirectories } from "./generic-test.ts";
import { parseLiteralCall } from "./literal-call.ts";
import type { ReferenceCall } from "./reference-call.ts";

/** A node that YAML declares and that has no SQL: an exposure, or part of the semantic layer. */
class DeclaredNode extends BaseNode {
  readonly resourceType: ResourceType;
  private readonly declaredCalls: readonly ReferenceCall[];
  readonly properties: YamlItem;
  readonly name: string;
  readonly fqn: readonly string[];
  readonly settings: Fields;

  constructor(
    environment: NodeEnvironment,
    entry: SchemaEntry,
    resourceType: ResourceType,
    declaredCalls: readonly ReferenceCall[],
    properties: YamlItem = entry,
    directories: readonly string[] = entry.source.directories,
  ) {
    super(environment, entry.pkg, entry.yamlLocation.file);
    this.resourceType = resourceType;
    this.declaredCalls = declaredCalls;
    this.properties = properties;
    const { tags, meta } = properties.fields;
    this.name = getItemName(properties) ?? "";
    this.fqn = [entry.pkg.name, ...directories, this.name];
    this.settings = environment.configs.merge(entry.pkg, resourceType, this.fqn, [
      { tags, meta },
      toFields(entry.fields.config),
    ]);
  }

  override getManifestFields(): Fields {
    return { label: null, url: null, maturity: null, filter: null, ...this.properties.fields };
  }

  override get calls(): readonly ReferenceCall[] {
    return this.declaredCalls;
  }
}

class UnitTestNode extends DeclaredNode {
  private readonly model: string;
  private readonly suffix: string;

  constructor(environment: NodeEnvironment, entry: SchemaEntry, model: string, version: string | undefined) {
    const call: ReferenceCall = {
      kind: "ref",
      args: [entry.pkg.name, model],
      version,
      yamlLocation: appendYamlPath(entry.yamlLocation, "model"),
    };
    super(environment, entry, "unit_test", [call], entry, [...getTestFqnDirectories(entry), model]);
    this.model = model;
    this.suffix = version === undefined ? "" : `_v${version}`;
  }

  override get id(): string {
    return `unit_test.${this.pkg.name}.${this.model}.${this.name}${this.suffix}`;
  }
}

/** Creates one unit test node for each model version that `entry` includes. */
function createUnitTests(environment: NodeEnvironment, entry: SchemaEntry): BaseNode[] {
  const model = toText(entry.fields.model) ?? "";
  const { include, exclude } = toFields(entry.fields.versions);
  const labels = environment.nodes
    .getRefTargets(model)
    .flatMap((node) =>
      node.pkg === entry.pkg && node.versionEntry && node.isEnabledByConfig ? node.versionEntry.label : [],
    );
  const selectedLabels = labels.filter(
    (label) => (!include || toTexts(include).includes(label)) && !toTexts(exclude).includes(label),
  );
  return (labels.length === 0 ? [undefined] : selectedLabels).map(
    (label) => new UnitTestNode(environment, entry, model, label),
  );
}

/** Measures and metrics are named by a string, or by a mapping with a `name`. */
function createSemanticCalls(
  kind: "measure" | "metric",
  { yamlLocation }: YamlItem,
  inputs: readonly unknown[],
): ReferenceCall[] {
  const names = inputs.flatMap((input) => toText(input) ?? toText(toFields(input).name) ?? []);
  return names.map((name): ReferenceCall => ({ kind, args: [name], yamlLocation, isImplicit: true }));
}

function getMetricCalls(entry: SchemaEntry): ReferenceCall[] {
  const parameters = toFields(entry.fields.type_params);
  const conversion = toFields(parameters.conversion_type_params);
  return [
    ...createSemanticCalls("measure", entry, [
      parameters.measure,
      conversion.base_measure,
      conversion.conversion_measure,
    ]),
    ...createSemanticCalls("metric", entry, [
      parameters.numerator,
      parameters.denominator,
      ...toList(parameters.metrics),
    ]),
  ];
}

export function createDeclaredNodes(environment: NodeEnvironment, entry: SchemaEntry): BaseNode[] {
  const { fields, yamlLocation } = entry;
  switch (entry.section) {
    case "unit_tests":
      return createUnitTests(environment, entry);
    case "exposures": {
      const calls = toList(fields.depends_on).flatMap((call, index) =>
        parseLiteralCall(call, appendYamlPath(yamlLocation, "depends_on", index)),
      );
      return [new DeclaredNode(environment, entry, "exposure", calls)];
    }
    case "metrics":
      return [new DeclaredNode(environment, entry, "metric", getMetricCalls(entry))];
    case "saved_queries":
      return [
        new DeclaredNode(
          environment,
          entry,
          "saved_query",
          createSemanticCalls("metric", entry, toList(toFields(fields.query_params).metrics)),
        ),
      ];
    case "semantic_models":
      return [
        new DeclaredNode(
          environment,
          entry,
          "semantic_model",
          parseLiteralCall(fields.model, appendYamlPath(yamlLocation, "model")),
        ),
        ...getChildItems(entry, "measures")
          .filter((measure) => measure.fields.create_metric === true)
          .map(
            (measure) =>
              new DeclaredNode(
                environment,
                entry,
                "metric",
                createSemanticCalls("measure", measure, [measure.fields]),
                measure,
              ),
          ),
      ];
    default:
      return [];
  }
}
