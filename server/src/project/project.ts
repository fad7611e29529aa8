import { isDeepStrictEqual } from "node:util";
import type { AdapterDefinition } from "../adapters/definition.ts";
import { isInside, joinPath } from "../base/paths.ts";
import { UserError } from "../base/user-error.ts";
import { runWithCancellation } from "../jinja/index.ts";
import type {
  CancellationCheck,
  CompileOptions,
  CompileResult,
  DataMap,
  DocBlock,
  MacroInfo,
  OwningPackage,
  Project,
  ProjectDiagnostic,
  ProjectMemo,
  ProjectNode,
  ProjectSetup,
} from "./api.ts";
import { type Body, compileBody, renderBody } from "./compile/body.ts";
import { compileNode } from "./compile/compile.ts";
import { Engine } from "./engine.ts";
import { toDataMap } from "./fields.ts";
import { collectFileDiagnostics, collectLoadDiagnostics, getNodesInFile } from "./file-diagnostics.ts";
import type { FileStore } from "./files.ts";
import { createMacroInfo } from "./macros/macro-info.ts";
import { Memo } from "./memo.ts";
import { BaseNode } from "./nodes/base-node.ts";
import { parseStripped } from "./nodes/file-node.ts";
import { collectRefNames } from "./nodes/ref-names.ts";
import { TemplateNode } from "./nodes/template-node.ts";
import { DEPENDENCY_FILES } from "./packages/load.ts";
import { ProjectOutline } from "./packages/outline.ts";
import type { Package } from "./packages/package.ts";

type RefNames = ReturnType<Project["listRefNames"]>;

/** A facade over an `Engine`, which is recreated whenever the setup or a project file changes. */
export class OpenProject implements Project {
  private readonly store: FileStore;
  /** Finds the engine of another workspace project by `name`, for cross-project refs. */
  private readonly findSiblingEngine: (name: string) => Engine | undefined;
  readonly root: string;
  readonly outline: ProjectOutline;
  private readonly currentSetup: Memo<ProjectSetup>;
  private readonly currentEngine: Memo<Engine>;
  private readonly macroInfos: Memo<readonly MacroInfo[]>;
  // Two memos, since loading all YAML changes the result without invalidating any input.
  private readonly initialRefNames: Memo<RefNames>;
  private readonly allRefNames: Memo<RefNames>;
  private readonly featureMemos = new WeakMap<object, ProjectMemo<unknown>>();
  private readonly revisionCaches = new WeakMap<object, ProjectMemo<unknown>>();
  private isStarted = false;

  constructor(
    store: FileStore,
    root: string,
    getSetup: (root: string) => ProjectSetup,
    findSiblingEngine: (name: string) => Engine | undefined,
  ) {
    this.store = store;
    this.findSiblingEngine = findSiblingEngine;
    this.root = root;
    this.macroInfos = new Memo(store.memos, () =>
      this.engine.macros.listMacros().map((macro) => createMacroInfo(this.engine, macro)),
    );
    this.initialRefNames = new Memo(store.memos, () => collectRefNames(this.engine), isDeepStrictEqual);
    this.allRefNames = new Memo(store.memos, () => collectRefNames(this.engine), isDeepStrictEqual);
    this.outline = new ProjectOutline(store, root);
    this.currentSetup = new Memo(store.memos, () => getSetup(root));
    this.currentEngine = new Memo(store.memos, () => new Engine(store, root, this.setup, findSiblingEngine));
  }

  get engine(): Engine {
    this.isStarted = true;
    return this.currentEngine.get();
  }

  /** Undefined until the first access to `engine`. */
  get engineInUse(): Engine | undefined {
    return this.isStarted ? this.engine : undefined;
  }

  reload(): void {
    this.currentSetup.invalidate();
  }

  get name(): string {
    return this.outline.name ?? this.engine.root.name;
  }

  get adapter(): AdapterDefinition {
    return this.engine.adapterDefinition;
  }

