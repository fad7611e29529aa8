import { translateType } from "../../adapters/definition.ts";
import { isVersionAtLeast } from "../../base/version.ts";
import type { Value } from "../../jinja/index.ts";
import type { ProjectSetup } from "../api.ts";
import { type Fields, getOwnField, isFields, toFields, toText, toValue } from "../fields.ts";
import type { BaseNode } from "../nodes/base-node.ts";
import { isStandardConfig } from "../nodes/config.ts";
import { getItemTags } from "../schema/entry.ts";
import { getUnrenderedUncertainty } from "../uncertainty.ts";
import { UnknownValue, UnknownValueError } from "./errors.ts";
import { LazyDict } from "./lazy-dict.ts";
import { type RelationParts, renderRelation } from "./relation.ts";

/** A node at one stage of dbt's parsing: newly created, config merged, or edges resolved. */
export interface NodeState {
  readonly stage: "first" | "configured" | "linked";
  readonly id: string;
  readonly name: string;
  readonly fqn: readonly string[];
  readonly settings: Fields;
  readonly parts: RelationParts;
}

export function getFinalState(node: BaseNode): NodeState {
  const { id, name, fqn, settings } = node;
  return {
    stage: "linked",
    id,
    name,
    fqn,
    settings,
    parts: node.resolvedRelation?.parts ?? { quoting: node.environment.quoting },
  };
}

/** Returns undefined if the node's resource type lacks the field. */
type FieldGetter = (node: BaseNode, state: NodeState, isModel: boolean) => unknown;

function createUnknownField(field: string): UnknownValue {
  return new UnknownValue(`Only dbt can compute the node field \`${field}\`.`);
}

/** Wraps `field` to return `empty` until the node reaches `stage`. */
function gateByStage(stage: "configured" | "linked", empty: unknown, field: FieldGetter): FieldGetter {
  return (node, state, isModel) =>
    state.stage === "linked" || state.stage === stage ? field(node, state, isModel) : empty;
}

function restrictToModels(field: FieldGetter): FieldGetter {
  return (node, state, isModel) => (node.resourceType === "model" ? field(node, state, isModel) : undefined);
}

function createColumnFields(node: BaseNode, isModel: boolean): Fields {
  const items = node.columnItems;
  const hasSemanticFields = isVersionAtLeast(node.environment.setup.dbtVersion ?? "1.12", "1.12");
  const translates = isModel && toFields(node.settings.contract).alias_types === true;
  const entries = node.columns.map(({ name, description, rawDescription, dataType }, index) => {
    const item = items[index];
    const { quote = null, constraints = [], meta: topLevelMeta, config, granularity = null } = item?.fields ?? {};
    const { dimension = null, entity = null } = item?.fields ?? {};
    const meta = { ...toFields(topLevelMeta), ...toFields(toFields(config).meta) };
    const tags = item ? getItemTags(item) : [];
    const type =
      dataType && translates ? translateType(node.environment.adapterDefinition, dataType) : (dataType ?? null);
    const docs = rawDescription === description ? [] : createUnknownField("doc_blocks");
    const column = {
      name,
      description,
      meta,
      data_type: type,
      constraints,
      quote,
      config: { meta, tags },
      tags,
      granularity,
      ...(hasSemanticFields && { dimension, entity }),
      doc_blocks: docs,
    };
    return [name, isModel ? omitNone(column) : column];
  });
  return Object.fromEntries(entries);
}

