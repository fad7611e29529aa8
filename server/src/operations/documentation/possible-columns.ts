import { posix } from "node:path";
import { uniqueBy } from "../../base/collections.ts";
import { getRelativePath, isYamlFile } from "../../base/paths.ts";
import { catchUserError, UserError } from "../../base/user-error.ts";
import { hasJinja, scanBlocks } from "../../jinja/index.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import {
  createCompleteColumns,
  createPartialColumns,
  fromWarehouseColumn,
  getSeedColumns,
} from "../../semantic/columns/declared.ts";
import { EnvironmentReads } from "../../semantic/columns/environment-reads.ts";
import type { NodeColumn, NodeColumns, ParentColumns } from "../../semantic/columns/index.ts";
import { getPostHookSql, inferQueryColumns } from "../../semantic/columns/infer.ts";
import { analyzeModel, compileModel } from "../../semantic/columns/model-sql.ts";
import { getProjectionKey, hasStructuralPlaceholder } from "../../semantic/columns/projection.ts";
import { createTemplateVariants } from "../../semantic/columns/template-variants.ts";
import { parseEntryFile } from "../../semantic/locations.ts";
import { getDisplayName, getParents, getProjectDialect, hasColumns } from "../../semantic/nodes.ts";
import type { MetadataReader } from "../../semantic/properties/metadata.ts";
import { SQL_PLACEHOLDER } from "../../sql/tokenizer.ts";
import { type WarehouseColumn, WarehouseError } from "../../warehouse/warehouse.ts";
import { getYamlString } from "../../yaml/index.ts";
import { GraphCache } from "./graph-cache.ts";
import type { NextBuild } from "./next-build.ts";

const ENVIRONMENT_INPUTS = "the target, a var, an environment variable or a query";
/** Matches the default database or schema of a source, which is equivalent to omitting the key. */
const DEFAULT_LOCATION = /^\{\{\s*target\.(database|schema)\s*\}\}$/;

/** Returns the reason if the source `node` may resolve to a different table in another environment. */
export function findLocationDependency(project: Project, node: ProjectNode): string | undefined {
  const yaml = parseEntryFile(project, node)?.value;
  const tablePath = node.yamlLocation?.path ?? [];
  const key = ["database", "project", "schema", "dataset", "identifier"].find((name) =>
    [tablePath, tablePath.slice(0, -2)].some((path) => {
      const text = getYamlString(yaml, ...path, name) ?? "";
      return hasJinja(text) && !DEFAULT_LOCATION.test(text);
    }),
  );
  return key && `The ${key} of ${getDisplayName(node)} is a template, so another environment may read another table.`;
}

/**
 * An upper bound on the columns of nodes: those of the table, and those of a build under any target, vars and
 * environment variables. Only a complete bound proves a column absent. Create one for each action.
 */
export class PossibleColumns {
  private readonly project: Project;
  private readonly metadata: MetadataReader;
  private readonly nextBuild: NextBuild;
  private readonly cache: GraphCache<NodeColumns>;
  private filesByStem: ReadonlyMap<string, readonly string[]> | undefined;
  private cachedReads: EnvironmentReads | undefined;

  constructor(project: Project, metadata: MetadataReader, nextBuild: NextBuild, signal: AbortSignal) {
    this.project = project;
    this.metadata = metadata;
    this.nextBuild = nextBuild;
    this.cache = new GraphCache((node) => this.computeBound(node), signal);
  }

  getBound(node: ProjectNode): Promise<NodeColumns> {
    return this.cache.get(node);
  }

  /** Whether a post-hook of `node` that alters a table, or a macro that it calls, names `column`. */
  isNamedByHook(node: ProjectNode, column: string): boolean {
    const source = this.reads.getReachableSource(getPostHookSql(node)).toLowerCase();
    return /\balter\b/.test(source) && extractNames(source).includes(column.toLowerCase());
  }

  private get reads(): EnvironmentReads {
    this.cachedReads ??= new EnvironmentReads(this.project);
    return this.cachedReads;
  }

