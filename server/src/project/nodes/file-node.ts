import type { Location, Span } from "../../base/span.ts";
import { parseTemplate, scanBlocks, type Template } from "../../jinja/index.ts";
import type { ProjectNode, ResourceType } from "../api.ts";
import type { Evaluation, ParseContext } from "../context/parse-context.ts";
import { getCachedTemplate } from "../context/templates.ts";
import { type Fields, toData, toFields, toList, toText } from "../fields.ts";
import { Memo } from "../memo.ts";
import type { Package, PackageFile } from "../packages/package.ts";
import {
  getChildItems,
  getItemConfig,
  type ModelVersion,
  type SchemaEntry,
  type Section,
  type YamlItem,
} from "../schema/entry.ts";
import { appendYamlPath } from "../yaml-file.ts";
import type { NodeEnvironment } from "./base-node.ts";
import { NO_CALLS } from "./base-node.ts";
import { parseLiteralCall } from "./literal-call.ts";
import { getRequestedConfigs, parsePythonCalls } from "./python.ts";
import type { ReferenceCall } from "./reference-call.ts";
import { TemplateNode } from "./template-node.ts";

/** A file's YAML entry depends on which other files exist. */
export interface FileNodeEnvironment extends NodeEnvironment {
  readonly nodes: NodeEnvironment["nodes"] & { findByStem(type: FileNodeType, stem: string): readonly FileNode[] };
}

export const SECTION_BY_NODE_TYPE = {
  model: "models",
  seed: "seeds",
  snapshot: "snapshots",
  analysis: "analyses",
  function: "functions",
  test: "data_tests",
} as const satisfies Partial<Record<ResourceType, Section>>;
export type FileNodeType = keyof typeof SECTION_BY_NODE_TYPE;

interface Patch {
  readonly entry?: SchemaEntry;
  readonly version?: ModelVersion;
}

function hasConstraints(item: YamlItem | undefined): boolean {
  return (
    Boolean(item?.fields.constraints) || toList(item?.fields.columns).some((column) => toFields(column).constraints)
  );
}

function getOverloadStems(entry: SchemaEntry): string[] {
  return getChildItems(entry, "overloads").flatMap(({ fields }) => toText(fields.defined_in) ?? []);
}

/** dbt strips leading and trailing whitespace from a file before rendering it. */
export function parseStripped(text: string, file: string): Template {
  const start = text.length - text.trimStart().length;
  return parseTemplate(text, file, { start, end: Math.max(start, text.trimEnd().length) });
}

/** A model, seed, analysis, function or singular test: one file, and at most one YAML entry. */
export class FileNode extends TemplateNode {
  declare readonly environment: FileNodeEnvironment;
  readonly source: PackageFile;
  readonly resourceType: FileNodeType;
  /** The node's name, unless YAML declares the file as a model version. */
  readonly stem: string;
  protected readonly initialFqn: readonly string[];
  private plainId: string | undefined;
  private readonly patchMemo: Memo<Patch>;

  constructor(
    environment: FileNodeEnvironment,
    pkg: Package,
    source: PackageFile,
    resourceType: FileNodeType,
    stem: string = source.stem,
    directories: readonly string[] = resourceType === "analysis"
      ? ["analysis", ...source.directories]
      : source.directories,
  ) {
    super(environment, pkg, source.file);
    this.patchMemo = new Memo<Patch>(
      environment.memos,
      () => this.findPatch(),
      (a, b) => a.entry === b.entry && a.version === b.version,
    );
    this.source = source;
    this.resourceType = resourceType;
    this.stem = stem;
    this.initialFqn = [pkg.name, ...directories, stem];
  }

  get properties(): SchemaEntry | undefined {
    return this.patchMemo.get().entry;
  }

  override get versionEntry(): ModelVersion | undefined {
    return this.resourceType === "model" ? this.patchMemo.get().version : undefined;
  }

  get version(): ProjectNode["version"] {
    const version = this.versionEntry;
    return (
      version && {
        value: toData(version.value) as string | number,
        isLatest: version.isLatest,
        yamlLocation: version.yamlLocation,
      }
    );
  }

  get name(): string {
    return (this.versionEntry && this.properties?.name) ?? this.stem;
  }

  override get id(): string {
    if (this.versionEntry) return `${super.id}.v${this.versionEntry.label}`;
    this.plainId ??= super.id;
    return this.plainId;
  }

  get fqn(): readonly string[] {
    const version = this.versionEntry;
    return version ? [...this.initialFqn.slice(0, -1), this.name, `v${version.label}`] : this.initialFqn;
  }

  override get path(): string {
    const prefix = this.resourceType === "analysis" ? ["analysis"] : [];
    return [...prefix, ...this.source.directories, this.file.slice(this.file.lastIndexOf("/") + 1)].join("/");
  }

  override get language(): ProjectNode["language"] {
    if (this.resourceType === "seed" || this.source.extension === "js") return undefined;
    return this.source.extension === "py" ? "python" : "sql";
  }

  protected get text(): string {
    return this.environment.files.getText(this.file) ?? "";
  }

  getTemplate(): Template {
    return parseStripped(this.text, this.file);
  }

