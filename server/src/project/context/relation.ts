import { hash } from "node:crypto";
import { type AdapterDefinition, quoteRelationPart, type RelationPolicy } from "../../adapters/definition.ts";
import {
  bindArguments,
  type Callable,
  defineFunction,
  fromJs,
  isTruthy,
  type Kwargs,
  Module,
  PyObject,
  str,
  toJs,
  type Value,
} from "../../jinja/index.ts";
import type { NodeRelation, ProjectNode, RelationName } from "../api.ts";
import { type Fields, NO_FIELDS, toFields, toText } from "../fields.ts";

export interface RelationParts {
  readonly database?: string | undefined;
  readonly schema?: string | undefined;
  readonly identifier?: string | undefined;
  readonly type?: string | undefined;
  readonly quoting: RelationPolicy;
  readonly includes?: RelationPolicy;
  /** SQL rendered instead of the name, such as the file of a DuckDB external source. */
  readonly external?: string | undefined;
  /** An information schema view name, appended to the relation name. */
  readonly suffix?: string | undefined;
}

const PARTS = ["database", "schema", "identifier"] as const;
const OPTIONAL_PARTS = PARTS.map((part) => `${part}?`);
const TYPES: Readonly<Record<string, string>> = {
  Table: "table",
  View: "view",
  CTE: "cte",
  MaterializedView: "materialized_view",
  External: "external",
  Function: "function",
  DynamicTable: "dynamic_table",
};
/** Postgres truncates an identifier at 63 bytes, which include the CTE prefix. */
const MAX_DRAFT_NAME_LENGTH = 48;
const TYPE_TESTS = new Map(Object.values(TYPES).map((type) => [`is_${type}`, type]));

/** Ephemeral models use dbt's CTE name. Drafts use the model name, since aliases can repeat across schemas. */
export function computeCteName(
  adapterDefinition: AdapterDefinition,
  { name, version, relation, config }: ProjectNode,
): string {
  if (config.materialized === "ephemeral") return adapterDefinition.getCteName(relation?.identifier ?? name);
  const unique = version ? `${name}_v${version.value}` : name;
  const escaped = unique.replace(/\W/g, (character) => `_${character.charCodeAt(0).toString(16)}`);
  if (escaped.length <= MAX_DRAFT_NAME_LENGTH) return adapterDefinition.getCteName(escaped);
  const suffix = `_${hash("sha256", escaped).slice(0, 8)}`;
  return adapterDefinition.getCteName(escaped.slice(0, MAX_DRAFT_NAME_LENGTH - suffix.length) + suffix);
}

export function mergePolicy(policy: RelationPolicy, changes: Fields): RelationPolicy {
  if (changes === NO_FIELDS) return policy;
  const resolvePart = (part: keyof RelationPolicy): boolean =>
    typeof changes[part] === "boolean" ? changes[part] : policy[part];
  return { database: resolvePart("database"), schema: resolvePart("schema"), identifier: resolvePart("identifier") };
}

export function renderRelation(adapterDefinition: AdapterDefinition, parts: RelationParts): string {
  if (parts.external) return parts.external;
  const includes = parts.includes ?? adapterDefinition.includes;
  let sql = "";
  for (const part of PARTS) {
    const name = parts[part];
    if (name === undefined || (name === "" && adapterDefinition.alwaysQuotes) || !includes[part]) continue;
    sql +=
      (sql && ".") +
      (parts.quoting[part] || adapterDefinition.alwaysQuotes ? quoteRelationPart(adapterDefinition, name) : name);
  }
  if (parts.suffix) sql += `.${parts.suffix}`;
  return adapterDefinition.lowerCasesRelations ? sql.toLowerCase() : sql;
}

export function toRelationName({ database, schema = "", identifier = "" }: RelationParts): RelationName {
  return { database, schema, identifier };
}

export function toNodeRelation(adapterDefinition: AdapterDefinition, parts: RelationParts): NodeRelation {
  const { database, schema, identifier } = toRelationName(parts);
  return { database, schema, identifier, quoting: parts.quoting, sql: renderRelation(adapterDefinition, parts) };
}

function toOptionalText(value: Value | undefined): string | undefined {
  return value === undefined || value === null ? undefined : str(value);
}

function valueToFields(value: Value | undefined): Fields {
  return toFields(toJs(value ?? null));
}

function getPathChanges(path: Fields): Partial<RelationParts> {
  return Object.fromEntries(PARTS.filter((part) => part in path).map((part) => [part, toText(path[part])]));
}

export class Relation extends PyObject {
  readonly adapterDefinition: AdapterDefinition;
  readonly parts: RelationParts;
  readonly typeName: string;

  constructor(adapterDefinition: AdapterDefinition, parts: RelationParts) {
    super();
    this.adapterDefinition = adapterDefinition;
    this.parts = parts;
    this.typeName = `${adapterDefinition.className}Relation`;
  }

  with(changes: Partial<RelationParts>): Relation {
    return new Relation(this.adapterDefinition, Object.assign({}, this.parts, changes));
  }

  override str(): string {
    return renderRelation(this.adapterDefinition, this.parts);
  }

  override repr(): string {
    return `<${this.typeName} ${this.str()}>`;
  }

  override getHashKey(): string {
    return this.repr();
  }

  override equals(other: Value): boolean {
    return other instanceof Relation && other.str() === this.str() && other.parts.type === this.parts.type;
  }

  /** dbt's relations are mappings, and macros distinguish them from strings with `is mapping`. */
  override isMapping(): boolean {
    return true;
  }

