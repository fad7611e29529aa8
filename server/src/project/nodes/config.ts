import { repr } from "../../jinja/index.ts";
import type { ResourceType } from "../api.ts";
import type { ProjectEnvironment } from "../environment.ts";
import {
  type Fields,
  getOwnField,
  isFields,
  mergeFields,
  NO_FIELDS,
  toFields,
  toPythonText,
  toValue,
  wrapInList,
} from "../fields.ts";
import type { Package } from "../packages/package.ts";
import { findUnrenderedValue } from "../uncertainty.ts";

type ConfigEnvironment = Pick<ProjectEnvironment, "root" | "resolveAliases">;

const COMMON_DEFAULTS = { enabled: true, tags: [], meta: {} };
const RELATION_DEFAULTS = { ...COMMON_DEFAULTS, alias: null, schema: null, database: null, group: null };
const MATERIALIZED_DEFAULTS = {
  ...RELATION_DEFAULTS,
  materialized: "view",
  incremental_strategy: null,
  batch_size: null,
  lookback: 1,
  begin: null,
  persist_docs: {},
  "post-hook": [],
  "pre-hook": [],
  quoting: {},
  column_types: {},
  full_refresh: null,
  unique_key: null,
  on_schema_change: "ignore",
  on_configuration_change: "apply",
  grants: {},
  packages: [],
  docs: { show: true, node_color: null },
  contract: { enforced: false, alias_types: true },
  event_time: null,
  concurrent_batches: null,
};

/** For each resource type: its key in dbt_project.yml and its default config. */
const CONFIG_BY_RESOURCE_TYPE: Readonly<Record<ResourceType, readonly [key: string, defaults: Fields]>> = {
  model: ["models", { ...MATERIALIZED_DEFAULTS, access: "protected", freshness: null }],
  analysis: ["models", MATERIALIZED_DEFAULTS],
  operation: ["models", MATERIALIZED_DEFAULTS],
  seed: ["seeds", { ...MATERIALIZED_DEFAULTS, materialized: "seed", delimiter: ",", quote_columns: null }],
  snapshot: [
    "snapshots",
    {
      ...MATERIALIZED_DEFAULTS,
      materialized: "snapshot",
      strategy: null,
      target_schema: null,
      target_database: null,
      updated_at: null,
      check_cols: null,
    },
  ],
  function: ["functions", { ...MATERIALIZED_DEFAULTS, materialized: "function", type: "scalar" }],
  test: [
    "data_tests",
    {
      ...RELATION_DEFAULTS,
      schema: "dbt_test__audit",
      materialized: "test",
      severity: "ERROR",
      store_failures: null,
      store_failures_as: null,
      where: null,
      limit: null,
      fail_calc: "count(*)",
      warn_if: "!= 0",
      error_if: "!= 0",
    },
  ],
  source: ["sources", { ...COMMON_DEFAULTS, event_time: null }],
  unit_test: ["unit_tests", COMMON_DEFAULTS],
  exposure: ["exposures", COMMON_DEFAULTS],
  metric: ["metrics", { ...COMMON_DEFAULTS, group: null }],
  semantic_model: ["semantic-models", { ...COMMON_DEFAULTS, group: null }],
  saved_query: ["saved-queries", { ...COMMON_DEFAULTS, group: null }],
};

/** The sections of dbt_project.yml whose config paths dbt validates against the project's nodes. */
export const CONFIG_SECTIONS = Object.entries(CONFIG_BY_RESOURCE_TYPE)
  .filter(([resourceType]) => resourceType !== "analysis" && resourceType !== "operation")
  .map(([resourceType, [key]]) => [resourceType, key] as const);