  private async computeBound(node: ProjectNode): Promise<NodeColumns> {
    const table = await this.metadata.findTableColumns(node);
    let bound: NodeColumns;
    if (node.resourceType === "source") bound = await this.computeSourceBound(node, table !== undefined);
    else if (node.resourceType === "seed") bound = getSeedColumns(this.project, node);
    else if (node.language === "python") bound = await this.computePythonBound(node, table !== undefined);
    else bound = await this.computeSqlBound(node);
    const alternative = this.findAlternativeDefinition(node);
    if (alternative) {
      const file = getRelativePath(this.project.root, alternative.file);
      bound = createPartialColumns(
        bound.columns,
        `${file} also defines ${node.name}, and another environment may enable it.`,
      );
    }
    return { ...bound, columns: uniqueBy([...bound.columns, ...this.toNodeColumns(table)], ({ key }) => key) };
  }

  private findAlternativeDefinition(node: ProjectNode): ProjectNode | undefined {
    if (isYamlFile(node.file)) return undefined;
    this.filesByStem ??= Map.groupBy(this.project.listFiles(), (file) => posix.parse(file).name);
    return (this.filesByStem.get(posix.parse(node.file).name) ?? [])
      .filter((file) => file !== node.file && !isYamlFile(file))
      .flatMap((file) => this.project.getNodesInFile(file))
      .find((other) => other.name === node.name && hasColumns(other));
  }

  private async computeSourceBound(node: ProjectNode, hasTable: boolean): Promise<NodeColumns> {
    // The catalog omits columns that the user lacks permission to read, but `select *` then fails or includes them.
    const described = await catchUserError(this.metadata.describeSelect(node, "*"));
    const isFailure = described instanceof UserError;
    if (isFailure && !(hasTable && described instanceof WarehouseError && described.kind === "sql")) {
      return createPartialColumns([], `Not all columns of ${getDisplayName(node)} can be read: ${described.message}`);
    }
    const columns = isFailure ? [] : this.toNodeColumns(described);
    const reason = findLocationDependency(this.project, node);
    return reason ? createPartialColumns(columns, reason) : createCompleteColumns(columns);
  }

  /** Python is not evaluated, so any name in its code and any column of a parent may be a column. */
  private async computePythonBound(node: ProjectNode, hasTable: boolean): Promise<NodeColumns> {
    const code = this.project.readText(node.file) ?? "";
    const parents = await Promise.all(
      getParents(this.project, node).map((parent) => this.getParentBound(node, parent)),
    );
    const named = this.toNodeColumns(extractNames(code).map((name) => ({ name, type: "" })));
    const columns = [...named, ...parents.flatMap((parent) => parent.columns)];
    const reason =
      !hasTable || /\b(config\.(meta_)?get|environ|getenv)\b/.test(code)
        ? `The columns of the Python model ${getDisplayName(node)} are known only from a build.`
        : parents.find(({ complete }) => !complete)?.incompleteBecause;
    return reason ? createPartialColumns(columns, reason) : createCompleteColumns(columns);
  }

