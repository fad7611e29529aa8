import { isDeepStrictEqual } from "node:util";
import { groupByKeys } from "../../base/collections.ts";
import { scanBlocks } from "../../jinja/index.ts";
import type { Uncertainty } from "../api.ts";
import { toFields, toList, toText } from "../fields.ts";
import { areItemsEqual, KeyedCache, Memo, MemoTable } from "../memo.ts";
import { type FileRole, getFilePath, type Package, type PackageFile } from "../packages/package.ts";
import type { SchemaEntry } from "../schema/entry.ts";
import type { SchemaIndex } from "../schema/schema-index.ts";
import { getUnrenderedUncertainty } from "../uncertainty.ts";
import type { BaseNode } from "./base-node.ts";
import { createDeclaredNodes } from "./declared.ts";
import type { FileNodeEnvironment } from "./file-node.ts";
import { FileNode, type FileNodeType, SnapshotBlockNode, YamlSnapshotNode } from "./file-node.ts";
import { createGenericTests, GenericTestNode, getTestTargets } from "./generic-test.ts";
import { createOperations } from "./operation.ts";
import { createSourceTables, type SourceNode } from "./source.ts";

interface NodeIndexEnvironment extends FileNodeEnvironment {
  readonly schemas: SchemaIndex;
}

const ROLES: readonly (readonly [FileNodeType, FileRole])[] = [
  ["model", "model"],
  ["snapshot", "snapshot"],
  ["analysis", "analysis"],
  ["test", "singularTest"],
  ["seed", "seed"],
  ["function", "function"],
];

const NONE: readonly never[] = [];

/** The nodes defined in one file. */
interface FileNodes {
  listValues(): readonly FileNode[];
}

/** The nodes defined by one YAML entry. */
interface EntryNodes {
  readonly defined: readonly BaseNode[];
  readonly tables?: ReadonlyMap<string, readonly SourceNode[]>;
  readonly getTests: () => readonly GenericTestNode[];
}

/** Every node, enabled or not, by file and by name. It evaluates no SQL. */
export class NodeIndex {
  private readonly environment: NodeIndexEnvironment;
  readonly operations: readonly BaseNode[];
  private readonly caches: readonly {
    readonly type: FileNodeType;
    readonly files: KeyedCache<PackageFile, FileNodes>;
  }[];
  private readonly stems: ReadonlyMap<
    FileNodeType,
    { readonly byStem: Memo<ReadonlyMap<string, readonly FileNode[]>>; readonly table: MemoTable<FileNode> }
  >;
  private readonly refTargets: MemoTable<BaseNode>;
  private readonly entries = new WeakMap<SchemaEntry, Memo<EntryNodes>>();
  private readonly semantics: Memo<ReadonlyMap<string, readonly BaseNode[]>>;
  private readonly unrenderedSourceUncertainty: Memo<Uncertainty | undefined>;

  constructor(environment: NodeIndexEnvironment) {
    this.environment = environment;
    this.stems = new Map(
      ROLES.map(([type]) => {
        const byStem = new Memo(environment.memos, () => Map.groupBy(this.listFileNodes(type), (node) => node.stem));
        return [type, { byStem, table: new MemoTable(environment.memos, (stem) => byStem.get().get(stem) ?? NONE) }];
      }),
    );
    this.refTargets = new MemoTable(environment.memos, (name) => this.computeRefTargets(name));
    this.semantics = new Memo(environment.memos, () => this.indexSemantics());
    this.unrenderedSourceUncertainty = new Memo(
      environment.memos,
      () =>
        getUnrenderedUncertainty(
          this.environment.setup,
          ...this.environment.schemas.listEntries("sources").map(({ name }) => name),
        ),
      isDeepStrictEqual,
    );
    const packages = environment.packages.projectPackages;
    this.operations = packages.flatMap((pkg) => createOperations(environment, pkg));
    this.caches = packages.flatMap((pkg) =>
      ROLES.map(([type, role]) => ({
        type,
        files: new KeyedCache(
          environment.memos,
          () => pkg.getFilesByRole(role),
          getFilePath,
          (source) => this.createFileNodes(pkg, source, type),
        ),
      })),
    );
  }

  listFileNodes(type?: FileNodeType): FileNode[] {
    const caches = this.caches.filter((cache) => type === undefined || cache.type === type);
    return caches.flatMap(({ files }) => files.listValues().flatMap((nodes) => nodes.listValues()));
  }

  getNodesInFile(file: string): BaseNode[] {
    const hooks = this.operations.filter((node) => node.file === file);
    return [...this.caches.flatMap(({ files }) => files.get(file)?.listValues() ?? []), ...hooks];
  }

  /** `stem` is the file name without its extension, or the name of a snapshot block. */
  findByStem(type: FileNodeType, stem: string): readonly FileNode[] {
    return this.stems.get(type)?.table.get(stem) ?? NONE;
  }

  /** The models, seeds and snapshots of this name, in every version and package. */
  getRefTargets(name: string): readonly BaseNode[] {
    return this.refTargets.get(name);
  }

  /** A cheap check that no edit has replaced `node`. */
  isCurrent(node: BaseNode): boolean {
    if (!(node instanceof GenericTestNode)) return this.getNodesInFile(node.file).includes(node);
    const { name, yamlLocation } = node.testTarget.entry;
    const entries = this.environment.schemas.findFile(node.file)?.content.get().byName.get(name);
    return entries?.some((entry) => entry.yamlLocation === yamlLocation) ?? false;
  }