  override iterate(): readonly Value[] {
    return ["path", "type", "quote_character", "include_policy", "quote_policy"];
  }

  override getItem(key: Value): Value | undefined {
    return typeof key === "string" ? this.getAttribute(key) : undefined;
  }

  override getAttribute(name: string): Value | undefined {
    const { parts, adapterDefinition } = this;
    switch (name) {
      case "database":
      case "schema":
      case "identifier":
      case "type":
      case "external":
        return parts[name] ?? null;
      case "name":
      case "table":
        return parts.identifier ?? null;
      case "project":
      case "dataset":
        return adapterDefinition.aliases[name] ? this.getAttribute(adapterDefinition.aliases[name]) : undefined;
      case "path":
        return fromJs(Object.fromEntries(PARTS.map((part) => [part, parts[part] ?? null])));
      case "quote_policy":
        return fromJs(parts.quoting);
      case "include_policy":
        return fromJs(this.includes);
      case "quote_character":
        return adapterDefinition.quoteCharacter;
      case "dbt_created":
        return false;
      case "limit":
      case "event_time_filter":
      case "catalog":
        return null;
      default:
        if (TYPE_TESTS.has(name)) return parts.type === TYPE_TESTS.get(name);
        return (
          this.getMethod(name) ?? createRelationClass(adapterDefinition, adapterDefinition.quoting).getAttribute(name)
        );
    }
  }

  private get includes(): RelationPolicy {
    return this.parts.includes ?? this.adapterDefinition.includes;
  }

  private getMethod(name: string): Callable | undefined {
    const applyPolicyArguments = (policy: RelationPolicy, args: readonly Value[], kwargs: Kwargs): RelationPolicy => {
      const values = bindArguments(name, OPTIONAL_PARTS, args, kwargs).map((value = null) =>
        value === null ? null : isTruthy(value),
      );
      return mergePolicy(policy, { database: values[0], schema: values[1], identifier: values[2] });
    };
    switch (name) {
      case "render":
      case "render_limited":
        return () => this.str();
      case "render_pure":
        return () => renderRelation({ ...this.adapterDefinition, quoteCharacter: "" }, this.parts);
      case "render_hive":
        return () =>
          renderRelation(
            { ...this.adapterDefinition, quoteCharacter: "`" },
            { ...this.parts, includes: { database: false, schema: true, identifier: true } },
          );
      case "quoted":
        return ([identifier = null]) => quoteRelationPart(this.adapterDefinition, str(identifier));
      case "quote":
        return (args, kwargs) => this.with({ quoting: applyPolicyArguments(this.parts.quoting, args, kwargs) });
      case "include":
        return (args, kwargs) => this.with({ includes: applyPolicyArguments(this.includes, args, kwargs) });
      case "without_identifier":
        return () => this.with({ identifier: undefined });
      case "replace_path":
        return (_, kwargs) => this.with(getPathChanges(Object.fromEntries(kwargs)));
      case "incorporate":
      case "replace":
        return (_, kwargs) => this.incorporate(kwargs);
      case "information_schema":
      case "information_schema_only":
        return defineFunction(name, ["view_name?"], ([view]) =>
          this.getInformationSchema(typeof view === "string" ? view : undefined),
        );
      case "matches":
        return defineFunction(name, OPTIONAL_PARTS, (values) =>
          PARTS.every((part, index) => (values[index] ?? null) === null || values[index] === this.parts[part]),
        );
      case "get":
        return ([key = null, fallback = null]) =>
          key === "metadata" ? fromJs({ type: this.typeName }) : (this.getItem(key) ?? fallback);
      default:
        return undefined;
    }
  }

  incorporate(kwargs: Kwargs): Relation {
    return this.with({
      ...getPathChanges(valueToFields(kwargs.get("path"))),
      type: kwargs.has("type") ? toOptionalText(kwargs.get("type")) : this.parts.type,
      quoting: mergePolicy(this.parts.quoting, valueToFields(kwargs.get("quote_policy"))),
      includes: mergePolicy(this.includes, valueToFields(kwargs.get("include_policy"))),
    });
  }

  private getInformationSchema(view: string | undefined): Relation {
    const keepsSchema =
      this.adapterDefinition.capabilities.hasInformationSchemaPerSchema === true &&
      view !== undefined &&
      !view.startsWith("SCHEMATA");
    return this.with({
      identifier: "INFORMATION_SCHEMA",
      suffix: view,
      type: "view",
      quoting: { ...this.parts.quoting, identifier: false },
      includes: { database: true, schema: keepsSchema, identifier: !(keepsSchema && view === "__TABLES__") },
    });
  }
}

/** `api.Relation`. */
export function createRelationClass(adapterDefinition: AdapterDefinition, quoting: RelationPolicy): Module {
  const create: Callable = (args, kwargs) => {
    const [database, schema, identifier, type] = [...PARTS, "type"].map((name, index) =>
      toOptionalText(args[index] ?? kwargs.get(name)),
    );
    return new Relation(adapterDefinition, { database, schema, identifier, type, quoting }).incorporate(kwargs);
  };
  return new Module("Relation", {
    create,
    add_ephemeral_prefix: ([name = null]) => adapterDefinition.getCteName(str(name)),
    get_default_quote_policy: () => fromJs(adapterDefinition.quoting),
    get_default_include_policy: () => fromJs(adapterDefinition.includes),
    ...TYPES,
  });
}