  private async computeSqlBound(node: ProjectNode): Promise<NodeColumns> {
    const dependencyReason = `The columns of ${getDisplayName(node)} depend on ${ENVIRONMENT_INPUTS}.`;
    const template = this.getTemplate(node);
    const variants =
      template === undefined ? [undefined] : createTemplateVariants(template, node.packageName, this.reads);
    if (!variants) return createPartialColumns([], dependencyReason);

    const parentBounds = new Map<string, NodeColumns>();
    const projections = new Map<string, NodeColumns>();
    for (const text of variants) {
      const result = await this.analyzeVariant(node, text, parentBounds);
      if (typeof result === "string") return createPartialColumns([], `${getDisplayName(node)}: ${result}`);
      projections.set(result.key, result.columns);
    }
    const columns = [...projections.values()].flatMap((projection) => projection.columns);
    if ([...projections.values()].every(({ complete }) => complete)) return createCompleteColumns(columns);
    const parentReason = [...parentBounds.values()].find(({ complete }) => !complete)?.incompleteBecause;
    if (parentReason) return createPartialColumns(columns, parentReason);
    if (projections.size > 1 || [...projections.keys()].some((key) => key.includes(SQL_PLACEHOLDER))) {
      return createPartialColumns(columns, dependencyReason);
    }

    // The select list is the same in every environment, so the warehouse can resolve what the analysis could not.
    const build = await this.nextBuild.getColumns(node);
    if (!build.columns)
      return createPartialColumns(columns, `Cannot describe the SQL of ${node.name}: ${build.uncertaintyReason}`);
    columns.push(...this.toNodeColumns(build.columns));
    for (const parent of getParents(this.project, node)) {
      const bound = await this.getParentBound(node, parent);
      if (!bound.complete) return createPartialColumns(columns, bound.incompleteBecause ?? dependencyReason);
      const current =
        (await this.metadata.findTableColumns(parent)) ?? (await this.nextBuild.getColumns(parent)).columns;
      const currentKeys = new Set(this.toNodeColumns(current).map(({ key }) => key));
      columns.push(...bound.columns.filter(({ key }) => !currentKeys.has(key)));
    }
    return createCompleteColumns(columns);
  }

  /** Returns the reason if the variant does not compile. Adds to `parentBounds` only if the columns depend on them. */
  private async analyzeVariant(
    node: ProjectNode,
    text: string | undefined,
    parentBounds: Map<string, NodeColumns>,
  ): Promise<{ readonly key: string; readonly columns: NodeColumns } | string> {
    const { project } = this;
    const dialect = getProjectDialect(project);
    for (;;) {
      const unloaded = new Map<string, ProjectNode>();
      const parents: ParentColumns = (id) => {
        const parent = parentBounds.has(id) ? undefined : project.findNode(id);
        if (parent) unloaded.set(id, parent);
        return parent ? createPartialColumns([], "") : parentBounds.get(id);
      };
      const model = compileModel(project, node, parents, { fullRefresh: true, text });
      let result: Awaited<ReturnType<typeof this.analyzeVariant>>;
      if (!("sql" in model)) result = model.message;
      else {
        const queried = inferQueryColumns(project, node, analyzeModel(project, node, model, parents), parents);
        const columns = hasStructuralPlaceholder(model.sql, dialect)
          ? createPartialColumns(queried.columns, "")
          : queried;
        result = { key: getProjectionKey(model.sql, dialect), columns };
        if (columns.complete) return result;
      }
      if (unloaded.size === 0) return result;
      for (const [id, parent] of unloaded) parentBounds.set(id, await this.getParentBound(node, parent));
    }
  }

  private async getParentBound(child: ProjectNode, parent: ProjectNode): Promise<NodeColumns> {
    return (
      (await this.cache.getParent(child, parent)) ??
      createPartialColumns([], `${getDisplayName(parent)} is part of a dependency cycle.`)
    );
  }

  /** Undefined for a snapshot that is defined in YAML. */
  private getTemplate({ file, name, resourceType }: ProjectNode): string | undefined {
    if (isYamlFile(file)) return undefined;
    const text = this.project.readText(file) ?? "";
    const block =
      resourceType === "snapshot" && scanBlocks(text).blocks.find((candidate) => candidate.name.name === name);
    return block ? text.slice(block.body.start, block.body.end) : text;
  }

  private toNodeColumns(columns: readonly WarehouseColumn[] = []): NodeColumn[] {
    const dialect = getProjectDialect(this.project);
    return columns.map(({ name, type }) => fromWarehouseColumn(name, type, dialect));
  }
}

/** The identifiers in `code`, and the contents of its string literals and quoted names. */
export function extractNames(code: string): string[] {
  const quoted = [...code.matchAll(/(["'`])(.+?)\1/g)].map((match) => match[2] ?? "");
  return [...(code.match(/[\p{L}\p{M}\p{N}_$]+/gu) ?? []), ...quoted].filter((name) => !/^\d+$/.test(name));
}