  get setup(): ProjectSetup {
    return this.currentSetup.get();
  }

  get definition(): DataMap {
    return toDataMap(this.engine.root.definition);
  }

  get paths(): Project["paths"] {
    return this.engine.root.paths;
  }

  get revision(): number {
    return this.store.memos.revision;
  }

  createMemo<T>(compute: (previous: T | undefined) => T, isEqual?: (a: T, b: T) => boolean): ProjectMemo<T> {
    return new Memo(this.store.memos, compute, isEqual);
  }

  getMemoized<T>(compute: (project: Project) => T): T {
    return this.getKeyedMemo(this.featureMemos, compute, () => compute(this));
  }

  getRevisionCache<T>(create: (project: Project) => T): T {
    return this.getKeyedMemo(this.revisionCaches, create, () => {
      this.store.memos.trackedRevision.get();
      return create(this);
    });
  }

  suspendDependencyTracking(): void {
    this.store.memos.suspendDependencyTracking();
  }

  readText(file: string): string | undefined {
    // The engine never reads a seed's content, so dependency tracking for it starts here.
    if (/\.csv$/i.test(file) && this.outline.containsPath(file)) return this.store.getText(file);
    try {
      return this.store.readCurrentText(file);
    } catch (error) {
      if (error instanceof UserError) return undefined;
      throw error;
    }
  }

  listFiles(): readonly string[] {
    const { root } = this.engine;
    const dependencies = DEPENDENCY_FILES.map((name) => joinPath(this.root, name));
    return [
      ...new Set([
        root.projectFile,
        ...dependencies.filter((file) => this.store.getText(file) !== undefined),
        ...root.listFiles(),
      ]),
    ];
  }

  listNodes(): readonly ProjectNode[] {
    return this.engine.graph.listEnabledNodes();
  }

  findNode(id: string): BaseNode | undefined {
    return this.getOwningEngine(id.split(".")[1] ?? "")?.graph.getNodesById(id)[0];
  }

  getNodesInFile(file: string): readonly BaseNode[] {
    return getNodesInFile(this.engine, file);
  }

  listRefNames(): RefNames {
    return (this.engine.schemas.isFullyLoaded ? this.allRefNames : this.initialRefNames).get();
  }

  listSources(): readonly ProjectNode[] {
    return this.engine.graph.listSources();
  }

  resolveRef(name: string, options: Parameters<Project["resolveRef"]>[1] = {}): ProjectNode | undefined {
    const { packageName, version, from } = options;
    const args = packageName === undefined ? [name] : [packageName, name];
    return this.engine.resolver.resolve({ kind: "ref", args, version }, this.getPackageOrRoot(from)).target;
  }

  resolveSource(sourceName: string, tableName: string): ProjectNode | undefined {
    return this.engine.resolver.resolve({ kind: "source", args: [sourceName, tableName] }, this.engine.root).target;
  }

  getChildren(node: ProjectNode): readonly ProjectNode[] {
    return this.engine.graph.getChildren(node.id);
  }

  getTests(node: ProjectNode): readonly ProjectNode[] {
    const current = this.findCurrentNode(node);
    return (current && this.getOwningEngine(current.packageName)?.graph.getTests(current)) ?? [];
  }

  listMacros(): readonly MacroInfo[] {
    return this.macroInfos.get();
  }

  resolveMacro(name: string, from?: string): MacroInfo | undefined {
    const { macros } = this.engine;
    const [first = "", second] = name.split(".");
    const macro =
      second === undefined
        ? macros.findInScope(first, this.getPackageOrRoot(from))
        : macros.findInNamespace(first, second);
    return macro && createMacroInfo(this.engine, macro);
  }

  overridesTestSql(): boolean {
    return this.engine.macros.overridesTestSql();
  }

  getMissingMacroReason(name: string): string | undefined {
    return this.engine.macros.getMissingUncertainty(name)?.message;
  }