/** Returns the config `value`, or throws `UnknownValueError` if it depends on an unset variable. */
export function requireRendered<T>(setup: ProjectSetup, value: T): T {
  // A config may legitimately contain Jinja, so only variable reads count.
  const readsVariable = typeof value === "string" && /\{[{%].*\b(env_)?var\(/s.test(value);
  const uncertainty = readsVariable && getUnrenderedUncertainty(setup, value);
  if (uncertainty) throw new UnknownValueError(uncertainty);
  return value;
}

/** The fields and configs whose values are dbt dataclasses rather than user data. */
const DBT_RECORD_KEYS = new Set(["docs", "refs", "pre-hook", "post-hook"]);

export function omitNone(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(omitNone);
  return isFields(value) ? Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null)) : value;
}

function getCallArguments(node: BaseNode, kind: string): (readonly string[])[] {
  return node.calls.flatMap((call) => (call.kind === kind ? [call.args] : []));
}

/** The common fields of a manifest node. Each node class adds more through `getManifestFields`. */
const FIELDS = new Map<string, FieldGetter>(
  Object.entries({
    database: (_, { parts }) => (parts.identifier === undefined ? undefined : (parts.database ?? null)),
    schema: (_, { parts }) => parts.schema,
    name: (_, { name }) => name,
    resource_type: (node) => node.resourceType,
    package_name: (node) => node.packageName,
    path: (node) => node.path,
    original_file_path: (node) => node.pkg.getRelativePath(node.file),
    unique_id: (_, { id }) => id,
    fqn: (_, { fqn }) => fqn,
    alias: (node, { parts }) => (node.resourceType === "source" ? undefined : parts.identifier),
    config: (node, { settings, stage }) =>
      stage === "linked" && !node.enabled ? { ...settings, enabled: false } : settings,
    tags: gateByStage("configured", [], (node) => node.tags),
    description: gateByStage("configured", "", (node) => node.description),
    columns: gateByStage("configured", {}, (node, _, isModel) => createColumnFields(node, isModel)),
    meta: gateByStage("configured", {}, (_, { settings }) => settings.meta),
    group: gateByStage("configured", null, (_, { settings }) => settings.group),
    docs: (_, { settings }) => settings.docs,
    contract: (_, { settings }) => settings.contract,
    patch_path: gateByStage("configured", null, ({ yamlLocation, file, pkg }) =>
      yamlLocation && yamlLocation.file !== file ? `${pkg.name}://${pkg.getRelativePath(yamlLocation.file)}` : null,
    ),
    unrendered_config: gateByStage("configured", {}, (node, { fqn }) =>
      node.environment.configs.getUnrenderedConfig(node.pkg, node.resourceType, fqn, node.localConfigs),
    ),
    relation_name: gateByStage("linked", null, (node, { parts, settings }) => {
      const isBuilt = ["model", "seed", "snapshot", "source"].includes(node.resourceType) || settings.store_failures;
      return isBuilt && !node.isEphemeral ? renderRelation(node.environment.adapterDefinition, parts) : null;
    }),
    raw_code: (node) => node.rawCode,
    language: (node) => node.language,
    refs: gateByStage("linked", [], (node) =>
      node.calls.flatMap(({ kind, args, version = null }) =>
        kind === "ref" ? { name: args.at(-1), package: args.at(-2) ?? null, version } : [],
      ),
    ),
    sources: gateByStage("linked", [], (node) => getCallArguments(node, "source")),
    metrics: gateByStage("linked", [], (node) => getCallArguments(node, "metric")),
    depends_on: gateByStage("linked", { macros: [], nodes: [] }, (node) =>
      node.resourceType === "source"
        ? undefined
        : { macros: createUnknownField("depends_on.macros"), nodes: node.dependsOn },
    ),
    access: restrictToModels((_, { settings }) => settings.access),
    version: restrictToModels(gateByStage("configured", null, (node) => node.versionEntry?.value ?? null)),
    latest_version: restrictToModels(gateByStage("configured", null, (node) => node.versionEntry?.latest ?? null)),
    deprecation_date: restrictToModels(
      gateByStage(
        "configured",
        null,
        (node) => toText((node.versionEntry ?? node.properties)?.fields.deprecation_date) ?? null,
      ),
    ),
    constraints: restrictToModels(
      gateByStage(
        "configured",
        [],
        (node) => node.versionEntry?.fields.constraints ?? node.properties?.fields.constraints ?? [],
      ),
    ),
    time_spine: restrictToModels(gateByStage("configured", null, (node) => node.properties?.fields.time_spine ?? null)),
    primary_key: restrictToModels(() => createUnknownField("primary_key")),
    functions: gateByStage("linked", [], (node) => getCallArguments(node, "function")),
    root_path: (node) => (node.resourceType === "seed" ? node.pkg.root : undefined),
    batch: restrictToModels(() => null),
    build_path: () => null,
    compiled_path: () => null,
    doc_blocks: () => createUnknownField("doc_blocks"),
    checksum: () => createUnknownField("checksum"),
    created_at: () => createUnknownField("created_at"),
  } satisfies Record<string, FieldGetter>),
);

/**
 * Creates Jinja's `model`, the `node` argument of a `generate_*_name` macro, or an item of `graph`. Only for `model`
 * does dbt omit fields and configs that are None, so `keepsNone` is false there.
 */
export function createNodeView(node: BaseNode, state: NodeState, keepsNone: boolean): Value {
  const toTemplateValue = (key: string, value: unknown): Value | undefined => {
    if (value === undefined || (value === null && !keepsNone)) return undefined;
    return toValue(!keepsNone && DBT_RECORD_KEYS.has(key) ? omitNone(value) : value);
  };
  const findField = (key: string): Value | undefined => {
    const field = FIELDS.get(key);
    const value = field ? field(node, state, !keepsNone) : getOwnField(node.getManifestFields(), key);
    if (key !== "config") return toTemplateValue(key, value);
    const config = toFields(value);
    const getSetting = (name: string): Value | undefined =>
      config[name] === null && !isStandardConfig(node.resourceType, name)
        ? null
        : toTemplateValue(name, requireRendered(node.environment.setup, getOwnField(config, name)));
    return new LazyDict(getSetting, () => Object.keys(config));
  };
  return new LazyDict(findField, () => new Set([...FIELDS.keys(), ...Object.keys(node.getManifestFields())]));
}
