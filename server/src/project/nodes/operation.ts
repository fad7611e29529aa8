import type { Template } from "../../jinja/index.ts";
import { getCachedTemplate } from "../context/templates.ts";
import { NO_FIELDS, toPythonText, wrapInList } from "../fields.ts";
import type { Package } from "../packages/package.ts";
import type { YamlItem } from "../schema/entry.ts";
import type { NodeEnvironment } from "./base-node.ts";
import { TemplateNode } from "./template-node.ts";

/** An `on-run-start` or `on-run-end` hook. */
class OperationNode extends TemplateNode {
  private readonly hookType: string;
  private readonly sql: string;
  readonly resourceType = "operation";
  readonly name: string;
  readonly fqn: readonly string[];
  readonly properties: YamlItem;
  protected readonly initialFqn: readonly string[];

  constructor(environment: NodeEnvironment, pkg: Package, hookType: string, index: number, sql: string) {
    super(environment, pkg, pkg.projectFile);
    this.hookType = hookType;
    this.sql = sql;
    this.name = `${pkg.name}-${hookType}-${index}`;
    this.fqn = [pkg.name, "hooks", this.name];
    this.initialFqn = this.fqn;
    this.properties = { fields: NO_FIELDS, yamlLocation: { file: this.file, path: [hookType, index] } };
  }

  override get tags(): readonly string[] {
    return [this.hookType, ...super.tags];
  }

  override get path(): string {
    return `hooks/${this.name}.sql`;
  }

  override get rawCode(): string {
    return this.sql;
  }

  getTemplate(): Template {
    return getCachedTemplate(this.sql);
  }
}

export function createOperations(environment: NodeEnvironment, pkg: Package): TemplateNode[] {
  return ["on-run-start", "on-run-end"].flatMap((hookType) =>
    wrapInList(pkg.definition[hookType]).map(
      (sql, index) => new OperationNode(environment, pkg, hookType, index, toPythonText(sql)),
    ),
  );
}