  getMissingNodeReason(kind: "ref" | "source", sourceName = ""): string | undefined {
    return this.engine.resolver.getUncertainty({ kind, args: [sourceName] })?.message;
  }

  listDocBlocks(): readonly DocBlock[] {
    return this.engine.docs.listBlocks();
  }

  getVars(packageName?: string): DataMap {
    return toDataMap(this.engine.getVars(this.getPackageOrRoot(packageName)));
  }

  compile(node: ProjectNode, options: CompileOptions = {}): CompileResult {
    return runWithCancellation(options.checkCancellation, () => this.compileCurrentNode(node, options));
  }

  private compileCurrentNode(inputNode: ProjectNode, options: CompileOptions): CompileResult {
    const node = this.findCurrentNode(inputNode);
    if (!node) return createNoSqlResult(`${inputNode.name} is no longer in the project.`);
    const { text, ...shared } = options;
    if (!(node instanceof TemplateNode) && text === undefined)
      return createNoSqlResult(`A ${node.resourceType} has no SQL.`);
    const hasDefaultOptions =
      !shared.fullRefresh && !shared.storeFailures && !shared.inline?.size && !shared.resolveLookup;
    if (hasDefaultOptions && text === undefined && !options.bodyOnly) return (node as TemplateNode).compiled;
    const getBody = (bodyNode: BaseNode): Body => {
      if (bodyNode === node && text !== undefined) return renderBody(node, parseStripped(text, node.file), options);
      if (hasDefaultOptions) return (bodyNode as TemplateNode).body;
      // An inlined draft has no existing table to append to.
      return compileBody(bodyNode as TemplateNode, bodyNode === node ? shared : { ...shared, fullRefresh: true });
    };
    return compileNode(node, getBody, options.bodyOnly);
  }

  getDiagnostics(file: string): readonly ProjectDiagnostic[] {
    return collectFileDiagnostics(this.engine, file, this.getNodesInFile(file));
  }

  getLoadDiagnostics(): readonly ProjectDiagnostic[] {
    return collectLoadDiagnostics(this.engine);
  }

  getOwningPackage(file: string): OwningPackage {
    const { projectPackages, library, root } = this.engine.packages;
    const containingPackages = [...projectPackages, ...library].filter((pkg) => isInside(pkg.root, file));
    const { name, projectFile } = containingPackages.sort((a, b) => b.root.length - a.root.length)[0] ?? root;
    return { packageName: name, projectFile };
  }

  iterateWarmUpSteps(file: string): Iterable<unknown> {
    return this.engine.graph.iterateWarmUpSteps(file);
  }

  indexWithinBudget(milliseconds: number, checkCancellation?: CancellationCheck): boolean {
    return runWithCancellation(checkCancellation, () => this.engine.graph.indexWithinBudget(milliseconds));
  }

  private getKeyedMemo<T>(memos: WeakMap<object, ProjectMemo<unknown>>, key: object, compute: () => T): T {
    if (!memos.has(key)) memos.set(key, this.createMemo(compute));
    return memos.get(key)?.get() as T;
  }

  private getOwningEngine(packageName: string): Engine | undefined {
    const { engine } = this;
    return engine.findPackage(packageName) ? engine : this.findSiblingEngine(packageName);
  }

  private getPackageOrRoot(name: string | undefined): Package {
    return this.engine.findPackage(name) ?? this.engine.root;
  }

  /** Returns the current version of `node`, which may predate an edit. */
  private findCurrentNode(node: ProjectNode): BaseNode | undefined {
    return node instanceof BaseNode && this.engine.nodes.isCurrent(node) ? node : this.findNode(node.id);
  }
}

function createNoSqlResult(message: string): CompileResult {
  return { status: "unknown", reason: message, uncertainty: { code: "no-sql", message } };
}

/** For project-wide modules in this layer. The cast is safe, since a workspace creates only `OpenProject` instances. */
export function getEngine(project: Project): Engine {
  return (project as OpenProject).engine;
}
