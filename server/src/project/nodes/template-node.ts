import { isDeepStrictEqual } from "node:util";
import { memoizeLast } from "../../base/collections.ts";
import { hasJinja, type Template } from "../../jinja/index.ts";
import type { CompileResult, ProjectDiagnostic, ProjectNode, Uncertainty } from "../api.ts";
import { type Body, compileBody } from "../compile/body.ts";
import { compileNode } from "../compile/compile.ts";
import type { NodeContext } from "../context/node-context.ts";
import type { NodeState } from "../context/node-view.ts";
import { type Evaluation, ParseContext } from "../context/parse-context.ts";
import { getCachedTemplate } from "../context/templates.ts";
import { type Fields, toFields, toList, toText } from "../fields.ts";
import { Memo } from "../memo.ts";
import { getUnsetVariableDiagnostics } from "../parse-diagnostic.ts";
import { findUnrenderedValue, getUnrenderedUncertainty } from "../uncertainty.ts";
import { createDiagnostic } from "../yaml-file.ts";
import { BaseNode, NO_CALLS, type ResolvedRelation } from "./base-node.ts";
import { completeTestConfig, validateConfig } from "./config.ts";
import { type EvaluationFailure, getFailureDiagnostics } from "./failure.ts";
import { generateNames, type NamingResult } from "./naming.ts";
import type { ReferenceCall } from "./reference-call.ts";

const findUnrenderedSetting = memoizeLast((settings: Fields) => findUnrenderedValue(...Object.values(settings)));
const completeTestConfigCached = memoizeLast(completeTestConfig);

/** A node whose edges and config come from evaluating Jinja. Each stage is memoized separately. */
export abstract class TemplateNode extends BaseNode {
  abstract getTemplate(): Template;
  /** The name and fqn that dbt gives the node before it reads YAML. */
  protected abstract readonly initialFqn: readonly string[];

  private readonly evaluationMemo = new Memo(this.environment.memos, () => this.evaluate());
  private readonly settingsMemo = new Memo(this.environment.memos, () => this.mergeConfigs(), isDeepStrictEqual);
  private hooksMemo: Memo<Evaluation | undefined> | undefined;
  private namingMemo: Memo<NamingResult> | undefined;
  private bodyMemo: Memo<Body> | undefined;
  private compiledMemo: Memo<CompileResult> | undefined;

  override get language(): ProjectNode["language"] {
    return "sql";
  }

  get evaluation(): Evaluation {
    return this.evaluationMemo.get();
  }

  get settings(): Fields {
    return this.settingsMemo.get();
  }

  /** The config from YAML. */
  protected get patchConfigs(): readonly Fields[] {
    return [];
  }

  override get localConfigs(): readonly Fields[] {
    const { patchConfigs } = this;
    return patchConfigs.length === 0 ? this.evaluation.configs : patchConfigs.concat(this.evaluation.configs);
  }

  /** The references declared in the node's YAML. */
  protected get declaredCalls(): readonly ReferenceCall[] {
    return NO_CALLS;
  }

  override get calls(): readonly ReferenceCall[] {
    const { calls } = this.evaluation;
    const { hooks, declaredCalls } = this;
    return hooks?.calls.length || declaredCalls.length ? calls.concat(hooks?.calls ?? NO_CALLS, declaredCalls) : calls;
  }

  override get resolvedRelation(): ResolvedRelation {
    return this.names.resolvedRelation;
  }

  override get uncertainty(): Uncertainty | undefined {
    const localUncertainty =
      this.resourceType === "test"
        ? getUnrenderedUncertainty(this.environment.setup, findUnrenderedSetting(this.settings))
        : this.hooks?.uncertainty;
    return this.evaluation.uncertainty ?? localUncertainty ?? super.uncertainty;
  }

