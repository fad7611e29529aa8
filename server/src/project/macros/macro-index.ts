import { fileURLToPath } from "node:url";
import { normalizePath } from "../../base/paths.ts";
import type { Uncertainty } from "../api.ts";
import { diskFileSystem } from "../disk.ts";
import type { ProjectEnvironment } from "../environment.ts";
import { toFields, toList, toTexts } from "../fields.ts";
import { KeyedCache, Memo, MemoTable } from "../memo.ts";
import { getFilePath, Package } from "../packages/package.ts";
import { mayBeLibraryMacro } from "./library-names.ts";
import { type ProjectMacro, scanMacros } from "./macro-file.ts";

type MacroIndexEnvironment = Pick<
  ProjectEnvironment,
  "memos" | "files" | "setup" | "packages" | "root" | "adapterDefinition" | "findPackage"
>;

/** What running a macro needs. It has no access to nodes. */
export interface MacroEnvironment extends ProjectEnvironment {
  readonly macros: MacroIndex;
}

const LIBRARY_NAMESPACE = "dbt";

/** Resolves macros in dbt's search order. Files are only scanned for blocks; a macro is parsed on its first call. */
export class MacroIndex {
  private readonly environment: MacroIndexEnvironment;
  /** dbt's macro projects, or the fallback package if dbt is not installed. */
  private readonly library: readonly Package[];
  private readonly files: readonly KeyedCache<unknown, Memo<ProjectMacro[]>>[];
  private readonly fallbackMacros: readonly ProjectMacro[] = [];
  private readonly byName: Memo<ReadonlyMap<string, readonly ProjectMacro[]>>;
  private readonly candidates: MemoTable<ProjectMacro>;
  /** Dispatch results, keyed by calling package and namespace. */
  private readonly dispatched = new Map<Package, Map<string | undefined, MemoTable<ProjectMacro>>>();
  private readonly prefixes: readonly string[];
  private readonly searchOrders: ReadonlyMap<unknown, readonly string[]>;

  constructor(environment: MacroIndexEnvironment) {
    this.environment = environment;
    this.byName = new Memo(environment.memos, () => Map.groupBy(this.listMacros(), (macro) => macro.macroName));
    this.candidates = new MemoTable(environment.memos, (name) => this.byName.get().get(name) ?? []);
    const { files, packages, adapterDefinition, root } = environment;
    this.library = packages.library;
    if (packages.library.length === 0) {
      const file = normalizePath(fileURLToPath(new URL("./fallback-macros.jinja", import.meta.url)));
      const pkg = new Package(files, file, { name: LIBRARY_NAMESPACE }, []);
      this.library = [pkg];
      this.fallbackMacros = scanMacros(pkg, file, diskFileSystem.readText(file) ?? "");
    }
    this.files = [...packages.projectPackages, ...packages.library].map(
      (pkg) =>
        new KeyedCache(
          environment.memos,
          () => [...pkg.getFilesByRole("macro"), ...pkg.getFilesByRole("genericTest")],
          getFilePath,
          ({ file }) => new Memo(environment.memos, () => scanMacros(pkg, file, files.getText(file) ?? "")),
        ),
    );
    this.prefixes = [adapterDefinition.type, ...adapterDefinition.parents, "default"].map((type) => `${type}__`);
    const rules = toList(root.definition.dispatch).map(toFields);
    this.searchOrders = new Map(rules.map((rule) => [rule.macro_namespace, toTexts(rule.search_order)]));
  }

  /** Returns one memo per file, so that callers can scan incrementally. */
  listFileScans(): Memo<ProjectMacro[]>[] {
    return this.files.flatMap((cache) => cache.listValues());
  }

  listMacros(): ProjectMacro[] {
    return [...this.listFileScans().flatMap((scan) => scan.get()), ...this.fallbackMacros];
  }

  getMacrosInFile(file: string): ProjectMacro[] {
    return this.files.flatMap((cache) => cache.get(file)?.get() ?? []);
  }

  findByName(name: string): readonly ProjectMacro[] {
    return this.candidates.get(name);
  }

  isLibrary(pkg: Package): boolean {
    return this.library.includes(pkg);
  }

  hasNamespace(name: string): boolean {
    return name === LIBRARY_NAMESPACE || this.environment.findPackage(name) !== undefined;
  }

