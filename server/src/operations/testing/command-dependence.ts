import type { Data, Project, ProjectNode } from "../../project/api.ts";
import { getTestMacroName } from "../../project/nodes/test-spec.ts";
import { EnvironmentReads } from "../../semantic/columns/environment-reads.ts";
import { getOrCompute } from "../../semantic/compilation/warehouse-compiler.ts";
import { getNodesRead } from "../../semantic/nodes.ts";
import { isList, isMap, loadYaml } from "../../yaml/index.ts";

const COMMAND_READ = /\b(WHICH|INVOCATION_COMMAND|invocation_args_dict)\b/;
const CONFIG_CALL = /\bconfig\s*\(/;
const NAMING_CONFIG = /\b(alias|schema|database)["']?\s*[=:]/;
const NAMING_CALLS = "{{ generate_database_name() }}{{ generate_schema_name() }}{{ generate_alias_name() }}";
/** YAML keys whose values are rendered at run time, or affect no test. */
const IGNORED_KEY = /(pre|post)[-_]hook$|^(on-run-(start|end)|query-comment|description)$/;

/**
 * Detects tests whose config, or the name of a table that they read, may depend on the dbt command. An editor parses the
 * project as `dbt compile` does, so those values may differ from the ones under `dbt test`.
 */
export class CommandDependenceDetector {
  private readonly project: Project;
  private readonly reads: EnvironmentReads;
  private readonly sources = new Map<string, string>();
  private readonly resultsByYamlFile = new Map<string, boolean>();

  constructor(project: Project) {
    this.project = project;
    this.reads = new EnvironmentReads(project);
  }

  dependsOnCommand(test: ProjectNode): boolean {
    const { project } = this;
    const inputs = getNodesRead(project, test, []);
    const yamlFiles = [test, ...inputs].flatMap(({ yamlLocation }) => yamlLocation?.file ?? []);
    const macro = test.genericTest && project.resolveMacro(getTestMacroName(test.genericTest), test.packageName);
    const template = project.readText(macro?.location.file ?? test.file);
    return (
      hasCommandConfig(this.getReachableSource(template ?? "")) ||
      COMMAND_READ.test(this.getReachableSource(NAMING_CALLS)) ||
      [...yamlFiles, `${project.root}/dbt_project.yml`].some((file) => this.isReadByYamlFile(file)) ||
      inputs.some(({ resourceType, file }) => {
        const text = resourceType === "model" || resourceType === "snapshot" ? (project.readText(file) ?? "") : "";
        return hasCommandConfig(text) && NAMING_CONFIG.test(text);
      })
    );
  }

  private getReachableSource(template: string): string {
    return getOrCompute(this.sources, template, () => this.reads.getReachableSource(template));
  }

  private isReadByYamlFile(file: string): boolean {
    return getOrCompute(this.resultsByYamlFile, file, () => {
      const text = this.project.readText(file) ?? "";
      return COMMAND_READ.test(text) && isReadByValue(loadYaml(text).value);
    });
  }
}

function hasCommandConfig(source: string): boolean {
  return COMMAND_READ.test(source) && CONFIG_CALL.test(source);
}

function isReadByValue(value: Data | undefined): boolean {
  if (typeof value === "string") return /\{[{%]/.test(value) && COMMAND_READ.test(value);
  if (isList(value)) return value.some(isReadByValue);
  return isMap(value) && Object.entries(value).some(([key, child]) => !IGNORED_KEY.test(key) && isReadByValue(child));
}
