import { callValue, NO_KWARGS, str, type Value } from "../../jinja/index.ts";
import { catchTemplateError, UnknownValueError } from "../context/errors.ts";
import { LazyDict } from "../context/lazy-dict.ts";
import { MacroContext } from "../context/macro-context.ts";
import { createNodeView } from "../context/node-view.ts";
import { getOwnField, toText, toValue } from "../fields.ts";
import type { ProjectMacro } from "../macros/macro-file.ts";
import type { MacroEnvironment } from "../macros/macro-index.ts";
import { Memo } from "../memo.ts";
import type { Package } from "../packages/package.ts";
import { getUnrenderedUncertainty } from "../uncertainty.ts";
import type { ResolvedRelation } from "./base-node.ts";
import { classifyError, type EvaluationFailure } from "./failure.ts";
import type { TemplateNode } from "./template-node.ts";

export interface NamingResult {
  readonly resolvedRelation: ResolvedRelation;
  readonly failure: EvaluationFailure | undefined;
}

type GeneratedName = { readonly name: string | undefined } | { readonly failure: EvaluationFailure };

/** Each relation part, with its config key and the macro that generates it. */
const STEPS = [
  { part: "database", key: "database", macroName: "generate_database_name" },
  { part: "schema", key: "schema", macroName: "generate_schema_name" },
  { part: "identifier", key: "alias", macroName: "generate_alias_name" },
] as const;

/** Keyed by the configured custom name. */
type SharedRuns = Map<string | null, SharedRun[]>;

interface SharedRun {
  readonly type: string;
  readonly database: string | undefined;
  readonly result: Memo<GeneratedName | undefined>;
}

type NamingStep = (typeof STEPS)[number] & {
  readonly macro: ProjectMacro;
  readonly runs: SharedRuns;
  readonly isDefaultAliasMacro: boolean;
};

const stepsByPackage = new WeakMap<Package, Memo<readonly NamingStep[]>>();

function getNamingSteps(environment: MacroEnvironment, pkg: Package): readonly NamingStep[] {
  let steps = stepsByPackage.get(pkg);
  if (!steps) {
    steps = new Memo(environment.memos, () =>
      STEPS.flatMap((step) => {
        const macro = environment.macros.findInScope(step.macroName, pkg);
        const isDefaultAliasMacro =
          step.key === "alias" && environment.macros.usesDefaultImplementation(step.macroName, pkg);
        return macro ? { macro, isDefaultAliasMacro, runs: new Map(), ...step } : [];
      }),
    );
    stepsByPackage.set(pkg, steps);
  }
  return steps.get();
}

/** Runs the `generate_*_name` macros in order. Each receives the node with the names generated so far. */
export function generateNames(node: TemplateNode): NamingResult {
  const { environment, settings, name } = node;
  const { defaultDatabase: database, defaultSchema: schema, quoting } = environment;
  const parts = { database, schema, identifier: name as string | undefined, quoting };
  let uncertainty = node.evaluation.namingUncertainty;
  let failure: EvaluationFailure | undefined;

  for (const step of getNamingSteps(environment, node.pkg)) {
    const { part, key, macroName, macro } = step;
    const customName = settings[key];
    const generated =
      (part === "identifier"
        ? getDefaultAlias(node, step, customName)
        : getSharedName(environment, step, customName, node.resourceType, parts.database)) ??
      runNamingMacro(
        environment,
        macro,
        customName,
        createNodeView(node, { stage: "configured", id: node.id, name, fqn: node.fqn, settings, parts }, true),
      );
    uncertainty ??= getUnrenderedUncertainty(environment.setup, customName);
    if ("name" in generated) {
      parts[part] = generated.name;
    } else {
      failure ??= generated.failure;
      uncertainty ??= {
        code: "evaluation-failed",
        message: `${macroName} failed: ${generated.failure.message}`,
        unsetVariable: generated.failure.uncertainty?.unsetVariable,
        namingMacro: { name: macroName, errorMessage: generated.failure.message },
      };
    }
  }
  if (node.resourceType === "snapshot") {
    parts.database = toText(settings.target_database) || parts.database;
    parts.schema = toText(settings.target_schema) || parts.schema;
    uncertainty ??= getUnrenderedUncertainty(environment.setup, parts.database, parts.schema);
  }
  return { resolvedRelation: { parts, uncertainty }, failure };
}

function runNamingMacro(
  environment: MacroEnvironment,
  macro: ProjectMacro,
  customName: unknown,
  view: Value,
): GeneratedName {
  const context = new MacroContext(environment, environment.macros.isLibrary(macro.pkg) ? environment.root : macro.pkg);
  let name: string | undefined;
  const error = catchTemplateError(() => {
    const value = callValue(macro, [toValue(customName), view], NO_KWARGS, context);
    name = value === null ? undefined : str(value).trim();
  });
  return error ? { failure: classifyError(error, context) } : { name };
}

/** Fast path: without an alias or version, dbt's default macro returns the node's name. */
function getDefaultAlias(
  node: TemplateNode,
  { isDefaultAliasMacro }: NamingStep,
  customName: unknown,
): GeneratedName | undefined {
  return isDefaultAliasMacro && customName === null && !node.versionEntry ? { name: node.name.trim() } : undefined;
}

const SHARED_RUN_LIMITS = { names: 2000, runsEach: 50 };

/** Shares one macro run among nodes with the same `customName`, `type` and `database`, unless it reads other fields. */
function getSharedName(
  environment: MacroEnvironment,
  { macro, runs }: NamingStep,
  customName: unknown,
  type: string,
  database: string | undefined,
): GeneratedName | undefined {
  if (customName !== null && typeof customName !== "string") return undefined;
  const cachedRuns = runs.get(customName) ?? [];
  for (const run of cachedRuns) if (run.type === type && run.database === database) return run.result.get();
  if (runs.size >= SHARED_RUN_LIMITS.names) runs.clear();
  const result = createSharedRun(environment, macro, customName, type, database);
  runs.set(customName, [{ type, database, result }, ...cachedRuns.slice(0, SHARED_RUN_LIMITS.runsEach)]);
  return result.get();
}

function createSharedRun(
  environment: MacroEnvironment,
  macro: ProjectMacro,
  customName: string | null,
  type: string,
  database: string | undefined,
): SharedRun["result"] {
  const getSharedField = (field: string): Value => {
    const value = getOwnField({ resource_type: type, database: database ?? null }, field);
    if (value === undefined) throw new UnknownValueError("The field depends on the node.");
    return toValue(value);
  };
  return new Memo(environment.memos, () => {
    const generated = runNamingMacro(environment, macro, customName, new LazyDict(getSharedField, () => ["name"]));
    return "name" in generated ? generated : undefined;
  });
}