  /** Resolves the qualified name `namespace.name`. */
  findInNamespace(namespace: string, name: string): ProjectMacro | undefined {
    const isLibrary = namespace === LIBRARY_NAMESPACE;
    for (const macro of this.findByName(name)) {
      if (isLibrary ? this.isLibrary(macro.pkg) : macro.pkg.name === namespace) return macro;
    }
    return undefined;
  }

  /** Resolves an unqualified `name` in the calling package `from`, then the root project, then dbt. */
  findInScope(name: string, from: Package): ProjectMacro | undefined {
    const candidates = this.findByName(name);
    if (candidates.length === 0) return undefined;
    let rootMacro: ProjectMacro | undefined;
    // `candidates` is ordered with the root project first and the library last.
    for (const macro of candidates) {
      if (this.isLibrary(macro.pkg)) return rootMacro ?? macro;
      if (macro.pkg === from) return macro;
      if (macro.pkg === this.environment.root) rootMacro ??= macro;
    }
    return rootMacro;
  }

  dispatch(name: string, namespace: string | undefined, from: Package): ProjectMacro | undefined {
    const tables = this.dispatched.get(from) ?? new Map<string | undefined, MemoTable<ProjectMacro>>();
    const table =
      tables.get(namespace) ??
      new MemoTable(this.environment.memos, (macroName) => this.findImplementation(macroName, namespace, from));
    if (!tables.has(namespace)) this.dispatched.set(from, tables.set(namespace, table));
    return table.get(name)[0];
  }

  private findImplementation(name: string, namespace: string | undefined, from: Package): ProjectMacro[] {
    for (const searched of this.getSearchOrder(namespace)) {
      for (const prefix of this.prefixes) {
        const macro = searched ? this.findInNamespace(searched, prefix + name) : this.findInScope(prefix + name, from);
        if (macro) return [macro];
      }
    }
    return [];
  }

  /** Whether no project, package or adapter overrides dbt's macro `name` or its dispatch target. */
  usesDefaultImplementation(name: string, from: Package): boolean {
    const rootMacro = [this.findInScope(name, from), this.dispatch(name, LIBRARY_NAMESPACE, this.environment.root)];
    return rootMacro.every((macro) => macro?.pkg === this.library.at(-1));
  }

  private getSearchOrder(namespace: string | undefined): readonly (string | undefined)[] {
    const declared = this.searchOrders.get(namespace);
    if (declared?.length) return declared;
    return namespace !== undefined && this.hasNamespace(namespace)
      ? [this.environment.root.name, namespace]
      : [undefined];
  }

  /** Returns why the unresolved macro `name` (or `package.name`) may exist in the environment where dbt runs. */
  getMissingUncertainty(name: string, callingFile = ""): Uncertainty | undefined {
    const message = this.describeMissingDependency(name, callingFile);
    return message === undefined ? undefined : { code: "missing-dependency", message };
  }

  private describeMissingDependency(name: string, callingFile: string): string | undefined {
    const [first = "", second] = name.split(".");
    // A package may call macros that only one adapter has.
    const isInPackage = this.getMacrosInFile(callingFile).some(({ pkg }) => pkg !== this.environment.root);
    const isFromLibrary = second === undefined ? isInPackage || mayBeLibraryMacro(first) : first === LIBRARY_NAMESPACE;
    if (isFromLibrary && this.fallbackMacros.length > 0) return `${name} is provided by dbt, which is not installed.`;
    // A single library entry is dbt's global project, so the adapter is missing.
    if (isFromLibrary && second === undefined && this.environment.packages.library.length === 1)
      return `${name} may be provided by the ${this.environment.setup.target.type} adapter, which is not installed.`;
    if (second !== undefined && !this.hasNamespace(first) && this.environment.packages.notInstalledDiagnostic) {
      return `The package ${first} is not installed. Run \`dbt deps\`.`;
    }
    return undefined;
  }

  overridesTestSql(): boolean {
    const wrappers = ["get_test_sql", "get_limit_subquery_sql", "get_limit_sql"];
    const names = [
      ...wrappers,
      ...this.prefixes.flatMap((p) => [...wrappers.map((name) => p + name), `materialization_test_${p.slice(0, -2)}`]),
    ];
    return names.some((name) => this.findByName(name).some((macro) => !this.isLibrary(macro.pkg)));
  }
}
