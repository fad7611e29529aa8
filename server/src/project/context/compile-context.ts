import { type CallContext, defineFunction, Module, str, TemplateError, type Value } from "../../jinja/index.ts";
import type { CompileOptions, ProjectSetup } from "../api.ts";
import { type Fields, getOwnField, toFields, toText, toValue } from "../fields.ts";
import type { BaseNode } from "../nodes/base-node.ts";
import { findLinkError } from "../nodes/link-diagnostics.ts";
import type { ReferenceCall } from "../nodes/reference-call.ts";
import { returnEmptyString } from "./base-context.ts";
import { DbtError, UnknownValue, UnknownValueError } from "./errors.ts";
import { createGraphValue } from "./graph.ts";
import { getFlags } from "./invocation.ts";
import { NodeContext } from "./node-context.ts";
import { getFinalState, requireRendered } from "./node-view.ts";
import { Relation } from "./relation.ts";

/** The variables that dbt adds for `on-run-end` hooks. */
const RUN_RESULT_NAMES = new Set(["results", "schemas", "database_schemas"]);

class ConfigReader extends Module {
  override readonly call = returnEmptyString;

  constructor(setup: ProjectSetup, settings: Fields) {
    const createGetter = (fields: Fields): Value =>
      defineFunction("get", ["name", "default?", "validator?"], ([name = null, fallback = null]) => {
        const value = getOwnField(fields, str(name).replace(/^(pre|post)_hook$/, "$1-hook"));
        return value === undefined ? fallback : toValue(requireRendered(setup, value));
      });
    const createRequiredGetter = (fields: Fields): Value =>
      defineFunction("require", ["name", "validator?"], ([name = null]) => {
        if (getOwnField(fields, str(name)) === undefined)
          throw new TemplateError(`The config '${str(name)}' is required. Set it.`);
        return toValue(requireRendered(setup, fields[str(name)]));
      });
    super("config", {
      get: createGetter(settings),
      require: createRequiredGetter(settings),
      meta_get: createGetter(toFields(settings.meta)),
      meta_require: createRequiredGetter(toFields(settings.meta)),
      set: returnEmptyString,
      persist_relation_docs: () => toFields(settings.persist_docs).relation === true,
      persist_column_docs: () => toFields(settings.persist_docs).columns === true,
    });
  }
}

export class CompileContext extends NodeContext {
  override readonly options: CompileOptions;
  override readonly executes: boolean = true;
  /** The parents to prepend as CTEs, each with the first call that referenced it. */
  readonly inlined = new Map<BaseNode, ReferenceCall>();
  /** The SQL text of each parent's relation. */
  readonly relations = new Map<BaseNode, string>();
  private cachedParents: ReadonlySet<BaseNode> | undefined;

  constructor(node: BaseNode, options: CompileOptions) {
    super(node, () => getFinalState(node));
    this.options = options;
  }

  override getBuiltin(name: string): Value | undefined {
    if (name === "graph") return createGraphValue(this.environment);
    if (name === "selected_resources")
      return new UnknownValue("The template reads `selected_resources`, which depends on the dbt command.");
    if (RUN_RESULT_NAMES.has(name) && this.node.resourceType === "operation") {
      return new UnknownValue(`The template reads \`${name}\`, which exists only at the end of a run.`);
    }
    return super.getBuiltin(name);
  }

  protected override findValue(name: string): Value | undefined {
    const value = getOwnField(this.options.overrides?.macros ?? {}, name);
    if (value === undefined) return super.findValue(name);
    return this.environment.macros.findInScope(name, this.pkg) ? () => toValue(value) : toValue(value);
  }

  override hasVar(name: string): boolean {
    return getOwnField(this.options.overrides?.vars ?? {}, name) !== undefined || super.hasVar(name);
  }

  override getVarValue(name: string, run: CallContext): Value {
    const value = getOwnField(this.options.overrides?.vars ?? {}, name);
    return value === undefined ? super.getVarValue(name, run) : toValue(value);
  }

  override getEnvVar(name: string): string | undefined {
    return toText(getOwnField(this.options.overrides?.env ?? {}, name)) ?? super.getEnvVar(name);
  }

  override recordWarning(message: string): void {
    if (this.options.invocation?.raisesOnWarning)
      throw new DbtError("raised", `${message} (warn_error makes this warning an error.)`);
  }

  override getFlagValues(): Record<string, Value> {
    return getFlags(this.setup, this.options);
  }

  protected override getThisRelation(): Relation {
    const identifier = this.options.overrides?.thisName;
    if (identifier)
      return new Relation(this.environment.adapterDefinition, {
        identifier,
        quoting: { ...this.environment.quoting, identifier: false },
      });
    const uncertainty = this.node.resolvedRelation?.uncertainty;
    if (uncertainty) throw new UnknownValueError(uncertainty);
    return super.getThisRelation();
  }

  protected createConfigObject(): Value {
    return new ConfigReader(this.setup, this.node.settings);
  }

  resolveCall(call: ReferenceCall): Value {
    const { node, environment } = this;
    const link = environment.resolver.resolve(call, node.pkg);
    if (link.uncertainty) throw new UnknownValueError(link.uncertainty);
    const linkError = findLinkError(node, link);
    const { target } = link;
    if (linkError || !target) throw new DbtError(linkError?.code ?? "", linkError?.message ?? "", linkError?.details);
    if (call.kind === "ref") this.requireEdgeTo(target);

    const { resolvedRelation } = target;
    if (!resolvedRelation) throw new UnknownValueError(`Only dbt can evaluate ${call.kind}().`);
    const isInlined = target.isEphemeral || this.options.inline?.has(target.id);
    const uncertainty = isInlined ? undefined : (resolvedRelation.uncertainty ?? target.configUncertainty);
    if (uncertainty) throw new UnknownValueError(uncertainty);
    const relation = new Relation(
      environment.adapterDefinition,
      isInlined
        ? {
            identifier: target.cteName,
            type: target.isEphemeral ? "cte" : undefined,
            quoting: { ...environment.quoting, identifier: false },
          }
        : call.kind === "function"
          ? { ...resolvedRelation.parts, type: "function", quoting: environment.adapterDefinition.quoting }
          : resolvedRelation.parts,
    );
    if (isInlined && !this.inlined.has(target)) this.inlined.set(target, call);
    if (!this.relations.has(target)) this.relations.set(target, relation.str());
    return relation;
  }

  /** dbt rejects a `ref` that was not evaluated during parsing, since the build order lacks that edge. */
  private requireEdgeTo(target: BaseNode): void {
    const { node } = this;
    this.cachedParents ??= new Set(node.parents);
    if (this.cachedParents.has(target) || this.options.text !== undefined || node.uncertainty) return;
    const hint = `-- depends_on: {{ ref('${target.name}') }}`;
    throw new DbtError(
      "hidden-ref",
      `dbt does not evaluate ref('${target.name}') during parsing. Add this line to the file: ${hint}`,
      { dependsOnHint: hint },
    );
  }
}