function normalizeHook(hook: unknown): Fields {
  if (isFields(hook)) return { transaction: true, index: null, ...hook };
  const sql = toPythonText(hook);
  // `before_begin()` and similar macros serialize a hook as JSON.
  if (/^\s*\{\s*"/.test(sql)) {
    try {
      return normalizeHook(JSON.parse(sql));
    } catch {}
  }
  return { sql, transaction: true, index: null };
}

/** A privilege with a `+` prefix, such as `+select`, appends to the inherited grantees. Others replace them. */
function mergeGrants(inherited: Fields, added: Fields): Fields {
  const grants = { ...inherited };
  for (const [key, grantees] of Object.entries(added)) {
    const privilege = key.replace(/^\++/, "");
    grants[privilege] = [
      ...(key === privilege ? [] : wrapInList(getOwnField(inherited, privilege))),
      ...wrapInList(grantees),
    ];
  }
  return grants;
}

function applyLayer(config: Record<string, unknown>, layer: Fields): void {
  for (const key in layer) {
    const value = layer[key];
    switch (key) {
      case "pre_hook":
      case "pre-hook":
      case "post_hook":
      case "post-hook": {
        const name = key.replace("_", "-");
        config[name] = [...wrapInList(config[name]), ...wrapInList(value).map(normalizeHook)];
        break;
      }
      case "tags":
      case "packages":
        config[key] = [...wrapInList(config[key]), ...wrapInList(value)];
        break;
      case "meta":
      case "docs":
      case "contract":
      case "quoting":
      case "column_types":
        config[key] = mergeFields(toFields(config[key]), toFields(value));
        break;
      case "grants":
        config[key] = mergeGrants(toFields(config[key]), toFields(value));
        break;
      case "__proto__":
        break;
      default:
        config[key] = value;
    }
  }
}

/** One level of a tree such as `models:` in dbt_project.yml. */
interface ConfigLevel {
  readonly rawFields: Fields;
  /** The configs of this level and its ancestors, outermost first. */
  readonly layers: readonly Fields[];
  readonly merged: Fields;
  readonly children: Map<string, ConfigLevel>;
}

/** Resolves a node's configs from dbt_project.yml and merges them with its local configs. */
export class ProjectConfigs {
  private readonly environment: ConfigEnvironment;
  private readonly trees = new Map<Package, Partial<Record<ResourceType, ConfigLevel>>>();

  constructor(environment: ConfigEnvironment) {
    this.environment = environment;
  }

  /** `localConfigs` is the node's YAML, then its `config()` calls. The root project overrides both for package nodes. */
  merge(pkg: Package, type: ResourceType, fqn: readonly string[], localConfigs: readonly Fields[]): Fields {
    const { merged } = this.findLevel(pkg, type, fqn);
    const layers =
      pkg === this.environment.root
        ? localConfigs
        : [...localConfigs, ...this.findLevel(this.environment.root, type, fqn).layers];
    if (layers.length === 0) return merged;
    // Avoids a spread, after which each added key would create a new hidden class.
    const config = Object.assign({}, merged);
    for (const layer of layers) applyLayer(config, this.environment.resolveAliases(layer));
    return config;
  }

  /** Returns only the explicitly set configs, as in dbt's `unrendered_config`. */
  getUnrenderedConfig(
    pkg: Package,
    type: ResourceType,
    fqn: readonly string[],
    localConfigs: readonly Fields[],
  ): Fields {
    const { root } = this.environment;
    const overrides = pkg === root ? [] : this.findLevel(root, type, fqn).layers;
    return Object.assign({}, ...this.findLevel(pkg, type, fqn).layers, ...localConfigs, ...overrides);
  }

  private findLevel(pkg: Package, type: ResourceType, fqn: readonly string[]): ConfigLevel {
    let level = this.getTree(pkg, type);
    for (const name of fqn) {
      const rawFields = getOwnField(level.rawFields, name);
      if (!isFields(rawFields)) break;
      const child = level.children.get(name) ?? this.createLevel(rawFields, level);
      level.children.set(name, child);
      level = child;
    }
    return level;
  }

  private getTree(pkg: Package, type: ResourceType): ConfigLevel {
    let trees = this.trees.get(pkg);
    if (!trees) {
      trees = {};
      this.trees.set(pkg, trees);
    }
    let tree = trees[type];
    if (!tree) {
      const [key, merged] = CONFIG_BY_RESOURCE_TYPE[type];
      const rawFields = pkg.definition[key] ?? (type === "test" ? pkg.definition.tests : NO_FIELDS);
      tree = this.createLevel(toFields(rawFields), { layers: [], merged });
      trees[type] = tree;
    }
    return tree;
  }

  /** For a key without a `+` prefix, a mapping value is a directory and any other value is a config. */
  private createLevel(rawFields: Fields, parent: Pick<ConfigLevel, "layers" | "merged">): ConfigLevel {
    const configs = Object.entries(rawFields).filter(([key, value]) => key.startsWith("+") || !isFields(value));
    const layer = Object.fromEntries(configs.map(([key, value]) => [key.replace(/^\+\s*/, ""), value]));
    const merged = { ...parent.merged };
    applyLayer(merged, this.environment.resolveAliases(layer));
    return { rawFields, layers: [...parent.layers, layer], merged, children: new Map() };
  }
}

export function isStandardConfig(type: ResourceType, key: string): boolean {
  return key in CONFIG_BY_RESOURCE_TYPE[type][1];
}

const CONFIG_RULES: readonly { key: string; description: string; isValid: (value: unknown) => boolean }[] = [
  { key: "enabled", description: "true or false", isValid: (value) => typeof value === "boolean" },
  { key: "materialized", description: "a name such as 'table'", isValid: (value) => typeof value === "string" },
  {
    key: "severity",
    description: "'warn' or 'error'",
    isValid: (value) => /^(warn|error)$/i.test(toPythonText(value)),
  },
  {
    key: "access",
    description: "'private', 'protected' or 'public'",
    isValid: (value) => /^(private|protected|public)$/.test(toPythonText(value)),
  },
];

/** Returns an error message for each value in `config` that dbt would reject. */
export function validateConfig(type: ResourceType, config: Fields): string[] {
  const errors: string[] = [];
  for (const { key, description, isValid } of CONFIG_RULES) {
    if (!isStandardConfig(type, key) || isValid(config[key]) || findUnrenderedValue(config[key])) continue;
    errors.push(`The config \`${key}\` must be ${description}, not ${repr(toValue(config[key]))}.`);
  }
  return errors;
}

/** Derives `store_failures` and `store_failures_as` from each other, as dbt does. */
export function completeTestConfig(config: Fields): Fields {
  const { store_failures: stores, store_failures_as: storesAs } = config;
  if (storesAs !== null) return { ...config, store_failures: storesAs !== "ephemeral" };
  return stores === null ? config : { ...config, store_failures_as: stores ? "table" : "ephemeral" };
}