  findSourceTables(sourceName: string, tableName: string): readonly SourceNode[] {
    const tables: SourceNode[] = [];
    for (const entry of this.environment.schemas.getEntries("sources", sourceName)) {
      tables.push(...(this.getEntryNodes(entry).tables?.get(tableName) ?? NONE));
    }
    return tables;
  }

  /** A source or table whose name could not be rendered may be the requested one. */
  getMissingSourceUncertainty(sourceName: string): Uncertainty | undefined {
    const tables = this.environment.schemas
      .getEntries("sources", sourceName)
      .flatMap((entry) => this.getEntryNodes(entry).defined);
    return tables.length > 0
      ? getUnrenderedUncertainty(this.environment.setup, ...tables.map(({ name }) => name))
      : this.unrenderedSourceUncertainty.get();
  }

  /** Returns the metrics called `name`, or the semantic models that have the measure `name`. */
  findSemanticNodes(kind: "metric" | "measure", name: string): readonly BaseNode[] {
    return this.semantics.get().get(`${kind}:${name}`) ?? [];
  }

  getEntryNodes(entry: SchemaEntry): EntryNodes {
    let nodes = this.entries.get(entry);
    if (!nodes) {
      nodes = this.createEntryMemo(entry);
      this.entries.set(entry, nodes);
    }
    return nodes.get();
  }

  /** Returns the file nodes that `entry` describes. */
  getDescribedNodes(entry: SchemaEntry): FileNode[] {
    const stems = [entry.name, ...entry.versions.map(({ stem }) => stem)];
    const candidates = ROLES.flatMap(([type]) => [...new Set(stems)].flatMap((stem) => this.findByStem(type, stem)));
    return candidates.filter((node) => node.properties === entry);
  }

  listYamlNodes(entries: readonly SchemaEntry[]): BaseNode[] {
    return entries.flatMap((entry) => {
      const { defined, getTests } = this.getEntryNodes(entry);
      return [...defined, ...getTests()];
    });
  }

  private createFileNodes(pkg: Package, source: PackageFile, type: FileNodeType): FileNodes {
    const { environment } = this;
    if (type !== "snapshot") {
      const nodes = [new FileNode(environment, pkg, source, type)];
      return { listValues: () => nodes };
    }
    const listSnapshotNames = (): string[] =>
      scanBlocks(environment.files.getText(source.file) ?? "").blocks.flatMap(({ tag, name }) =>
        tag === "snapshot" ? name.name : [],
      );
    return new KeyedCache(
      environment.memos,
      listSnapshotNames,
      String,
      (name) => new SnapshotBlockNode(environment, pkg, source, name),
    );
  }

  private createEntryMemo(entry: SchemaEntry): Memo<EntryNodes> {
    const { environment } = this;
    if (entry.section === "sources") {
      const overrides = new Memo<readonly SchemaEntry[]>(
        environment.memos,
        () =>
          environment.schemas
            .getEntries("sources", entry.name)
            .filter(({ fields }) => fields.overrides === entry.pkg.name),
        areItemsEqual,
      );
      return new Memo(environment.memos, () => {
        const defined = entry.fields.overrides ? [] : createSourceTables(environment, entry, overrides.get()[0]);
        return {
          defined,
          tables: Map.groupBy(defined, ({ name }) => name),
          getTests: () => defined.flatMap(({ tests }) => tests),
        };
      });
    }
    const isTestable = ["models", "seeds", "snapshots"].includes(entry.section);
    let tests: readonly GenericTestNode[] | undefined = isTestable ? undefined : [];
    return new Memo(environment.memos, () => ({
      defined:
        entry.section === "snapshots" && entry.fields.relation
          ? [new YamlSnapshotNode(environment, entry)]
          : createDeclaredNodes(environment, entry),
      getTests: () => (tests ??= getTestTargets(entry).flatMap((subject) => createGenericTests(environment, subject))),
    }));
  }

  private computeRefTargets(name: string): BaseNode[] {
    const { schemas } = this.environment;
    const stems = new Set([name]);
    for (const { versions } of schemas.getEntries("models", name)) for (const { stem } of versions) stems.add(stem);
    // The complete result is memoized, so the per-stem memo table is bypassed.
    const getByStem = (type: FileNodeType, stem: string): readonly FileNode[] =>
      this.stems.get(type)?.byStem.get().get(stem) ?? NONE;
    const targets: BaseNode[] = [];
    for (const stem of stems) targets.push(...getByStem("model", stem).filter((node) => node.name === name));
    targets.push(...getByStem("seed", name), ...getByStem("snapshot", name));
    for (const entry of schemas.getEntries("snapshots", name)) targets.push(...this.getEntryNodes(entry).defined);
    return targets;
  }

  private indexSemantics(): Map<string, BaseNode[]> {
    const entries = [
      ...this.environment.schemas.listEntries("metrics"),
      ...this.environment.schemas.listEntries("semantic_models"),
    ];
    return groupByKeys(this.listYamlNodes(entries), (node) =>
      node.resourceType === "metric"
        ? `metric:${node.name}`
        : toList(node.properties?.fields.measures).map((measure) => `measure:${toText(toFields(measure).name)}`),
    );
  }
}
