import { uniqueBy } from "../../base/collections.ts";
import { getFileStart, type Location } from "../../base/span.ts";
import type {
  ColumnProperties,
  Data,
  DataMap,
  NodeReference,
  NodeRelation,
  ProjectDiagnostic,
  ProjectNode,
  RelationName,
  ResourceType,
  Uncertainty,
  YamlLocation,
} from "../api.ts";
import { computeCteName, type RelationParts, toNodeRelation, toRelationName } from "../context/relation.ts";
import { type Fields, toData, toDataMap, toFields, toText, toTexts } from "../fields.ts";
import type { DocIndex } from "../macros/doc-index.ts";
import type { MacroEnvironment } from "../macros/macro-index.ts";
import { areItemsEqual, Memo } from "../memo.ts";
import type { Package } from "../packages/package.ts";
import { getColumnItems, getItemName, type ModelVersion, type YamlItem } from "../schema/entry.ts";
import type { SchemaIndex } from "../schema/schema-index.ts";
import { getUnrenderedUncertainty } from "../uncertainty.ts";
import { resolveYamlLocation } from "../yaml-file.ts";
import type { ProjectConfigs } from "./config.ts";
import { getLinkDiagnostics } from "./link-diagnostics.ts";
import type { ReferenceCall } from "./reference-call.ts";

/** What evaluating a node needs. `ref()` and `graph` lead to other nodes, so this type and `BaseNode` are recursive. */
export interface NodeEnvironment extends MacroEnvironment {
  readonly configs: ProjectConfigs;
  readonly docs: Pick<DocIndex, "renderDescription">;
  readonly schemas: Pick<SchemaIndex, "getEntries" | "listEntries">;
  readonly resolver: { resolve(call: ReferenceCall, from: Package): ResolvedCall };
  readonly nodes: { getRefTargets(name: string): readonly BaseNode[] };
  readonly graph: { listNodes(): readonly BaseNode[] };
}

export interface ResolvedCall {
  readonly call: ReferenceCall;
  /** A disabled node, if no enabled node matches. */
  readonly target: BaseNode | undefined;
  /** The packages that match with equal precedence, if there are several. */
  readonly ambiguousPackages?: readonly string[] | undefined;
  /** Why a missing or disabled target is not an error. */
  readonly uncertainty?: Uncertainty | undefined;
}

/** A node's resolved relation in the warehouse. */
export interface ResolvedRelation {
  readonly parts: RelationParts;
  /** Why the relation name may differ from dbt's. */
  readonly uncertainty?: Uncertainty | undefined;
}

export const NO_CALLS: readonly ReferenceCall[] = [];

/** Base class of all nodes. Subclasses supply the declared values; this class resolves references and descriptions. */
export abstract class BaseNode implements ProjectNode {
  readonly environment: NodeEnvironment;
  readonly pkg: Package;
  readonly file: string;
  abstract readonly resourceType: ResourceType;
  abstract readonly name: string;
  abstract readonly fqn: readonly string[];
  /** The merged config. */
  abstract readonly settings: Fields;
  /** The YAML item that describes the node. */
  abstract readonly properties: YamlItem | undefined;
  private linksMemo: Memo<readonly ResolvedCall[]> | undefined;
  private dependsOnMemo: Memo<readonly string[]> | undefined;
  private columnsMemo: Memo<readonly ColumnProperties[]> | undefined;
  private cachedRelation: { readonly from: RelationParts; readonly relation: NodeRelation } | undefined;
  private cachedConfig: { readonly from: Fields; readonly config: DataMap } | undefined;

  constructor(environment: NodeEnvironment, pkg: Package, file: string) {
    this.environment = environment;
    this.pkg = pkg;
    this.file = file;
  }

  get id(): string {
    return `${this.resourceType}.${this.pkg.name}.${this.name}`;
  }

  get packageName(): string {
    return this.pkg.name;
  }

  get yamlLocation(): YamlLocation | undefined {
    return this.properties?.yamlLocation;
  }

  get language(): ProjectNode["language"] {
    return undefined;
  }

  get versionEntry(): ModelVersion | undefined {
    return undefined;
  }

  /** The file's path relative to its resource directory. */
  get path(): string {
    return this.pkg.getRelativePath(this.file);
  }

  /** Returns the manifest fields specific to this resource type. */
  getManifestFields(): Fields {
    return {};
  }

  get rawCode(): string {
    return "";
  }

  get config(): DataMap {
    const { settings } = this;
    if (this.cachedConfig?.from !== settings) this.cachedConfig = { from: settings, config: toDataMap(settings) };
    return this.cachedConfig.config;
  }

  /** The configs declared on the node itself, lowest precedence first. */
  get localConfigs(): readonly Fields[] {
    return [toFields(this.properties?.fields.config)];
  }

  /** A subset of the config that includes at least `enabled` and `materialized`. */
  protected get coreSettings(): Fields {
    return this.settings;
  }

  get materialized(): Data | undefined {
    const { materialized } = this.coreSettings;
    return materialized === undefined ? undefined : toData(materialized);
  }