  override get rawCode(): string {
    return this.language ? this.text.trim() : "";
  }

  protected override evaluate(): Evaluation {
    if (this.resourceType === "seed") return { calls: NO_CALLS, configs: [] };
    if (this.language !== "python") return super.evaluate();
    const calls = parsePythonCalls(this.text, this.file);
    const evaluation = this.createParseContext().evaluate(...calls);
    return { ...evaluation, configs: [...evaluation.configs, ...getRequestedConfigs(calls)] };
  }

  protected override get patchConfigs(): readonly Fields[] {
    const { entry, version } = this.patchMemo.get();
    const isPython = this.language === "python" && this.resourceType === "model";
    const layers = [
      isPython ? { materialized: "table" } : undefined,
      entry && getItemConfig(entry),
      version && getItemConfig(version),
    ];
    return layers.filter((config): config is Fields => config !== undefined && Object.keys(config).length > 0);
  }

  /** An overload's file belongs to its function and is not a separate node. */
  override get enabled(): boolean {
    const isOverload =
      this.resourceType === "function" &&
      this.environment.schemas
        .listEntries("functions")
        .some((entry) => entry.pkg === this.pkg && getOverloadStems(entry).includes(this.stem));
    return !isOverload && super.enabled;
  }

  /** A foreign key's `to` adds an edge, as does each reference in a function's overloads. */
  protected override get declaredCalls(): readonly ReferenceCall[] {
    const { entry, version } = this.patchMemo.get();
    if (entry && this.resourceType === "function") {
      const files = getOverloadStems(entry).flatMap((stem) => this.environment.nodes.findByStem("function", stem));
      return files.filter(({ pkg }) => pkg === this.pkg).flatMap(({ evaluation }) => evaluation.calls);
    }
    if (!entry || this.resourceType !== "model" || ![entry, version].some(hasConstraints)) return NO_CALLS;
    return [version?.fields.constraints ? version : entry, ...this.columnItems]
      .flatMap((owner) => getChildItems(owner, "constraints"))
      .filter(({ fields }) => fields.type === "foreign_key")
      .flatMap(({ fields, yamlLocation }) => parseLiteralCall(fields.to, appendYamlPath(yamlLocation, "to")));
  }

  private get isEnabledBeforePatch(): boolean {
    return (
      this.environment.configs.merge(this.pkg, this.resourceType, this.initialFqn, this.evaluation.configs).enabled !==
      false
    );
  }

  /** Finds the node's YAML entry in its package, or in a package that has no enabled node with that name. */
  private findPatch(): Patch {
    const { environment, pkg, stem, resourceType } = this;
    const hasFile = (name: string): boolean =>
      environment.nodes.findByStem(resourceType, name).some((node) => node.pkg === pkg);
    const entries = environment.schemas.getEntries(SECTION_BY_NODE_TYPE[resourceType], stem);
    for (const entry of entries) {
      if (entry.pkg !== pkg) continue;
      if (entry.versions.length === 0) return { entry };
      const version =
        entry.versions.find((candidate) => candidate.stem === stem) ??
        entry.versions.find((candidate) => candidate.isLatest && !hasFile(candidate.stem));
      if (version) return { entry, version };
    }
    const hasEnabledLocalNode = (entry: SchemaEntry): boolean =>
      environment.nodes
        .findByStem(resourceType, stem)
        .some((node) => node.pkg === entry.pkg && node.isEnabledBeforePatch);
    return { entry: entries.find((entry) => entry.versions.length === 0 && !hasEnabledLocalNode(entry)) };
  }
}

/** A `{% snapshot %}` block. */
export class SnapshotBlockNode extends FileNode {
  constructor(environment: FileNodeEnvironment, pkg: Package, source: PackageFile, name: string) {
    super(environment, pkg, source, "snapshot", name, [...source.directories, source.stem]);
  }

  private get spans(): { readonly name: Span; readonly body: Span } {
    const emptySpan = { start: 0, end: 0 };
    return (
      scanBlocks(this.text).blocks.find(({ name }) => name.name === this.stem) ?? { name: emptySpan, body: emptySpan }
    );
  }

  override getTemplate(): Template {
    return parseTemplate(this.text, this.file, this.spans.body);
  }

  override get rawCode(): string {
    return this.text.slice(this.spans.body.start, this.spans.body.end);
  }

  override get defaultLocation(): Location {
    const { start, end } = this.spans.name;
    return { file: this.file, span: { start, end } };
  }
}

/** A snapshot that YAML defines with `relation:`. */
export class YamlSnapshotNode extends FileNode {
  private readonly entry: SchemaEntry;

  constructor(environment: FileNodeEnvironment, entry: SchemaEntry) {
    super(environment, entry.pkg, entry.source, "snapshot", entry.name);
    this.entry = entry;
  }

  override get rawCode(): string {
    return `select * from {{ ${toText(this.entry.fields.relation)} }}`;
  }

  override getTemplate(): Template {
    return getCachedTemplate(this.rawCode);
  }

  protected override createParseContext(): ParseContext {
    const context = super.createParseContext();
    context.yamlLocation = appendYamlPath(this.entry.yamlLocation, "relation");
    return context;
  }
}
