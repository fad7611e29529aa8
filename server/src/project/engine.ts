import type { ProjectSetup } from "./api.ts";
import { ProjectEnvironment } from "./environment.ts";
import type { FileStore } from "./files.ts";
import { DocIndex } from "./macros/doc-index.ts";
import { MacroIndex } from "./macros/macro-index.ts";
import { ProjectConfigs } from "./nodes/config.ts";
import { Graph } from "./nodes/graph.ts";
import { NodeIndex } from "./nodes/node-index.ts";
import { Resolver, type SiblingFinder } from "./nodes/resolver.ts";
import { SchemaIndex } from "./schema/schema-index.ts";

/**
 * The composition root of one project: it creates the indexes, each of which declares the members that it needs. The
 * indexes track file changes. A change to the setup or to a dbt_project.yml file creates a new engine.
 */
export class Engine extends ProjectEnvironment {
  readonly macros: MacroIndex;
  readonly docs: DocIndex;
  readonly schemas: SchemaIndex;
  readonly configs: ProjectConfigs;
  readonly nodes: NodeIndex;
  readonly resolver: Resolver;
  readonly graph: Graph;

  constructor(files: FileStore, rootDirectory: string, setup: ProjectSetup, findSibling: SiblingFinder) {
    super(files, rootDirectory, setup);
    this.macros = new MacroIndex(this);
    this.docs = new DocIndex(this);
    this.schemas = new SchemaIndex(this);
    this.configs = new ProjectConfigs(this);
    this.nodes = new NodeIndex(this);
    this.resolver = new Resolver(this, findSibling);
    this.graph = new Graph(this);
  }
}
