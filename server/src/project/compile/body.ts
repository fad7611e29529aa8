import { renderTemplate, type SourceMap, type Template } from "../../jinja/index.ts";
import type { CompileOptions, Uncertainty } from "../api.ts";
import { CompileContext } from "../context/compile-context.ts";
import { catchTemplateError, UnknownValueError } from "../context/errors.ts";
import type { BaseNode } from "../nodes/base-node.ts";
import { classifyError, type EvaluationFailure, UNKNOWN } from "../nodes/failure.ts";
import type { ReferenceCall } from "../nodes/reference-call.ts";
import type { TemplateNode } from "../nodes/template-node.ts";

export interface RenderedBody {
  readonly sql: string;
  /** Undefined if the SQL has no source text in the node's file. */
  readonly map: SourceMap | undefined;
  readonly inlined: ReadonlyMap<BaseNode, ReferenceCall>;
  readonly relations: ReadonlyMap<BaseNode, string>;
}

/** A node's SQL without the CTEs of its parents. */
export type Body = RenderedBody | { readonly failure: EvaluationFailure };

function createUnknownBody(uncertainty: Uncertainty): Body {
  return { failure: { code: UNKNOWN, message: uncertainty.message, uncertainty, location: undefined, chain: [] } };
}

export function compileBody(node: TemplateNode, options: CompileOptions): Body {
  if (!node.language) return createUnknownBody({ code: "no-sql", message: `A ${node.resourceType} has no SQL.` });
  const readError = node.environment.files.getReadError(node.file);
  if (readError) return createUnknownBody({ code: "no-sql", message: readError });
  const { uncertaintyReason } = node.environment.adapterDefinition;
  if (uncertaintyReason) return createUnknownBody({ code: "requires-dbt", message: uncertaintyReason });
  if (node.language === "python") return compilePython(node, options);

  // A test's `where` is part of its SQL.
  if (node.resourceType === "test" && node.uncertainty) return createUnknownBody(node.uncertainty);
  return renderBody(node, node.getTemplate(), options, (context) => node.prepareContext(context));
}

export function renderBody(
  node: BaseNode,
  template: Template,
  options: CompileOptions,
  prepare?: (context: CompileContext) => void,
): Body {
  const context = new CompileContext(node, options);
  const { inlined, relations } = context;
  let body: Body = createUnknownBody({ code: "no-sql", message: "" });
  context.setInlineSource(template.source);
  const error = catchTemplateError(() => {
    prepare?.(context);
    const { text, map } = renderTemplate(template, {
      resolve: context.resolve,
      sourceMap: template.file !== "",
    });
    body = { sql: text, map, inlined, relations };
  });
  return error ? { failure: classifyError(error, context) } : body;
}

/** dbt appends the code that defines a Python model's `dbt` object. */
function compilePython(node: TemplateNode, options: CompileOptions): Body {
  const context = new CompileContext(node, options);
  let sql = node.rawCode;
  const error = catchTemplateError(() => {
    if (node.resourceType !== "model") return;
    const reason = node.environment.macros.getMissingUncertainty("py_script_postfix");
    if (reason) throw new UnknownValueError(reason);
    sql += `\n\n${context.renderText("{{ py_script_postfix(model) }}")}`;
  });
  return error
    ? { failure: classifyError(error, context) }
    : { sql, map: undefined, inlined: new Map(), relations: context.relations };
}
