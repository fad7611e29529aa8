import { type Location, type Position, RequestType, type WorkspaceEdit } from "vscode-languageserver-protocol";

export type Json = null | boolean | number | string | readonly Json[] | JsonMap;
export interface JsonMap {
  readonly [key: string]: Json | undefined;
}

/** `uri` is any file of the node's project. */
export interface NodeRequestParams {
  readonly uri: string;
  readonly nodeId: string;
}

/** A generic test, normalized from either YAML form: flat arguments or `arguments:`. Values are unrendered. */
export interface TestUse {
  /** Includes the package prefix if the YAML has one: `dbt_utils.accepted_range`. */
  readonly name: string;
  readonly arguments: JsonMap;
  /** Test configs, such as `severity` and `where`. */
  readonly config: JsonMap;
}

export interface DocumentedTest extends TestUse {
  /**
   * Identifies the list item in a change. Derived from the item's value and its ordinal among equal items, not from its
   * index, so it is stable across edits to the rest of the file.
   */
  readonly key: string;
  /** dbt's `unique_id`. Absent for a disabled or invalid test. */
  readonly id?: string;
}

/** One item of `constraints:`, with all its keys. */
export interface Constraint extends JsonMap {
  readonly type: string;
}

/** The fields common to nodes and columns. Values are unrendered: `doc()` remains a call. */
export interface DocumentationFields {
  readonly description: string;
  /** From `tags` or `config.tags` of this YAML entry. Excludes inherited tags. */
  readonly tags: readonly string[];
  readonly constraints: readonly Constraint[];
  readonly tests: readonly DocumentedTest[];
}

export interface DocumentedColumn extends DocumentationFields {
  readonly name: string;
  /** Empty when the YAML has no `data_type`. */
  readonly dataType: string;
}

export type ConstraintSupport = "enforced" | "not-enforced" | "not-supported";

export interface NodeDocumentation extends DocumentationFields {
  readonly nodeId: string;
  /** The project's dbt_project.yml. */
  readonly projectUri: string;
  /** `orders`, `orders.v2`, `shop.orders` for a source table. */
  readonly label: string;
  /** `test` means a singular test, which has only a description and tags. */
  readonly resourceType: "model" | "seed" | "snapshot" | "source" | "test";
  readonly materialized?: string;
  /** The SQL, Python or CSV file; the YAML file for a source. */
  readonly uri: string;
  /** The node's YAML entry, when it has one. */
  readonly entry?: Location;
  /** Candidate file URIs for a new entry, the default first. They need not exist. Empty if the node has an entry. */
  readonly fileChoices: readonly string[];
  /** The reason why saving is disabled: the node belongs to a package, or its YAML file does not parse. */
  readonly readOnly?: string;
  /** The effective value, including inherited config. */
  readonly contractEnforced: boolean;
  /** The adapter's display name: `Snowflake`. */
  readonly platform: string;
  /** By constraint type. A type is absent if its support is unknown. */
  readonly constraintSupport: Readonly<Record<string, ConstraintSupport>>;
  /** In YAML order. For a model version, includes the inherited columns. */
  readonly columns: readonly DocumentedColumn[];
  /** The node's singular and unit tests, which the documentation editor can run but not edit. */
  readonly otherTests: readonly { readonly id: string; readonly name: string }[];
}

/**
 * Returns the node of the file `uri`, of the YAML entry at or nearest to `position`, or with `nodeId`; null if there is
 * none. Sent after every edit, so it never queries the warehouse.
 */
export const documentationRequest = new RequestType<
  { readonly uri: string; readonly position?: Position; readonly nodeId?: string },
  NodeDocumentation | null,
  unknown
>("plumbline/documentation");

export interface TestSignature {
  /** The name used in YAML: without the `test_` prefix, and qualified for a package's test. */
  readonly name: string;
  readonly description: string;
  /** Whether the macro has a `column_name` parameter, and whether that has a default. */
  readonly column: "required" | "optional" | "none";
  /** Without `model` and `column_name`. `default` is Jinja source text; a parameter with none is required. */
  readonly parameters: readonly { readonly name: string; readonly default?: string }[];
}

export interface DocumentationCatalog {
  readonly tests: readonly TestSignature[];
  /** Those of the root project are listed first. */
  readonly docs: readonly { readonly name: string; readonly packageName: string; readonly text: string }[];
  /** Valid values of a `to:` argument: `ref('orders')`, `source('shop', 'orders')`. */
  readonly relations: readonly string[];
}

/** Returns the options for forms and completion in the project of `uri`. */
export const documentationCatalogRequest = new RequestType<{ readonly uri: string }, DocumentationCatalog, unknown>(
  "plumbline/documentationCatalog",
);

/** A `{{ doc(...) }}` tag. `start` and `end` are UTF-16 offsets in the description, and include the delimiters. */
export interface DocCall {
  readonly start: number;
  readonly end: number;
  readonly name: string;
  readonly packageName?: string;
}

/** Parses the description `text`, saved or not. Sent on each keystroke, so it reads no project. */
export const docCallsRequest = new RequestType<{ readonly text: string }, readonly DocCall[], unknown>(
  "plumbline/docCalls",
);

