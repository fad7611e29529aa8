import { toWordSet } from "../../base/collections.ts";
import { type Definition, type Node, parseTemplate, type Template, walkTemplate } from "../../jinja/index.ts";
import type { MacroInfo, Project } from "../../project/api.ts";

/** Jinja globals whose value depends on the target, the invocation or the contents of the warehouse. */
const ENVIRONMENT_GLOBALS = toWordSet(`target env var env_var schema database is_incremental should_full_refresh
  invocation_args_dict dbt_metadata_envs selected_resources run_started_at run_query statement load_result
  load_relation load_cached_relation context builtins render`);
const ENVIRONMENT_ATTRIBUTES = toWordSet(`flags.FULL_REFRESH this.schema this.database model.schema model.database
  model.config config.get config.require config.meta_get config.meta_require adapter.get_relation adapter.execute
  modules.datetime`);
/** An override of these changes where a node is read from, not which node is read. */
const REFERENCE_MACROS = toWordSet("ref source");

/** `name` for the calls `name(...)` and `namespace.name(...)`. */
export function getCalleeName(node: Node): string | undefined {
  if (node.kind !== "call") return undefined;
  const { callee } = node;
  return callee.kind === "name" ? callee.name : callee.kind === "attribute" ? callee.attribute.name : undefined;
}

function isDirectRead(node: Node): boolean {
  if (node.kind === "name") return ENVIRONMENT_GLOBALS.has(node.name);
  if (node.kind !== "attribute" || node.object.kind !== "name") return false;
  return ENVIRONMENT_ATTRIBUTES.has(`${node.object.name}.${node.attribute.name}`);
}

/**
 * Finds where Jinja reads the environment (target, vars, environment variables, the state of the warehouse), directly or
 * through macros. It caches macro definitions, so create one for each action.
 */
export class EnvironmentReads {
  private readonly project: Project;
  private readonly macrosByName: ReadonlyMap<string, readonly MacroInfo[]>;
  private readonly macrosByDispatchName: ReadonlyMap<string, readonly MacroInfo[]>;
  private readonly templates = new Map<string, Template>();
  private readonly results = new Map<MacroInfo, boolean>();

  constructor(project: Project) {
    this.project = project;
    const macros = project.listMacros().filter(({ name }) => !REFERENCE_MACROS.has(name));
    this.macrosByName = Map.groupBy(macros, ({ name }) => name);
    this.macrosByDispatchName = Map.groupBy(macros, ({ name }) => name.replace(/^[a-z]+__/, ""));
  }

  /** Whether `node` itself, apart from its children, reads the environment. */
  isRead(node: Node): boolean {
    return isDirectRead(node) || this.getCallees(node).some((macro) => this.isReadByMacro(macro));
  }

  /**
   * Returns the source, by name, of each macro of `packageName` that `template` reaches and that reads the environment.
   * Inlining them exposes their branches. Macros that call `return()` are omitted: it works only in a macro file.
   */
  getInlinableMacros(template: string, packageName: string): Map<string, string> {
    const sources = new Map([["", template]]);
    for (const source of sources.values()) {
      walkTemplate(parseTemplate(source).body, (node) => {
        if (node.kind !== "call" || node.callee.kind !== "name" || sources.has(node.callee.name)) return;
        const macro = this.getCallees(node).find((callee) => callee.packageName === packageName);
        const text = macro && !isDirectRead(node.callee) && this.isReadByMacro(macro) ? this.getSource(macro) : "";
        if (text && !/\breturn\s*\(/.test(text)) sources.set(node.callee.name, text);
      });
    }
    sources.delete("");
    return sources;
  }

  /** Concatenates `template` and the source of each macro that it calls, directly or transitively. */
  getReachableSource(template: string): string {
    const macros = this.collectMacros(parseTemplate(template).body);
    return [template, ...macros.map((macro) => this.getSource(macro))].join("\n");
  }

  /** Every macro that the call may resolve to, in any package and for any adapter. */
  private getCallees(node: Node): readonly MacroInfo[] {
    if (node.kind !== "call") return [];
    const name = getCalleeName(node) ?? "";
    const { callee, args, kwargs } = node;
    if (name === "dispatch") {
      const dispatched = args[0] ?? kwargs.find(({ key }) => key.name === "macro_name")?.value;
      return (dispatched?.kind === "string" && this.macrosByDispatchName.get(dispatched.value)) || [];
    }
    const isAdapterMethod =
      callee.kind === "attribute" && callee.object.kind === "name" && callee.object.name === "adapter";
    return (!isAdapterMethod && this.macrosByName.get(name)) || [];
  }

  private isReadByMacro(macro: MacroInfo): boolean {
    let isRead = this.results.get(macro);
    if (isRead !== undefined) return isRead;
    isRead = false;
    for (const reached of [macro, ...this.collectMacros(this.getDefinition(macro) ?? [])]) {
      walkTemplate(this.getDefinition(reached) ?? [], (node) => {
        isRead ||= isDirectRead(node);
      });
    }
    this.results.set(macro, isRead);
    return isRead;
  }

  private collectMacros(root: Parameters<typeof walkTemplate>[0]): MacroInfo[] {
    const macros = new Set<MacroInfo>();
    const visitItem = (node: Node): void => {
      for (const callee of this.getCallees(node)) macros.add(callee);
    };
    walkTemplate(root, visitItem);
    for (const macro of macros) walkTemplate(this.getDefinition(macro) ?? [], visitItem);
    return [...macros];
  }

  private getTemplate(file: string): Template {
    const template = this.templates.get(file) ?? parseTemplate(this.project.readText(file) ?? "", file);
    this.templates.set(file, template);
    return template;
  }

  private getDefinition({ name, location }: MacroInfo): Definition | undefined {
    return this.getTemplate(location.file).body.find(
      (node): node is Definition => node.kind === "definition" && node.name.name === name,
    );
  }

  private getSource(macro: MacroInfo): string {
    const { start = 0, end = 0 } = this.getDefinition(macro) ?? {};
    return this.getTemplate(macro.location.file).source.slice(start, end);
  }
}
