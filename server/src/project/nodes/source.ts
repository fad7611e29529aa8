import type { RelationName } from "../api.ts";
import { mergePolicy } from "../context/relation.ts";
import { type Fields, toFields, toText, toTexts, wrapInList } from "../fields.ts";
import { getChildItems, getItemName, getItemTags, type SchemaEntry, type YamlItem } from "../schema/entry.ts";
import { getUnrenderedUncertainty } from "../uncertainty.ts";
import type { NodeEnvironment, ResolvedCall } from "./base-node.ts";
import { BaseNode, type ResolvedRelation } from "./base-node.ts";
import { NOT_EXTERNAL, resolveExternalLocation } from "./external-location.ts";
import { createGenericTests, type GenericTestNode, type TestTarget } from "./generic-test.ts";

const NONE: readonly never[] = [];
const INHERITED_KEYS = ["loaded_at_field", "loaded_at_query", "freshness"];

/** One table of a source. Its inputs are immutable: an edit of its file creates a new node. */
export class SourceNode extends BaseNode {
  readonly entry: SchemaEntry;
  readonly properties: YamlItem;
  readonly resourceType = "source";
  readonly sourceName: string;
  readonly name: string;
  private cachedId: string | undefined;
  private cachedProjectConfig: Fields | undefined;
  private cachedSettings: Fields | undefined;
  private cachedResolvedRelation: ResolvedRelation | undefined;
  private cachedTests: readonly GenericTestNode[] | undefined;

  constructor(environment: NodeEnvironment, entry: SchemaEntry, properties: YamlItem) {
    super(environment, entry.pkg, entry.yamlLocation.file);
    this.entry = entry;
    this.properties = properties;
    this.sourceName = entry.name;
    this.name = getItemName(properties) ?? "";
  }

  override get id(): string {
    this.cachedId ??= `source.${this.pkg.name}.${this.sourceName}.${this.name}`;
    return this.cachedId;
  }

  get fqn(): readonly string[] {
    return [this.pkg.name, ...this.entry.source.directories, this.sourceName, this.name];
  }

  override get links(): readonly ResolvedCall[] {
    return NONE;
  }

  override get diagnostics(): readonly never[] {
    return NONE;
  }

  override get dependsOn(): readonly string[] {
    return NONE;
  }

  override get localConfigs(): readonly Fields[] {
    const layers: Fields[] = [];
    for (const { fields } of [this.entry, this.properties]) {
      if (fields.meta) layers.push({ meta: fields.meta });
      for (const key of INHERITED_KEYS) if (fields[key] !== undefined) layers.push({ [key]: fields[key] });
      if (fields.tags) layers.push({ tags: fields.tags });
      if (fields.config) layers.push(toFields(fields.config));
    }
    return layers;
  }

  /** Skips the full merge, since thousands of tables need only these keys and few have a `config:`. */
  protected override get coreSettings(): Fields {
    if (this.entry.fields.config || this.properties.fields.config) return this.settings;
    this.cachedProjectConfig ??= this.environment.configs.merge(this.pkg, "source", this.fqn, NONE);
    return this.cachedProjectConfig;
  }

  get settings(): Fields {
    if (this.cachedSettings) return this.cachedSettings;
    const config = this.environment.configs.merge(this.pkg, "source", this.fqn, this.localConfigs);
    // A source's tags replace those from dbt_project.yml, even if it declares none.
    const tags = wrapInList(config.tags).length > 0 && [
      ...new Set([...getItemTags(this.entry), ...getItemTags(this.properties)]),
    ];
    this.cachedSettings = tags ? { ...config, tags: tags.sort() } : config;
    return this.cachedSettings;
  }

  override get relationName(): RelationName {
    const { environment, entry, properties } = this;
    return {
      database: toText(entry.fields.database) || environment.defaultDatabase,
      schema: toText(entry.fields.schema) || entry.name,
      identifier: toText(properties.fields.identifier) || this.name,
    };
  }

