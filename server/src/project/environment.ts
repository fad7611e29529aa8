import type { AdapterDefinition, RelationPolicy } from "../adapters/definition.ts";
import { isVersionAtLeast } from "../base/version.ts";
import type { Value } from "../jinja/index.ts";
import type { ProjectSetup } from "./api.ts";
import { BaseContext } from "./context/base-context.ts";
import { ColumnClass } from "./context/column.ts";
import { createRelationClass, mergePolicy } from "./context/relation.ts";
import { type Fields, getOwnField, mergeFields, toFields, toText } from "./fields.ts";
import type { FileStore } from "./files.ts";
import { BehaviorFlags } from "./installed-adapter/behavior-flags.ts";
import { loadAdapterDefinition } from "./installed-adapter/read-definition.ts";
import type { MemoRuntime } from "./memo.ts";
import { loadPackages, type Packages } from "./packages/load.ts";
import type { Package } from "./packages/package.ts";

/** The values that one `ProjectSetup` and one version of the dbt_project.yml files determine. It has no index. */
export class ProjectEnvironment {
  readonly memos: MemoRuntime;
  readonly files: FileStore;
  readonly setup: ProjectSetup;
  readonly packages: Packages;
  readonly root: Package;
  readonly adapterDefinition: AdapterDefinition;
  readonly behaviorFlags: BehaviorFlags;
  readonly quoting: RelationPolicy;
  readonly defaultDatabase: string | undefined;
  readonly defaultSchema: string | undefined;
  /** dbt's `require_generic_test_arguments_property`. */
  readonly nestsTestArguments: boolean;
  /** Jinja's `api.Relation` and `api.Column`. */
  readonly relationClass: Value;
  readonly columnClass: Value;
  private readonly packagesByName: ReadonlyMap<string | undefined, Package>;
  private readonly varsByPackage = new Map<Package, Fields>();

  constructor(files: FileStore, rootDirectory: string, setup: ProjectSetup) {
    this.memos = files.memos;
    this.files = files;
    this.packages = loadPackages(files, rootDirectory, setup);
    this.packagesByName = new Map(this.packages.projectPackages.map((pkg) => [pkg.name, pkg]));
    this.root = this.packages.root;
    this.behaviorFlags = new BehaviorFlags(files, setup.libraryDirectories, toFields(this.root.definition.flags));
    this.adapterDefinition = loadAdapterDefinition(
      files,
      setup.target.type,
      setup.libraryDirectories,
      this.behaviorFlags,
    );
    this.setup = { ...setup, target: adaptTarget(setup.target, this.adapterDefinition) };
    this.quoting = mergePolicy(
      this.adapterDefinition.quoting,
      this.resolveAliases(toFields(this.root.definition.quoting)),
    );
    this.defaultDatabase = this.adapterDefinition.hasDatabases ? toText(setup.target.database) : undefined;
    this.defaultSchema = toText(setup.target.schema);
    this.nestsTestArguments = nestsTestArguments(this.root, setup);
    this.relationClass = createRelationClass(this.adapterDefinition, this.quoting);
    this.columnClass = new ColumnClass(this.adapterDefinition);
  }

  findPackage(name: string | undefined): Package | undefined {
    return this.packagesByName.get(name);
  }

  /** Merges vars in increasing precedence: `pkg`, the root project, `--vars`. Project vars may be scoped to `pkg`. */
  getVars(pkg: Package): Fields {
    let vars = this.varsByPackage.get(pkg);
    if (!vars) {
      const declared = [pkg, this.root].map(({ definition }) => toFields(definition.vars));
      const layers = declared.flatMap((declaredVars) => [declaredVars, toFields(getOwnField(declaredVars, pkg.name))]);
      vars = mergeFields(...layers, this.setup.vars);
      this.varsByPackage.set(pkg, vars);
    }
    return vars;
  }

  /** Creates the context for rendering Jinja in the YAML files of `pkg`. */
  createYamlContext(pkg: Package): BaseContext {
    const context = new BaseContext(this.setup, this.getVars(pkg));
    context.define("project_name", this.root.name);
    return context;
  }

  /** Replaces adapter-specific keys in `fields`, such as BigQuery's `dataset`, with dbt's canonical keys. */
  resolveAliases(fields: Fields): Fields {
    const { aliases } = this.adapterDefinition;
    for (const alias in aliases) {
      if (alias in fields) {
        return Object.fromEntries(
          Object.entries(fields).map(([key, value]) => [getOwnField(aliases, key) ?? key, value]),
        );
      }
    }
    return fields;
  }
}

function adaptTarget(target: ProjectSetup["target"], adapterDefinition: AdapterDefinition): ProjectSetup["target"] {
  const { database: _, ...withoutDatabase } = target;
  if (adapterDefinition.omitsTargetDatabase) return withoutDatabase;
  return adapterDefinition.hasDatabases ? target : { ...target, database: null };
}

function nestsTestArguments(root: Package, { dbtVersion }: ProjectSetup): boolean {
  const byDefault = dbtVersion === undefined || isVersionAtLeast(dbtVersion, "1.10.8");
  return (root.getFlag("require_generic_test_arguments_property") ?? byDefault) === true;
}
