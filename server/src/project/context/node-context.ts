import {
  type Callable,
  type CallContext,
  getTypeName,
  isTruthy,
  PyObject,
  str,
  TemplateError,
  type Value,
} from "../../jinja/index.ts";
import { toValue } from "../fields.ts";
import type { BaseNode, NodeEnvironment } from "../nodes/base-node.ts";
import type { ReferenceCall } from "../nodes/reference-call.ts";
import { MacroContext } from "./macro-context.ts";
import { createNodeView, type NodeState, omitNone } from "./node-view.ts";
import { Relation } from "./relation.ts";
import type { RuntimeConfigEnvironment } from "./runtime-config.ts";
import { createRuntimeConfig } from "./runtime-config.ts";

/** `ref`, `source`, `function` and `metric` are objects in dbt, and packages read their `config` attribute. */
class ReferenceFunction extends PyObject {
  private readonly environment: RuntimeConfigEnvironment;
  override readonly call: Callable;
  readonly typeName: string = "function";

  constructor(environment: RuntimeConfigEnvironment, call: Callable) {
    super();
    this.environment = environment;
    this.call = call;
  }

  override getAttribute(name: string): Value | undefined {
    return name === "config" ? createRuntimeConfig(this.environment) : undefined;
  }
}

/** The globals of a node's template. Parsing and compiling implement `ref` and `config` differently. */
export abstract class NodeContext extends MacroContext {
  declare readonly environment: NodeEnvironment;
  readonly node: BaseNode;
  private readonly findState: () => NodeState;
  private cachedState: NodeState | undefined;

  constructor(node: BaseNode, findState: () => NodeState) {
    super(node.environment, node.pkg);
    this.node = node;
    this.findState = findState;
  }

  /** Returns the value of a `ref`, `source`, `function` or `metric` call. */
  abstract resolveCall(call: ReferenceCall): Value;
  protected abstract createConfigObject(): Value;

  protected get state(): NodeState {
    this.cachedState ??= this.findState();
    return this.cachedState;
  }

  protected getThisRelation(): Relation {
    return new Relation(this.environment.adapterDefinition, this.state.parts);
  }

  override getBuiltin(name: string): Value | undefined {
    switch (name) {
      case "ref":
      case "source":
      case "function":
      case "metric":
        return new ReferenceFunction(this.environment, this.createReferenceCallable(name));
      case "config":
        return this.createConfigObject();
      case "this":
        return this.node.resourceType === "operation" ? null : this.getThisRelation();
      case "model":
        return createNodeView(this.node, this.state, false);
      case "database":
      case "schema":
        return this.state.parts[name] ?? null;
      case "pre_hooks":
      case "post_hooks":
        return toValue(omitNone(this.state.settings[name.replace("_hooks", "-hook")] ?? []));
      default:
        return super.getBuiltin(name);
    }
  }

  private createReferenceCallable(kind: ReferenceCall["kind"]): Callable {
    return (args, kwargs, run) => {
      const minArgumentCount = kind === "source" ? 2 : 1;
      if (args.length < minArgumentCount || args.length > 2) {
        throw new TemplateError(
          `${kind}() takes ${minArgumentCount === 2 ? "two" : "one or two"} arguments, not ${args.length}.`,
        );
      }
      const nameArguments = args[0] === null && kind !== "source" ? args.slice(1) : args;
      const names = nameArguments.filter((arg) => typeof arg === "string");
      const invalidArgument = nameArguments.find((arg) => typeof arg !== "string");
      if (invalidArgument !== undefined || names.length === 0)
        throw new TemplateError(`${kind}() takes strings, not ${getTypeName(invalidArgument ?? null)}.`);
      const version = [kwargs.get("version"), kwargs.get("v")].find((value = null) => isTruthy(value));
      const { origin, site } = this.getCallLocations(run);
      return this.resolveCall({
        kind,
        args: names,
        version: version === undefined ? undefined : typeof version === "number" ? version : str(version),
        origin,
        site,
        yamlLocation: this.yamlLocation,
      });
    };
  }

  private getCallLocations(run: CallContext): Pick<ReferenceCall, "origin" | "site"> {
    const origin = this.outerCall?.origin ?? run.outermostSite;
    const site = run.site.file ? run.site : this.outerCall?.site;
    return { origin: origin.file === this.node.file ? origin : undefined, site: site?.file ? site : undefined };
  }
}