  /** The project's `quoting:` does not apply to sources. */
  override get resolvedRelation(): ResolvedRelation {
    if (this.cachedResolvedRelation) return this.cachedResolvedRelation;
    const { environment, entry, properties, relationName: names } = this;
    const quoting = mergePolicy(
      mergePolicy(environment.adapterDefinition.quoting, this.getQuoting(entry)),
      this.getQuoting(properties),
    );
    const { external, uncertainty } = environment.adapterDefinition.capabilities.supportsExternalSources
      ? resolveExternalLocation(this, { ...names })
      : NOT_EXTERNAL;
    const parts = { database: names.database, schema: names.schema, identifier: names.identifier, quoting, external };
    if (environment.adapterDefinition.usesSourceDatabaseAsSchema) {
      Object.assign(parts, { database: "", schema: (names.schema === entry.name && names.database) || names.schema });
    }
    this.cachedResolvedRelation = {
      parts,
      uncertainty:
        uncertainty ?? getUnrenderedUncertainty(environment.setup, names.database, names.schema, names.identifier),
    };
    return this.cachedResolvedRelation;
  }

  override getManifestFields(): Fields {
    const { entry, properties, settings } = this;
    return {
      source_name: this.sourceName,
      source_description: this.environment.docs.renderDescription(toText(entry.fields.description) ?? "", this.pkg),
      source_meta: { ...toFields(entry.fields.meta), ...toFields(toFields(entry.fields.config).meta) },
      loader: entry.fields.loader ?? "",
      identifier: this.resolvedRelation.parts.identifier,
      quoting: {
        database: null,
        schema: null,
        identifier: null,
        column: null,
        ...this.getQuoting(entry),
        ...this.getQuoting(properties),
      },
      loaded_at_field: settings.loaded_at_field ?? null,
      loaded_at_query: settings.loaded_at_query ?? null,
      freshness: this.mergeFreshness(),
      external: properties.fields.external ?? null,
    };
  }

  /** Each threshold is inherited separately. Null disables one threshold, or all if set on `freshness`. */
  private mergeFreshness(): Fields | null {
    const unset = { count: null, period: null };
    const project = this.environment.configs.merge(this.pkg, "source", this.fqn, []);
    let merged: Fields | null = { warn_after: unset, error_after: unset, filter: null };
    for (const { freshness } of [project, ...this.localConfigs]) {
      if (freshness !== undefined) merged = freshness === null ? null : { ...merged, ...toFields(freshness) };
    }
    return merged;
  }

  get tests(): readonly GenericTestNode[] {
    this.cachedTests ??= createGenericTests(this.environment, this.toTestTarget());
    return this.cachedTests;
  }

  toTestTarget(): TestTarget {
    return {
      entry: this.entry,
      owner: this.properties,
      source: this,
      getTags: () => [this.entry, this.properties].flatMap(({ fields }) => toTexts(fields.tags)),
      quotesColumns: (this.getQuoting(this.properties).column ?? this.getQuoting(this.entry).column) === true,
    };
  }

  private getQuoting({ fields }: YamlItem): Fields {
    return this.environment.resolveAliases(toFields(fields.quoting));
  }
}

/** `override` is an entry in another package whose `overrides:` names the package of `baseEntry`. */
export function createSourceTables(
  environment: NodeEnvironment,
  baseEntry: SchemaEntry,
  override: SchemaEntry | undefined,
): SourceNode[] {
  const entry = {
    ...baseEntry,
    fields: environment.resolveAliases(override ? { ...baseEntry.fields, ...override.fields } : baseEntry.fields),
  };
  const overridesByTable = new Map(
    override ? getChildItems(override, "tables").map((table) => [getItemName(table), table.fields]) : [],
  );
  return getChildItems(baseEntry, "tables")
    .filter((table) => getItemName(table) !== undefined)
    .map((table) => {
      const tableOverride = overridesByTable.get(getItemName(table));
      return new SourceNode(
        environment,
        entry,
        tableOverride ? { ...table, fields: { ...table.fields, ...tableOverride } } : table,
      );
    });
}
