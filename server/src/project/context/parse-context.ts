import type { Location } from "../../base/span.ts";
import {
  type Callable,
  type Call as CallSyntax,
  Dict,
  type Kwargs,
  Module,
  renderTemplate,
  str,
  type Template,
  TemplateError,
  type Value,
  walkTemplate,
} from "../../jinja/index.ts";
import type { Uncertainty } from "../api.ts";
import { type Fields, fromValue, toFields } from "../fields.ts";
import { classifyError, type EvaluationFailure } from "../nodes/failure.ts";
import type { ReferenceCall } from "../nodes/reference-call.ts";
import type { TemplateNode } from "../nodes/template-node.ts";
import { createUnsetVariableUncertainty } from "../uncertainty.ts";
import { returnEmptyString } from "./base-context.ts";
import { catchTemplateError } from "./errors.ts";
import { NodeContext } from "./node-context.ts";
import type { NodeState } from "./node-view.ts";
import type { Relation } from "./relation.ts";

/** The result of rendering a node with `execute` set to false. */
export interface Evaluation {
  readonly calls: readonly ReferenceCall[];
  /** One for each `config()` call. */
  readonly configs: readonly Fields[];
  readonly failure?: EvaluationFailure | undefined;
  readonly uncertainty?: Uncertainty | undefined;
  /** Why the node's database, schema or alias may differ from dbt's. */
  readonly namingUncertainty?: Uncertainty | undefined;
  readonly warnings?: readonly TemplateWarning[] | undefined;
}

/** A call of `exceptions.warn`. */
interface TemplateWarning {
  readonly message: string;
  readonly location: Location;
}

const NAMING_KEYS = ["alias", "schema", "database", "target_schema", "target_database"];
const RECOVERABLE_CALLS = new Set(["ref", "source", "function", "config"]);

class ConfigRecorder extends Module {
  override readonly call: Callable;

  constructor(call: Callable) {
    super("config", {
      get: returnEmptyString,
      require: returnEmptyString,
      meta_get: returnEmptyString,
      meta_require: returnEmptyString,
      set: ([key = null, value = null], _, run) => call([], new Map([[str(key), value]]), run),
      persist_relation_docs: () => false,
      persist_column_docs: () => false,
    });
    this.call = call;
  }
}

export class ParseContext extends NodeContext {
  override readonly node: TemplateNode;
  override lenient = true;
  private readonly calls: ReferenceCall[] = [];
  private readonly configs: Fields[] = [];
  private namingUncertainty: Uncertainty | undefined;
  private warnings: TemplateWarning[] | undefined;
  private isRecovering = false;
  private placeholder: Relation | undefined;
  /** The offsets of evaluated `config()` calls, so that error recovery does not repeat them. */
  private readonly configCallOffsets: number[] = [];

  constructor(node: TemplateNode, findState: () => NodeState) {
    super(node, findState);
    this.node = node;
  }

  evaluate(...templates: readonly Template[]): Evaluation {
    let failure: EvaluationFailure | undefined;
    for (const template of templates) {
      this.setInlineSource(template.source);
      const error = catchTemplateError(() => {
        this.node.prepareContext(this);
        renderTemplate(template, { resolve: this.resolve, lenient: true, discardOutput: true });
      });
      if (!error) continue;
      const syntax = template.file && template.errors.length > 0 ? template.errors : undefined;
      failure ??= { ...classifyError(error, this), syntax };
      this.recoverCalls(template, failure);
    }
    const { calls, configs, namingUncertainty, warnings } = this;
    return {
      calls,
      configs,
      failure,
      namingUncertainty,
      warnings,
      uncertainty: this.uncertainty ?? failure?.uncertainty,
    };
  }

  /** Records `call` and, like dbt, returns the current node's relation, since references are not resolved yet. */
  resolveCall(call: ReferenceCall): Value {
    this.calls.push(this.isRecovering || this.uncertainty ? { ...call, isSpeculative: true } : call);
    this.placeholder ??= this.getThisRelation();
    return this.placeholder;
  }

  override recordWarning(message: string, location: Location): void {
    // dbt may not take a branch that was selected by a placeholder value.
    if (this.uncertainty || this.dependsOnFallbackTarget) return;
    this.warnings ??= [];
    this.warnings.push({ message, location });
  }

  override handleMissingVar(): Value {
    return null;
  }

  /** Returns a placeholder so that evaluation still finds the edges that do not depend on the variable `name`. */
  override handleMissingEnvVar(name: string): Value {
    this.uncertainty ??= createUnsetVariableUncertainty(name);
    return `{{ env_var('${name}') }}`;
  }

  protected createConfigObject(): Value {
    return new ConfigRecorder((args, kwargs, run) => {
      const config = parseConfigArguments(args, kwargs);
      if (NAMING_KEYS.some((key) => key in config)) this.namingUncertainty ??= this.uncertainty;
      this.configs.push(config);
      this.configCallOffsets.push(run.outermostSite.span.start);
      return "";
    });
  }

  /** Evaluates each unreached call in isolation, so that an incomplete or failing node keeps its edges and config. */
  private recoverCalls(template: Template, failure: EvaluationFailure): void {
    const reached = new Set([...this.configCallOffsets, ...this.calls.map(({ origin }) => origin?.span.start)]);
    this.isRecovering = true;
    walkTemplate(template.body, (syntax) => {
      if (syntax.kind !== "call" || syntax.callee.kind !== "name" || !RECOVERABLE_CALLS.has(syntax.callee.name))
        return undefined;
      if (reached.has(syntax.start)) return false;
      const hasSucceeded =
        catchTemplateError(() => renderTemplate(isolateCall(template, syntax), { resolve: this.resolve })) ===
        undefined;
      if (!hasSucceeded && syntax.callee.name === "config")
        this.namingUncertainty ??= failure.uncertainty ?? { code: "evaluation-failed", message: failure.message };
      return hasSucceeded ? false : undefined;
    });
    this.isRecovering = false;
  }
}

function isolateCall(template: Template, expression: CallSyntax): Template {
  return { ...template, errors: [], body: [{ kind: "do", expression, start: expression.start, end: expression.end }] };
}

function parseConfigArguments(args: readonly Value[], kwargs: Kwargs): Fields {
  const [first] = args;
  if (args.length === 1 && kwargs.size === 0 && first instanceof Dict) return toFields(fromValue(first));
  if (args.length > 0 || kwargs.size === 0) throw new TemplateError("config() takes keyword arguments, or one dict.");
  const config: Record<string, unknown> = {};
  for (const [key, value] of kwargs) config[key] = fromValue(value);
  return config;
}
