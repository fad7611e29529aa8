import type { Kwargs, Value } from "../python/values.ts";
import type { Template } from "../syntax/ast.ts";
import { type EvaluationOptions, Evaluator } from "./evaluator.ts";
import { DiscardedOutput, MappedOutput, Output } from "./output.ts";
import { SourceMap } from "./source-map.ts";

export interface RenderOptions extends EvaluationOptions {
  /** Skips building the text, for a render that is needed only for its side effects. */
  readonly discardOutput?: boolean;
  readonly sourceMap?: boolean;
}

export interface RenderResult {
  readonly text: string;
  readonly map: SourceMap | undefined;
}

/** Throws a located `TemplateError` if the template fails or has a syntax error. */
export function renderTemplate(template: Template, options: RenderOptions): RenderResult {
  const output = options.discardOutput
    ? new DiscardedOutput()
    : options.sourceMap
      ? new MappedOutput(template.source)
      : new Output();
  new Evaluator(template.file, options).renderTo(template, output);
  return { text: output.text, map: output instanceof MappedOutput ? new SourceMap(output.segments) : undefined };
}

/** Calls a macro or any other callable from outside a template. */
export function callValue(callee: Value, args: readonly Value[], kwargs: Kwargs, options: EvaluationOptions): Value {
  const evaluator = new Evaluator("", options);
  return evaluator.runGuarded(() => evaluator.call(callee, args, kwargs));
}
