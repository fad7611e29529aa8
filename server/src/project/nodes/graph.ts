import { groupByKeys } from "../../base/collections.ts";
import { Memo, MemoTable } from "../memo.ts";
import type { SchemaIndex } from "../schema/schema-index.ts";
import type { BaseNode, NodeEnvironment } from "./base-node.ts";
import { FileNode } from "./file-node.ts";
import type { NodeIndex } from "./node-index.ts";
import { SourceNode } from "./source.ts";

interface GraphEnvironment extends Pick<NodeEnvironment, "memos" | "packages" | "macros" | "resolver"> {
  readonly schemas: SchemaIndex;
  readonly nodes: NodeIndex;
}

/** Queries over the entire project graph. */
export class Graph {
  private readonly environment: GraphEnvironment;
  private readonly allNodes: Memo<readonly BaseNode[]>;
  private readonly enabledNodes: Memo<readonly BaseNode[]>;
  private readonly sourceNodes: Memo<readonly BaseNode[]>;
  private readonly byId: Memo<ReadonlyMap<string, readonly BaseNode[]>>;
  private readonly byParent: Memo<ReadonlyMap<string, readonly BaseNode[]>>;
  private readonly singularByParent: Memo<ReadonlyMap<string, readonly BaseNode[]>>;
  private readonly nodesById: MemoTable<BaseNode>;
  private readonly sharedWarmUp = this.iterateSharedSteps();
  private indexing: { readonly iterator: Iterator<unknown>; readonly startedAt: number } | undefined;
  private indexedAt = 0;

  constructor(environment: GraphEnvironment) {
    this.environment = environment;
    this.allNodes = new Memo(environment.memos, () => {
      const { nodes, schemas } = this.environment;
      const entries = schemas.listEntries();
      return [...nodes.listFileNodes(), ...nodes.operations, ...nodes.listYamlNodes(entries)];
    });
    this.enabledNodes = new Memo(environment.memos, () => this.listNodes().filter((node) => node.enabled));
    this.sourceNodes = new Memo(environment.memos, () =>
      this.environment.schemas
        .listEntries("sources")
        .flatMap((entry) => this.environment.nodes.getEntryNodes(entry).defined),
    );
    this.byId = new Memo(environment.memos, () => Map.groupBy(this.listNodes(), (node) => node.id));
    this.byParent = new Memo(environment.memos, () => groupByKeys(this.listEnabledNodes(), (node) => node.dependsOn));
    this.singularByParent = new Memo(environment.memos, () =>
      groupByKeys(this.environment.nodes.listFileNodes("test"), (node) => node.dependsOn),
    );
    this.nodesById = new MemoTable(environment.memos, (id) => this.findById(id));
  }

  listNodes(): readonly BaseNode[] {
    return this.allNodes.get();
  }

  listEnabledNodes(): readonly BaseNode[] {
    return this.enabledNodes.get();
  }

  listSources(): readonly BaseNode[] {
    return this.sourceNodes.get();
  }

  getChildren(id: string): readonly BaseNode[] {
    return this.byParent.get().get(id) ?? [];
  }

  /** Returns enabled nodes first, since a disabled node may share the id of an enabled one. */
  getNodesById(id: string): readonly BaseNode[] {
    return this.nodesById.get(id);
  }

  getTests(node: BaseNode): BaseNode[] {
    const { nodes, schemas } = this.environment;
    const entry = node instanceof FileNode ? node.properties : undefined;
    const generic = node instanceof SourceNode ? node.tests : entry ? nodes.getEntryNodes(entry).getTests() : [];
    const unit = nodes.listYamlNodes(node.resourceType === "model" ? schemas.getEntries("unit_tests", node.name) : []);
    return [
      ...generic.filter((test) => test.testTarget.version === node.versionEntry),
      ...unit.filter((test) => test.parents.includes(node)),
      ...(this.singularByParent.get().get(node.id) ?? []),
    ].filter((test) => test.enabled);
  }

  /** An edit queues another pass instead of restarting the current one, which continuous typing would starve. */
  indexWithinBudget(milliseconds: number): boolean {
    const deadline = performance.now() + milliseconds;
    while (this.indexedAt !== this.environment.memos.revision) {
      const indexing = this.indexing ?? {
        iterator: this.iterateIndexSteps(),
        startedAt: this.environment.memos.revision,
      };
      // A generator that throws reports `done` afterwards, so a cancelled pass must be discarded.
      this.indexing = undefined;
      if (indexing.iterator.next().done) {
        this.indexedAt = indexing.startedAt;
        continue;
      }
      this.indexing = indexing;
      if (performance.now() >= deadline) return false;
    }
    return true;
  }

  *iterateWarmUpSteps(file: string): Generator<unknown> {
    // The iterator is shared, so that the next edit does not restart it.
    while (!this.sharedWarmUp.next().done) yield;
    for (const node of this.environment.nodes.getNodesInFile(file)) {
      yield node.properties;
      yield node.settings;
      for (const call of node.calls) {
        const { target } = this.environment.resolver.resolve(call, node.pkg);
        yield;
        yield target?.resolvedRelation;
      }
    }
  }

  /** Yields the steps that evaluating any node depends on. */
  private *iterateSharedSteps(): Generator<unknown> {
    const { macros, schemas, nodes, packages } = this.environment;
    for (const pkg of packages.projectPackages) yield pkg.getFilesByRole("model");
    yield nodes.listFileNodes("model");
    // Any lookup builds the index by stem.
    yield nodes.findByStem("model", "");
    for (const file of schemas.listFiles()) yield file.hasNonLiteralNames.get();
    for (const scan of macros.listFileScans()) yield scan.get();
  }

  private *iterateIndexSteps(): Generator<unknown> {
    const { schemas, nodes } = this.environment;
    yield* this.iterateSharedSteps();
    for (const file of schemas.listFiles()) yield file.names.get();
    const entries = schemas.listEntries();
    const fromFiles = nodes.listFileNodes();
    for (const node of fromFiles) yield node.settings;
    for (const entry of entries) yield nodes.getEntryNodes(entry).getTests();
    const evaluateNode = (node: BaseNode): unknown => node.enabled && node.dependsOn && node.resolvedRelation;
    for (const node of [...fromFiles, ...nodes.operations]) yield evaluateNode(node);
    for (const entry of entries) for (const node of nodes.listYamlNodes([entry])) yield evaluateNode(node);
  }

  private findById(id: string): BaseNode[] {
    const matches = this.getCandidatesForId(id).filter((node) => node.id === id);
    return matches.length > 1
      ? matches.toSorted((a, b) => Number(b.isEnabledByConfig) - Number(a.isEnabledByConfig))
      : matches;
  }

  /** Narrows the search by the resource type and name in `id` where possible. */
  private getCandidatesForId(id: string): readonly BaseNode[] {
    const { nodes } = this.environment;
    const [type, , ...segments] = id.split(".");
    const prefixes = segments.map((_, index) => segments.slice(0, index + 1).join("."));
    switch (type) {
      case "model":
      case "seed":
      case "snapshot":
        return prefixes.flatMap((name) => nodes.getRefTargets(name));
      case "source":
        return prefixes.flatMap((name, index) => nodes.findSourceTables(name, segments.slice(index + 1).join(".")));
      default:
        return this.byId.get().get(id) ?? [];
    }
  }
}