/** An empty string or list removes the key. */
export type FieldValue =
  | { readonly field: "description" | "dataType"; readonly value: string }
  | { readonly field: "tags"; readonly value: readonly string[] }
  | { readonly field: "constraints"; readonly value: readonly Constraint[] }
  | { readonly field: "contractEnforced"; readonly value: boolean };

/**
 * One user edit. Without `column`, it applies to the node. A column is matched by exact name, then case-insensitively.
 * `set` and `addTest` create a missing entry and column. Changes are idempotent: adding an existing column or test, or
 * removing an absent one, is a no-op.
 *
 * Pending edits are persisted in this form: add kinds and optional fields, but do not change the meaning of any.
 */
export type DocumentationChange = { readonly nodeId: string; readonly column?: string } & (
  | ({ readonly kind: "set" } & FieldValue)
  /** With `quote`, the check for an existing column is case-sensitive. */
  | { readonly kind: "addColumn"; readonly column: string; readonly quote?: boolean }
  | { readonly kind: "removeColumn"; readonly column: string }
  | { readonly kind: "addTest"; readonly test: TestUse }
  /** `test` replaces the item's value. Keys that TestUse does not represent (`name`, `description`) are preserved. */
  | { readonly kind: "editTest"; readonly key: string; readonly test: TestUse }
  | { readonly kind: "removeTest"; readonly key: string }
);

export interface SaveDocumentationParams {
  readonly uri: string;
  /** Applied in order to the current YAML. They may belong to several nodes. */
  readonly changes: readonly DocumentationChange[];
  /** By node id, the URI of the file for a node that has no entry yet. Default: its first file choice. */
  readonly files?: Readonly<Record<string, string>>;
  /** The `alsoChanges` of an earlier response, which the user has confirmed. */
  readonly confirmed?: readonly string[];
}

export type SaveDocumentationResult =
  /** One edit for all the changes, creating files where needed. It may be empty. */
  | { readonly status: "edit"; readonly edit: WorkspaceEdit }
  /** Labels of the other entries that share an edited anchor or are versions of the same model, such as `customers.id`. */
  | { readonly status: "confirm"; readonly alsoChanges: readonly string[] }
  | { readonly status: "refused"; readonly reason: string };

/** Writes nothing: the client applies the edit. */
export const saveDocumentationRequest = new RequestType<SaveDocumentationParams, SaveDocumentationResult, unknown>(
  "plumbline/saveDocumentation",
);

/** A column that a sync leaves unchanged, or on which the SQL and the table differ. */
export interface SyncNote {
  readonly column: string;
  /**
   * `disagreement`: the SQL and the table differ. `contract-mismatch`: they differ, and the contract follows the table.
   * `kept`: neither has the column, but its removal is not confirmed. `unverified`: the YAML could not be verified.
   */
  readonly kind: "disagreement" | "contract-mismatch" | "kept" | "unverified";
  readonly message: string;
}

export interface SyncProposal {
  /** The source of the columns: table metadata, a description of the compiled SQL, or inference as a fallback. */
  readonly origin: "table" | "query" | "inferred";
  /** The relation that was read, when the origin is a table. */
  readonly relation?: string;
  /** Why the columns are only inferred, with the next step. */
  readonly notice?: string;
  /** In the warehouse's order, with the names to write to YAML. */
  readonly added: readonly { readonly name: string; readonly dataType?: string; readonly quote?: boolean }[];
  /** `from` is empty for a column that had no type. */
  readonly retyped: readonly { readonly name: string; readonly from: string; readonly to: string }[];
  /** Columns confirmed to no longer exist. `otherKeys` are keys that DocumentedColumn omits, such as `meta`. */
  readonly gone: readonly { readonly name: string; readonly otherKeys?: readonly string[] }[];
  /** Text for empty descriptions, including those of added columns. Without `column`, it describes the node. */
  readonly described: readonly {
    readonly column?: string;
    readonly text: string;
    /** The upstream column, as `stg_orders.id`. Absent for a database comment. */
    readonly inheritedFrom?: string;
  }[];
  readonly notes: readonly SyncNote[];
}

/** Compares the YAML with the warehouse. Fails when neither the warehouse nor inference returns a column. */
export const syncDocumentationRequest = new RequestType<NodeRequestParams, SyncProposal, unknown>(
  "plumbline/syncDocumentation",
);

export interface DownstreamColumn {
  readonly nodeId: string;
  readonly label: string;
  readonly column: string;
  /** Unrendered. Also empty when the column is not in YAML yet. */
  readonly description: string;
}

/** Returns the root project's columns that copy this column's value, renamed or not, nearest first. */
export const downstreamColumnsRequest = new RequestType<
  NodeRequestParams & { readonly column: string },
  readonly DownstreamColumn[],
  unknown
>("plumbline/downstreamColumns");

interface ContractDifference {
  readonly column: string;
  readonly message: string;
  /** The column's YAML entry, or the model's entry for a column that is only in the SQL. */
  readonly location: Location;
}

export interface ContractCheck {
  readonly label: string;
  readonly enforced: boolean;
  /** The number of columns that the warehouse described. */
  readonly columnCount: number;
  /** Missing, extra, untyped and differently typed columns. */
  readonly differences: readonly ContractDifference[];
}

/** Compares the YAML's columns with those that the warehouse reports for the model's current SQL, saved or not. */
export const checkContractRequest = new RequestType<NodeRequestParams, ContractCheck, unknown>(
  "plumbline/checkContract",
);