  get isEnabledByConfig(): boolean {
    return this.coreSettings.enabled !== false;
  }

  /** dbt disables a test whose target is missing or disabled. */
  get enabled(): boolean {
    if (!this.isEnabledByConfig) return false;
    if (this.resourceType !== "test" && this.resourceType !== "unit_test") return true;
    return this.links.every(
      ({ call, target, uncertainty }) => call.isSpeculative || (target ? target.isEnabledByConfig : uncertainty),
    );
  }

  get isEphemeral(): boolean {
    return this.resourceType === "model" && this.settings.materialized === "ephemeral";
  }

  get tags(): readonly string[] {
    return [...new Set(toTexts(this.settings.tags))];
  }

  get resolvedRelation(): ResolvedRelation | undefined {
    return undefined;
  }

  get relation(): NodeRelation | undefined {
    const parts = this.resolvedRelation?.parts;
    if (parts && this.cachedRelation?.from !== parts)
      this.cachedRelation = { from: parts, relation: toNodeRelation(this.environment.adapterDefinition, parts) };
    return this.cachedRelation?.relation;
  }

  get relationName(): RelationName | undefined {
    const parts = this.resolvedRelation?.parts;
    return parts && toRelationName(parts);
  }

  get cteName(): string {
    return computeCteName(this.environment.adapterDefinition, this);
  }

  /** Why the `enabled` or `materialized` config could not be evaluated. */
  get configUncertainty(): Uncertainty | undefined {
    const { enabled, materialized } = this.coreSettings;
    return getUnrenderedUncertainty(this.environment.setup, enabled, materialized);
  }

  get uncertainty(): Uncertainty | undefined {
    return this.configUncertainty ?? this.resolvedRelation?.uncertainty;
  }

  get uncertaintyReason(): string | undefined {
    return this.uncertainty?.message;
  }

  get calls(): readonly ReferenceCall[] {
    return NO_CALLS;
  }

  get links(): readonly ResolvedCall[] {
    this.linksMemo ??= new Memo(this.environment.memos, () =>
      this.calls.map((call) => this.environment.resolver.resolve(call, this.pkg)),
    );
    return this.linksMemo.get();
  }

  /** In dbt's order: sources first. */
  get parents(): BaseNode[] {
    const parents = new Set<BaseNode>();
    const { links } = this;
    for (const { call, target } of links) if (call.kind === "source" && target?.isEnabledByConfig) parents.add(target);
    for (const { call, target } of links) if (call.kind !== "source" && target?.isEnabledByConfig) parents.add(target);
    return [...parents];
  }

  get dependsOn(): readonly string[] {
    this.dependsOnMemo ??= new Memo<readonly string[]>(
      this.environment.memos,
      () => this.parents.map((parent) => parent.id),
      areItemsEqual,
    );
    return this.dependsOnMemo.get();
  }

  get references(): readonly NodeReference[] {
    return this.links.flatMap(({ call, target, uncertainty }): NodeReference | [] => {
      const { kind, args, version } = call;
      if (kind === "metric" || kind === "measure") return [];
      const origin = this.getCallOrigin(call);
      const targetId = target?.isEnabledByConfig ? target.id : undefined;
      return {
        kind,
        args,
        version,
        targetId,
        uncertaintyReason: uncertainty?.message,
        origin,
        call: call.site ?? origin,
      };
    });
  }

  getCallOrigin({ origin, yamlLocation }: ReferenceCall): Location | undefined {
    return origin ?? (yamlLocation && resolveYamlLocation(this.environment.files, yamlLocation));
  }

  get rawDescription(): string {
    return toText(this.versionEntry?.fields.description) || (toText(this.properties?.fields.description) ?? "");
  }

  get description(): string {
    return this.environment.docs.renderDescription(this.rawDescription, this.pkg);
  }

  /** If two columns have the same name, dbt uses the later one. */
  get columnItems(): YamlItem[] {
    const items = this.properties ? getColumnItems(this.properties, this.versionEntry) : [];
    return uniqueBy(items, (item) => getItemName(item) ?? "");
  }

  get columns(): readonly ColumnProperties[] {
    this.columnsMemo ??= new Memo(this.environment.memos, () =>
      this.columnItems.map(({ fields, yamlLocation }): ColumnProperties => {
        const rawDescription = toText(fields.description) ?? "";
        return {
          name: toText(fields.name) ?? "",
          description: this.environment.docs.renderDescription(rawDescription, this.pkg),
          rawDescription,
          dataType: toText(fields.data_type),
          quote: fields.quote === true,
          yamlLocation,
        };
      }),
    );
    return this.columnsMemo.get();
  }

  /** The location for diagnostics that have no more specific one. */
  get defaultLocation(): Location {
    return this.yamlLocation?.file === this.file
      ? resolveYamlLocation(this.environment.files, this.yamlLocation)
      : getFileStart(this.file);
  }

  get diagnostics(): readonly ProjectDiagnostic[] {
    return this.isEnabledByConfig ? getLinkDiagnostics(this) : [];
  }
}