  override get diagnostics(): readonly ProjectDiagnostic[] {
    const { evaluation } = this;
    const diagnostics: ProjectDiagnostic[] = [];
    const addFailure = (failure: EvaluationFailure | undefined): unknown =>
      failure && diagnostics.push(...getFailureDiagnostics(this, failure));
    addFailure(evaluation.failure);
    addFailure(this.hooks?.failure);
    addFailure(this.names.failure);
    if (!evaluation.uncertainty && !this.environment.setup.targetError) {
      for (const message of validateConfig(this.resourceType, this.settings)) {
        diagnostics.push(createDiagnostic("invalid-config", message, this.defaultLocation));
      }
    }
    return diagnostics.length === 0 ? super.diagnostics : diagnostics.concat(super.diagnostics);
  }

  /** Diagnostics for the unset environment variables that dbt requires to parse this node. */
  get unsetVariables(): readonly ProjectDiagnostic[] {
    const { failure } = this.names;
    const namingDiagnostics = getUnsetVariableDiagnostics(
      failure?.uncertainty,
      () => failure?.location ?? this.defaultLocation,
    );
    const uncertainty =
      this.evaluation.uncertainty ?? this.hooks?.uncertainty ?? (failure ? undefined : this.uncertainty);
    return [...namingDiagnostics, ...getUnsetVariableDiagnostics(uncertainty, () => this.defaultLocation)];
  }

  /** The node's SQL without parent CTEs, compiled with default options. */
  get body(): Body {
    this.bodyMemo ??= new Memo(this.environment.memos, () => compileBody(this, {}));
    return this.bodyMemo.get();
  }

  get compiled(): CompileResult {
    this.compiledMemo ??= new Memo(this.environment.memos, () =>
      compileNode(this, (node) => (node as TemplateNode).body),
    );
    return this.compiledMemo.get();
  }

  /** Lets a subclass define additional variables in the context before rendering. */
  prepareContext(_context: NodeContext): void {}

  protected evaluate(): Evaluation {
    return this.createParseContext().evaluate(this.getTemplate());
  }

  protected createParseContext(): ParseContext {
    return new ParseContext(this, () => this.getInitialState());
  }

  private get names(): NamingResult {
    this.namingMemo ??= new Memo(this.environment.memos, () => generateNames(this), isDeepStrictEqual);
    return this.namingMemo.get();
  }

  private get hooks(): Evaluation | undefined {
    if (this.resourceType === "test") return undefined;
    this.hooksMemo ??= new Memo(this.environment.memos, () => this.evaluateHooks());
    return this.hooksMemo.get();
  }

  private getInitialState(): NodeState {
    const { environment, pkg, resourceType, initialFqn: fqn } = this;
    const name = fqn.at(-1) ?? "";
    return {
      stage: "first",
      id: `${resourceType}.${pkg.name}.${name}`,
      name,
      fqn,
      settings: environment.configs.merge(pkg, resourceType, fqn, []),
      parts: {
        database: environment.defaultDatabase,
        schema: environment.defaultSchema,
        identifier: name,
        quoting: environment.quoting,
      },
    };
  }

  private mergeConfigs(): Fields {
    const config = this.environment.configs.merge(this.pkg, this.resourceType, this.fqn, this.localConfigs);
    return this.resourceType === "test" ? completeTestConfigCached(config) : config;
  }

  /** dbt renders hooks during parsing to find their refs. It uses the initial node state unless YAML adds config. */
  private evaluateHooks(): Evaluation | undefined {
    const { settings } = this;
    const hooks = [...toList(settings["pre-hook"]), ...toList(settings["post-hook"])];
    const texts = hooks.map((hook) => toText(toFields(hook).sql) ?? "").filter((text) => hasJinja(text));
    if (texts.length === 0) return undefined;
    const getState = (): NodeState =>
      this.patchConfigs.length === 0
        ? this.getInitialState()
        : {
            stage: "configured",
            id: this.id,
            name: this.name,
            fqn: this.fqn,
            settings,
            parts: this.resolvedRelation.parts,
          };
    return new ParseContext(this, getState).evaluate(...texts.map(getCachedTemplate));
  }
}
